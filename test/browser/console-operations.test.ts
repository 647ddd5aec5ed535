// What the command line can do to one flow, the console can.
import assert from "node:assert/strict";
import { appendFileSync, existsSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  binlog,
  button,
  confirmTwice,
  editor,
  history,
  offsetFile,
  ordersKey,
  planEdit,
  region,
  Site,
  shows,
} from "./console-site.ts";

test("rename, compact, rebase, a reset of the history, and seed", async (t) => {
  const site = new Site(t);
  site.write("orders_history.dat", Buffer.concat([history, history]));
  const page = await site.open("/flows/orders");
  const dialog = page.getByRole("dialog");
  const outcome = region(page, "Outcome");

  await button(page, "Compact the history").click();
  await button(dialog, "Compact").click();
  await shows(outcome, "The history was compacted");
  assert.ok(site.read("orders_history.dat").length < 2 * history.length);

  await button(page, "Rename").click();
  await dialog.getByLabel("Topic prefix").fill("shop");
  await button(dialog, "Show the plan").click();
  await button(dialog, "Rename").click();
  await shows(region(page, "Entry 1"), '{"server":"shop"}');
  assert.match(site.read("orders_history.dat").toString(), /"server":"shop"/);

  await editor(page).click();
  await editor(page).press("ControlOrMeta+a");
  await page.keyboard.insertText('{"file":"replica.000001","pos":4,"server_id":2}');
  await button(page, "Save").click();
  await button(dialog, "Rebase the history").click();
  await button(dialog, "Save").click();
  await shows(outcome, "The position was saved");
  assert.match(site.read("orders_history.dat").toString(), /replica\.000001/);

  await button(page, "Reset the history").click();
  await confirmTwice(dialog, "Reset");
  assert.ok(!existsSync(join(site.data, "orders_history.dat")));
  assert.equal(site.values().length, 1);

  site.run("reset", "orders", "--yes");
  await button(page, "Seed").click();
  for (const [label, text] of Object.entries({
    "Kind of connector": "postgres",
    "Connector name": "kafka",
    "Topic prefix": "stock",
    Position: "0/16E9058",
  })) {
    await dialog.getByLabel(label, { exact: true }).fill(text);
  }
  await page.keyboard.press("Enter");
  await button(dialog, "Seed").click();
  await shows(editor(page), `${0x16e9058}`);
});

test("one entry of a shared file is moved to a time, restored and reset, and the other is left alone", async (t) => {
  const site = new Site(t);
  const feed = (page: number): [string, string] => ['["feed",{"topic":"a"}]', `{"page":${page}}`];
  site.write("orders_offset.dat", offsetFile(feed(1), [ordersKey, binlog(3186)]));
  const { name } = site.backUp();
  const then = new Date().toISOString();
  site.write("orders_offset.dat", offsetFile(feed(2), [ordersKey, binlog(4000)]));
  const page = await site.open("/flows/orders");
  const dialog = page.getByRole("dialog");

  await button(region(page, "Entry 2"), "Move").click();
  await dialog.getByLabel("Move to").fill(then);
  await button(dialog, "Show the plan").click();
  await button(dialog, "Save").click();
  await shows(page, "The position was saved");
  assert.deepEqual(site.values(), [feed(2)[1], binlog(3186)]);

  site.write("orders_offset.dat", offsetFile(feed(3), [ordersKey, binlog(5000)]));
  await shows(editor(page, 2), "5000");
  await button(region(page, "Entry 2"), "Restore this entry").click();
  await shows(dialog, `only the entry ${ordersKey}`);
  await button(dialog, "Cancel").click();
  await button(page.getByRole("row", { name }), "Restore").click();
  await button(dialog, "Options").click();
  await dialog.getByLabel("Entry", { exact: true }).fill("orders");
  await button(dialog, "Show the plan").click();
  await confirmTwice(dialog);
  assert.deepEqual(site.values(), [feed(3)[1], binlog(3186)]);

  await button(region(page, "Entry 1"), "Reset this entry").click();
  await confirmTwice(dialog, "Reset");
  assert.deepEqual(site.values(), [binlog(3186)]);
});

