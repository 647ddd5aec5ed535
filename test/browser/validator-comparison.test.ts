import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import type { Locator } from "playwright-core";
import { choose, openValidator } from "./offline.ts";
import { kafkaWrite, mysqlAt, type StoredEntry } from "./samples.ts";
import { paste } from "./validator-steps.ts";

const entry = (name: string, server: string, pos: number) => ({
  key: `["${name}",{"server":"${server}"}]`,
  value: mysqlAt(pos),
});
const reply = (server: string, offset: string) =>
  `{"offsets":[{"partition":{"server":"${server}"},"offset":${offset}}]}`;

async function compareWithText(t: TestContext, entries: StoredEntry[], text: string): Promise<Locator> {
  const page = await openValidator(t);
  await choose(page, kafkaWrite("offsets.dat", entries));
  await paste(page, text);
  return page.getByRole("region", { name: "Comparison" });
}

const direction = /Forward|Backward|Same position/;

test("a reply from another server gets a warning and no direction", async (t) => {
  const orders = entry("orders", "eu", 4);
  for (const entries of [[orders], [orders, entry("billing", "asia", 4)]]) {
    const comparison = await compareWithText(t, entries, reply("us", mysqlAt(900)));
    await comparison.getByText("The keys differ").waitFor();
    assert.doesNotMatch(await comparison.innerText(), direction);
  }
});

test("an invalid side gets its changed fields and no direction", async (t) => {
  const invalid = '{"file":"binlog.000001","pos":5,"pos":900}';
  const comparison = await compareWithText(t, [entry("orders", "eu", 4)], invalid);
  await comparison.getByText("Direction unknown").waitFor();
  const text = await comparison.innerText();
  assert.match(text, /Pasted JSON is invalid.*pos\s+4\s+900/s);
  assert.doesNotMatch(text, direction);
});

test("of two entries that could match, the user chooses", async (t) => {
  const [old, renamed] = [entry("old", "eu", 4), entry("renamed", "eu", 900)];
  for (const text of [reply("eu", mysqlAt(500)), mysqlAt(500)]) {
    const comparison = await compareWithText(t, [old, renamed], text);
    await comparison.getByText("2 entries could match").waitFor();
    assert.doesNotMatch(await comparison.innerText(), /Forward|Backward|no such entry/);
    await comparison.getByLabel("Entry to compare").selectOption({ label: old.key });
    await comparison.getByText("Forward", { exact: true }).waitFor();
    await comparison.getByLabel("Entry to compare").selectOption({ label: renamed.key });
    await comparison.getByText("Backward", { exact: true }).waitFor();
  }
});

test("the one entry of 300 that differs comes first, and the rest are folded away", async (t) => {
  const file = (pos: number) =>
    kafkaWrite(
      "offsets.dat",
      Array.from({ length: 300 }, (_, n) => entry("orders", `s${n}`, n === 99 ? pos : 4)),
    );
  const page = await openValidator(t);
  await choose(page, file(4), file(900));
  const comparison = page.getByRole("region", { name: "Comparison" });
  await comparison.getByText("1 entry differs · 299 entries are unchanged").waitFor();
  const text = await comparison.innerText();
  assert.match(text, /"s99".*Forward/s);
  assert.doesNotMatch(text, /Same position/);

  await comparison.getByText("Unchanged entries").click();
  await comparison.getByText("Same position").first().waitFor();
});
