import { useMemo, useState } from "preact/hooks";
import { count } from "../format.ts";
import { RunningJobs } from "./activity.tsx";
import type { Ticks } from "./approval.tsx";
import { useAttempt, useLoaded } from "./attempt.ts";
import { BatchItems } from "./batch-items.tsx";
import { Confirmation, Reason, TextField, Tick } from "./fields.tsx";
import { Modal } from "./modal.tsx";
import { Notice } from "./notice.tsx";
import type { BatchItem, BatchRequest } from "./schema.ts";
import { ActionButton, useSession } from "./session.tsx";
import { labels } from "./steps.tsx";

export type BatchAction = BatchRequest["action"];

export const batchActions: Record<BatchAction, { label: string; effect: string }> = {
  backup: { label: "Back up", effect: "Each flow that has changed gets a new backup." },
  pin: { label: "Pin", effect: "The newest good backup of each flow is kept from retention." },
  check: { label: "Ask the source", effect: "Each source is asked whether its flow can resume." },
  ack: {
    label: "Accept the present state",
    effect: "The open breaks are closed, and nothing is restored. The backups taken since count as good.",
  },
  restore: {
    label: "Restore last good",
    effect:
      "Each flow that has lost something gets its last good state, after a standard backup. The others are left alone.",
  },
};

const restoreTicks: [keyof Ticks, string][] = [
  ["stop", "For the flows that have a control."],
  ["resume", "For the flows that have a control, and are restored."],
  ["assume_stopped", "For the flows whose guard cannot tell."],
  ["allow_unavailable", "For the flows whose source cannot serve that position."],
];

const isDue = ({ state }: BatchItem) => state === "ready" || state === "risky";

interface Props {
  action: BatchAction;
  flows: string[];
  refresh: () => Promise<unknown>;
  onClose: () => void;
}

/** One plan and one confirmation for many flows, and then the result of each. */
export function BatchDialog({ action, flows, refresh, onClose }: Props) {
  const { api } = useSession();
  const [ticks, setTicks] = useState<Ticks>({});
  const [label, setLabel] = useState("");
  const [reason, setReason] = useState("");
  const [confirmed, setConfirmed] = useState<{ plan?: BatchItem[]; typed: string }>({ typed: "" });
  const [results, setResults] = useState<BatchItem[]>();
  const running = useAttempt();
  // biome-ignore lint/correctness/useExhaustiveDependencies: a run whose answer is lost may have done some of the plan
  const request = useMemo(() => ({ action, flows, ...ticks }), [action, flows, ticks, running.lost]);
  const { value: plan, problem } = useLoaded(() => api.planBatch(request), request);
  const planAgain = () => {
    setResults(undefined);
    setTicks({ ...ticks });
  };

  const { label: verb, effect } = batchActions[action];
  if (results) {
    const left = results.some(({ error }) => error);
    const again = left && <ActionButton onClick={planAgain}>Plan what is left</ActionButton>;
    return (
      <Modal title={`${verb}: the result`} buttons={again} onClose={onClose}>
        <BatchItems items={results} />
      </Modal>
    );
  }

  const due = plan?.filter(isDue) ?? [];
  const phrase = (action === "restore" || action === "ack") && `${action} ${due.length}`;
  const typed = confirmed.plan === plan ? confirmed.typed : "";
  const run = () =>
    running.run(async () => {
      const items = due.map(({ flow, plan_id }) => ({ flow, plan_id }));
      const ended = await api.runBatch({ action, items, label, reason, ...ticks });
      await refresh();
      const undone = plan?.filter((item) => !isDue(item)) ?? [];
      const all = [...ended, ...undone];
      setResults([...all.filter(({ error }) => error), ...all.filter(({ error }) => !error)]);
    });
  const obstacle =
    (!plan && "There is no plan yet.") ||
    (due.length === 0 && "No flow is ready for this.") ||
    (phrase && typed !== phrase && "Type the words first.");
  return (
    <Modal
      title={`${verb}: ${count(flows.length, "flow")}?`}
      busy={running.busy}
      problem={problem ?? running.problem}
      submit={{ label: `${verb} (${due.length})`, danger: action === "ack", obstacle, run }}
      onClose={onClose}
    >
      {(running.busy || running.lost > 0) && <RunningJobs />}
      {running.lost > 0 && plan && !running.busy && (
        <Notice tone="warning" title="The answer was lost. This is a new plan, of what is left to do" />
      )}
      <fieldset class="stack" disabled={running.busy}>
        <Notice tone={action === "ack" ? "warning" : "info"} title={effect} />
        {action === "restore" && (
          <div>
            {restoreTicks.map(([name, hint]) => (
              <Tick
                key={name}
                label={labels[` ${name}`]}
                hint={hint}
                value={!!ticks[name]}
                onChange={(value) => setTicks({ ...ticks, [name]: value })}
              />
            ))}
          </div>
        )}
        {action === "pin" && <TextField label="Label (optional)" value={label} onChange={setLabel} />}
        {plan ? <BatchItems items={plan} /> : !problem && <p class="blank">Planning…</p>}
        {phrase && due.length > 0 && (
          <>
            <Reason value={reason} onChange={setReason} />
            <Confirmation phrase={phrase} value={typed} onChange={(text) => setConfirmed({ plan, typed: text })} />
          </>
        )}
      </fieldset>
    </Modal>
  );
}
