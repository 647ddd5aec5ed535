import { Tick } from "./fields.tsx";
import { Notice } from "./notice.tsx";
import type { ChangeRequest, Detail, Plan } from "./schema.ts";
import { useSession } from "./session.tsx";
import { Verdict } from "./source.tsx";
import { labels, Prose } from "./steps.tsx";

/** What a person vouches for, or asks to have done to the connector. */
export type Ticks = Pick<ChangeRequest, "assume_stopped" | "allow_unavailable" | "stop" | "resume">;

const unservable = ({ availability }: Plan) => availability?.verdict === "gone" || availability?.verdict === "ahead";

export function isApproved(plan: Plan, { guard }: Detail, ticks: Ticks): boolean {
  const stopped = guard.state === "stopped" || (guard.state === "unknown" ? ticks.assume_stopped : ticks.stop);
  return !!stopped && (!unservable(plan) || !!ticks.allow_unavailable);
}

interface Props {
  plan: Plan;
  detail: Detail;
  ticks: Ticks;
  onChange: (ticks: Ticks) => void;
}

export function Approval({ plan, detail: { guard, can_stop }, ticks, onChange }: Props) {
  const { online } = useSession();
  const tick = (name: keyof Ticks, hint?: string) => (
    <Tick
      label={labels[` ${name}`]}
      hint={hint}
      value={!!ticks[name]}
      // A connector that was stopped for a change is usually meant to go on after it.
      onChange={(value) => onChange({ ...ticks, [name]: value, ...(name === "stop" && { resume: value }) })}
    />
  );
  const evidence = (
    <p>
      <Prose text={guard.evidence} />
    </p>
  );
  return (
    <>
      {guard.state === "running" && !can_stop && (
        <Notice tone="error" title="The connector is running, so nothing can be changed">
          {evidence}
        </Notice>
      )}
      {guard.state === "unknown" && (
        <Notice tone="warning" title="cdckeep cannot tell whether the connector is running">
          {evidence}
          {tick("assume_stopped")}
        </Notice>
      )}
      {unservable(plan) && (
        <Notice tone="error" title={`The source cannot serve this position: ${plan.availability?.verdict}`}>
          {tick("allow_unavailable")}
        </Notice>
      )}
      {can_stop && (
        <div>
          {(guard.state !== "stopped" || ticks.stop) &&
            tick(
              "stop",
              "The change is planned anew from where it stops. If that plan differs in kind, nothing is changed.",
            )}
          {tick("resume")}
        </div>
      )}
      <p class="guard-evidence muted">
        {guard.state === "stopped" && online && <Prose text={`Connector stopped: ${guard.evidence} `} />}
        {!unservable(plan) && <Verdict ruling={plan.availability} />}
      </p>
    </>
  );
}
