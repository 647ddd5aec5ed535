// What the console says is true now, is said once, and is said in its own words.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import type { Locator, Page } from "playwright-core";
import { binlog, button, confirmTwice, editor, planEdit, region, retype, Site, shows } from "./console-site.ts";

async function inView(part: Locator): Promise<boolean> {
  return part.evaluate((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight;
  });
}

async function assertOwnWords(page: Page): Promise<void> {
  const text = await page.locator("main").innerText();
  assert.doesNotMatch(text, /cdckeep (restore|ack|backup|check|list|undo|adopt)| --\w|`|last_good/);
  assert.doesNotMatch(text, /\d{4}-\d\d-\d\dT|\d local/);
}

test("a refusal, a success and a pin's message go when they stop being true", async (t) => {
  const site = new Site(t);
  const { name } = site.backUp();
  const page = await site.open("/flows/orders", /409/);
  const outcome = region(page, "Outcome");
  const dialog = await planEdit(page, binlog(4000));
  await page.route(
    "**/changes",
    (route) => {
      site.setRunning(true);
      return route.continue();
    },
    { times: 1 },
  );
  await button(dialog, "Save").click();
  await shows(dialog, "would overwrite any change");
  site.setRunning(false);
  await dialog.getByText("would overwrite any change").waitFor({ state: "detached" });
  await button(dialog, "Save").click();
  await shows(outcome, "The position was saved");
  site.run("undo", "orders", "--yes");
  await outcome.waitFor({ state: "detached" });

  await button(page.getByRole("row", { name }).first(), "Pin").click();
  await button(dialog, "Pin").click();
  await shows(outcome, "is now pinned");
  await shows(region(page, "Audit log"), /^pin/);
  site.run("unpin", "orders", name);
  await outcome.waitFor({ state: "detached" });
});

test("a daemon that is down is said once, in view; nothing can be pressed, and all comes back with it", async (t) => {
  const site = new Site(t);
  site.backUp();
  const stop = await site.serve();
  const page = await site.open("/flows/orders", /ERR_/);
  await retype(editor(page), binlog(4000));
  await region(page, "Audit log").scrollIntoViewIfNeeded();
  await stop();

  const alert = page.getByRole("alert");
  await shows(alert, "The daemon does not answer");
  assert.equal(await alert.count(), 1);
  assert.ok(await inView(alert));
  assert.equal(await page.getByText(/Connector stopped|^stopped:/).count(), 0);
  for (const name of ["Save", "Reset", "Back up now", "Download", "Pin"])
    assert.ok(await button(page, name).isDisabled(), name);

  await site.serve();
  await alert.waitFor({ state: "detached" });
  assert.equal(await editor(page).innerText(), binlog(4000));
  assert.ok(await button(page, "Save").isEnabled());
});

test("an unknown flow, a failed download and a pin that reaches one destination each get one message", async (t) => {
  const site = new Site(
    t,
    `destinations = ["near", "far"]\n[destinations.near]\nurl = "near"\n[destinations.far]\nurl = "far"`,
  );
  const { name } = site.backUp();
  const page = await site.open("/flows/odrers", /40\d|500|422/);
  await shows(page, 'did you mean "orders"');
  assert.equal(await page.getByRole("alert").count(), 1);
  assert.equal(await page.locator("main").getByRole("button").count(), 1, "only Sign out");

  await page.goto(`${site.url}#/flows/orders`);
  const row = page.getByRole("row", { name }).first();
  const outcome = region(page, "Outcome");
  await button(row, "Pin").click();
  rmSync(join(site.dir, "far"), { recursive: true });
  writeFileSync(join(site.dir, "far"), "");
  await button(page.getByRole("dialog"), "Pin").click();
  await shows(outcome, "is now pinned, but not in every destination");
  await shows(outcome, "it is done in destination near");
  assert.ok(await inView(outcome));

  await page.route("**/*.zip?*", (route) => {
    rmSync(join(site.dir, "near/orders", name));
    return route.continue();
  });
  await button(row, "Download").click();
  await shows(outcome, `${name} was not downloaded`);
  assert.ok(await inView(outcome));
});

