import { useCallback, useId } from "preact/hooks";
import { useAnswer } from "../answer.ts";
import { FindingList, JsonEditor, MoveView } from "../components/index.ts";
import { StoredText } from "../components/stored-text.tsx";
import { engine } from "../engine.ts";
import { visible } from "../format.ts";
import { type Entry, type Finding, hasError, type Revision } from "../report.ts";
import type { Wish } from "./change-dialog.tsx";
import { selectorOf } from "./change-form.tsx";
import type { Draft, Drafts } from "./drafts.ts";
import { Tick } from "./fields.tsx";
import { Badge, Notice } from "./notice.tsx";
import type { PlanRequest } from "./schema.ts";
import { ActionButton, useIsOperator } from "./session.tsx";

const noFindings: Finding[] = [];
const isNoChange = ({ code }: Finding) => code === "no-change";

/**
 * What the text means is settled against the entry that it started from: that is where its skip counters are left over from.
 * Only the result is compared with an entry that has taken that one's place.
 */
async function reviseDraft({ base, accepted, text, asWritten }: Draft): Promise<Revision> {
  const typed = await engine.revise(base, text, asWritten);
  if (!accepted || (hasError(typed.findings) && !typed.findings.some(isNoChange))) return typed;
  const against = await engine.revise(accepted, typed.entry.value ?? text, true);
  const cleared = typed.findings.filter(({ code }) => code === "skip-counters-cleared");
  // The places of the second check count in text that the person never saw.
  return { ...against, findings: [...cleared, ...against.findings.map(({ line, column, ...finding }) => finding)] };
}

interface Props {
  entry: Entry;
  number: number;
  /** The offset has other entries too. */
  shared: boolean;
  /** No connector uses its key any more. */
  stale: boolean;
  /** What the daemon finds in the stored value. */
  stored: Finding[];
  drafts: Drafts;
  /** Why nothing can be saved now, if so. */
  locked: string | undefined;
  onChange: (wish: Wish) => void;
  onDiscard: () => void;
}

export function EntryEditor({ entry, number, shared, stale, stored, drafts, locked, onChange, onDiscard }: Props) {
  const draft = drafts.of(entry);
  const isOperator = useIsOperator();
  // biome-ignore lint/correctness/useExhaustiveDependencies: each poll brings an equal entry anew
  const indented = useAnswer(useCallback(async () => ({ entry, text: await engine.indent(entry) }), [entry.value]));
  const revision = useAnswer(useCallback(async () => draft && reviseDraft(draft), [draft]));
  const obstaclesId = useId();

  const findings = (draft && revision.value?.findings) ?? noFindings;
  const unchanged = !draft || findings.some(isNoChange);
  const failed = revision.error !== undefined || hasError(findings);
  const seen = draft?.accepted ?? draft?.base;
  const overtaken = seen !== undefined && seen.value !== entry.value;
  const obstacles = [
    locked,
    overtaken && "The file changed under this edit.",
    unchanged && "The text does not differ from the stored position.",
    !unchanged && failed && "The check does not pass.",
  ].filter(Boolean);
  const obstacle = obstacles.join(" ") || (revision.pending && "Checking…");
  const selector = selectorOf(entry, number);

  const edit = (text: string) => {
    // The base is the entry whose text was on screen, which a poll may just have replaced.
    const base = draft?.base ?? indented.value?.entry;
    if (text === indented.value?.text) drafts.drop(entry);
    else if (base) drafts.put({ ...draft, base, text });
  };
  const save = () => {
    if (!draft || !seen) return;
    const settled = { position: revision.value?.entry.value ?? draft.text, as_written: true };
    const typed = draft.accepted ? settled : { position: draft.text, as_written: draft.asWritten };
    // Bytes that are not UTF-8 cannot travel as `was`; the plan still holds the change to them.
    const was = seen.value_base64 ? undefined : (seen.value ?? undefined);
    onChange({
      request: { action: "edit", entry: selector, was, ...typed },
      again: { ...settled, was: undefined },
      onMade: () => drafts.drop(entry),
    });
  };
  const change = (label: string, request: PlanRequest, ask = false) => (
    <ActionButton
      class="small"
      obstacle={locked}
      onClick={() => onChange({ request: { ...request, entry: selector }, ask })}
    >
      {label}
    </ActionButton>
  );

  const text = draft?.text ?? indented.value?.text;
  const fault = indented.error ?? revision.error;
  const listed = unchanged ? stored : findings;
  const move = !unchanged && !failed && !overtaken && revision.value?.move;
  return (
    <section class="panel" aria-label={`Entry ${number}`}>
      <div class="panel-head">
        <h2>Entry {number}</h2>
        <Badge tone="plain">{entry.connector}</Badge>
        {stale && <Badge tone="plain">stale key</Badge>}
        {draft && <Badge tone="warning">unsaved</Badge>}
        <code>{visible(entry.summary)}</code>
        <div class="row">
          {change("Move", { action: "edit", to: "" }, true)}
          {shared && change("Restore this entry", { action: "restore", last_good: true })}
          {shared && change("Reset this entry", { action: "reset" })}
        </div>
      </div>
      <div class="panel-body stack">
        <div>
          <h3>Key (read-only)</h3>
          <div class="as-stored">
            <StoredText text={entry.key ?? "null"} />
          </div>
        </div>
        {draft && overtaken && (
          <Notice
            tone="warning"
            title="The file changed since you began this edit"
            actions={
              <button type="button" onClick={() => drafts.put({ ...draft, accepted: entry })}>
                Keep my text
              </button>
            }
          >
            <p>
              It held <code>{visible(seen.summary)}</code> and now holds <code>{visible(entry.summary)}</code>. Keep
              your text to check it against the new position, or discard it.
            </p>
          </Notice>
        )}
        {fault && <Notice tone="error" title={`The check cannot run in this browser: ${fault}`} />}
        {entry.value === null && !draft ? (
          <p>This entry is cleared, so it has no position to edit. Restore a backup, or let the connector run.</p>
        ) : (
          <div>
            <h3>Position</h3>
            {text === undefined ? (
              <div class="as-stored">
                <StoredText text={entry.value ?? ""} />
              </div>
            ) : (
              <JsonEditor
                value={text}
                onChange={edit}
                findings={unchanged ? noFindings : findings}
                readOnly={locked !== undefined || !isOperator}
                label={`Position of entry ${number}`}
              />
            )}
          </div>
        )}
        <FindingList findings={listed} />
        {draft && (draft.asWritten || findings.some(({ code }) => code === "skip-counters-cleared")) && (
          <Tick
            label="Take as written"
            hint="Keeps the skip counters, and the spacing."
            value={!!draft.asWritten}
            onChange={(asWritten) => drafts.put({ ...draft, asWritten })}
          />
        )}
        {move && <MoveView move={move} />}
      </div>
      {isOperator && (
        <div class="panel-foot row">
          <ActionButton class="primary" obstacle={obstacle} describedBy={obstaclesId} onClick={save}>
            Save
          </ActionButton>
          {draft && (
            <button type="button" onClick={onDiscard}>
              Discard edits
            </button>
          )}
          <span id={obstaclesId} class="muted" role="status">
            {obstacle || "The check passes. Save shows the plan first."}
          </span>
        </div>
      )}
    </section>
  );
}
