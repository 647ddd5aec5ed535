import { useState } from "preact/hooks";
import { Paged } from "../components/paged.tsx";
import { count as countOf, formatTime, visible } from "../format.ts";
import type { Entry } from "../report.ts";
import { useAttempt, useLoaded } from "./attempt.ts";
import { selectorOf } from "./change-form.tsx";
import { ChoiceField, TextField } from "./fields.tsx";
import { Modal } from "./modal.tsx";
import { Notice, ProblemNotice } from "./notice.tsx";
import type { DialogProps } from "./operations.tsx";
import type { Check, Transaction } from "./schema.ts";
import { useSession } from "./session.tsx";
import { Verdict, verdictTones } from "./source.tsx";
import { labels, StepButtons } from "./steps.tsx";

type Props = DialogProps & { entries: Entry[] };

/** The entry that a question is about, and the field that chooses it if there are several. */
function useEntry(entries: Entry[]) {
  const choices = entries.map((entry, i): [string, string] => [selectorOf(entry, i + 1), `${i + 1}: ${entry.key}`]);
  const [entry, setEntry] = useState(choices.length > 1 ? (choices[0]?.[0] ?? "") : "");
  const field = choices.length > 1 && (
    <ChoiceField label={labels[" entry"]} choices={choices} value={entry} onChange={setEntry} />
  );
  return { entry, field };
}

export function TransactionView({ transaction }: { transaction: Transaction }) {
  const { position, time, tables, statements, delivered, uncounted, caveats } = transaction;
  const contents = [
    ...(statements ?? []).map(({ kind, object }) => `${kind} ${object ?? ""}`),
    ...(tables ?? []).map(({ table, inserts, updates, deletes }) => {
      const counts = Object.entries({ insert: inserts, update: updates, delete: deletes });
      return `${table} (${counts.flatMap(([noun, n]) => (n ? countOf(n, noun) : [])).join(", ")})`;
    }),
    uncounted && "changes that could not be counted",
    delivered && `after ${countOf(delivered, "row")} already delivered`,
  ];
  return (
    <div class="batch-item">
      <p>
        <code>{visible(position)}</code> {time && <span class="muted">{formatTime(time)}</span>}
      </p>
      <p>{visible(contents.filter(Boolean).join(", "))}</p>
      {caveats?.map((caveat) => (
        <p key={caveat} class="warning-text">
          Warning: {visible(caveat)}
        </p>
      ))}
    </div>
  );
}

export function NextDialog({ target, entries, count, onClose }: Props & { count: number }) {
  const { api } = useSession();
  const { entry, field } = useEntry(entries);
  const { value: next, problem } = useLoaded(() => api.next(target, { count, entry }), entry);
  const skip = { action: "edit", options: ["to=next", ...(entry ? [`entry=${entry}`] : [])] };
  return (
    <Modal
      title={`What ${target.name} has yet to deliver`}
      problem={problem ?? next?.problem}
      buttons={!!next?.transactions.length && <StepButtons steps={[skip]} />}
      onClose={onClose}
    >
      {field}
      {!next && !problem && <p class="blank">Reading the source's log…</p>}
      {next && (
        <p>
          {next.transactions.length === 0
            ? "Nothing is left to deliver"
            : countOf(next.transactions.length, "transaction")}{" "}
          after <code>{visible(next.position)}</code>
          {next.transactions.length < count && !next.problem && ". The log ends there."}
        </p>
      )}
      <Paged items={next?.transactions ?? []}>
        {(transaction) => <TransactionView key={transaction.position} transaction={transaction} />}
      </Paged>
    </Modal>
  );
}

/** For a source that the daemon cannot ask. The verdict is not saved. */
export function DbaDialog({ target, entries, onClose }: Props) {
  const { api } = useSession();
  const { entry, field } = useEntry(entries);
  const { value: question, problem } = useLoaded(() => api.query(target, entry), entry);
  const [oldest, setOldest] = useState("");
  const [newest, setNewest] = useState("");
  const [judged, setJudged] = useState<{ of: string; check: Check }>();
  const judging = useAttempt();
  const answer = { entry, oldest, newest };
  const check = judged?.of === JSON.stringify(answer) ? judged.check : undefined;
  const judge = () =>
    judging.run(async () => setJudged({ of: JSON.stringify(answer), check: await api.check(target, answer) }));
  return (
    <Modal
      title={`Ask a DBA about ${target.name}`}
      busy={judging.busy}
      problem={problem ?? judging.problem}
      submit={{ label: "Judge the answer", obstacle: !(oldest && newest) && "Fill in both ends first.", run: judge }}
      onClose={onClose}
    >
      {check?.problem ? (
        <ProblemNotice problem={check.problem} />
      ) : (
        check && <Notice tone={verdictTones[check.verdict]} title={`${check.verdict}: ${check.reason}`} />
      )}
      {check?.backups.map((backup) => (
        <p key={backup.name}>
          <code>{visible(backup.name)}</code> <Verdict ruling={backup} />
        </p>
      ))}
      {field}
      {question && (
        <>
          <p>Have this run on the database, and fill in what it prints.</p>
          <pre class="as-stored">{question.query}</pre>
          <TextField label="Oldest" hint={`Such as ${question.example_oldest}`} value={oldest} onChange={setOldest} />
          <TextField label="Newest" hint={`Such as ${question.example_newest}`} value={newest} onChange={setNewest} />
        </>
      )}
    </Modal>
  );
}
