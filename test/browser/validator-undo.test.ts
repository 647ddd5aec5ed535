// The validator never replaces an editor's text, as the console does after a save, so the editor is mounted alone.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { buildSync } from "esbuild";
import { launchChromium, newPage, root } from "./harness.ts";

const owner = `
  import { render } from "preact";
  import { useState } from "preact/hooks";
  import { JsonEditor } from "./components/json-editor.tsx";

  function Owner() {
    const [text, setText] = useState('{"pos":3186}');
    return <>
      <JsonEditor label="Position" value={text} onChange={setText} />
      <button onClick={() => setText('{"pos": 2027, "row": 0}')}>Replace</button>
    </>;
  }
  render(<Owner />, document.body);`;

test("undo stops at text that was replaced from outside", async (t) => {
  const browser = await launchChromium();
  const page = await newPage(t, browser);
  t.after(() => browser.close());
  const { outputFiles } = buildSync({
    stdin: { contents: owner, loader: "tsx", resolveDir: join(root, "wasm/page/src") },
    jsx: "automatic",
    jsxImportSource: "preact",
    bundle: true,
    write: false,
  });
  await page.addScriptTag({ content: outputFiles[0]?.text ?? "" });

  const editor = page.getByRole("textbox");
  await editor.press("Delete");
  await page.getByRole("button", { name: "Replace" }).click();
  await editor.getByText("2027").waitFor();
  await editor.press("x");
  assert.match(await editor.innerText(), /x/);
  for (const key of ["ControlOrMeta+z", "ControlOrMeta+z"]) {
    await editor.press(key);
    assert.equal(await editor.innerText(), '{"pos": 2027, "row": 0}');
  }
});
