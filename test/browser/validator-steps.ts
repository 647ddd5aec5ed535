import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { scratch } from "./harness.ts";

export async function replaceText(editor: Locator, text: string): Promise<void> {
  await editor.press("ControlOrMeta+a");
  await editor.page().keyboard.insertText(text);
}

export async function edit(page: Page, entry: number, from: string, to: string): Promise<void> {
  const block = page.getByRole("region", { name: `Entry ${entry}`, exact: true });
  await block.getByRole("button", { name: "Edit position" }).click();
  const editor = block.getByRole("textbox");
  await replaceText(editor, (await editor.innerText()).replaceAll(from, to));
}

export async function download(page: Page): Promise<{ name: string; path: string }> {
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download offset file" }).click(),
  ]);
  const path = join(scratch(), "download");
  await file.saveAs(path);
  return { name: file.suggestedFilename(), path };
}

export function paste(page: Page, text: string): Promise<void> {
  return replaceText(page.getByRole("textbox", { name: "Offset JSON" }), text);
}
