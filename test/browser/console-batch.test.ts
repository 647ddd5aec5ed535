import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { binlog, button, offsetFile, ordersKey, region, Site, shows } from "./console-site.ts";

test("200 flows that fail together are restored with one plan, and a second run does what is left", async (t) => {
  const names = Array.from({ length: 200 }, (_, i) => `shop-${i + 1}`);
  const site = new Site(t, names.map((name) => `[flows.${name}]\nguard = { pid_file = "${name}.pid" }`).join("\n"));
  site.fill(names);
  site.write("shop-150_offset.dat", offsetFile([ordersKey, binlog(9000)]));
  site.run("backup");
  await site.serve();
  for (const name of names) site.write(`${name}_offset.dat`, offsetFile());
  site.write("shop-150_offset.dat", offsetFile([ordersKey, binlog(4000)]));
  site.write("shop-9.pid", `${process.pid}\n`);
  const page = await site.open("/flows");
  const dialog = page.getByRole("dialog");

  await page.getByLabel("Problem", { exact: true }).selectOption("break (200)");
  await page.getByLabel("Select all 200").check();
  const began = performance.now();
  await button(region(page, "Selection"), "Restore last good").click();
  await shows(dialog, "198 ready");
  assert.match(
    (await dialog.getByRole("article").allInnerTexts()).slice(0, 3).join(),
    /^risky shop-150.*refused shop-9.*ready shop-1 /s,
  );
  assert.ok(await button(dialog, "Restore last good (199)").isDisabled());
  await dialog.getByLabel("to confirm").fill("restore 199");
  await button(dialog, "Restore last good (199)").click();
  await dialog.getByText("199 done").waitFor({ timeout: 120_000 });
  t.diagnostic(`200 flows were planned and restored in ${Math.round(performance.now() - began)} ms`);
  assert.deepEqual(
    [1, 9, 150].map((n) => site.read(`shop-${n}_offset.dat`)),
    [offsetFile([ordersKey, binlog(3186)]), offsetFile(), offsetFile([ordersKey, binlog(9000)])],
  );

  rmSync(join(site.data, "shop-9.pid"));
  await button(dialog, "Plan what is left").click();
  await shows(dialog, "199 nothing to do");
  await dialog.getByLabel("to confirm").fill("restore 1");
  await button(dialog, "Restore last good (1)").click();
  await shows(dialog, /^1 done/);
  await button(dialog, "Close").click();
  await shows(page, "No flow matches.");

  await page.getByRole("link", { name: "Activity" }).click();
  await button(page.getByRole("row", { name: "restore of 199 flows" }), "Show the result").click();
  await shows(dialog, "199 done");
});

test("flows that are picked by pattern are backed up, pinned and acknowledged, and a hidden one is left alone", async (t) => {
  const site = new Site(t, "[flows.shop-1]\n[flows.shop-2]");
  site.fill(["shop-1", "shop-2"]);
  const page = await site.open("/flows");
  const dialog = page.getByRole("dialog");
  const run = async (action: string, due: number, fill: Record<string, string> = {}) => {
    await button(region(page, "Selection"), action).click();
    for (const [label, text] of Object.entries(fill)) await dialog.getByLabel(label).fill(text);
    await button(dialog, `${action} (${due})`).click();
    await shows(dialog, `${due} done`);
    await button(dialog, "Close").click();
  };
  await page.getByLabel("Select all 3").check();
  await page.getByLabel("Search flows").fill("shop-*");
  await run("Back up", 2);
  await run("Pin", 2, { Label: "upgrade" });
  assert.deepEqual(
    ["shop-2", "orders"].map((flow) => JSON.parse(site.run("list", flow, "--json"))[0]?.pin),
    ["upgrade", undefined],
  );

  site.write("shop-2_offset.dat", offsetFile([ordersKey, binlog(3000)]));
  await run("Accept the present state", 1, { "to confirm": "ack 1", Reason: "meant" });
  assert.equal(JSON.parse(site.run("log", "shop-2", "--json"))[0].reason, "meant");
});

test("after a lost answer the plan is made anew, and a flow that someone else has repaired is no failure", async (t) => {
  const site = new Site(t, '[flows.stock]\nguard = { pid_file = "stock.pid" }');
  site.fill(["stock"]);
  site.run("backup");
  for (const name of ["orders", "stock"]) site.write(`${name}_offset.dat`, offsetFile());
  const page = await site.open("/flows", /ERR_/);
  const dialog = page.getByRole("dialog");
  await page.route(
    "**/runs",
    async (route) => {
      const request = route.request().postDataJSON();
      await route.fetch({ postData: { ...request, items: request.items.slice(0, 1) } });
      await route.abort();
    },
    { times: 1 },
  );
  await page.getByLabel("Select all 2").check();
  await button(region(page, "Selection"), "Restore last good").click();
  await dialog.getByLabel("to confirm").fill("restore 2");
  await button(dialog, "Restore last good (2)").click();

  await shows(dialog, "This is a new plan, of what is left to do");
  await dialog.getByLabel("to confirm").fill("restore 1");
  site.run("restore", "stock", "--last-good", "--yes");
  await button(dialog, "Restore last good (1)").click();
  await shows(dialog, "it has been repaired since the plan");
});
