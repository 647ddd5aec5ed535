import { useState } from "preact/hooks";
import { FindingList, JsonEditor } from "../components/index.ts";
import { Paged } from "../components/paged.tsx";
import { StoredText } from "../components/stored-text.tsx";
import type { Entry } from "../report.ts";
import type { Wish } from "./change-dialog.tsx";
import { type Drafts, sameKey } from "./drafts.ts";
import { EntryEditor } from "./entry-editor.tsx";
import { Modal } from "./modal.tsx";
import { Notice, ProblemNotice } from "./notice.tsx";
import type { Detail } from "./schema.ts";

interface Props {
  detail: Detail;
  drafts: Drafts;
  locked: string | undefined;
  onChange: (wish: Wish) => void;
}

export function Entries({ detail, drafts, locked, onChange }: Props) {
  const [discarding, onDiscard] = useState<Entry>();
  const orphans = drafts.all.filter(({ base }) => !detail.entries.some((entry) => sameKey(entry, base)));
  const stale = new Set(detail.stale);
  // A finding whose hint names a step is a problem of the state, with a repair.
  const repairable = detail.findings.find(({ hint }) => detail.steps?.some(({ text }) => text && hint?.includes(text)));
  // A fence is told of above, with its Undo.
  const ofFile =
    detail.offset.found && !detail.interrupted
      ? detail.findings.filter(
          (finding) => !finding.entry && finding !== repairable && !detail.break?.message.includes(finding.message),
        )
      : [];
  return (
    <div class="stack">
      <ProblemNotice problem={repairable && { ...repairable, next: repairable.hint, steps: detail.steps }} />
      {(detail.entries.length === 0 || ofFile.length > 0) && (
        <section class="card stack" aria-label="Offset">
          {detail.entries.length === 0 && <Absence detail={detail} />}
          {ofFile.length > 0 && <FindingList findings={ofFile} />}
        </section>
      )}
      <Paged items={detail.entries}>
        {(entry, i) => (
          <EntryEditor
            key={entry.key_base64 ?? entry.key}
            shared={detail.entries.length > 1}
            entry={entry}
            number={i + 1}
            stale={entry.key !== null && stale.has(entry.key)}
            stored={detail.findings.filter((finding) => finding.entry === i + 1)}
            drafts={drafts}
            locked={locked}
            onChange={onChange}
            onDiscard={() => onDiscard(entry)}
          />
        )}
      </Paged>
      {orphans.map(({ base, text }) => (
        <section key={base.key} class="card stack" aria-label="Unsaved text">
          <Notice
            tone="warning"
            title="The entry that you were editing is no longer in the file"
            actions={
              <button type="button" onClick={() => onDiscard(base)}>
                Discard edits
              </button>
            }
          >
            <p>
              Your text for <StoredText text={base.key ?? "null"} /> is kept below.
            </p>
          </Notice>
          <JsonEditor value={text} readOnly label="Unsaved text" />
        </section>
      ))}
      {discarding && (
        <Modal
          title="Discard your edits?"
          buttons={
            <button
              type="button"
              class="danger"
              onClick={() => {
                drafts.drop(discarding);
                onDiscard(undefined);
              }}
            >
              Discard
            </button>
          }
          onClose={() => onDiscard(undefined)}
        >
          <p>This text is lost. The stored position stays as it is.</p>
          <pre class="as-stored">{drafts.of(discarding)?.text}</pre>
        </Modal>
      )}
    </div>
  );
}

function Absence({ detail: { offset, valid } }: { detail: Detail }) {
  if (!offset.found) {
    return (
      <>
        <h2>There is no offset</h2>
        <p>
          The connector never ran, or its state was reset or lost. Its next start will be a first start, unless a backup
          is restored before then.
        </p>
      </>
    );
  }
  return valid ? (
    <>
      <h2>The offset has no entries</h2>
      <p>The connector has not stored a position yet, so there is nothing to edit.</p>
    </>
  ) : (
    <>
      <h2>The offset is damaged</h2>
      <p>No entries can be read from it. Restore a backup before the connector starts.</p>
    </>
  );
}
