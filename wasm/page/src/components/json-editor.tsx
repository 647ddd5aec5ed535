import { history } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { Compartment, EditorState, Transaction } from "@codemirror/state";
import { EditorView, placeholder as showPlaceholder } from "@codemirror/view";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Finding } from "../report.ts";
import { editorSetup, markOf } from "./editor-setup.ts";

interface Props {
  value: string;
  /** Called for the user's edits only. */
  onChange?: (value: string) => void;
  /** Those with a line are marked in the text. */
  findings?: readonly Finding[];
  readOnly?: boolean;
  /** The accessible name of the text box. */
  label: string;
  placeholder?: string;
  takeFocus?: boolean;
}

const options = new Compartment();
const undoHistory = new Compartment();
/** The limit on JSON. The editor would need eight times the size of what it took. */
const longestPaste = 16 << 20;

export function JsonEditor({ value, onChange, findings, readOnly = false, label, placeholder, takeFocus }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView | null>(null);
  const notify = useRef(onChange);
  notify.current = onChange;
  const [refusedPaste, setRefusedPaste] = useState(false);

  useLayoutEffect(() => {
    // In a shadow root CodeMirror adopts its style sheet. In the document it would add a <style>
    // element, which the content security policy forbids.
    const root = host.current?.attachShadow({ mode: "open" });
    const listener = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      if (docChanged && !transactions.some((change) => change.annotation(Transaction.remote))) {
        setRefusedPaste(false);
        notify.current?.(state.doc.toString());
      }
    });
    const pasteLimit = EditorView.domEventHandlers({
      paste(event) {
        const tooLong = (event.clipboardData?.getData("text/plain").length ?? 0) > longestPaste;
        setRefusedPaste(tooLong);
        return tooLong;
      },
    });
    const extensions = [editorSetup, options.of([]), undoHistory.of(history()), listener, pasteLimit];
    const editor = new EditorView({ root, parent: root, extensions });
    view.current = editor;
    return () => editor.destroy();
  }, []);

  useLayoutEffect(() => {
    view.current?.dispatch({
      effects: options.reconfigure([
        EditorState.readOnly.of(readOnly),
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        placeholder ? showPlaceholder(placeholder) : [],
      ]),
    });
  }, [readOnly, label, placeholder]);

  useLayoutEffect(() => {
    const editor = view.current;
    if (!editor || editor.state.doc.toString() === value) return;
    // Earlier steps belong to the old text, and undoing one would splice it into the new. So the history starts again.
    editor.dispatch({
      changes: { from: 0, to: editor.state.doc.length, insert: value },
      annotations: Transaction.remote.of(true),
      effects: undoHistory.reconfigure([]),
    });
    editor.dispatch({ effects: undoHistory.reconfigure(history()) });
  }, [value]);

  useLayoutEffect(() => {
    const editor = view.current;
    if (!editor) return;
    const marks = findings?.flatMap((finding) => markOf(editor.state.doc, finding)) ?? [];
    editor.dispatch(setDiagnostics(editor.state, marks));
  }, [findings]);

  useLayoutEffect(() => {
    if (takeFocus) view.current?.focus();
  }, [takeFocus]);

  return (
    <>
      <div ref={host} class={readOnly ? "json-editor read-only" : "json-editor"} />
      {refusedPaste && (
        <p class="notice error" role="alert">
          Nothing was pasted: the text is larger than 16 MiB. An offset is far smaller; check a history as a file.
        </p>
      )}
    </>
  );
}
