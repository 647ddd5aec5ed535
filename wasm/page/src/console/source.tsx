import { formatTime, visible, withTimes } from "../format.ts";
import { Moment } from "./moment.tsx";
import { Badge, type Tone } from "./notice.tsx";
import type { Check, Ruling, Status } from "./schema.ts";
import { Prose, StepButtons } from "./steps.tsx";

export const verdictTones: Record<Ruling["verdict"], Tone> = {
  available: "ok",
  "no-replay": "warning",
  unknown: "warning",
  ahead: "error",
  gone: "error",
};

/** What the source said, and when, for a row of a table. */
export function Verdict({ ruling }: { ruling: Ruling | undefined }) {
  return ruling ? (
    <span title={withTimes(ruling.reason)}>
      <Badge tone={verdictTones[ruling.verdict]}>source: {ruling.verdict}</Badge>{" "}
      {ruling.checked && <span class="muted">{formatTime(ruling.checked)}</span>}
    </span>
  ) : null;
}

/** How far behind its source a flow was at the last check. */
export function Lag({ status: { lag, lagging, source_checked } }: { status: Status }) {
  return lag ? (
    <span title={`As of ${formatTime(source_checked)}`}>
      <Badge tone={lagging ? "warning" : "plain"}>lag: {lag}</Badge>
    </span>
  ) : null;
}

/** The last check's concerns are among the flow's troubles; one that was made here adds their remedies and the log's ends. */
export function SourcePanel({ status, check: lastHere }: { status: Status; check: Check | undefined }) {
  const { source: ruling, source_checked: checked, has_source } = status;
  const lag = ruling?.lag ?? status.lag;
  const check = lastHere?.checked === checked ? lastHere : undefined;
  const standing = ruling?.verdict ?? (checked ? "the position has moved since it was asked" : "not asked yet");
  const questions = has_source ? [[], ["next=20"]] : [["print_query"]];
  return (
    <section class="panel" aria-label="Source">
      <div class="panel-head">
        <h2>Source</h2>
        {has_source && <Badge tone={ruling ? verdictTones[ruling.verdict] : "plain"}>{standing}</Badge>}
      </div>
      <div class="panel-body stack source-facts">
        {!has_source && <p>The flow names no source, so it is unknown whether the database still has this position.</p>}
        {ruling && (
          <p>
            <Prose text={ruling.reason} />
          </p>
        )}
        {lag && <p class={status.lagging ? "warning-text" : undefined}>Lag: {visible(lag)}</p>}
        {check?.newest && (
          <p>
            Its log ran from <code>{visible(check.oldest || "the start")}</code> to <code>{visible(check.newest)}</code>
          </p>
        )}
        {check?.concerns.map(({ code, message, next, urgent }) => (
          <p key={code + message} class={urgent ? "error-text" : "warning-text"}>
            <Prose text={next ? `${message}. Next: ${next}` : message} />
          </p>
        ))}
        {checked && (
          <p>
            Asked at <Moment at={checked} />
          </p>
        )}
        <StepButtons steps={questions.map((options) => ({ action: "check", options }))} />
      </div>
    </section>
  );
}
