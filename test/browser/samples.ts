import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root, scratch } from "./harness.ts";

export interface StoredEntry {
  key: string;
  value: string | null;
}

export const mysqlAt = (pos: number | string) => `{"file":"binlog.000001","pos":${pos}}`;

export function fixture(path: string): string {
  return join(root, "test/testdata", path);
}

export function writeScratch(name: string, content: string | Buffer): string {
  const path = join(scratch(), name);
  writeFileSync(path, content);
  return path;
}

function offsetTool(verb: "dump" | "write", path: string, entries: StoredEntry[]): StoredEntry[] {
  const recode = (list: StoredEntry[], from: BufferEncoding, to: BufferEncoding) =>
    list.map(({ key, value }) => ({
      key: Buffer.from(key, from).toString(to),
      value: value === null ? null : Buffer.from(value, from).toString(to),
    }));
  const target = join(root, "test/host/target");
  const options = ["-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"];
  const output = execFileSync(
    "java",
    [...options, "-cp", `${target}/host.jar:${target}/lib/*`, "cdckeep.OffsetTool", verb],
    { input: JSON.stringify([{ path, entries: recode(entries, "utf8", "base64") }]), encoding: "utf8" },
  );
  const [answer] = JSON.parse(output);
  assert.ok(!answer.refusal, `Kafka refused ${path}: ${answer.refusal}`);
  return recode(answer.entries ?? [], "base64", "utf8");
}

/** Saves entries with Kafka's FileOffsetBackingStore, and returns the file's path. */
export function kafkaWrite(name: string, entries: StoredEntry[]): string {
  const path = join(scratch(), name);
  offsetTool("write", path, entries);
  return path;
}

/** Loads a file with Kafka's FileOffsetBackingStore. The entries are sorted by key. */
export function kafkaRead(path: string): StoredEntry[] {
  return offsetTool("dump", path, []).sort((a, b) => (a.key < b.key ? -1 : 1));
}

/** Backs up an offset file and a history with the binary, and returns the zip's path. */
export function backUp(cdckeep: string, offset: string, history?: string): string {
  const folder = scratch();
  const destination = join(folder, "backups");
  mkdirSync(destination);
  const config = writeScratch(
    "cdckeep.toml",
    `state_dir = ${JSON.stringify(join(folder, "state"))}
    [destinations.local]
    url = ${JSON.stringify(destination)}
    [flows.orders]
    destinations = ["local"]
    offset = ${JSON.stringify(offset)}
    ${history && existsSync(history) ? `history = ${JSON.stringify(history)}` : ""}`,
  );
  execFileSync(cdckeep, ["backup", "--config", config], { stdio: "pipe" });
  const [zip] = readdirSync(join(destination, "orders")).filter((name) => name.endsWith(".zip"));
  assert.ok(zip, "cdckeep backup wrote no zip");
  return join(destination, "orders", zip);
}
