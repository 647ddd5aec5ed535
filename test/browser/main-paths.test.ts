// The same steps in each browser. Firefox reports a breach of the page's policy as an uncaught error.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, type TestContext, test } from "node:test";
import { pathToFileURL } from "node:url";
import type { Browser, Locator, Page } from "playwright-core";
import {
  binlog,
  button,
  confirmTwice,
  editor,
  history,
  offsetFile,
  ordersKey,
  region,
  Site,
  shows,
} from "./console-site.ts";
import { launchFirefox } from "./firefox.ts";
import { buildCdckeep, launchChromium, newPage, root } from "./harness.ts";
import { fixture, writeScratch } from "./samples.ts";

const validator = writeScratch("page.html", execFileSync(buildCdckeep(), ["page"], { maxBuffer: 16 << 20 }));
const offsetAt = (pos: number) => offsetFile([ordersKey, binlog(pos)]);

/** Key by key, since each browser has its own way to edit. */
async function typeOver(box: Locator, text: string): Promise<void> {
  await box.click();
  await box.press("ControlOrMeta+a");
  await box.page().keyboard.type(text);
}

for (const [name, launch] of Object.entries({ Chromium: launchChromium, Firefox: launchFirefox })) {
  describe(name, () => {
    let browser: Browser;
    before(async () => {
      browser = await launch();
    });
    after(() => browser.close());

    async function open(t: TestContext, url: string): Promise<Page> {
      const page = await newPage(t, browser);
      const errors: string[] = [];
      page.on("console", (message) => {
        // The daemon ends first, and a poll may then find it gone.
        if (message.type() === "error" && !/ERR_CONNECTION/.test(message.text())) errors.push(message.text());
      });
      t.after(() => assert.deepEqual(errors, []));
      await page.goto(url);
      return page;
    }

    async function signIn(t: TestContext, site: Site): Promise<Page> {
      const token = site.run("token", "add", "ada", "--role", "operator").trim();
      await site.serve();
      const page = await open(t, site.url);
      await page.getByLabel("API token").fill(token);
      await page.keyboard.press("Enter");
      return page;
    }

    test("an edit is checked, planned, saved and undone", async (t) => {
      const site = new Site(t);
      const page = await signIn(t, site);
      const [dialog, outcome] = [page.getByRole("dialog"), region(page, "Outcome")];
      await page.getByRole("link", { name: "orders" }).click();

      await typeOver(editor(page), binlog('"many"'));
      await page.locator(".cm-lintRange-error", { hasText: '"many"' }).waitFor();
      await shows(page, "The check does not pass.");
      assert.ok(await button(page, "Save").isDisabled());

      await typeOver(editor(page), binlog("9007199254740993"));
      await button(page, "Save").click();
      await shows(dialog, "Forward");
      await shows(dialog.getByRole("table", { name: "Changed fields" }), "9007199254740993");
      assert.deepEqual(site.values(), [binlog(3186)]);
      await button(dialog, "Save").click();
      await shows(outcome, "The position was saved");
      assert.deepEqual(site.values(), [binlog("9007199254740993")]);
      await shows(region(page, "Audit log"), "ada");

      await button(outcome, "Undo").click();
      await button(dialog, "Undo").click();
      await shows(outcome, "The change was undone");
      await shows(editor(page), "3186");
      assert.deepEqual(site.read("orders_offset.dat"), offsetAt(3186));
    });

    test("a break is repaired from the last good state, and an uploaded backup is restored", async (t) => {
      const [site, elsewhere] = [new Site(t), new Site(t)];
      site.backUp();
      const page = await signIn(t, site);
      await page.getByRole("link", { name: "orders" }).click();
      await shows(editor(page), "3186");

      site.write("orders_offset.dat", offsetFile());
      await button(region(page, "Open break"), "Restore last good").click();
      await confirmTwice(page.getByRole("dialog"));
      await region(page, "Open break").waitFor({ state: "detached" });
      assert.deepEqual(site.values(), [binlog(3186)]);

      elsewhere.moveTo(7000);
      await button(page, "Restore from a file").click();
      await page.getByRole("dialog").getByLabel(/^File/).setInputFiles(elsewhere.backUp().path);
      await button(page, "Show the plan").click();
      await confirmTwice(page.getByRole("dialog"));
      assert.deepEqual(site.values(), [binlog(7000)]);
    });

    test("a search picks flows for a batch, and the others are left alone", async (t) => {
      const flows = ["shop-1", "shop-2", "shop-3", "stock"];
      const site = new Site(t, flows.map((flow) => `[flows.${flow}]\nguard = { pid_file = "none.pid" }`).join("\n"));
      for (const [i, flow] of flows.entries()) {
        site.write(`${flow}_offset.dat`, offsetAt(4000 + i));
        site.write(`${flow}_history.dat`, history);
      }
      site.run("backup");
      for (const flow of flows) site.write(`${flow}_offset.dat`, offsetFile());
      const page = await signIn(t, site);
      const dialog = page.getByRole("dialog");
      await shows(page, "4 need attention");

      await page.getByLabel("Search flows").pressSequentially("shop-*");
      await page.getByLabel("Select all 3").check();
      assert.deepEqual(await page.getByRole("rowheader").getByRole("link").allInnerTexts(), flows.slice(0, 3));
      await button(region(page, "Selection"), "Restore last good").click();
      await dialog.getByLabel("to confirm").fill("restore 3");
      await button(dialog, "Restore last good (3)").click();
      await shows(dialog, "3 done");
      assert.deepEqual(
        flows.map((flow) => site.read(`${flow}_offset.dat`)),
        [offsetAt(4000), offsetAt(4001), offsetAt(4002), offsetFile()],
      );
    });

    test("the validator checks a chosen file and a dropped one, from file://", async (t) => {
      const page = await open(t, pathToFileURL(validator).href);
      const verdict = (file: string) => page.getByRole("article", { name: file }).getByRole("status");
      await page.getByLabel("Choose files").setInputFiles(fixture("cut/offset.dat"));
      await shows(verdict("offset.dat"), /^Invalid/);

      await page.getByRole("main").evaluate(
        (main, bytes) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([new Uint8Array(bytes)], "dropped.dat"));
          main.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
        },
        [...offsetAt(5000)],
      );
      await shows(verdict("dropped.dat"), /^Valid/);
      await shows(page, "binlog.000001:5000");
    });

    // A browser logs a rule that it drops only while its developer tools are open.
    test("every selector and declaration of the styles is understood", async (t) => {
      const css = readFileSync(join(root, "wasm/dist/page.css"), "utf8");
      const selectors = css.match(/(?<=^|[{}])[^@{}]+(?=\{)/g) ?? [];
      const declarations = css.match(/(?<=[{;]\s*)[\w-]+:[^{};]+(?=[;}])/g) ?? [];
      assert.ok(selectors.length > 0 && declarations.length > 0);
      const page = await open(t, "about:blank");
      const unknown = await page.evaluate(
        ([selectors, declarations]) => [
          ...selectors.filter((selector) => {
            const sheet = new CSSStyleSheet();
            sheet.replaceSync(`${selector}{}`);
            return sheet.cssRules.length === 0;
          }),
          ...declarations.filter((declaration) => !CSS.supports(declaration)),
        ],
        [selectors, declarations],
      );
      assert.deepEqual(unknown, []);
    });
  });
}
