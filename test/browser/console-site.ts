// A real daemon on a scratch folder, and the steps that the console's tests share.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { after, before, type TestContext } from "node:test";
import type { Browser, BrowserContextOptions, Locator, Page } from "playwright-core";
import { buildCdckeep, launchChromium, newPage, root, scratch } from "./harness.ts";

export const ordersKey = '["orders",{"server":"orders"}]';
export const history = readFileSync(join(root, "test/testdata/mysql/history.dat"));
export const binlog = (pos: number | string) => `{"file":"binlog.000001","pos":${pos},"server_id":1}`;

/** A Java HashMap of byte arrays, as Kafka's FileOffsetBackingStore writes it. */
export function offsetFile(...entries: [key: string, value: string][]): Buffer {
  const hex = (digits: string) => Buffer.from(digits, "hex");
  const int = (n: number) => hex(n.toString(16).padStart(8, "0"));
  const mapHeader = readFileSync(join(root, "test/testdata/mysql/offset.dat")).subarray(0, 0x4d);
  const arrays = entries.flat().flatMap((text, i) => {
    const arrayClass = i === 0 ? "757200025b42acf317f8060854e00200007870" : "7571007e0002";
    return [hex(arrayClass), int(Buffer.byteLength(text)), Buffer.from(text)];
  });
  return Buffer.concat([mapHeader, int(entries.length), ...arrays, hex("78")]);
}

const sites = scratch();
let binary: string;
let browser: Browser;
before(async () => {
  binary = buildCdckeep();
  browser = await launchChromium();
});
after(() => browser.close());

export class Site {
  readonly dir = mkdtempSync(join(sites, "site-"));
  readonly data = join(this.dir, "debezium_data");
  readonly config = join(this.dir, "cdckeep.toml");
  url = "";
  token = "";
  readonly #t: TestContext;
  #over = false;

  /** The flow "orders" has a MySQL position and a history, and its connector is stopped. */
  constructor(t: TestContext, moreConfig = "") {
    this.#t = t;
    t.after(() => {
      this.#over = true;
    });
    this.write("orders_offset.dat", offsetFile([ordersKey, binlog(3186)]));
    this.write("orders_history.dat", history);
    writeFileSync(
      this.config,
      `state_dir = "state"
      listen = "127.0.0.1:0"
      [defaults]
      app_data = "."
      schedule = "off"
      [flows.orders]
      guard = { pid_file = "orders.pid" }
      ${moreConfig}`,
    );
  }

  write(name: string, content: Buffer | string): void {
    mkdirSync(dirname(join(this.data, name)), { recursive: true });
    writeFileSync(join(this.data, name), content);
  }

  read(name: string): Buffer {
    return readFileSync(join(this.data, name));
  }

  run(...args: string[]): string {
    return execFileSync(binary, ["--config", this.config, ...args], { encoding: "utf8", stdio: "pipe" });
  }

  /** The values in an offset file, as the native build reads them. */
  values(name = "orders_offset.dat"): string[] {
    const report: { entries: { value: string }[] } = JSON.parse(this.run("validate", "--json", join(this.data, name)));
    return report.entries.map((entry) => entry.value);
  }

  backUp(): { name: string; path: string } {
    const [{ name, locations }] = JSON.parse(this.run("backup", "--json", "orders"));
    return { name, path: locations[0] };
  }

  /** Writes the position of the flow "orders", as its connector would. */
  moveTo(pos: number): void {
    this.write("orders_offset.dat", offsetFile([ordersKey, binlog(pos)]));
  }

  /** Adds flows like "orders", whose config must be there already. */
  fill(names: string[]): void {
    for (const name of names) {
      this.write(`${name}_offset.dat`, offsetFile([ordersKey, binlog(3186)]));
      this.write(`${name}_history.dat`, history);
    }
  }

  setRunning(running: boolean): void {
    if (running) this.write("orders.pid", `${process.pid}\n`);
    else rmSync(join(this.data, "orders.pid"));
  }

  /** Starts the daemon, and returns the way to stop it before the test ends. */
  async serve(): Promise<() => Promise<unknown>> {
    const daemon = spawn(binary, ["--config", this.config, "daemon"], { stdio: ["ignore", "ignore", "pipe"] });
    const ended = once(daemon, "close");
    const stop = () => {
      daemon.kill();
      return ended;
    };
    this.#t.after(stop);
    const log: string[] = [];
    this.url = await new Promise((resolve, reject) => {
      createInterface(daemon.stderr).on("line", (line) => {
        log.push(line);
        const url = line.match(/listening.*(http:\/\/127\.0\.0\.1:\d+\/)/)?.[1];
        if (url) resolve(url);
      });
      ended.then(() => reject(new Error(`the daemon ended:\n${log.join("\n")}`)));
    });
    this.token ||= readFileSync(join(this.dir, "state/token"), "utf8").trim();
    // A second daemon must have the same address.
    writeFileSync(this.config, readFileSync(this.config, "utf8").replace("127.0.0.1:0", new URL(this.url).host));
    return stop;
  }

  /** Any error in the browser's console fails the test, unless it is expected. */
  async page(expected?: RegExp, options?: BrowserContextOptions): Promise<Page> {
    // A hook that fails skips those after it, so the one that stops the daemon comes first.
    if (!this.url) await this.serve();
    const page = await newPage(this.#t, browser, options);
    page.setDefaultTimeout(20_000);
    const errors: string[] = [];
    page.on("console", (message) => {
      if (!this.#over && message.type() === "error" && !expected?.test(message.text())) errors.push(message.text());
    });
    this.#t.after(() => assert.deepEqual(errors, []));
    return page;
  }

  /** Signs in by link, and goes to a route. */
  async open(route: string, expected?: RegExp, options?: BrowserContextOptions): Promise<Page> {
    const page = await this.page(expected, options);
    await page.goto(`${this.url}#token=${this.token}`);
    await page.getByRole("heading", { name: "Flows" }).waitFor();
    await page.goto(`${this.url}#${route}`);
    return page;
  }
}

type Scope = Page | Locator;

export const button = (scope: Scope, name: string) => scope.getByRole("button", { name, exact: true });
export const region = (scope: Scope, name: string) => scope.getByRole("region", { name, exact: true });
export const editor = (scope: Scope, entry = 1) => scope.getByRole("textbox", { name: `Position of entry ${entry}` });
export const shows = (scope: Scope, text: string | RegExp) => scope.getByText(text).first().waitFor();

export async function retype(box: Locator, text: string): Promise<void> {
  await box.click();
  await box.press("ControlOrMeta+a");
  await box.page().keyboard.insertText(text);
}

/** Takes a restore or a reset of "orders" through both its steps. */
export async function confirmTwice(dialog: Locator, verb = "Restore", flow = "orders"): Promise<void> {
  await button(dialog, "Continue").click();
  await dialog.getByLabel("to confirm").fill(flow);
  await button(dialog, verb).click();
  await dialog.waitFor({ state: "detached" });
}

/** Types a position, and opens its plan. */
export async function planEdit(page: Page, text: string, entry = 1): Promise<Locator> {
  await retype(editor(page, entry), text);
  await button(region(page, `Entry ${entry}`), "Save").click();
  const dialog = page.getByRole("dialog");
  await region(dialog, "Files").waitFor();
  return dialog;
}