test("a backup from elsewhere, and one connector of a dump, are uploaded and restored", async (t) => {
  const [site, elsewhere] = [new Site(t), new Site(t)];
  elsewhere.moveTo(7000);
  const page = await site.open("/flows/orders", /40\d|422/);
  const dialog = page.getByRole("dialog");
  const upload = async (file: Parameters<typeof dialog.setInputFiles>[0]) => {
    await button(page, "Restore from a file").click();
    await shows(dialog, "of up to 4.0 GiB");
    await dialog.locator("[type=file]").setInputFiles(file);
    await button(dialog, "Show the plan").click();
  };
  await upload(elsewhere.backUp().path);
  await confirmTwice(dialog);
  assert.deepEqual(site.values(), [binlog(7000)]);

  const dump = `["other",{"server":"x"}]\t{"lsn":1}\n${ordersKey}\t${binlog(8000)}\n`;
  await upload({ name: "dump.txt", mimeType: "text/plain", buffer: Buffer.from(dump) });
  await shows(dialog, "has 2 connectors");
  await button(dialog, "Entry").click();
  await dialog.getByLabel("Entry", { exact: true }).fill("orders");
  await button(dialog, "Show the plan").click();
  await confirmTwice(dialog);
  assert.deepEqual(site.values(), [binlog(8000)]);
});

test("backups are verified and pruned, and a DBA's answer is judged", async (t) => {
  const site = new Site(
    t,
    'retention = { keep_last = 1, keep_hourly = 0, keep_daily = 0, keep_weekly = 0, keep_monthly = 0, keep_within = "0s" }',
  );
  const [oldest, cut] = [3200, 3300, 3400].map((pos) => {
    site.moveTo(pos);
    return site.backUp().path;
  });
  const page = await site.open("/flows/orders");
  const [dialog, outcome] = [page.getByRole("dialog"), region(page, "Outcome")];
  truncateSync(cut ?? "", 300);
  await button(page, "Verify all").click();
  await shows(outcome, "2 of 3 copies read in full and intact");

  await button(page, "Prune").click();
  await shows(dialog, "This deletes 1 of");
  assert.ok(existsSync(oldest ?? ""));
  await button(dialog, "Prune").click();
  await shows(outcome, "1 copy deleted");
  assert.ok(!existsSync(oldest ?? ""));

  await button(page, "Ask a DBA").click();
  await shows(dialog, "SHOW BINARY LOGS");
  await dialog.getByLabel("Oldest").fill("binlog.000002");
  await dialog.getByLabel("Newest").fill("binlog.000003:157");
  await button(dialog, "Judge the answer").click();
  await shows(dialog, "the source no longer has this position");
});

test("a change goes on when its tab is closed, and another tab sees its progress", async (t) => {
  const site = new Site(t);
  const stop = `cd ${site.dir}; until [ -e go ]; do sleep 0.1; done; rm debezium_data/orders.pid`;
  appendFileSync(site.config, `control = { stop = ["sh", "-c", "${stop}"], start = ["true"] }`);
  site.setRunning(true);
  const page = await site.open("/flows/orders");
  const dialog = await planEdit(page, binlog(4000));
  await dialog.getByLabel("Stop the connector for this change").check();
  await dialog.getByLabel("Start the connector afterwards").uncheck();
  await button(dialog, "Save").click();
  await shows(dialog, "stopping the connector");
  await page.close();

  const other = await site.open("/flows/orders");
  await shows(other, "Under way: edit");
  writeFileSync(join(site.dir, "go"), "");
  await shows(editor(other), "4000");
  await other.getByRole("link", { name: "Activity" }).click();
  await shows(other.getByRole("row", { name: "edit of orders" }), "ended");
});

test("a daemon that is told to stop puts back the connector that it was stopping", async (t) => {
  const site = new Site(t);
  const pidFile = join(site.data, "orders.pid");
  const control = { stop: `sleep 1; rm ${pidFile}`, start: `echo ${process.pid} >${pidFile}` };
  appendFileSync(
    site.config,
    `control = { stop = ["sh", "-c", "touch ${site.dir}/stopping; ${control.stop}"], start = ["sh", "-c", "${control.start}; touch ${site.dir}/started"] }`,
  );
  site.setRunning(true);
  const stop = await site.serve();
  const page = await site.open("/flows/orders", /ERR_|500|422/);
  const dialog = await planEdit(page, binlog(4000));
  await dialog.getByLabel("Stop the connector for this change").check();
  await button(dialog, "Save").click();
  while (!existsSync(join(site.dir, "stopping"))) await new Promise((done) => setTimeout(done, 10));
  await stop();
  assert.ok(existsSync(join(site.dir, "started")));
  assert.deepEqual(site.values(), [binlog(3186)]);
});
