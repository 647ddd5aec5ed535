import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { binlog, button, confirmTwice, history, offsetFile, ordersKey, region, Site, shows } from "./console-site.ts";

/** A backup records a point at once, so no test waits for the watcher. */
function moveTo(site: Site, position: string, ...others: [string, string][]): void {
  site.write("orders_offset.dat", offsetFile([ordersKey, position], ...others));
  site.backUp();
}

test("a point of the chart is read while the connector runs, and restored once it stops", async (t) => {
  const site = new Site(t, "[flows.unborn]");
  const other: [string, string] = ['["feed",{"topic":"a"}]', '{"page":7}'];
  site.setRunning(true);
  moveTo(site, binlog(3186), other);
  moveTo(site, binlog(4000), other);
  site.write("orders_history.dat", Buffer.concat([history, history.subarray(0, history.indexOf("\n") + 1)]));
  moveTo(site, '{"file":"binlog.000002","pos":4,"server_id":1}', other);
  const times = JSON.parse(site.run("list", "orders", "--timeline", "--json")).map(
    ({ time }: { time: string }) => time,
  );

  const page = await site.open("/flows/orders", undefined, { viewport: { width: 360, height: 800 } });
  const panel = region(page, "Timeline");
  const chart = panel.getByRole("slider");
  await panel.getByLabel("Entry").selectOption(other[0]);
  await shows(panel, other[1]);
  await panel.getByLabel("Entry").selectOption(ordersKey);
  await shows(panel, "binlog.000002:4");
  assert.equal(await chart.locator(".mark-ddl").count(), 1);
  await chart.locator(".mark-backup").last().waitFor();
  const levels = (await chart.locator(".line").getAttribute("d"))?.match(/[\d.]+(?=H)/g)?.map(Number) ?? [];
  assert.equal(new Set(levels).size, 3);
  assert.deepEqual(
    levels,
    [...levels].sort((a, b) => b - a),
    "the line rises through a rollover",
  );
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));

  await chart.hover({ position: { x: 1, y: 50 } });
  await shows(panel, "binlog.000001:3186");
  await chart.press("ArrowRight");
  await shows(panel, "binlog.000001:4000");
  const planned = page.waitForRequest(/plans$/);
  await chart.press("Enter");
  assert.deepEqual((await planned).postDataJSON(), { action: "restore", at: times.at(-2) });
  const dialog = page.getByRole("dialog");
  await shows(dialog, "binlog.000001:4000");
  assert.ok(await button(dialog, "Continue").isDisabled());

  site.setRunning(false);
  await confirmTwice(dialog);
  assert.ok(site.values().includes(binlog(4000)));
  assert.deepEqual(site.read("orders_history.dat"), history);
  await chart.locator(".mark-change").waitFor();

  await page.goto(`${site.url}#/flows/unborn`);
  await shows(panel, "No position has been recorded yet");
});

test("a break is closed by restoring the last good state, or by accepting the present one", async (t) => {
  const site = new Site(t, "watch = false");
  moveTo(site, binlog(5000));
  moveTo(site, binlog(4000));
  const page = await site.open("/flows/orders");
  const banner = region(page, "Open break");
  const dialog = page.getByRole("dialog");
  await shows(banner, "went backward");
  await shows(region(page, "Backups"), "Taken during a break");
  for (const mark of [".mark-break", ".mark-suspect", ".stretch"])
    await page.getByRole("slider").locator(mark).waitFor();
  await button(banner, "Restore last good").click();
  await confirmTwice(dialog);
  await banner.waitFor({ state: "detached" });
  assert.deepEqual(site.values(), [binlog(5000)]);

  moveTo(site, binlog(4500));
  await page.reload();
  await button(banner, "Accept the present state").click();
  assert.ok(await button(dialog, "Accept").isDisabled());
  await dialog.getByLabel("Reason").fill("rewound by hand");
  await button(dialog, "Accept").click();
  await banner.waitFor({ state: "detached" });
  assert.deepEqual(site.values(), [binlog(4500)]);
  const { breaks } = JSON.parse(readFileSync(join(site.dir, "state/flows/orders/breaks.json"), "utf8"));
  assert.equal(breaks.at(-1).ack.reason, "rewound by hand");
});

/** Dates the recorded points so many seconds back, the oldest first. */
function backdate(site: Site, ...ages: number[]): void {
  const folder = join(site.dir, "state/flows/orders/timeline");
  const [segment = ""] = readdirSync(folder);
  const ago = () => `"time":"${new Date(Date.now() - 1000 * (ages.shift() ?? 0)).toISOString()}"`;
  const text = readFileSync(join(folder, segment), "utf8").replace(/"time":"[^"]+"/g, ago);
  rmSync(join(folder, segment));
  writeFileSync(join(folder, segment.replace(/^\d{4}/, "2020")), text);
}

test("a click on a flat line chooses the position that held then, not the next", async (t) => {
  const site = new Site(t, "watch = false");
  moveTo(site, binlog(3200));
  moveTo(site, binlog(9000));
  backdate(site, 600, 10);
  const page = await site.open("/flows/orders");
  const chart = page.getByRole("slider");
  const { width = 0 } = (await chart.boundingBox()) ?? {};
  await chart.click({ position: { x: 0.7 * width, y: 100 } });

  const then = JSON.parse(site.run("restore", "orders", "--at", "3m ago", "--dry-run", "--json")).plan.entries[0].after;
  assert.equal(then.value, binlog(3200));
  await confirmTwice(page.getByRole("dialog"));
  assert.deepEqual(site.values(), [then.value]);
});

test("a flow that was quiet for longer than the range has a flat line from its start, and then the drop", async (t) => {
  const site = new Site(t, "watch = false");
  moveTo(site, binlog(5000));
  moveTo(site, binlog(4000));
  backdate(site, 3 * 3600, 600);
  const page = await site.open("/flows/orders");
  const chart = page.getByRole("slider");
  const line = (await chart.locator(".line").getAttribute("d")) ?? "";
  const [start = 0, high = 0, drop = 0, low = 0, end = 0] = line.match(/[\d.]+/g)?.map(Number) ?? [];
  assert.ok(start < 10 && Math.abs(drop / end - 5 / 6) < 0.05 && low > high, line);
  const { width = 0 } = (await chart.boundingBox()) ?? {};
  await chart.hover({ position: { x: width / 2, y: 50 } });
  await shows(region(page, "Timeline"), "binlog.000001:5000");
});
