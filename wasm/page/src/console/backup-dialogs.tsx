import { useState } from "preact/hooks";
import { ReportView } from "../components/index.ts";
import { Paged } from "../components/paged.tsx";
import { engine } from "../engine.ts";
import { count, visible } from "../format.ts";
import { useAttempt, useLoaded } from "./attempt.ts";
import { TextField, Tick } from "./fields.tsx";
import { Modal } from "./modal.tsx";
import { Badge, Notice } from "./notice.tsx";
import type { DialogProps } from "./operations.tsx";
import type { Backup } from "./schema.ts";
import { useSession } from "./session.tsx";

type Props = DialogProps & { backup: Backup };

/** Fetches one copy and gives this browser's own verdict on its bytes. */
export function CheckDialog({ target, backup, onClose }: Props) {
  const { api } = useSession();
  const [progress, setProgress] = useState<number>();
  const check = async () => engine.checkFile(await api.download(target, backup), backup.name, setProgress);
  const { value: report, problem } = useLoaded(check, backup);
  return (
    <Modal title="Check in this browser" problem={problem} onClose={onClose}>
      {report && <ReportView report={report} />}
      {!report && !problem && (
        <label class="field">
          {progress === undefined ? "Fetching" : "Checking"} {visible(backup.name)}
          <progress value={progress} />
        </label>
      )}
    </Modal>
  );
}

/** Pins a backup, or unpins one that is pinned. */
export function PinDialog({ target, backup: { name, pinned, pin }, onDone, onClose }: Props) {
  const { api } = useSession();
  const [label, setLabel] = useState("");
  const { busy, problem, run } = useAttempt();
  const verb = pinned ? "Unpin" : "Pin";
  const submit = () =>
    run(async () => {
      const { error } = await (pinned ? api.unpin(target, name) : api.pin(target, name, { label: label.trim() }));
      const where = error ? ", but not in every destination" : "";
      await onDone({ title: `${name} is ${pinned ? "no longer" : "now"} pinned${where}`, about: ["backups"], error });
    });
  return (
    <Modal
      title={`${verb} ${name}?`}
      busy={busy}
      problem={problem}
      submit={{ label: verb, danger: pinned, run: submit }}
      onClose={onClose}
    >
      {pinned ? (
        <Notice tone="warning" title="Retention may delete it at its next run">
          {pin && <p>Its label is lost: {visible(pin)}</p>}
        </Notice>
      ) : (
        <>
          <p>Retention never deletes a pinned backup.</p>
          <TextField label="Label (optional)" first value={label} onChange={setLabel} />
        </>
      )}
    </Modal>
  );
}

export function PruneDialog({ target, onDone, onClose }: DialogProps) {
  const { api } = useSession();
  const [adopt, setAdopt] = useState(false);
  const { value: plan, problem } = useLoaded(() => api.prune(target, { dry_run: true, adopt }), adopt);
  const pruning = useAttempt();
  const prune = () =>
    pruning.run(async () => {
      const { backups, error } = await api.prune(target, { adopt });
      const title = `${count(backups.filter(({ deleted }) => deleted).length, "copy", "copies")} deleted`;
      await onDone({ title, about: ["backups"], error });
    });
  const decisions = plan?.backups.toSorted((a, b) => Number(a.keep) - Number(b.keep)) ?? [];
  const due = decisions.filter(({ keep }) => !keep).length;
  return (
    <Modal
      title={`Apply retention to ${target.name} now?`}
      busy={pruning.busy}
      problem={problem ?? pruning.problem ?? plan?.error}
      submit={{ label: "Prune", danger: true, obstacle: due === 0 && "There is nothing to delete.", run: prune }}
      onClose={onClose}
    >
      {plan && (
        <Notice
          tone="info"
          title={plan.skipped ?? `This deletes ${due} of ${count(decisions.length, "copy", "copies")}, for good`}
        />
      )}
      <Tick label="Also those that another installation wrote" value={adopt} onChange={setAdopt} />
      {!plan && !problem && <p class="blank">Planning…</p>}
      <Paged items={decisions}>
        {({ location, name, destination, keep, reasons }) => (
          <p key={location} class="batch-item">
            <Badge tone={keep ? "plain" : "error"}>{keep ? "keep" : "delete"}</Badge> <code>{visible(name)}</code> in{" "}
            {destination}: {reasons.join(", ")}
          </p>
        )}
      </Paged>
    </Modal>
  );
}
