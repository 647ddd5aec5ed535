import { useState } from "preact/hooks";
import { visible } from "../format.ts";
import { logLimit } from "./api.ts";
import { Moment } from "./moment.tsx";
import { Badge, Missing, type Tone } from "./notice.tsx";
import type { Polled } from "./polling.ts";
import type { Change, EntryChange } from "./schema.ts";
import { Prose } from "./steps.tsx";

const firstRows = 5;
const outcomeTones: Record<Change["outcome"], Tone> = {
  done: "ok",
  raced: "warning",
  "rolled-back": "plain",
  interrupted: "error",
};

const firstEntries = 5;

export function AuditLog({ log }: { log: Polled<Change[]> }) {
  const [all, setAll] = useState(false);
  const changes = log.value ?? [];
  return (
    <section class="panel" aria-label="Audit log" tabIndex={-1}>
      <div class="panel-head">
        <h2>Audit log</h2>
      </div>
      <Missing of={log} />
      {log.value?.length === 0 && <p class="blank">No change is on record.</p>}
      {changes.length > 0 && (
        <table class="rows log">
          <thead>
            <tr>
              <th class="col-time">When</th>
              <th class="col-name">Change</th>
              <th class="col-name">Who and why</th>
              <th>What</th>
            </tr>
          </thead>
          <tbody>
            {(all ? changes : changes.slice(0, firstRows)).map((change) => (
              <ChangeRow key={change.id} change={change} />
            ))}
          </tbody>
        </table>
      )}
      {changes.length > firstRows && (
        <button type="button" class="more" onClick={() => setAll(!all)}>
          {all ? "Show fewer" : `Show ${changes.length < logLimit ? "all" : "the newest"} ${changes.length}`}
        </button>
      )}
      {all && changes.length >= logLimit && (
        <p class="muted">
          <code>cdckeep log</code> has the older ones.
        </p>
      )}
    </section>
  );
}

function ChangeRow({ change }: { change: Change }) {
  return (
    <tr>
      <td>
        <Moment at={change.time} />
      </td>
      <th scope="row">
        {change.redo ? "redo" : change.action} <Badge tone={outcomeTones[change.outcome]}>{change.outcome}</Badge>
      </th>
      <td>
        <p>{visible(change.who)}</p>
        {change.reason && <p class="muted">{visible(change.reason)}</p>}
        {change.guard.state === "unknown" && <p class="muted">Stated that the connector was stopped</p>}
      </td>
      <td>
        {change.entries.slice(0, firstEntries).map((entry) => (
          <AlteredEntry key={entry.key} entry={entry} />
        ))}
        {change.entries.length > firstEntries && <p>and {change.entries.length - firstEntries} more entries</p>}
        {remarksOf(change).map((remark) => (
          <p key={remark}>
            <Prose text={remark} />
          </p>
        ))}
        {change.action === "restore" && (
          <p class="muted">
            From <Prose text={change.source ?? ""} />
          </p>
        )}
        {change.action.endsWith("pin") && <code>{visible(change.source ?? "")}</code>}
        {change.standard_backup && <p class="muted">Standard backup: {change.standard_backup}</p>}
      </td>
    </tr>
  );
}

function AlteredEntry({ entry: { key, before, after, move } }: { entry: EntryChange }) {
  const fields = before && after ? (move?.fields ?? []) : [];
  return (
    <div>
      <code>{visible(`${before?.summary ?? "no position"} → ${after?.summary ?? "no position"}`)}</code>
      <p class="muted">
        {visible(before?.key && before.key !== key ? `${before.key} → ${key}` : key)}
        {fields.map(({ name, before, after }) => visible(`; ${name}: ${before ?? "absent"} → ${after ?? "absent"}`))}
      </p>
    </div>
  );
}

const effectWords = { keep: "Kept", create: "Created", replace: "Replaced", remove: "Removed", rename: "Renamed" };

function remarksOf({ files, notes = [], closes = [], takes_back, verdict, detail }: Change): string[] {
  const sidecars = files.filter(({ role }) => role === "sidecar").length;
  return [
    ...files.filter(({ role }) => role === "history").map(({ effect, path }) => `${effectWords[effect]} ${path}`),
    ...(sidecars > 0 ? [`Sidecars altered: ${sidecars}`] : []),
    ...notes,
    ...(detail ? [detail] : []),
    ...closes.map((closed) => `Closed ${closed}`),
    ...(takes_back ? [`Took back ${takes_back}`] : []),
    ...(verdict && verdict.verdict !== "available" ? [`The source said ${verdict.verdict}: ${verdict.reason}`] : []),
  ];
}
