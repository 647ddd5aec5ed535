import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { cdckeep, choose, openValidator } from "./offline.ts";
import { backUp, fixture, writeScratch } from "./samples.ts";
import { paste } from "./validator-steps.ts";

test("a typing slip is marked at its place, and its fix gives the position that was meant", async (t) => {
  const page = await openValidator(t);
  const card = page.getByRole("region", { name: "Pasted JSON" });
  const slips = [
    {
      text: '{\n  "file": "bin.000042”,\n  "pos": 4\n}',
      marked: "”",
      says: /line 2, column 22.*curly quote.*with a straight one/s,
      follow: (text: string) => text.replace("”", '"'),
      meant: "bin.000042:4",
    },
    {
      text: '{"lsn": 0/16E9058}',
      marked: "0/16E9058",
      says: /line 1, column 9.*Next: write \d+/s,
      follow: (text: string, finding: string) => text.replace("0/16E9058", finding.match(/write (\d+)/)?.[1] ?? ""),
      meant: "0/16E9058",
    },
    {
      text: '"file": "bin.000043", "pos": 4',
      marked: '"file"',
      says: /line 1, column 1.*no braces.*put \{ before the first and \} after the last/s,
      follow: (text: string) => `{${text}}`,
      meant: "bin.000043:4",
    },
    {
      text: '{"file": "bin.000044",, "pos": 4}',
      marked: ",",
      says: /line 1, column 23.*two commas.*remove this comma/s,
      follow: (text: string) => text.replace(",,", ","),
      meant: "bin.000044:4",
    },
  ];
  for (const { text, marked, says, follow, meant } of slips) {
    await paste(page, text);
    const finding = await card.getByRole("listitem").filter({ hasText: "json-syntax" }).innerText();
    assert.match(finding, says);
    assert.deepEqual(await card.locator(".cm-lintRange-error").allInnerTexts(), [marked]);

    await paste(page, follow(text, finding));
    await card.getByRole("region", { name: "Entry 1" }).getByText(meant, { exact: true }).waitFor();
    assert.match(await card.getByRole("status").innerText(), /^Valid/);
  }
});

test("a flipped byte in a zip is reported as damage and nothing else, as the binary does", async (t) => {
  const history = writeScratch("history.dat", readFileSync(fixture("mysql/history.dat"), "utf8").repeat(60));
  const zip = readFileSync(backUp(cdckeep, fixture("mysql/offset.dat"), history));
  const at = zip.indexOf("history.dat") + 400;
  zip.writeUInt8(zip.readUInt8(at) ^ 0x10, at);
  const path = writeScratch("backup.zip", zip);

  const page = await openValidator(t);
  await choose(page, path);
  await page.getByText("Invalid", { exact: true }).waitFor();
  assert.deepEqual(await page.locator(".finding-head code").allInnerTexts(), ["zip-damaged"]);
  const { findings } = JSON.parse(spawnSync(cdckeep, ["validate", "--json", path], { encoding: "utf8" }).stdout);
  assert.deepEqual(
    findings.map(({ code }: { code: string }) => code),
    ["zip-damaged"],
  );
});

test("an age file is called encrypted, with the command that opens it", async (t) => {
  const key = writeScratch("age.key", spawnSync("age-keygen").stdout);
  const zip = backUp(cdckeep, fixture("mysql/offset.dat"), fixture("mysql/history.dat"));
  const page = await openValidator(t);
  await choose(page, writeScratch("backup.zip.age", spawnSync("age", ["-e", "-i", key, zip]).stdout));
  await page.getByText("Encrypted", { exact: true }).waitFor();
  await page.getByText(/age -d -i/).waitFor();
});
