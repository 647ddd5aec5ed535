import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  binlog,
  button,
  editor,
  history,
  offsetFile,
  ordersKey,
  planEdit,
  region,
  retype,
  Site,
  shows,
} from "./console-site.ts";

test("a save keeps every digit and its neighbours, and undo brings back the exact bytes", async (t) => {
  const site = new Site(t);
  const neighbour = '{"lsn":9007199254740993,"txId":7,"ts_usec":1798190797000000}';
  site.write("orders_offset.dat", offsetFile(['["accounts",{"server":"bank"}]', neighbour], [ordersKey, binlog(3186)]));
  const before = site.read("orders_offset.dat");
  const page = await site.open("/flows/orders");
  await shows(editor(page), "9007199254740993");

  const dialog = await planEdit(page, binlog("9007199254740993"), 2);
  await shows(dialog, "Forward");
  await shows(dialog.getByRole("table", { name: "Changed fields" }), "9007199254740993");
  await shows(dialog, "1 entry stays as it is.");
  assert.deepEqual(site.read("orders_offset.dat"), before);
  await dialog.getByLabel("Reason").fill("skip a \u202epoison event");
  await button(dialog, "Save").click();

  const outcome = region(page, "Outcome");
  await shows(outcome, "The position was saved");
  assert.deepEqual(site.values().sort(), [binlog("9007199254740993"), neighbour]);
  assert.match(site.run("validate", await outcome.locator("code").innerText()), /binlog\.000001:3186/);
  await shows(region(page, "Audit log"), "skip a ⟨U+202E⟩poison event");
  await page.getByRole("table", { name: "Standard backups" }).waitFor();
  assert.equal(await page.getByText("unsaved").count(), 0);

  await button(outcome, "Undo").click();
  await button(dialog, "Undo").click();
  await shows(outcome, "The change was undone");
  assert.deepEqual(site.read("orders_offset.dat"), before);
  await shows(editor(page, 2), "3186");
});

test("Save says what it is waiting for, and Discard edits asks first", async (t) => {
  const page = await new Site(t).open("/flows/orders");
  const save = button(page, "Save");
  await shows(page, "The text does not differ");
  assert.ok(await save.isDisabled());

  await retype(editor(page), '{"file":"binlog.000001","pos":');
  await shows(page, "The check does not pass.");
  assert.ok(await save.isDisabled());

  await retype(editor(page), `  ${binlog(3186)}`);
  await shows(page, "The text does not differ");
  assert.ok(await save.isDisabled());

  await retype(editor(page), binlog(4000));
  await shows(page, "The check passes.");
  assert.ok(await save.isEnabled());

  await button(page, "Discard edits").click();
  await button(page.getByRole("dialog"), "Close").click();
  await shows(editor(page), "4000");
  await button(page, "Discard edits").click();
  await button(page.getByRole("dialog"), "Discard").click();
  await shows(editor(page), "3186");
  assert.ok(await save.isDisabled());
});

test("a rewind lists the DDL in between, and offers to trim the history", async (t) => {
  const site = new Site(t);
  const page = await site.open("/flows/orders");
  const dialog = await planEdit(page, binlog(2500));
  await shows(dialog, "Backward");
  await shows(dialog, "ALTER TABLE orders ADD COLUMN paid INT");
  await shows(dialog, "later-ddl");

  await dialog.getByLabel("Trim the history").check();
  await button(dialog, "Save").click();
  await shows(page, "The position was saved");
  assert.deepEqual(site.read("orders_history.dat"), history.subarray(0, history.lastIndexOf("\n", -2) + 1));
});

test("restore names the backup, then the consequence", async (t) => {
  const site = new Site(t);
  const { name } = site.backUp();
  site.write("orders_offset.dat", offsetFile([ordersKey, binlog(9000)]));
  const page = await site.open("/flows/orders");

  await button(page.getByRole("row", { name }), "Restore").click();
  await button(page.getByRole("dialog", { name: `Restore ${name}?` }), "Continue").click();
  const dialog = page.getByRole("dialog", { name: "Confirm the restore of orders" });
  await shows(dialog, "Events since then will be sent again.");
  await page.keyboard.type("order");
  assert.ok(await button(dialog, "Restore").isDisabled());
  assert.deepEqual(site.values(), [binlog(9000)]);
  await page.keyboard.type("s\n");

  await shows(page, "The state was restored");
  await shows(editor(page), "3186");
  assert.deepEqual(site.values(), [binlog(3186)]);
});

test("an emptied offset is repaired from the last good backup", async (t) => {
  const site = new Site(t);
  const { name } = site.backUp();
  site.write("orders_offset.dat", "");
  const page = await site.open("/flows/orders");
  await shows(page, "The offset is damaged");

  await button(page, "Restore last good").click();
  await button(page.getByRole("dialog", { name: `Restore ${name}?` }), "Continue").click();
  await page.getByLabel("Type orders to confirm").fill("orders");
  await button(page.getByRole("dialog"), "Restore").click();
  await shows(editor(page), "3186");
  assert.deepEqual(site.values(), [binlog(3186)]);
});

