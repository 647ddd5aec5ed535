import { useState } from "preact/hooks";
import { count } from "../format.ts";
import { useAttempt } from "./attempt.ts";
import { TextField, Tick } from "./fields.tsx";
import { Modal } from "./modal.tsx";
import { Notice } from "./notice.tsx";
import type { DialogProps } from "./operations.tsx";
import type { AdoptRequest, Status } from "./schema.ts";
import { useSession } from "./session.tsx";
import { labels, Prose } from "./steps.tsx";

export function AcceptDialog({ target, status, onDone, onClose }: DialogProps & { status: Status }) {
  const { api } = useSession();
  const [reason, setReason] = useState("");
  const { busy, problem, run } = useAttempt();
  const accept = () =>
    run(async () => {
      const closed = await api.ack(target, { reason: reason.trim(), last_break: status.last_break });
      const title = closed.length > 0 ? `${count(closed.length, "break")} closed` : "No break was open any more";
      await onDone({ title, about: ["changes", "problems"] });
    });
  const open = status.problems.find(({ code }) => code === "break");
  const lines = open
    ? [
        open.message,
        ...(open.evidence ?? []).filter((line) => !open.steps?.some(({ text }) => text && line.includes(text))),
      ]
    : status.warnings.filter((text) => text.includes("open break"));
  return (
    <Modal
      title="Accept the present state?"
      busy={busy}
      problem={problem}
      submit={{ label: "Accept", danger: true, obstacle: !reason.trim() && "Give a reason first.", run: accept }}
      onClose={onClose}
    >
      <Notice tone="warning" title="The break is closed, and nothing is restored">
        <p>The backups taken since count as good, so Restore last good will no longer go back to before the break.</p>
      </Notice>
      <TextField label="Reason" first value={reason} onChange={setReason} />
      <div>
        {lines.map((line) => (
          <p key={line}>
            <Prose text={line} steps={open?.steps ?? status.steps} />
          </p>
        ))}
      </div>
    </Modal>
  );
}

export function AdoptDialog({ target, request: first, onDone, onClose }: DialogProps & { request: AdoptRequest }) {
  const { api } = useSession();
  const [request, setRequest] = useState(first);
  const { busy, problem, run } = useAttempt();
  const adopt = () =>
    run(async () => {
      const { flow, host, position, break: error } = await api.adopt(target, request.none ? { none: true } : request);
      const title = request.none
        ? "The flow begins a new chain, and will not use earlier backups"
        : `Took over from flow ${flow} on host ${host}, which was at ${position || "no position"}`;
      await onDone({ title, about: ["changes", "problems"], error });
    });
  const field = (member: "chain" | "former_name", label: string, hint: string) => (
    <TextField
      label={label}
      hint={hint}
      value={request[member] ?? ""}
      onChange={(value) => setRequest({ ...request, [member]: value })}
    />
  );
  return (
    <Modal
      title="Take over earlier backups?"
      busy={busy}
      problem={problem}
      submit={{ label: request.none ? labels["adopt none"] : "Take over", run: adopt }}
      onClose={onClose}
    >
      <Notice
        tone="info"
        title="The flow becomes the successor of a former host, name or path, with its log and its breaks"
      >
        <p>The state is not touched. If it is behind those backups, that is a break.</p>
      </Notice>
      {!request.none && field("chain", "Chain", "Leave both fields blank if there is only one to take.")}
      {!request.none && field("former_name", labels[" former_name"], "The name that the flow had in the config.")}
      <Tick
        label={labels[" none"]}
        hint="The present state begins a chain of its own."
        value={!!request.none}
        onChange={(none) => setRequest({ ...request, none })}
      />
    </Modal>
  );
}
