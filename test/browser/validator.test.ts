import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { cdckeep, choose, openValidator } from "./offline.ts";
import { backUp, fixture, kafkaRead, kafkaWrite, mysqlAt, writeScratch } from "./samples.ts";
import { download, edit, paste, replaceText } from "./validator-steps.ts";

const keyOf = (name: string) => `["${name}",{"server":"${name}"}]`;

test("a pasted dump shows the last position of each key", async (t) => {
  const page = await openValidator(t, { offline: true });
  const card = page.getByRole("region", { name: "Pasted JSON" });
  const lines = [mysqlAt(100), mysqlAt("9007199254740993")].map((value) => `${keyOf("shop")}|${value}`);
  await paste(page, lines.join("\n"));
  await card.getByRole("status").filter({ hasText: "Dump of the offsets topic 1 entry · 2 records" }).waitFor();
  assert.match(await card.getByRole("region", { name: "Entry 1" }).innerText(), /9007199254740993/);
});

test("findings follow the typing, marked at their line and column", async (t) => {
  const page = await openValidator(t, { offline: true });
  const card = page.getByRole("region", { name: "Pasted JSON" });
  const editor = page.getByRole("textbox", { name: "Offset JSON" });

  // The emoji is one column to Go and two units to JavaScript.
  await replaceText(editor, '{"file":"binlog.000001",\n"note":"📚","pos":"many"}');
  await card.getByText("line 2, column 18").waitFor();
  assert.deepEqual(await card.locator(".cm-lintRange-error").allInnerTexts(), ['"many"']);

  await editor.press("ControlOrMeta+a");
  await editor.pressSequentially(mysqlAt(157));
  await card.getByText("binlog.000001:157", { exact: true }).waitFor();
  assert.match(await card.getByRole("status").innerText(), /^Valid/);
  assert.equal(await card.locator(".cm-lintRange-error").count(), 0);

  await editor.press("ControlOrMeta+a");
  await editor.press("Backspace");
  await card.getByRole("status").waitFor({ state: "detached" });
});

test("typing over marked or coloured text keeps to the page's policy", async (t) => {
  const page = await openValidator(t);
  const editor = page.getByRole("textbox", { name: "Offset JSON" });
  const input = await page.context().newCDPSession(page);
  const compose = async () => {
    await input.send("Input.imeSetComposition", { text: "k", selectionStart: 1, selectionEnd: 1 });
    await page.keyboard.insertText("か");
  };
  for (const type of [() => page.keyboard.type("か"), compose]) {
    await paste(page, '"pos": 4');
    await page.locator(".cm-lintRange-error").waitFor();
    await editor.press("ControlOrMeta+a");
    await type();
    await page.getByText("Not recognised").waitFor();
    assert.equal(await editor.innerText(), "か");
  }
});

test("the page's policy names no place that it may call", async (t) => {
  const page = await openValidator(t);
  const policy = await page.locator('meta[http-equiv="Content-Security-Policy"]').getAttribute("content");
  assert.match(policy ?? "", /^default-src 'none';.* connect-src 'none';/);
  assert.doesNotMatch(policy ?? "", /'self'|\*|https?:|'unsafe-/);
});

test("9007199254740993 survives an edit and download, and Kafka reads the file", async (t) => {
  const neighbours = [
    { key: keyOf("archive"), value: '{ "lsn": 9007199254740995, "ratio": 1.50, "text": "\\u00e9" }' },
    { key: keyOf("cleared"), value: null },
  ];
  const orders = (lsn: string) => ({ key: keyOf("orders"), value: `{"lsn":${lsn},"txId":7,"own":9007199254740997}` });
  const page = await openValidator(t);
  await choose(page, kafkaWrite("orders.offsets", [...neighbours, orders("26357272")]));

  await edit(page, 3, "26357272", "9007199254740993");
  await page.getByText("Forward", { exact: true }).waitFor();
  const { name, path } = await download(page);
  assert.equal(name, "orders.offsets");
  assert.deepEqual(kafkaRead(path), [...neighbours, orders("9007199254740993")]);
});

test("a backup's position is downloaded as an offset file, with its skip counters cleared or kept", async (t) => {
  const page = await openValidator(t);
  await choose(page, backUp(cdckeep, fixture("mysql/offset.dat"), fixture("mysql/history.dat")));
  await edit(page, 1, "3186", "2027");
  await page.getByText("Backward", { exact: true }).waitFor();
  const { name, path } = await download(page);
  assert.equal(name, "offset.dat");
  assert.match(kafkaRead(path)[0]?.value ?? "", /"pos":2027,"server_id":1}$/);

  await page.getByLabel("Take the text as written").check();
  assert.match(kafkaRead((await download(page)).path)[0]?.value ?? "", /"pos": 2027,\s+"row": 1,/);
});