test("reset asks twice, can be left by Escape, and can be undone", async (t) => {
  const site = new Site(t);
  const page = await site.open("/flows/orders");
  const dialog = page.getByRole("dialog");
  await button(page, "Reset").press("Enter");
  await region(dialog, "Files").waitFor();
  await page.keyboard.press("Enter");
  assert.equal(await dialog.getByRole("heading", { level: 2 }).innerText(), "Reset orders?");
  await page.keyboard.press("Escape");
  await dialog.waitFor({ state: "detached" });
  assert.equal(await page.locator(":focus").innerText(), "Reset");

  await page.keyboard.press("Enter");
  await button(dialog, "Continue").click();
  await shows(dialog, "The connector will forget its position");
  await dialog.getByLabel("Type orders to confirm").fill("orders");
  await button(dialog, "Reset").click();
  await shows(page, "The connector never ran, or its state was reset");
  assert.ok(!existsSync(join(site.data, "orders_offset.dat")));
  assert.ok(!existsSync(join(site.data, "orders_history.dat")));

  await button(page, "Undo last change").first().click();
  await button(dialog, "Undo").click();
  await shows(editor(page), "3186");
  assert.deepEqual(site.read("orders_history.dat"), history);
});

test("a connector that starts disables every change, even in an open plan, and hides nothing", async (t) => {
  const site = new Site(t);
  site.backUp();
  site.run("edit", "orders", "--set", "pos=3500", "--yes");
  const page = await site.open("/flows/orders");
  const dialog = await planEdit(page, binlog(4000));

  site.setRunning(true);
  await shows(dialog, "The connector is running");
  assert.ok(await button(dialog, "Save").isDisabled());
  await button(dialog, "Cancel").click();
  await shows(region(page, "Entry 1"), "The connector is running.");
  const automatic = page.getByRole("table", { name: "Automatic backups" });
  for (const name of ["Save", "Reset", "Undo last change", "Restore last good"]) {
    assert.ok(await button(page, name).isDisabled(), name);
  }
  for (const nth of [0, 1]) {
    assert.ok(await button(automatic, "Restore").nth(nth).isDisabled());
    assert.ok(await button(automatic, "Download").nth(nth).isEnabled());
  }
  await retype(editor(page), "ignored");
  assert.equal(await editor(page).innerText(), binlog(4000));

  site.setRunning(false);
  await shows(page, "The check passes.");
});

test("an unknown guard needs a statement, which the log records", async (t) => {
  const site = new Site(t, "[flows.unguarded]");
  site.write("unguarded_offset.dat", offsetFile([ordersKey, binlog(3186)]));
  const page = await site.open("/flows/unguarded");
  const dialog = await planEdit(page, binlog(4000));
  assert.ok(await button(dialog, "Save").isDisabled());

  await dialog.getByLabel("I have checked that the connector is stopped").check();
  await button(dialog, "Save").click();
  await shows(region(page, "Audit log"), "Stated that the connector was stopped");
  assert.deepEqual(site.values("unguarded_offset.dat"), [binlog(4000)]);
});

test("typed text outlives a changed file, a reload and a vanished file", async (t) => {
  const site = new Site(t);
  const page = await site.open("/flows/orders");
  await retype(editor(page), binlog(4000));

  site.write("orders_offset.dat", offsetFile([ordersKey, binlog(5000)]));
  await shows(page, "The file changed since you began this edit");
  await page.reload();
  await shows(page, "The file changed since you began this edit");
  assert.equal(await editor(page).innerText(), binlog(4000));
  assert.ok(await button(page, "Save").isDisabled());

  await button(page, "Keep my text").click();
  await shows(page, "Backward");
  assert.ok(await button(page, "Save").isEnabled());

  rmSync(join(site.data, "orders_offset.dat"));
  await shows(region(page, "Unsaved text"), "4000");
  site.write("orders_offset.dat", offsetFile());
  await shows(page, "The offset has no entries");
  await button(page, "Discard edits").click();
  await button(page.getByRole("dialog"), "Discard").click();
  await region(page, "Unsaved text").waitFor({ state: "detached" });
});

test("a plan that went stale is refused, and can be made again", async (t) => {
  const site = new Site(t);
  const page = await site.open("/flows/orders", /409/);
  const dialog = await planEdit(page, binlog(4000));
  site.write("orders_history.dat", history.subarray(0, history.lastIndexOf("\n", -2) + 1));

  await button(dialog, "Save").click();
  await dialog.getByRole("alert").waitFor();
  assert.deepEqual(site.values(), [binlog(3186)]);

  await button(dialog, "Plan again").click();
  await button(dialog, "Save").click();
  await shows(page, "The position was saved");
});

test("after an interrupted change, only undo and restore are offered", async (t) => {
  const site = new Site(t);
  site.run("edit", "orders", "--set", "pos=3500", "--yes");
  const log = join(site.dir, "state/flows/orders/audit.jsonl");
  const [intent] = readFileSync(log, "utf8").split("\n");
  writeFileSync(log, `${intent}\n`);
  const page = await site.open("/flows/orders");

  const alert = page.getByRole("alert").filter({ hasText: "was interrupted" });
  await alert.waitFor();
  assert.ok(await button(page, "Reset").isDisabled());
  await shows(region(page, "Entry 1"), "An interrupted change must be undone first.");
  for (const name of ["Automatic backups", "Standard backups"]) {
    assert.ok(await button(page.getByRole("table", { name }), "Restore").isEnabled(), name);
  }

  await button(alert, "Undo last change").click();
  await button(page.getByRole("dialog"), "Undo").click();
  await alert.waitFor({ state: "detached" });
  assert.deepEqual(site.values(), [binlog(3186)]);
});
