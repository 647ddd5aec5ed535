import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import type { TestContext } from "node:test";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";

/** The repository, from which wasm/page/scripts/test.js runs the tests. */
export const root = process.cwd();

const scratchRoot = mkdtempSync(join(tmpdir(), "cdckeep-browser-"));
process.once("exit", () => rmSync(scratchRoot, { recursive: true, force: true }));

/** A new folder that lasts as long as the test file runs. */
export function scratch(): string {
  return mkdtempSync(join(scratchRoot, "s"));
}

/** Builds the binary, with the page as it is in wasm/dist, and returns its path. */
export function buildCdckeep(): string {
  const binary = join(scratch(), "cdckeep");
  execFileSync("go", ["build", "-o", binary, "./cmd/cdckeep"], { cwd: root, stdio: "inherit" });
  return binary;
}

/** The path that an environment variable holds, or that of one of these programs on PATH. */
export function findBrowser(variable: string, ...names: string[]): string {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const candidates = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const path = process.env[variable] ?? candidates.find((candidate) => existsSync(candidate));
  assert.ok(path, `${names[0]} is not on PATH; run test/install, or set ${variable}`);
  return path;
}

/** The caller closes it. */
export function launchChromium(): Promise<Browser> {
  const executablePath = findBrowser("CHROMIUM", "chromium", "chromium-browser");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Opens a blank page in a new profile. An uncaught error or a breach of the page's policy fails the test. */
export async function newPage(t: TestContext, browser: Browser, options?: BrowserContextOptions): Promise<Page> {
  const context = await browser.newContext(options);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
  page.on("console", (message) => {
    if (message.text().includes("Content Security Policy")) faults.push(message.text());
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return page;
}