test("advice names a button and has it, in the list, on the page and in a plan", async (t) => {
  const site = new Site(t, "watch = false");
  site.moveTo(5000);
  site.backUp();
  site.moveTo(4000);
  site.backUp();
  const page = await site.open("/flows", /40\d/);
  const dialog = page.getByRole("dialog");
  await shows(page, "stop the connector, then use Restore last good");
  await assertOwnWords(page);
  await button(page.getByRole("table"), "Restore last good").click();
  await region(dialog, "Files").waitFor();
  await assertOwnWords(page);
  await button(dialog, "Cancel").click();

  await button(page, "Restore to a time").click();
  await dialog.getByLabel("Time").fill("2001-01-01 00:00");
  await button(dialog, "Show the plan").click();
  await shows(dialog, "nothing is recorded at or before 2001-01-01 00:00:00 UTC");
  await assertOwnWords(page);
  await dialog.getByRole("button", { name: /^Restore to 20.* UTC$/ }).click();
  await confirmTwice(dialog);
  assert.deepEqual(site.values(), [binlog(5000)]);
  await assertOwnWords(page);
});

test("damaged zips keep their time and hide no good one, and a damaged state's backup is called that", async (t) => {
  const site = new Site(t, "watch = false");
  const backups = [3200, 3300, 3400, 3500, 3600, 3700, 3800].map((pos) => {
    site.moveTo(pos);
    return site.backUp();
  });
  const good = backups.pop();
  for (const [i, { path, name }] of backups.entries()) {
    rmSync(path);
    writeFileSync(path.replace(name, `orders_orders_offset_2020010${i + 1}T024000Z.zip`), "PK");
  }
  site.write("orders_offset.dat", "");
  site.run("restore", "orders", "--last-good", "--yes");
  const page = await site.open("/flows/orders");

  const automatic = page.getByRole("table", { name: "Automatic backups" });
  await shows(automatic.getByRole("row", { name: "20200106T024000Z" }), "2020-01-06 02:40:00 UTC");
  const names = await automatic.locator("th code").allInnerTexts();
  assert.equal(names.indexOf(good?.name ?? ""), 1, "only the restore's own backup is newer");
  const standard = page.getByRole("table", { name: "Standard backups" });
  await shows(standard, "the damaged state, as found");
  assert.equal(await standard.getByText("invalid", { exact: true }).count(), 0);
});

test("the gate's decision and a second writer are shown", async (t) => {
  const config = (nas: string) => `destinations = ["nas"]\n[destinations.nas]\nurl = "${nas}"`;
  const site = new Site(t, config("nas"));
  const other = new Site(t, config(join(site.dir, "nas")));
  site.backUp();
  other.run("adopt", "orders", "--none");
  other.backUp();
  site.moveTo(4000);
  site.backUp();
  site.write("orders_offset.dat", "");
  site.run("gate", "orders", "--restore");

  const page = await site.open("/flows");
  await shows(page, "gate: restored");
  await shows(page, "second writer");
  await page.getByRole("link", { name: "orders" }).click();
  await shows(region(page, "Files and guard"), /^restored$/);
  await page.getByRole("button", { name: /^Take over backups of \w+$/ }).click();
  assert.match(await page.getByRole("dialog").getByLabel("Chain", { exact: true }).inputValue(), /^[0-9a-f]{12}$/);
  await assertOwnWords(page);
});

test("a backup that lacks a sidecar, or whose key is gone, is marked so and not as damaged", async (t) => {
  const site = new Site(
    t,
    `sidecars = ["*.note"]\ndestinations = ["vault"]\n[destinations.vault]\nurl = "vault"\nencrypt = { identity_file = "age.key" }`,
  );
  const key = join(site.dir, "age.key");
  execFileSync("age-keygen", ["-o", key], { stdio: "ignore" });
  site.write("large.note", "");
  truncateSync(join(site.data, "large.note"), 2 ** 40);
  assert.throws(() => site.backUp(), /the limit for a backup/);
  const page = await site.open("/flows/orders");
  const table = page.getByRole("table", { name: "Automatic backups" });
  await shows(table, "sidecars left out");
  await shows(table, /^valid$/);

  rmSync(key);
  rmSync(join(site.dir, "state/cache"), { recursive: true });
  await page.reload();
  await shows(table, "needs its key");
  assert.doesNotMatch(await table.innerText(), /valid|damaged/);
});
