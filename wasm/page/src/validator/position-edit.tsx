import { useCallback, useLayoutEffect } from "preact/hooks";
import { useAnswer } from "../answer.ts";
import { FindingList, JsonEditor, MoveView } from "../components/index.ts";
import { engine } from "../engine.ts";
import { type Entry, hasError } from "../report.ts";

/** Milliseconds without a keystroke before text is checked. */
export const typingPause = 100;

export interface Draft {
  original: string;
  text: string;
  asWritten: boolean;
  /** Set while the engine accepts the text as it stands. */
  revised?: Entry;
  /** Set while a download holds the text as it stands. */
  downloaded?: boolean;
}

export type Drafts = ReadonlyMap<number, Draft>;

export function isUnsaved({ text, original, downloaded }: Draft): boolean {
  return text !== original && !downloaded;
}

interface Props {
  entry: Entry;
  label: string;
  draft: Draft;
  onChange: (draft: Draft) => void;
  onAccepted: (revised: Entry) => void;
}

export function PositionEdit({ entry, label, draft, onChange, onAccepted }: Props) {
  const { original, text, asWritten, revised } = draft;
  const revise = useCallback(
    async () => (text === original ? undefined : engine.revise(entry, text, asWritten)),
    [entry, original, text, asWritten],
  );
  const { value: revision, error, pending } = useAnswer(revise, typingPause);
  const accepted = revision && !hasError(revision.findings) ? revision : undefined;

  useLayoutEffect(() => {
    if (accepted && !pending && !revised) onAccepted(accepted.entry);
  });

  return (
    <div class="stack">
      <JsonEditor
        label={label}
        value={text}
        onChange={(typed) => onChange({ original, text: typed, asWritten })}
        findings={revision?.findings}
        takeFocus
      />
      <label class="as-written muted">
        <input
          type="checkbox"
          checked={asWritten}
          onChange={(event) => onChange({ original, text, asWritten: event.currentTarget.checked })}
        />
        Take the text as written, with its spacing and skip counters
      </label>
      {error && (
        <p class="notice error" role="alert">
          {error}
        </p>
      )}
      {revision && (
        <div class="stack" aria-live="polite" aria-busy={pending}>
          <FindingList findings={revision.findings} />
          {accepted && <MoveView move={accepted.move} />}
        </div>
      )}
    </div>
  );
}
