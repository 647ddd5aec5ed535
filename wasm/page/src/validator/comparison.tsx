import { useCallback, useState } from "preact/hooks";
import { useAnswer } from "../answer.ts";
import { engine } from "../engine.ts";
import { visible } from "../format.ts";
import type { Report } from "../report.ts";
import { Pairs } from "./pairs.tsx";

export interface Candidate {
  id: string;
  label: string;
  report: Report;
}

function Difference({ from, to }: { from: Candidate; to: Candidate }) {
  const [before, after] = [from.report, to.report];
  const { value, error, pending } = useAnswer(useCallback(() => engine.compare(before, after), [before, after]));
  const invalid = [...new Set([from, to])].filter(({ report }) => !report.valid);
  const unreadable = invalid.some(({ report }) => report.entries.length === 0);
  return (
    <div class="stack report" aria-busy={pending}>
      {invalid.map(({ id, label, report }) => (
        <p key={id} class="notice warning">
          <strong>{visible(label)}</strong> is invalid
          {report.entries.length === 0 ? ", and no position could be read from it." : "; see its findings."}
        </p>
      ))}
      {error && (
        <p class="notice error" role="alert">
          {error}
        </p>
      )}
      {!unreadable && value && <Pairs pairing={value} />}
    </div>
  );
}

/** Compares the first two candidates until the user picks others. */
export function Comparison({ candidates }: { candidates: Candidate[] }) {
  const [picked, setPicked] = useState<{ from?: string; to?: string }>({});
  const find = (id?: string) => candidates.find((candidate) => candidate.id === id);
  const from = find(picked.from) ?? candidates.find(({ id }) => id !== picked.to);
  const to = find(picked.to) ?? candidates.find((candidate) => candidate !== from);
  if (!from || !to) return null;

  const shown = { from: from.id, to: to.id };
  const picker = (side: "from" | "to", name: string) => (
    <label>
      <span class="muted">{name}</span>
      <select
        aria-label={name}
        value={shown[side]}
        onChange={(event) => setPicked({ ...shown, [side]: event.currentTarget.value })}
      >
        {candidates.map(({ id, label }) => (
          <option key={id} value={id}>
            {visible(label)}
          </option>
        ))}
      </select>
    </label>
  );

  return (
    <section class="card stack comparison" aria-label="Comparison">
      <header>
        <h2>Comparison</h2>
        <button type="button" class="small" onClick={() => setPicked({ from: to.id, to: from.id })}>
          Swap
        </button>
      </header>
      <div class="sides">
        {picker("from", "Before")}
        {picker("to", "After")}
      </div>
      <Difference key={`${from.id} ${to.id}`} from={from} to={to} />
    </section>
  );
}
