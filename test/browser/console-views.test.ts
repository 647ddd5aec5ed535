import assert from "node:assert/strict";
import { mkdirSync, readFileSync, truncateSync } from "node:fs";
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
  Site,
  shows,
} from "./console-site.ts";

test("a backup can be taken, downloaded, checked in the browser and pinned", async (t) => {
  const site = new Site(t);
  const page = await site.open("/flows/orders");
  await shows(page, "There are no backups yet.");
  const unprotected = page.getByText("no backup run is on record");
  await unprotected.waitFor();
  assert.equal(await region(page, "Backups").getByRole("table").count(), 0);

  await button(region(page, "Backups"), "Back up now").click();
  await shows(page, "Backed up as");
  await unprotected.waitFor({ state: "detached" });
  const listed = () => JSON.parse(site.run("list", "--json", "orders"))[0];
  const { name, location } = listed();
  const row = page.getByRole("table", { name: "Automatic backups" }).getByRole("row", { name });

  const [download] = await Promise.all([page.waitForEvent("download"), button(row, "Download").click()]);
  assert.equal(download.suggestedFilename(), name);
  assert.deepEqual(readFileSync(await download.path()), readFileSync(location));

  const dialog = page.getByRole("dialog");
  await button(row, "Check").click();
  await shows(dialog, /^Valid$/i);
  await shows(dialog, "binlog.000001:3186");
  await button(dialog, "Close").click();

  await button(row, "Pin").click();
  await dialog.getByLabel("Label").fill("before the upgrade");
  await page.keyboard.press("Enter");
  await shows(row, "Pinned: before the upgrade");
  assert.equal(listed().pinned, true);
  await button(row, "Unpin").click();
  await shows(dialog, "Its label is lost: before the upgrade");
  assert.equal(listed().pinned, true);
  await button(dialog, "Unpin").click();
  await button(row, "Pin").waitFor();
  assert.equal(listed().pinned, false);
});

test("an invalid backup is flagged, and cannot be restored or pinned", async (t) => {
  const site = new Site(t);
  const sound = site.backUp();
  site.write("orders_offset.dat", offsetFile([ordersKey, binlog(9000)]));
  const cut = site.backUp();
  truncateSync(cut.path, 300);
  const page = await site.open("/flows/orders");

  const row = page.getByRole("row", { name: cut.name });
  await shows(row, /^invalid$/);
  assert.ok(await button(row, "Restore").isDisabled());
  assert.ok(await button(row, "Pin").isDisabled());
  assert.ok(await button(page.getByRole("row", { name: sound.name }), "Restore").isEnabled());
  await button(row, "Check").click();
  await shows(page.getByRole("dialog"), /^Invalid$/i);
});

test("copies share a row until one of them is damaged", async (t) => {
  const site = new Site(
    t,
    `destinations = ["near", "far"]\n[destinations.near]\nurl = "near"\n[destinations.far]\nurl = "far"`,
  );
  for (const folder of ["near", "far"]) mkdirSync(join(site.dir, folder));
  const { name } = site.backUp();
  const page = await site.open("/flows/orders");
  const rows = page.getByRole("row", { name });
  await shows(rows, /near, far|far, near/);

  truncateSync(join(site.dir, "near/orders", name), 300);
  await page.reload();
  await shows(rows.filter({ hasText: "invalid" }), /^near$/);
  await button(rows.filter({ hasNotText: "invalid" }), "Check").click();
  await shows(page.getByRole("dialog"), /^Valid$/i);
});

test("the explorer has a folder for each app_data", async (t) => {
  const site = new Site(t, `[flows.tenant]\napp_data = "tenant"`);
  site.write("../tenant/debezium_data/orders_offset.dat", offsetFile([ordersKey, binlog(7777)]));
  const page = await site.open("/files");
  await page.getByRole("link", { name: "tenant/debezium_data" }).click();
  await page.getByRole("link", { name: "orders_offset.dat" }).click();
  await shows(editor(page), "7777");
});

test("a connection opens the editor, with standard backups only", async (t) => {
  const site = new Site(
    t,
    `connection = "shop"\n[connections.shop]\noffset = "orders_offset.dat"\nhistory = "orders_history.dat"`,
  );
  site.backUp();
  const page = await site.open("/flows");
  await page.getByRole("link", { name: "Connections" }).click();
  await page.getByRole("link", { name: "shop" }).click();
  await button(await planEdit(page, binlog(4000)), "Save").click();

  await page.getByRole("table", { name: "Standard backups" }).waitFor();
  assert.deepEqual(site.values(), [binlog(4000)]);
  assert.equal(await page.getByRole("table", { name: "Automatic backups" }).count(), 0);
  assert.equal(await button(page, "Back up now").count(), 0);
});

