// Every screen and dialog, for people who use a keyboard, a screen reader or a phone. With $SCREENSHOTS, pictures go to that folder.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import axe from "axe-core";
import type { Page } from "playwright-core";
import { binlog, button, editor, planEdit, region, retype, Site, shows } from "./console-site.ts";

const desktop = { width: 1280, height: 800 };
const phone = { width: 360, height: 640 };

async function inspect(page: Page, name: string, faults: string[]): Promise<void> {
  // Each theme is seen at one size, since neither contrast nor labels depend on the size.
  for (const [colorScheme, viewport] of [
    ["dark", phone],
    ["light", desktop],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
    const { violations } = await page.evaluate(() => axe.run({ resultTypes: ["violations"] }));
    for (const { id, impact, nodes } of violations) {
      if (impact === "serious" || impact === "critical")
        faults.push(`${name}, ${colorScheme}: ${id}: ${nodes[0]?.html}`);
    }
    // Panels clip, so the page's own width would hide an overflow.
    const overflowing = await page
      .locator("main :is(button, a, code, td, input, select, .badge):visible")
      .evaluateAll((all) => all.filter((e) => e.getBoundingClientRect().right > innerWidth).map((e) => e.outerHTML));
    faults.push(...overflowing.map((html) => `${name} overflows at ${viewport.width}: ${html}`));
    const folder = process.env.SCREENSHOTS;
    const fullPage = (await page.getByRole("dialog").count()) === 0;
    if (folder) await page.screenshot({ path: join(folder, `${name}-${viewport.width}.png`), fullPage });
  }
}

test("no screen or dialog has a serious fault of accessibility, or overflows", async (t) => {
  const site = new Site(
    t,
    `[flows.billing]\nsource = "mysql://monitor@127.0.0.1:1/"\ncheck_schedule = "off"\nconnection = "shop"\n[flows.stock]\n[connections.shop]\noffset = "{flow}_offset.dat"`,
  );
  site.fill(["billing", "stock"]);
  site.run(
    "backup",
    "--pin",
    "before the upgrade of the database to 8.4, agreed with the team that owns_the_very_long_table_names",
  );
  site.run("edit", "orders", "--set", "pos=5000", "--reason", "skip a poison event", "--yes");
  site.moveTo(4000);
  site.backUp();
  const stop = await site.serve();
  const page = await site.page(/40\d|422|ERR_/);
  const dialog = page.getByRole("dialog");
  const faults: string[] = [];
  const see = async (name: string, ready: string | RegExp) => {
    await shows((await dialog.count()) > 0 ? dialog : page, ready);
    await inspect(page, name, faults);
  };
  const visit = async (route: string, ready: string) => {
    await page.goto(`${site.url}#/${route}`);
    await see(route.replace("/", "-"), ready);
  };
  const open = async (
    scope: Parameters<typeof button>[0],
    label: string,
    ready: string | RegExp,
    then?: () => Promise<void>,
  ) => {
    await button(scope, label).first().click();
    await dialog.waitFor();
    await see(label.toLowerCase().replaceAll(" ", "-") + (then ? "-first" : ""), ready);
    await then?.();
    await page.keyboard.press("Escape");
    await dialog.waitFor({ state: "detached" });
  };

  await page.goto(site.url);
  await see("sign-in", "API token");
  await page.getByLabel("API token").fill(site.token);
  await button(page, "Continue").click();
  await page.getByLabel("Select all 3").check();
  await see("flows", "3 selected");
  await open(region(page, "Selection"), "Restore last good", "1 risky");
  await open(region(page, "Selection"), "Back up", "3 ready", async () => {
    await button(dialog, "Back up (3)").click();
    await see("batch-result", "nothing to do");
  });

  await visit("flows/orders", "Standard backups");
  await open(page, "Restore last good", "Forward", async () => {
    await button(dialog, "Continue").click();
    await see("confirm", "to confirm");
  });
  for (const [label, ready] of Object.entries({
    "Accept the present state": "nothing is restored",
    "Restore to a time": "The newest state",
    "Restore from a file": "of up to",
    Rename: "Topic prefix",
    Seed: "Kind of connector",
    Move: "earliest or latest",
    Reset: "will forget",
    "Undo last change": "Files",
    "Take over backups": "successor",
    Prune: "This deletes",
    Pin: "Label",
    Unpin: "Its label is lost",
    Check: /^Valid$/i,
    "Ask a DBA": "Oldest",
  })) {
    await open(page, label, ready);
  }
  await retype(editor(page), binlog(2500));
  await open(page, "Discard edits", "This text is lost");
  await open(page, "Save", "later-ddl", async () => {
    await button(dialog, "Save").click();
    await dialog.waitFor({ state: "detached" });
    await see("outcome", "The position was saved");
  });

  await visit("flows/billing", "not asked yet");
  await open(page, "Next transactions", /cannot|refused/);
  await visit("connections", "billing_offset.dat");
  await visit("files", "orders_offset.dat");
  await visit("files/orders_offset.dat", "Standard backups");
  await visit("activity", "edit of");
  await visit("flows/nobody", "has no flow");
  await page.goto(`${site.url}#/validator`);
  await page
    .locator("input[type=file]")
    .first()
    .setInputFiles(["offset", "history"].map((part) => join(site.data, `stock_${part}.dat`)));
  await see("validator", "binlog.000001:3186");
  await page.goto(`${site.url}#/flows/stock`);
  await editor(page).waitFor();
  await stop();
  await see("offline", "does not answer");
  assert.deepEqual(faults, []);
});

for (const viewport of [desktop, phone, { width: 640, height: 360 }]) {
  test(`a plan is read and saved by keyboard at ${viewport.width} by ${viewport.height}`, async (t) => {
    const site = new Site(t);
    const { name } = site.backUp();
    const page = await site.open("/flows/orders", undefined, { viewport });
    const dialog = await planEdit(page, binlog(2500));
    const body = region(dialog, "Details");
    const { y: top = 0, height = 0 } = (await body.boundingBox()) ?? {};
    const consequence = await dialog.getByText("Events since then will be sent again.").boundingBox();
    assert.ok(consequence && consequence.y >= top && consequence.y + consequence.height <= top + height);

    const behind = await page.evaluate(() => scrollY);
    await page.keyboard.press("End");
    await page.mouse.move(1, 1);
    await page.mouse.wheel(0, 900);
    await body.evaluate(async (element) => {
      while (element.scrollTop + element.clientHeight < element.scrollHeight - 1)
        await new Promise(requestAnimationFrame);
    });
    assert.equal(await page.evaluate(() => scrollY), behind);

    await dialog.getByLabel("Reason").press("Enter");
    await shows(page, "The position was saved");
    assert.equal(await page.locator(":focus").innerText(), "Save");
    await retype(editor(page), binlog(4000));
    await button(page, "Discard edits").press("Enter");
    await button(dialog, "Discard").press("Enter");
    await page.locator("[aria-label='Entry 1']:focus").waitFor();
    await button(page.getByRole("row", { name }), "Pin").press("Enter");
    await page.keyboard.press("Enter");
    await page.locator(":focus", { hasText: "Unpin" }).waitFor();
  });
}
