import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { button, Site, shows } from "./console-site.ts";

const automatic = (page: Page) => page.getByRole("table", { name: "Automatic backups" });
const row = (page: Page, name: string) => automatic(page).getByRole("row").filter({ hasText: name });

/** Gives a backup another time, as a clock that was wrong would have. */
function redate(site: Site, zip: string, created: string): void {
  const cwd = mkdtempSync(join(site.dir, "zip-"));
  execFileSync("jar", ["--extract", "--file", zip, "manifest.json"], { cwd });
  const manifest = join(cwd, "manifest.json");
  writeFileSync(manifest, JSON.stringify({ ...JSON.parse(readFileSync(manifest, "utf8")), created }));
  execFileSync("jar", ["--update", "--no-manifest", "--file", zip, "manifest.json"], { cwd });
}

test("backups keep the order of their chain, and an undone one is marked and is not the last good", async (t) => {
  const site = new Site(t);
  const first = site.backUp();
  site.run("edit", "orders", "--set", "pos=9000", "--yes");
  const mistake = site.backUp();
  site.run("undo", "orders", "--yes");
  const last = site.backUp();
  redate(site, last.path, "2020-01-01T00:00:00Z");
  const page = await site.open("/flows/orders");

  await row(page, mistake.name).getByText("undone", { exact: true }).waitFor();
  assert.equal(await automatic(page).getByText("undone", { exact: true }).count(), 1);
  await shows(row(page, last.name), "2020-01-01");
  assert.deepEqual(await automatic(page).locator("th code").allInnerTexts(), [last.name, mistake.name, first.name]);
  assert.ok(await button(row(page, mistake.name), "Restore").isEnabled());

  await button(page, "Restore last good").click();
  await shows(page.getByRole("dialog"), `Restore ${last.name}?`);
});

test("a backup of another chain names its host, cannot be pinned, and is restored only on request", async (t) => {
  const site = new Site(t, `destinations = ["nas"]\n[destinations.nas]\nurl = "nas"`);
  const theirs = site.backUp();
  const { host } = JSON.parse(site.run("list", "orders", "--json"))[0];
  rmSync(join(site.dir, "state"), { recursive: true });
  site.moveTo(5000);
  site.run("adopt", "orders", "--none");
  const ours = site.backUp();
  const page = await site.open("/flows/orders", /409/);

  await shows(row(page, theirs.name), "other chain");
  await shows(row(page, theirs.name), `Written by host ${host}.`);
  assert.ok(await button(row(page, theirs.name), "Pin").isDisabled());
  assert.ok(await button(row(page, ours.name), "Pin").isEnabled());
  await button(row(page, theirs.name), "Restore").click();
  const dialog = page.getByRole("dialog");
  await shows(dialog.getByRole("alert"), "another chain");
  await button(dialog, "Restore it although it is another pipeline's").click();
  await shows(dialog, "is not known to be of this pipeline");
  await button(dialog, "Cancel").click();
  assert.throws(() => site.run("pin", "orders", theirs.name), /another chain/);

  await button(row(page, theirs.name), "Check").click();
  await shows(page.getByRole("dialog"), /number 1 of pipeline [0-9a-f]{12}/);
  await button(page.getByRole("dialog"), "Close").click();

  rmSync(ours.path);
  await page.reload();
  await row(page, theirs.name).waitFor();
  assert.equal(await button(page, "Restore last good").count(), 0);
});
