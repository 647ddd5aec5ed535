import assert from "node:assert/strict";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { choose, openValidator } from "./offline.ts";
import { fixture, mysqlAt } from "./samples.ts";
import { download, edit, paste, replaceText } from "./validator-steps.ts";

const asksBeforeClosing = (page: Page) =>
  page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));

/** Answers the question that a click must raise. */
async function clickAndAnswer(page: Page, button: string, answer: "accept" | "dismiss"): Promise<void> {
  const answered = page.waitForEvent("dialog").then((dialog) => dialog[answer]());
  await page.getByRole("button", { name: button }).click();
  await answered;
}

test("closing the tab asks first while there is typed text", async (t) => {
  const page = await openValidator(t);
  assert.equal(await asksBeforeClosing(page), false);
  await paste(page, mysqlAt(157));
  await page.getByText("Valid", { exact: true }).waitFor();

  const asked = page.waitForEvent("dialog");
  await page.close({ runBeforeUnload: true });
  assert.equal((await asked).type(), "beforeunload");
  await (await asked).dismiss();
  assert.equal(await page.getByRole("textbox").innerText(), mysqlAt(157));
});

test("an edit is discarded only after a question, until it is downloaded", async (t) => {
  const page = await openValidator(t);
  const editor = page.getByRole("textbox", { name: "Position of entry 1" });
  await choose(page, fixture("mysql/offset.dat"));
  await edit(page, 1, "3186", "2027");
  await page.getByText("Backward", { exact: true }).waitFor();
  assert.equal(await asksBeforeClosing(page), true);
  for (const button of ["Discard edit", "Remove offset.dat"]) {
    await clickAndAnswer(page, button, "dismiss");
    assert.match(await editor.innerText(), /2027/);
  }

  await download(page);
  assert.equal(await asksBeforeClosing(page), false);
  await replaceText(editor, mysqlAt(157));
  await page.getByRole("cell", { name: "157" }).waitFor();
  assert.equal(await asksBeforeClosing(page), true);

  await clickAndAnswer(page, "Discard edit", "accept");
  await editor.waitFor({ state: "detached" });
  assert.equal(await asksBeforeClosing(page), false);
});

test("a hidden validator leaves a dropped file alone", async (t) => {
  const page = await openValidator(t);
  const takesDrop = (hidden: boolean) =>
    page.locator("main").evaluate((main: HTMLElement, hide) => {
      main.hidden = hide;
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File(["{}"], hide ? "hidden.json" : "shown.json"));
      return !document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }, hidden);
  assert.equal(await takesDrop(true), false);
  assert.equal(await takesDrop(false), true);
  await page.getByRole("article", { name: "shown.json" }).waitFor();
  assert.equal(await page.getByRole("article").count(), 1);
});
