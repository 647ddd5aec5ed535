import { useState } from "preact/hooks";
import { useUnsavedWarning } from "../components/unsaved.ts";
import { formatSize, visible } from "../format.ts";
import { EditableReport } from "./editable-report.tsx";
import type { FileCheck } from "./file-checks.ts";
import { type Drafts, isUnsaved } from "./position-edit.tsx";

function Progress({ label, fraction }: { label: string; fraction?: number }) {
  // With every byte read and no verdict yet, how much is left is unknown.
  if (fraction === undefined || fraction === 1) {
    return (
      <p class="progress" key="unknown">
        <progress aria-label={`Checking ${label}`} />
        <span class="muted numeric">{fraction ? "Finishing" : "Starting"}</span>
      </p>
    );
  }
  return (
    <p class="progress" key="known">
      <progress aria-label={`Checking ${label}`} value={fraction} />
      <span class="muted numeric">{Math.round(100 * fraction)}%</span>
    </p>
  );
}

export function FileCard({ check, onRemove }: { check: FileCheck; onRemove: () => void }) {
  const { file, progress, report, error } = check;
  const label = visible(check.label);
  const ended = report !== undefined || error !== undefined;
  const verb = ended ? "Remove" : "Cancel";
  const [drafts, setDrafts] = useState<Drafts>(new Map());
  const unsaved = [...drafts.values()].some(isUnsaved);
  useUnsavedWarning(unsaved);

  function remove() {
    if (unsaved && !confirm(`Remove ${label} and discard your edits of it?`)) return;
    document.getElementById("file-picker")?.focus({ preventScroll: true });
    onRemove();
  }

  return (
    <article class="card stack file" aria-label={label}>
      <header>
        <h2>{label}</h2>
        <span class="muted numeric">{formatSize(file.size)}</span>
        <button type="button" class="quiet small" aria-label={`${verb} ${label}`} onClick={remove}>
          {verb}
        </button>
      </header>
      {!ended && <Progress label={label} fraction={progress} />}
      {error && (
        <p class="notice error" role="alert">
          {error}. Check this file with <code>cdckeep validate</code>.
        </p>
      )}
      {report && <EditableReport report={report} drafts={drafts} setDrafts={setDrafts} />}
    </article>
  );
}
