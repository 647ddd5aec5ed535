import type { Backup, Change, Timeline } from "./schema.ts";

/** Each kind has a shape of its own, so that none is told by colour alone. */
export const markKinds = {
  backup: { label: "Backup", lane: 0, shape: "M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0" },
  suspect: { label: "Suspect backup", lane: 0, shape: "M-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0" },
  ddl: { label: "DDL", lane: 1, shape: "M0-5 5 0 0 5-5 0z" },
  change: { label: "Change", lane: 2, shape: "M-4-4h8v8h-8z" },
  break: { label: "Break", lane: 2, shape: "M0-6 6 5H-6z" },
};

export interface Mark {
  kind: keyof typeof markKinds;
  at: number;
  text: string;
}

export function marksOf({ points, breaks }: Timeline, backups: Backup[], changes: Change[]): Mark[] {
  const mark = (kind: Mark["kind"], time: string, text: string) => ({
    kind,
    at: Date.parse(time),
    text: `${markKinds[kind].label}: ${text}`,
  });
  const automatic = new Map(
    backups
      .filter(({ kind, valid, other_chain }) => valid && kind === "automatic" && !other_chain)
      .map((backup) => [backup.name, backup]),
  );
  return [
    ...[...automatic.values()].map(({ suspect, created, name }) => mark(suspect ? "suspect" : "backup", created, name)),
    ...points.filter(({ ddl }) => ddl).map(({ time }) => mark("ddl", time, "the history grew")),
    ...changes
      .filter(({ action, outcome }) => outcome !== "rolled-back" && !action.endsWith("pin"))
      .map(({ time, action, who }) => mark("change", time, `${action} by ${who}`)),
    ...breaks.map(({ time, message }) => mark("break", time, message)),
  ];
}

export function Legend() {
  return (
    <ul class="legend" aria-label="Legend">
      {Object.entries(markKinds).map(([kind, { label, shape }]) => (
        <li key={kind}>
          <svg viewBox="-7 -7 14 14" aria-hidden="true">
            <path class={`mark-${kind}`} d={shape} />
          </svg>
          {label}
        </li>
      ))}
      <li>
        <svg viewBox="0 0 14 14" aria-hidden="true">
          <rect class="stretch" width="14" height="14" />
        </svg>
        Suspect stretch
      </li>
    </ul>
  );
}
