import { useState } from "preact/hooks";
import { formatSize, visible } from "../format.ts";
import { Moment } from "./moment.tsx";
import { Badge } from "./notice.tsx";
import type { Operations } from "./operations.tsx";
import type { Backup } from "./schema.ts";
import { ActionButton, useIsOperator } from "./session.tsx";
import { Verdict } from "./source.tsx";
import { Prose } from "./steps.tsx";

const firstRows = 5;

interface Actions {
  operations: Operations;
  /** Why nothing can be restored now, if so. */
  locked: string | undefined;
  hasSource: boolean;
}

interface Row {
  id: string;
  backup: Backup;
  destinations: string[];
}

/** Copies share a row only while they are alike, so a damaged one stands out. */
function rowsOf(copies: Backup[]): Row[] {
  const rows = new Map<string, Row>();
  for (const backup of copies) {
    const likeness = JSON.stringify([backup.name, backup.valid, backup.problem, backup.pinned, backup.other_chain]);
    const row = rows.get(likeness) ?? { id: `${backup.destination}/${backup.name}`, backup, destinations: [] };
    row.destinations.push(backup.destination);
    rows.set(likeness, row);
  }
  return [...rows.values()];
}

interface Props extends Actions {
  title: string;
  about: string;
  copies: Backup[];
}

export function BackupTable({ title, about, copies, ...actions }: Props) {
  const isOperator = useIsOperator();
  const [all, setAll] = useState(false);
  const rows = rowsOf(copies);
  if (rows.length === 0) {
    return null;
  }
  // However many are damaged or suspect, the newest that can be trusted are in view.
  const trusted = rows.filter(({ backup }) => backup.valid && !backup.suspect).slice(0, firstRows);
  const notable = rows.filter(
    (row, i) => i < firstRows || row.backup.pinned || stateOf(row.backup).flagged || trusted.includes(row),
  );
  return (
    <>
      <h3 class="list-title">
        {title} <span class="muted">{about}</span>
      </h3>
      <table class="rows backups" aria-label={title}>
        <thead>
          <tr>
            <th>Name and position</th>
            <th class="col-time">Created</th>
            <th class="col-word">State</th>
            <th class="col-figure">Size</th>
            <th class="col-figure">History</th>
            <th class="col-figure">Entries</th>
            <th class="col-word">Where</th>
            {isOperator && <th class="col-actions">Actions</th>}
          </tr>
        </thead>
        <tbody>
          {(all ? rows : notable).map((row) => (
            <BackupRow key={row.id} row={row} actions={actions} />
          ))}
        </tbody>
      </table>
      {notable.length < rows.length && (
        <button type="button" class="more" onClick={() => setAll(!all)}>
          {all ? "Show fewer" : `Show all ${rows.length}`}
        </button>
      )}
    </>
  );
}

function stateOf({ valid, archived, unread, as_found }: Backup) {
  if (as_found) {
    return { word: "the damaged state, as found", tone: "plain", flagged: false } as const;
  }
  if (archived) {
    return { word: "archived", tone: "info", flagged: false } as const;
  }
  if (unread?.code.startsWith("encryption-key-")) {
    return { word: "needs its key", tone: "error", flagged: true } as const;
  }
  return valid
    ? ({ word: "valid", tone: "ok", flagged: false } as const)
    : ({ word: unread ? "unreadable" : "invalid", tone: "error", flagged: true } as const);
}

function BackupRow({ row: { backup, destinations }, actions }: { row: Row; actions: Actions }) {
  const { operations, locked, hasSource } = actions;
  const isOperator = useIsOperator();
  const state = stateOf(backup);
  const unrestorable = backup.valid ? locked : "Only a valid backup can be restored.";
  const unpinnable = backup.foreign
    ? "It is of another host's chain."
    : state.flagged && !backup.pinned && "It is not valid.";
  const unknown = backup.unread && !backup.position ? "?" : undefined;
  return (
    <tr class={state.flagged ? "flagged" : undefined}>
      <th scope="row">
        <code title={backup.location}>{visible(backup.name)}</code> <Verdict ruling={backup.source} />
        {hasSource && backup.valid && !backup.source && <Badge tone="plain">source: not asked yet</Badge>}
        <p class={state.flagged ? "error-text" : "muted"}>
          <Prose text={backup.problem ?? backup.position} />
        </p>
        {backup.unread?.next && <p class="muted">Next: {visible(backup.unread.next)}</p>}
        {backup.suspect && (
          <p class="warning-text">
            Taken during a break, or before the flow was compared, so its position may be wrong.
          </p>
        )}
        {backup.pin && <p>Pinned: {visible(backup.pin)}</p>}
        {backup.undone && <p class="warning-text">It follows a change that was undone.</p>}
        {backup.other_chain && <p class="warning-text">Written by host {visible(backup.host ?? "unknown")}.</p>}
      </th>
      <td data-label="Created">
        <Moment at={backup.created} />
      </td>
      <td data-label="State">
        <div class="row">
          <Badge tone={state.tone}>{state.word}</Badge>
          {backup.offsets_only && <Badge tone="warning">offsets only</Badge>}
          {backup.sidecars_left_out && <Badge tone="warning">sidecars left out</Badge>}
          {backup.suspect && <Badge tone="warning">suspect</Badge>}
          {backup.undone && <Badge tone="warning">undone</Badge>}
          {backup.other_chain && <Badge tone="warning">other chain</Badge>}
          {backup.pinned && <Badge tone="info">pinned</Badge>}
        </div>
      </td>
      <td data-label="Size">{formatSize(backup.size)}</td>
      <td data-label="History">{unknown ?? (backup.history ? "yes" : "no")}</td>
      <td data-label="Entries">{unknown ?? backup.entries}</td>
      <td data-label="Where">{destinations.join(", ")}</td>
      {isOperator && (
        <td>
          <div class="row-actions">
            <ActionButton
              class="small"
              obstacle={unrestorable}
              onClick={() => operations.change({ request: { action: "restore", backup: backup.name } })}
            >
              Restore
            </ActionButton>
            <ActionButton class="small" onClick={() => operations.checkBackup(backup)}>
              Check
            </ActionButton>
            <ActionButton
              class="small"
              obstacle={operations.underWay(backup.location)}
              onClick={() => operations.download(backup)}
            >
              Download
            </ActionButton>
            <ActionButton class="small" obstacle={unpinnable} onClick={() => operations.pin(backup)}>
              {backup.pinned ? "Unpin" : "Pin"}
            </ActionButton>
          </div>
        </td>
      )}
    </tr>
  );
}
