import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import type { Page } from "playwright-core";
import { binlog, button, editor, planEdit, region, retype, Site, shows } from "./console-site.ts";

/** Calls the API from the page's own origin, past the console's buttons. */
function post(page: Page, url: string, token: string, body: object) {
  return page.evaluate(
    async ({ url, token, body }) => {
      const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
      const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
      return { status: response.status, answer: await response.json() };
    },
    { url, token, body },
  );
}

/** A reset that lacks nothing, so that only the check under test can refuse it. */
async function plannedReset(site: Site, page: Page) {
  const { answer } = await post(page, `${site.url}api/v1/flows/orders/plans`, site.token, { action: "reset" });
  return {
    url: `${site.url}api/v1/flows/orders/changes`,
    body: { action: "reset", plan_id: answer.id, assume_stopped: true },
  };
}

test("a link's token leaves the address bar, and lasts for the tab", async (t) => {
  const site = new Site(t);
  const page = await site.page();
  await page.goto(`${site.url}#token=${site.token}`);
  await page.getByRole("link", { name: "orders" }).waitFor();
  assert.equal(page.url(), `${site.url}#/flows`);

  await page.reload();
  await page.getByRole("link", { name: "orders" }).waitFor();
  assert.ok(!JSON.stringify(await page.context().storageState()).includes(site.token));
});

test("with no token or a wrong one, the console asks, then goes on to the page that was wanted", async (t) => {
  const site = new Site(t);
  const page = await site.page(/401/);
  await page.goto(`${site.url}#/flows/orders`);
  await shows(page, "STATE_DIR/token");
  await page.getByLabel("API token").fill("wrong");
  await button(page, "Continue").click();
  await shows(page, "The daemon did not accept that token");

  await page.getByLabel("API token").fill(site.token);
  await button(page, "Continue").click();
  await shows(editor(page), "3186");
});

test("a direct call is refused without the token, and while the flow runs", async (t) => {
  const site = new Site(t);
  const page = await site.open("/flows", /401|409/);
  const { url, body } = await plannedReset(site, page);

  assert.equal((await post(page, url, "", body)).status, 401);
  site.setRunning(true);
  const refusal = await post(page, url, site.token, body);
  assert.equal(refusal.status, 409);
  assert.match(refusal.answer.error.message, /running/);
  assert.deepEqual(site.values(), [binlog(3186)]);

  site.setRunning(false);
  assert.equal((await post(page, url, site.token, body)).status, 200);
});

test("a call from another origin is refused, even with the token", async (t) => {
  const other = createServer((_, response) => response.setHeader("Content-Type", "text/html").end("<p>elsewhere"));
  await once(other.listen(0, "127.0.0.1"), "listening");
  t.after(() => other.close());
  const origin = `http://127.0.0.1:${(other.address() as AddressInfo).port}`;
  const site = new Site(t);
  const page = await site.open("/flows", /CORS|ERR_FAILED/);
  const { url, body } = await plannedReset(site, page);

  await page.goto(origin);
  await assert.rejects(post(page, url, site.token, body), /Failed to fetch/);
  // The browser stopped at its preflight. The daemon must also refuse the request itself.
  const headers = { Authorization: `Bearer ${site.token}`, Origin: origin };
  assert.equal((await page.request.post(url, { headers, data: body })).status(), 403);
  assert.deepEqual(site.values(), [binlog(3186)]);
});

test("a viewer sees everything, and no control that it cannot use", async (t) => {
  const site = new Site(t, 'source = "mysql://monitor@127.0.0.1:1/"\ncheck_schedule = "off"');
  for (const pos of [5000, 4000]) {
    site.moveTo(pos);
    site.backUp();
  }
  site.token = site.run("token", "add", "vera", "--role", "viewer").trim();
  const page = await site.open("/flows");
  const controls = () => page.locator("main").locator("button, input:not([type=search])").allInnerTexts();
  await shows(region(page, "Signed in"), "vera viewer");
  await shows(page, "went backward");
  assert.deepEqual(await controls(), ["Sign out"]);

  await page.getByRole("link", { name: "orders" }).click();
  await page.getByRole("table", { name: "Automatic backups" }).waitFor();
  await page.getByRole("slider").click();
  await retype(editor(page), "typed");
  await shows(editor(page), "4000");
  assert.deepEqual(await controls(), ["Sign out"]);
});

test("the log names the token, an old link leaves the tab signed in, and removal or Sign out ends it", async (t) => {
  const site = new Site(t);
  const add = (name: string) => site.run("token", "add", name, "--role", "operator").trim();
  const [old, bob] = [add("old"), add("bob")];
  site.run("token", "remove", "old");
  site.token = add("alice");
  const page = await site.open("/flows/orders", /401/);
  await button(await planEdit(page, binlog(4000)), "Save").click();
  await shows(region(page, "Audit log"), "alice (token, at 127.0.0.1)");

  await page.goto(`${site.url}#token=${old}`);
  await shows(page, "you stay signed in");
  await shows(region(page, "Signed in"), "alice");
  assert.equal(page.url(), `${site.url}#/flows/orders`);
  await page.goto(`${site.url}#token=${bob}`);
  await shows(region(page, "Signed in"), "bob");
  site.run("token", "remove", "bob");
  await shows(page, "The daemon did not accept that token");

  await page.getByLabel("API token").fill(site.token);
  await button(page, "Continue").click();
  await button(page, "Sign out").click();
  await page.reload();
  await page.getByLabel("API token").waitFor();
});
