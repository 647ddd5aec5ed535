// Lets a Go test use Chromium: see test/harness/console.go. Each line of the input is a JSON list of a step's name
// and its arguments, and is answered by one line.
import { createInterface } from "node:readline";
import { launchChromium } from "./harness.ts";

const browser = await launchChromium();
const page = await browser.newPage();
// A step may wait for a JVM to stop and start on a busy machine.
page.setDefaultTimeout(90_000);

const faults: string[] = [];
page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
page.on("console", (message) => {
  if (message.type() === "error") faults.push(`${message.text()} ${message.location().url}`);
});

function part(name: string) {
  if (name === "page") return page.locator("body");
  return name === "dialog" ? page.getByRole("dialog") : page.getByRole("region", { name, exact: true });
}

const editor = page.getByRole("textbox", { name: "Position of entry 1" });

const steps: Record<string, (...args: string[]) => Promise<unknown>> = {
  open: async (url) => void (await page.goto(url)),
  follow: (name) => page.getByRole("link", { name, exact: true }).click(),
  click: (within, name) => part(within).getByRole("button", { name, exact: true }).click(),
  fill: (label, text) => page.getByLabel(label).fill(text),
  tick: (label) => page.getByLabel(label).check(),
  isTicked: (label) => page.getByLabel(label).isChecked(),
  async shows(within, text) {
    await part(within).getByText(text).first().waitFor();
    return part(within).innerText();
  },
  position: () => editor.innerText(),
  async retype(text) {
    await editor.click();
    await editor.press("ControlOrMeta+a");
    await page.keyboard.insertText(text);
  },
};

for await (const line of createInterface(process.stdin)) {
  const [name, ...args] = JSON.parse(line);
  const value = await steps[name](...args).catch(async (error: Error) => {
    faults.push(error.message, `The page shows:\n${await part("page").innerText()}`);
  });
  console.log(JSON.stringify({ value: String(value), faults: faults.splice(0) }));
}
await browser.close();
