// Finding a flow or a file, and finding one's place again.
import assert from "node:assert/strict";
import { test } from "node:test";
import { binlog, button, confirmTwice, editor, offsetFile, ordersKey, region, Site, shows } from "./console-site.ts";

test("search finds what the command line finds, and search, scroll and range outlast Back and a reload", async (t) => {
  const pipes = Array.from({ length: 60 }, (_, i) => `pipe-${i + 1}`);
  const names = ["billing_old", "Billing", ...pipes];
  const site = new Site(t, names.map((name) => `[flows.${name}]`).join("\n"));
  site.fill(names);
  site.run("backup");
  for (const name of ["billing_old", "pipe-7"]) site.write(`${name}_offset.dat`, "not an offset");
  const page = await site.open("/flows");
  const search = page.getByLabel("Search flows");
  const listed = () => page.getByRole("rowheader").allInnerTexts();
  await shows(page, "63 of 63");

  for (const [query, count] of [
    ["needs attention", 2],
    ["pipe-?", 9],
    ["PIPE-1* protected", 11],
  ] as const) {
    await search.fill(query);
    await shows(page, `${count} of 63`);
    const found = JSON.parse(site.run("backup", "--search", query, "--dry-run", "--json"));
    assert.deepEqual((await listed()).sort(), found.map(({ flow }: { flow: string }) => flow).sort());
  }
  assert.deepEqual((await listed()).slice(0, 2), ["pipe-1", "pipe-10"]);
  await search.fill("billing");
  await search.press("Enter");
  await page.getByRole("heading", { name: "Billing", exact: true }).waitFor();
  assert.equal(await page.title(), "Billing · cdckeep");
  await page.getByLabel("Range").selectOption("Last day");
  await page.reload();
  assert.equal(await page.getByLabel("Range").inputValue(), "Last day");

  await page.goBack();
  assert.equal(await search.inputValue(), "billing");
  await search.fill("pipe protected");
  await shows(page, "59 of 63");
  assert.deepEqual((await listed()).slice(0, 3), ["pipe-1", "pipe-2", "pipe-3"]);
  const link = page.getByRole("link", { name: "pipe-50" });
  await link.scrollIntoViewIfNeeded();
  const scrolled = await page.evaluate(() => new Promise<number>((done) => requestAnimationFrame(() => done(scrollY))));
  assert.ok(scrolled > 500);
  await link.click();
  await editor(page).waitFor();
  assert.equal(await page.evaluate(() => scrollY), 0);
  for (const come of [() => page.goBack(), () => page.reload()]) {
    await come();
    await link.waitFor();
    for (let tries = 0; Math.abs((await page.evaluate(() => scrollY)) - scrolled) > 1; tries++) {
      assert.ok(tries < 200, "the scroll position is not restored");
      await page.evaluate(() => new Promise(requestAnimationFrame));
    }
  }
  assert.equal(await page.title(), "Flows · cdckeep");
});

test("a flow's file shows its break, its name and a link, by connection and in Files", async (t) => {
  const site = new Site(
    t,
    `connection = "shop"\n[connections.shop]\noffset = "orders_offset.dat"\nhistory = "orders_history.dat"`,
  );
  for (const pos of [5000, 4000]) {
    site.moveTo(pos);
    site.backUp();
  }
  const page = await site.open("/flows");
  for (const route of ["connections/shop", "files/orders_offset.dat"]) {
    await page.goto(`${site.url}#/${route}`);
    await shows(region(page, "Open break"), "went backward");
    assert.equal(await page.getByRole("link", { name: "orders", exact: true }).getAttribute("href"), "#/flows/orders");
  }
  await button(region(page, "Open break"), "Restore last good").click();
  await confirmTwice(page.getByRole("dialog"));
  assert.deepEqual(site.values(), [binlog(5000)]);
});

test("a file that no flow names is still listed after a reset, with its log and Undo", async (t) => {
  const site = new Site(t);
  site.write("eu/stray_offset.dat", offsetFile([ordersKey, '{"lsn":7}']));
  site.run("reset", "--file", "stray_offset.dat", "--dir", "eu", "--assume-stopped", "--yes");
  const page = await site.open("/files?dir=eu");
  await shows(page, "missing offset");
  await page.getByRole("link", { name: "stray_offset.dat" }).click();
  await region(page, "Audit log").getByRole("rowheader", { name: "reset" }).waitFor();
  await button(page, "Undo last change").first().click();
  await page.getByLabel("I have checked").check();
  await button(page.getByRole("dialog"), "Undo").click();
  await shows(editor(page), "7");
});

test("a connection with a per-flow path lists its flows, any flow's offset opens, and a flow with no history has Restore last good", async (t) => {
  const site = new Site(
    t,
    `[connections.shop]\noffset = "{flow}/position.dat"\nhistory = []\n[flows.a]\nconnection = "shop"\n[flows.b]\nconnection = "shop"`,
  );
  site.write("a/position.dat", offsetFile([ordersKey, binlog(3186)]));
  site.run("backup", "a");
  const page = await site.open("/connections");
  await page.getByRole("link", { name: "b", exact: true }).waitFor();
  assert.match(
    await page.getByRole("row", { name: "shop" }).innerText(),
    /^shop\s+Each of its flows has its own\s+a\s+b$/,
  );

  await page.goto(`${site.url}#/files?dir=a`);
  await page.getByRole("link", { name: "position.dat" }).click();
  await shows(editor(page), "3186");
  await page.getByRole("link", { name: "a", exact: true }).click();
  await shows(page.getByRole("table", { name: "Automatic backups" }), "offsets only");
  await button(page, "Restore last good").click();
  await region(page.getByRole("dialog"), "Files").waitFor();
});