test("nothing is offered for download until the whole file is valid", async (t) => {
  const page = await openValidator(t);
  const button = page.getByRole("button", { name: "Download offset file" });
  const broken = ["a", "b"].map((name) => ({ key: keyOf(name), value: mysqlAt('"x"') }));
  await choose(page, kafkaWrite("offsets.dat", broken));

  await edit(page, 1, '"x"', "157,");
  await page.locator(".cm-lintRange-error").waitFor();
  assert.ok(await button.isDisabled());

  await replaceText(page.getByRole("textbox", { name: "Position of entry 1" }), mysqlAt(157));
  await page.getByText("The file would still be invalid").waitFor();
  assert.ok(await button.isDisabled());

  await edit(page, 2, '"x"', "400");
  const values = kafkaRead((await download(page)).path).map(({ value }) => value);
  assert.deepEqual(values, [mysqlAt(157), mysqlAt(400)]);

  // The file that was valid a keystroke ago is no longer on offer.
  await page.getByRole("textbox", { name: "Position of entry 2" }).press("x");
  assert.ok(await button.isDisabled());
});

test("two files are compared entry by entry", async (t) => {
  const page = await openValidator(t);
  const file = (other: string, pos: number) =>
    kafkaWrite("offsets.dat", [
      { key: keyOf(other), value: mysqlAt(4) },
      { key: keyOf("orders"), value: mysqlAt(pos) },
    ]);
  await choose(page, file("dropped", 1000), file("added", 3048));

  const comparison = page.getByRole("region", { name: "Comparison" });
  await comparison.getByText("Forward", { exact: true }).waitFor();
  const text = await comparison.innerText();
  assert.match(text, /2\.0 KiB of binlog/);
  assert.match(text, /pos\s+1000\s+3048/);
  assert.match(text, /"dropped"\}\]\s+Before\s+binlog.000001:4\s+After\s+no such entry/);
  assert.match(text, /"added"\}\]\s+Before\s+no such entry\s+After\s+binlog.000001:4/);

  await comparison.getByRole("button", { name: "Swap" }).click();
  await comparison.getByText("Backward", { exact: true }).waitFor();

  // Kafka Connect's reply names no connector, so it is matched by partition.
  const reply = `{"offsets":[{"partition":{"server":"orders"},"offset":${mysqlAt(3048)}}]}`;
  await paste(page, reply);
  await comparison.getByLabel("After").selectOption({ label: "Pasted JSON" });
  await comparison.getByText("Same position").waitFor();
});

test("a comparison says when keys differ, or a side cannot be read", async (t) => {
  const page = await openValidator(t);
  const renamed = kafkaWrite("renamed.dat", [{ key: keyOf("renamed"), value: mysqlAt(4) }]);
  await choose(page, fixture("mysql/offset.dat"), renamed, fixture("cut/offset.dat"));
  const comparison = page.getByRole("region", { name: "Comparison" });
  await comparison.getByText("The keys differ").waitFor();

  await comparison.getByLabel("After").selectOption({ label: "offset.dat (2)" });
  await comparison.getByText("no position could be read").waitFor();
  assert.equal(await comparison.getByText("no such entry").count(), 0);
});

test("markup and hidden characters in a key, a value or a file name are shown as text", async (t) => {
  const markup = "<img src=x onerror=alert(1)>";
  const page = await openValidator(t);
  const file = kafkaWrite(`${markup}\u202e.dat`, [
    { key: keyOf(`${markup}\u202e`), value: `{"<b>field</b>":"${markup}\u2066"}` },
  ]);
  await choose(page, file, backUp(cdckeep, file));
  await page.getByRole("region", { name: "Comparison" }).getByText("Same position").waitFor();
  await page.getByRole("button", { name: "Edit position" }).first().click();
  await page.getByRole("textbox", { name: "Position of entry 1" }).getByText("⟨U+2066⟩").waitFor();

  assert.equal(await page.getByRole("article").getByRole("heading").first().innerText(), `${markup}⟨U+202E⟩.dat`);
  const text = await page.locator("main").innerText();
  assert.ok(text.includes(keyOf(`${markup}⟨U+202E⟩`)));
  assert.doesNotMatch(text, /[\u202e\u2066]/);
  assert.equal(await page.locator("main").locator("img[src], b").count(), 0);
});

