// Someone else, or the connector, acts at the same time.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  binlog,
  button,
  editor,
  offsetFile,
  ordersKey,
  planEdit,
  region,
  retype,
  Site,
  shows,
} from "./console-site.ts";

const counted = (pos: number, row: number, event: number) =>
  `{"file":"binlog.000001","pos":${pos},"row":${row},"event":${event},"server_id":1}`;

test("text that is kept after a conflict loses its skip counters, as it would have before", async (t) => {
  const site = new Site(t);
  site.write("orders_offset.dat", offsetFile([ordersKey, counted(3186, 1, 2)]));
  const withoutConflict = JSON.parse(site.run("edit", "orders", "--set", "pos=9000", "--dry-run", "--json")).plan
    .entries[0].after.value;
  assert.doesNotMatch(withoutConflict, /"row":1|"event":2/);
  const page = await site.open("/flows/orders");
  await retype(editor(page), counted(9000, 1, 2));
  site.write("orders_offset.dat", offsetFile([ordersKey, counted(5000, 3, 6)]));

  await button(page, "Keep my text").click();
  await shows(region(page, "Entry 1"), "the move clears");
  await button(page, "Save").click();
  await button(page.getByRole("dialog"), "Save").click();
  await shows(page, "The position was saved");
  assert.deepEqual(site.values(), [withoutConflict]);
});

test("the counters stay if the text is taken as written", async (t) => {
  const site = new Site(t);
  site.write("orders_offset.dat", offsetFile([ordersKey, counted(3186, 1, 2)]));
  const page = await site.open("/flows/orders");
  await retype(editor(page), counted(9000, 1, 2));
  await page.getByLabel("Take as written").check();
  await shows(page, "silently skip it");
  await button(page, "Save").click();
  await button(page.getByRole("dialog"), "Save").click();
  await shows(page, "The position was saved");
  assert.deepEqual(site.values(), [counted(9000, 1, 2)]);
});

test("a plan that someone has overtaken is made anew, in the other direction, and keeps its reason", async (t) => {
  const site = new Site(t);
  const page = await site.open("/flows/orders", /409/);
  const dialog = await planEdit(page, binlog(4000));
  await shows(dialog, "Forward");
  await dialog.getByLabel("Reason").fill("skip one event");
  site.run("edit", "orders", "--set", "pos=7000", "--yes");

  await button(dialog, "Save").click();
  await dialog.getByRole("alert").waitFor();
  assert.equal(await dialog.getByText("Forward").count(), 0);
  await button(dialog, "Plan again").click();
  await shows(dialog, "Backward");
  assert.equal(await dialog.getByRole("alert").count(), 0);
  await button(dialog, "Save").click();
  await shows(region(page, "Audit log"), "skip one event");
  assert.deepEqual(site.values(), [binlog(4000)]);
});

test("Undo takes back the change that it names or nothing, and its own undo is called Redo", async (t) => {
  const site = new Site(t);
  const page = await site.open("/flows/orders", /409/);
  const dialog = await planEdit(page, binlog(4000));
  await button(dialog, "Save").click();
  const outcome = region(page, "Outcome");
  await outcome.waitFor();

  // The page must not learn of the other change before the click.
  const seen = await (await page.waitForResponse("**/orders")).json();
  const log = JSON.parse(site.run("log", "orders", "--json"));
  await page.route("**/flows/orders", (route) => route.fulfill({ json: seen }));
  await page.route("**/log", (route) => route.fulfill({ json: log }));
  site.run("edit", "orders", "--set", "pos=7000", "--yes");
  await button(outcome, "Undo").click();
  await shows(dialog, "is no longer the last change, so nothing was undone");
  assert.ok(await button(dialog, "Undo").isDisabled());
  await button(dialog, "Cancel").click();
  await page.unrouteAll();
  await outcome.waitFor({ state: "detached" });
  assert.deepEqual(site.values(), [binlog(7000)]);

  await button(page, "Undo last change").first().click();
  await button(dialog, "Undo").click();
  await button(outcome, "Redo").click();
  await button(dialog, "Redo").click();
  await shows(outcome, "The change was made again");
  await button(outcome, "Undo").waitFor();
  await region(page, "Audit log").getByRole("rowheader", { name: "redo" }).waitFor();
  assert.deepEqual(site.values(), [binlog(7000)]);
});

test("a save whose answer is lost is recognised, and made once", async (t) => {
  const site = new Site(t);
  const page = await site.open("/flows/orders", /ERR_/);
  await page.route("**/changes", async (route) => {
    await route.fetch();
    await route.abort();
  });
  await button(await planEdit(page, binlog(4000)), "Save").click();
  await shows(region(page, "Outcome"), "The position was saved");
  await page.getByText("unsaved").waitFor({ state: "detached" });
  assert.equal(await page.getByText("The file changed").count(), 0);
  assert.equal(JSON.parse(site.run("log", "orders", "--json")).length, 1);
});

test("typed text is guarded when the tab closes, the validator keeps its own, and Ctrl+Z after Save harms nothing", async (t) => {
  const site = new Site(t);
  const page = await site.open("/validator");
  await retype(page.getByRole("textbox").first(), binlog(1234));
  await page.getByRole("link", { name: "Console" }).click();
  await page.getByRole("link", { name: "orders" }).click();
  await button(await planEdit(page, binlog(4000)), "Save").click();
  await shows(editor(page), '"pos": 4000');
  const saved = await editor(page).innerText();
  await editor(page).press("ControlOrMeta+z");
  assert.equal(await editor(page).innerText(), saved);
  await page.getByRole("link", { name: "Validator" }).click();
  assert.equal(await page.getByRole("textbox").first().innerText(), binlog(1234));

  const other = await site.open("/flows/orders");
  await retype(editor(other), binlog(5000));
  await other.getByRole("link", { name: "Files" }).click();
  const asked = other.waitForEvent("dialog");
  await other.close({ runBeforeUnload: true });
  assert.equal((await asked).type(), "beforeunload");
  await (await asked).dismiss();
});

test("of two people with the same plan, the second is told who made it, and nobody inherits typed text", async (t) => {
  const site = new Site(t);
  const [alice = "", bob = ""] = ["alice", "bob"].map((name) =>
    site.run("token", "add", name, "--role", "operator").trim(),
  );
  const plan = async (token: string) => {
    site.token = token;
    return planEdit(await site.open("/flows/orders", /409/), binlog(4000));
  };
  const [hers, his] = [await plan(alice), await plan(bob)];
  await button(his, "Save").click();
  await region(his.page(), "Outcome").waitFor();
  await button(hers, "Save").click();
  await shows(hers, /applied already, as the edit of .* by bob/);

  const page = hers.page();
  await button(hers, "Cancel").click();
  await button(page, "Sign out").click();
  await page.getByLabel("API token").fill(bob);
  await button(page, "Continue").click();
  await shows(editor(page), '"pos": 4000');
  assert.equal(await page.getByText("unsaved").count(), 0);
});
