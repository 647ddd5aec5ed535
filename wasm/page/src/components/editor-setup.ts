import { defaultKeymap, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, lintKeymap } from "@codemirror/lint";
import type { Extension, Text } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { hiddenCharacters, nameCodePoint } from "../format.ts";
import type { Finding } from "../report.ts";

function underline(colour: string) {
  return {
    backgroundImage: "none",
    backgroundColor: `var(--${colour}-soft)`,
    textDecoration: `underline wavy var(--${colour})`,
    textDecorationSkipInk: "none",
    textUnderlineOffset: "3px",
  };
}

const theme = EditorView.theme({
  "&": { maxHeight: "28rem" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
  ".cm-content, .cm-gutter": { minHeight: "var(--editor-height, 0)" },
  ".cm-content": { padding: "8px 0", caretColor: "var(--text)" },
  ".cm-line": { padding: "0 10px" },
  ".cm-gutters": { background: "var(--sunken)", color: "var(--muted)", borderRight: "1px solid var(--border)" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "34px", padding: "0 8px" },
  ".cm-placeholder": { color: "var(--muted)" },
  ".cm-specialChar": { color: "var(--error)", background: "var(--error-soft)", borderRadius: "3px" },
  "&.cm-focused .cm-matchingBracket": { background: "var(--border)" },
  ".cm-lintRange-error": underline("error"),
  ".cm-lintRange-warning": underline("warning"),
  ".cm-lintPoint-error:after": { borderBottomColor: "var(--error)" },
  ".cm-tooltip, .cm-panels": { background: "var(--surface)", color: "var(--text)", borderColor: "var(--border)" },
  ".cm-diagnostic": { maxWidth: "32rem", fontFamily: "var(--sans)" },
});

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--text)" },
  { tag: tags.string, color: "var(--ok)" },
  { tag: tags.number, color: "var(--accent)" },
  { tag: [tags.bool, tags.null], color: "var(--warning)" },
]);

function spellOut(code: number): HTMLElement {
  const mark = document.createElement("span");
  mark.className = "cm-specialChar";
  mark.textContent = `⟨${nameCodePoint(code)}⟩`;
  return mark;
}

function replaceSelection(view: EditorView, text: string): boolean {
  if (view.state.readOnly || view.state.selection.main.empty) return false;
  view.dispatch(view.state.replaceSelection(text), { userEvent: "input.type", scrollIntoView: true });
  return true;
}

// Left to replace a selection itself, Chrome keeps its colour in an inline style, which the content security policy forbids.
const typingOverSelection = EditorView.domEventHandlers({
  beforeinput: ({ inputType, data }, view) => inputType === "insertText" && replaceSelection(view, data ?? ""),
  compositionstart: (_, view) => void replaceSelection(view, ""),
});

/** Tab is left unbound, so that it moves the focus. */
export const editorSetup: Extension = [
  lineNumbers(),
  json(),
  indentOnInput(),
  bracketMatching(),
  syntaxHighlighting(colours),
  highlightSpecialChars({ specialChars: hiddenCharacters, render: spellOut }),
  keymap.of([...defaultKeymap, ...historyKeymap, ...lintKeymap]),
  typingOverSelection,
  EditorView.lineWrapping,
  theme,
];

/** Marks the string or word that a finding points at, or else one character. */
export function markOf(doc: Text, { severity, message, line, column = 1 }: Finding): Diagnostic[] {
  if (!line || line > doc.lines) return [];
  const { from: lineStart, text } = doc.line(line);
  let at = 0;
  for (let seen = 1; seen < column && at < text.length; seen++) at += (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
  const token = /^(?:"(?:[^"\\]|\\.)*"|[\w./+-]+|.)/su.exec(text.slice(at, at + 1000))?.[0] ?? "";
  return [{ from: lineStart + at, to: lineStart + at + token.length, severity, message }];
}
