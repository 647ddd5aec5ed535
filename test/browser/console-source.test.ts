import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { test } from "node:test";
import { binlog, button, offsetFile, ordersKey, planEdit, region, Site, shows } from "./console-site.ts";

test("a verdict shows wherever its position does, and a lost target needs a tick", async (t) => {
  const hangingUp = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  t.after(() => hangingUp.close());
  await once(hangingUp, "listening");
  const { port } = hangingUp.address() as AddressInfo;
  const site = new Site(t, `source = "mysql://monitor@127.0.0.1:${port}/"\ncheck_schedule = "off"`);
  site.backUp();
  const page = await site.open("/flows/orders");
  const source = region(page, "Source");
  await shows(source, "not asked yet");
  await shows(page.getByRole("table", { name: "Automatic backups" }), "source: not asked yet");
  await button(source, "Ask the source").click();
  await shows(source, /^unknown$/);
  await shows(page.getByRole("table", { name: "Automatic backups" }), "source: unknown");
  await page.goto(`${site.url}#/`);
  await shows(region(page, "Flows"), "source: unknown");

  await page.route("**/plans", async (route) => {
    const plan = await (await route.fetch()).json();
    await route.fulfill({ json: { ...plan, availability: { ...plan.availability, verdict: "gone" } } });
  });
  await page.goto(`${site.url}#/flows/orders`);
  const dialog = await planEdit(page, binlog(4000));
  assert.ok(await button(dialog, "Save").isDisabled());
  await dialog.getByLabel("Make the change all the same").check();
  const sent = page.waitForRequest("**/changes");
  await button(dialog, "Save").click();
  assert.equal((await sent).postDataJSON().allow_unavailable, true);
  await shows(source, "not asked yet");
});

test("a dead connector is red, a stale key is marked, and the log names the entry and the field", async (t) => {
  const site = new Site(t, "expect_running = true");
  const oldKey = '["old",{"server":"old"}]';
  for (const pos of [3186, 4000]) {
    site.write("orders_offset.dat", offsetFile([oldKey, '{"lsn":5}'], [ordersKey, binlog(pos)]));
    site.backUp();
  }
  site.run("edit", "orders", "--entry", "2", "--set", "row=7", "--yes");
  const page = await site.open("/");
  await shows(page.getByRole("table"), "connector-stopped");
  await shows(region(page, "Flows"), "stale keys: 1");

  await page.goto(`${site.url}#/flows/orders`);
  const stopped = page.getByText("the connector is stopped:");
  await stopped.waitFor();
  await shows(region(page, "Entry 1"), "stale key");
  assert.equal(await region(page, "Entry 2").getByText("stale key").count(), 0);
  await shows(region(page, "Audit log"), `${ordersKey}; row: absent → 7`);
  site.setRunning(true);
  await stopped.waitFor({ state: "detached" });
});

test("a connection's running guard makes its file read-only in Files", async (t) => {
  const site = new Site(t, '[connections.busy]\noffset = "position.dat"\nguard = { command = ["true"] }');
  site.write("position.dat", offsetFile([ordersKey, binlog(3186)]));
  const page = await site.open("/files");
  await page.getByRole("link", { name: "position.dat" }).click();
  await shows(page, "Read-only while the connector runs");
  assert.ok(await button(page, "Reset").isDisabled());
});