test("the explorer offers offset files only, and markup in names and keys stays text", async (t) => {
  const site = new Site(t);
  const folder = "<i>eu & us #1?";
  const name = "<img src=x onerror=alert(1)> 100%_offset.dat";
  const key = '["<b>bold</b><script>alert(1)</script>",{"server":"orders"}]';
  site.write(`${folder}/${name}`, offsetFile([key, binlog(3186)]));
  site.write(`${folder}/${name.replace("offset", "history")}`, history);
  site.write(`${folder}/notes\u202etxt.exe`, "");
  const page = await site.open("/files");
  const markup = page.locator("main").locator("img, b, i, script");

  await page.getByRole("link", { name: folder }).click();
  await shows(page, "notes⟨U+202E⟩txt.exe");
  assert.deepEqual(await page.getByRole("table").getByRole("link").allInnerTexts(), [name]);
  assert.equal(await markup.count(), 0);

  await page.getByRole("link", { name }).click();
  await page.getByRole("heading", { name, level: 1 }).waitFor();
  await shows(region(page, "Entry 1"), key);
  const dialog = await planEdit(page, binlog(4000));
  await shows(dialog, key);
  assert.equal(await markup.count(), 0);
  await dialog.getByLabel("I have checked").check();
  await button(dialog, "Save").click();

  await button(page.getByRole("table", { name: "Standard backups" }), "Check").click();
  await shows(dialog, key);
  assert.equal(await markup.count(), 0);
  assert.deepEqual(site.values(`${folder}/${name}`), [binlog(4000)]);
  assert.equal(await button(page, "Back up now").count(), 0);
});

test("1,000 flows come worst first, and search finds any of them", async (t) => {
  const names = Array.from({ length: 999 }, (_, i) => `flow${String(i).padStart(3, "0")}`);
  const site = new Site(t, names.map((name) => `[flows.${name}]`).join("\n"));
  for (const [i, name] of names.entries()) {
    site.write(`${name}_offset.dat`, offsetFile([ordersKey, binlog(70_000 + i)]));
    site.write(`${name}_history.dat`, history);
  }
  site.write("flow640_offset.dat", "not an offset");
  const page = await site.open("/flows");
  const listed = page.getByRole("rowheader");

  await shows(page, "1,000 of 1,000");
  assert.match(await page.getByRole("rowgroup").nth(1).innerText(), /^flow640\s+offset-invalid/);
  await button(page, "Show more (900 left)").click();
  await button(page, "Show more (800 left)").waitFor();

  await page.keyboard.press("/");
  const began = performance.now();
  await page.keyboard.type("FLOW99");
  await shows(page, /^9 of 1,000/);
  t.diagnostic(`six keystrokes filtered 1,000 flows in ${Math.round(performance.now() - began)} ms`);
  assert.deepEqual(await listed.allInnerTexts(), names.slice(990));

  await page.keyboard.type(" :70998\n");
  await page.getByRole("heading", { name: "flow998" }).waitFor();
  await shows(editor(page), "70998");
});

test("nothing overflows a narrow screen", async (t) => {
  const site = new Site(t);
  site.backUp();
  site.run("edit", "orders", "--set", "pos=3500", "--yes");
  const page = await site.open("/flows", undefined, { viewport: { width: 390, height: 800 } });
  // Panels clip, so the page's own width would hide an overflow.
  const overflowing = () =>
    page
      .locator("main :is(button, a, code, td, input):visible")
      .evaluateAll((all) => all.filter((e) => e.getBoundingClientRect().right > innerWidth).map((e) => e.outerHTML));

  await page.getByRole("link", { name: "orders" }).waitFor();
  assert.deepEqual(await overflowing(), []);
  await page.getByRole("link", { name: "orders" }).click();
  await page.getByRole("table", { name: "Standard backups" }).waitFor();
  await planEdit(page, binlog(2500));
  assert.deepEqual(await overflowing(), []);
});

test("when the daemon stops answering, the page says so and keeps what it showed", async (t) => {
  const site = new Site(t);
  const stop = await site.serve();
  const page = await site.open("/flows/orders", /ERR_CONNECTION|ERR_EMPTY_RESPONSE/);
  const dialog = await planEdit(page, binlog(4000));

  // Any sooner, a poll could find the daemon gone and disable the button.
  await page.route("**/changes", async (route) => {
    await stop();
    await route.continue();
  });
  await button(dialog, "Save").click();
  await shows(dialog, "may or may not have been done");
  await button(dialog, "Cancel").click();
  await shows(page, "What is shown may be out of date");
  assert.equal(await editor(page).innerText(), binlog(4000));
});