test("a file dropped on the editor is checked, not inserted", async (t) => {
  const page = await openValidator(t);
  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], "history.dat"));
      return transfer;
    },
    [...readFileSync(fixture("mysql/history.dat"))],
  );
  const editor = page.getByRole("textbox", { name: "Offset JSON" });
  await editor.dispatchEvent("drop", { dataTransfer });
  assert.match(await page.getByRole("article").getByRole("status").innerText(), /^Valid\s+Schema history/);
  assert.doesNotMatch(await editor.innerText(), /source/);
});

test("thousands of entries are shown a part at a time", async (t) => {
  const page = await openValidator(t);
  const offsets = Array.from({ length: 5000 }, (_, n) => `{"partition":{"server":"s${n}"},"offset":${mysqlAt(4)}}`);
  await choose(page, writeScratch("reply.json", `{"offsets":[${offsets}]}`));
  await page.getByRole("button", { name: "Show more (4,950 left)" }).click();
  await page.getByRole("region", { name: "Entry 100", exact: true }).waitFor();
  assert.equal(await page.getByRole("region", { name: "Entry" }).count(), 100);
});

test("the keyboard reaches the editor, leaves it, and opens the picker", async (t) => {
  const page = await openValidator(t, { colorScheme: "dark" });
  const picker = page.waitForEvent("filechooser");
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await background();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Theme: light" }).waitFor();
  assert.notEqual(await background(), dark);

  await page.keyboard.press("Tab");
  await page.keyboard.type("{");
  await page.getByText("Invalid", { exact: true }).waitFor();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Space");
  assert.ok((await picker).isMultiple());
});

test("nothing overflows a narrow screen", async (t) => {
  const page = await openValidator(t, { viewport: { width: 360, height: 640 } });
  const zip = backUp(cdckeep, fixture("mysql-gtids/offset.dat"), fixture("mysql-gtids/history.dat"));
  await choose(page, fixture("mysql/offset.dat"), zip);
  await page.getByRole("table", { name: "Changed fields" }).waitFor();
  await page.getByRole("button", { name: "Edit position" }).last().click();
  await page.getByRole("button", { name: "Download offset file" }).waitFor();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

test("an engine that cannot start gives an error and no verdict", async (t) => {
  const page = await openValidator(t);
  const engine = page.locator("#engine");
  const whole = await engine.evaluateHandle((element) => element.firstChild as Text);
  await engine.evaluate((element) => element.replaceChildren("AAAA"));
  await choose(page, fixture("mysql/offset.dat"));
  assert.match(await page.getByRole("alert").innerText(), /^The WebAssembly engine failed/);
  assert.equal(await page.getByRole("status").count(), 0);

  // The next file gets a new worker.
  await engine.evaluate((element, text) => element.replaceChildren(text), whole);
  await choose(page, fixture("mysql/offset.dat"));
  assert.match(await page.getByRole("status").innerText(), /^Valid/);
});

test("an offset is judged with the history beside it", async (t) => {
  const page = await openValidator(t);
  const card = page.getByRole("region", { name: "Offset with history" });
  await choose(page, fixture("mysql-gtids/offset.dat"), fixture("mysql-gtids/history.dat"));
  await card.getByText("Would resume").waitFor();

  const failedOver = kafkaRead(fixture("mysql-gtids/offset.dat")).map(({ key, value }) => ({
    key,
    value: JSON.stringify({ ...JSON.parse(value ?? ""), gtids: "9f0c1d2e-3a4b-11ee-8c99-0242ac120002:1-900" }),
  }));
  await page.getByRole("button", { name: "Remove offset.dat" }).click();
  await choose(page, kafkaWrite("offset.dat", failedOver));
  await card.getByText("Would not resume").waitFor();
  await card.getByText("history-not-applied").waitFor();
});
