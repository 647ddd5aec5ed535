import { type Dispatch, type StateUpdater, useMemo, useState } from "preact/hooks";
import { EntryView } from "../components/entry-view.tsx";
import { ReportView } from "../components/index.ts";
import { engine } from "../engine.ts";
import { describeError } from "../format.ts";
import type { Entry, Report } from "../report.ts";
import { DownloadBar } from "./download-bar.tsx";
import { type Draft, type Drafts, isUnsaved, PositionEdit } from "./position-edit.tsx";

interface Props {
  report: Report;
  /** By the index of their entry. */
  drafts: Drafts;
  setDrafts: Dispatch<StateUpdater<Drafts>>;
}

/** A file's report, in which the positions of an offset file or a backup can be edited. */
export function EditableReport({ report, drafts, setDrafts }: Props) {
  const [error, setError] = useState<string>();

  const corrected = useMemo(() => {
    const changed = [...drafts.values()].filter(({ text, original }) => text !== original);
    if (changed.length === 0) return "unchanged";
    if (changed.some(({ revised }) => !revised)) return "unchecked";
    return report.entries.map((entry, index) => drafts.get(index)?.revised ?? entry);
  }, [report, drafts]);

  // JSON text holds no keys that Kafka would find, so no offset file can be made from it.
  // A dump holds a whole cluster's, from which restore picks one connector.
  if (report.kind === "json" || report.kind === "dump") return <ReportView report={report} />;

  function change(index: number, next: (draft?: Draft) => Draft | undefined) {
    setDrafts((all) => {
      const changed = new Map(all);
      const draft = next(all.get(index));
      if (draft) changed.set(index, draft);
      else changed.delete(index);
      return changed;
    });
  }

  function open(entry: Entry, index: number) {
    setError(undefined);
    engine.indent(entry).then(
      (original) => change(index, (draft) => draft ?? { original, text: original, asWritten: false }),
      (failure) => setError(describeError(failure)),
    );
  }

  function discard(draft: Draft, index: number) {
    if (!isUnsaved(draft) || confirm(`Discard your edit of entry ${index + 1}?`)) change(index, () => undefined);
  }

  function markDownloaded() {
    setDrafts((all) => new Map([...all].map(([index, draft]) => [index, { ...draft, downloaded: true }])));
  }

  function renderEntry(entry: Entry, index: number) {
    const draft = drafts.get(index);
    const toggle = () => (draft ? discard(draft, index) : open(entry, index));
    const action = entry.value !== null && (
      <button type="button" class="small" onClick={toggle}>
        {draft ? "Discard edit" : "Edit position"}
      </button>
    );
    return (
      <EntryView key={index} entry={entry} number={index + 1} action={action}>
        {draft && (
          <PositionEdit
            entry={entry}
            label={`Position of entry ${index + 1}`}
            draft={draft}
            onChange={(next) => change(index, () => next)}
            onAccepted={(revised) => change(index, (now) => (now === draft ? { ...draft, revised } : now))}
          />
        )}
      </EntryView>
    );
  }

  const member = report.manifest?.files?.find(({ role }) => role === "offset");
  return (
    <>
      <ReportView report={report} renderEntry={renderEntry} />
      {error && (
        <p class="notice error" role="alert">
          {error}
        </p>
      )}
      {drafts.size > 0 && (
        <DownloadBar
          entries={corrected}
          name={member?.name.replace(/^.*\//, "") ?? report.file}
          onDownloaded={markDownloaded}
        />
      )}
    </>
  );
}
