import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import type { Locator } from "playwright-core";
import { binlog, button, history, offsetFile, ordersKey, region, Site, shows } from "./console-site.ts";

/** A backup records a point at once, so no test waits for the watcher. */
function moveTo(site: Site, position: string, ...others: [string, string][]): void {
  site.write("orders_offset.dat", offsetFile([ordersKey, position], ...others));
  site.backUp();
}

async function confirmRestore(dialog: Locator): Promise<void> {
  await button(dialog, "Continue").click();
  await dialog.getByLabel("to confirm").fill("orders");
  await button(dialog, "Restore").click();
  await dialog.waitFor({ state: "detached" });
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
  await confirmRestore(dialog);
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
  await confirmRestore(dialog);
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
