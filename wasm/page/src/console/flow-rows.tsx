import { formatTime, visible } from "../format.ts";
import { Moment } from "./moment.tsx";
import { Badge, ProblemLines, RemarkLine, remarksOf, type Tone } from "./notice.tsx";
import type { Gate, Status } from "./schema.ts";
import { Lag, Verdict } from "./source.tsx";
import { OfferContext } from "./steps.tsx";
import { flowLink, offerOnFlowPage } from "./target.ts";

export const gateTones: Record<Gate["decision"], Tone> = {
  start: "ok",
  restored: "warning",
  "first-start": "warning",
  blocked: "error",
};

interface Props {
  status: Status;
  /** Undefined if flows cannot be selected. */
  selected: boolean | undefined;
  onSelect: (selected: boolean) => void;
}

/** One flow in the list of all. */
export function FlowRows({ status, selected, onSelect }: Props) {
  const { flow, problems, warnings, position, stale, backed_up, next_run, gate, other_writers } = status;
  return (
    <tbody class={status.ok ? undefined : "flagged"}>
      <tr>
        <th scope="row">
          {selected !== undefined && (
            <input
              type="checkbox"
              aria-label={`Select ${flow}`}
              checked={selected}
              onChange={(event) => onSelect(event.currentTarget.checked)}
            />
          )}
          <a href={flowLink(flow)}>{visible(flow)}</a>
        </th>
        <td>
          <div class="row">
            {status.ok ? <Badge tone="ok">protected</Badge> : <Badge tone="error">{problems[0]?.code}</Badge>}
            {other_writers && <Badge tone="warning">second writer</Badge>}
          </div>
        </td>
        <td data-label="Position">
          <div class="row">
            {position ? <code>{visible(position)}</code> : "none"}
            <Verdict ruling={status.source} />
            <Lag status={status} />
            {gate && gate.decision !== "start" && (
              <span class="muted">
                <Badge tone={gateTones[gate.decision]}>gate: {gate.decision}</Badge> {formatTime(gate.time)}
              </span>
            )}
            {stale && <span class="muted" title={stale.join("\n")}>{`stale keys: ${stale.length}`}</span>}
          </div>
        </td>
        <td data-label="Last backup">{backed_up ? <Moment at={backed_up} /> : "never"}</td>
        <td data-label="Next run">{next_run ? formatTime(next_run) : "off"}</td>
      </tr>
      {problems.length + warnings.length > 0 && (
        <tr class="explanation">
          <td />
          <td colSpan={4}>
            <OfferContext.Provider value={offerOnFlowPage(flow)}>
              {problems.map((problem) => (
                <ProblemLines key={problem.code + problem.message} problem={problem} />
              ))}
              {remarksOf(status).map((remark) => (
                <RemarkLine key={remark.message} remark={remark} lead="Warning:" class="warning-text" />
              ))}
            </OfferContext.Provider>
          </td>
        </tr>
      )}
    </tbody>
  );
}
