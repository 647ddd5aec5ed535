import { visible } from "../format.ts";
import { Notice, ProblemDetail, ProblemNotice, remarksOf } from "./notice.tsx";
import type { Detail, Problem, Status } from "./schema.ts";
import { useIsOperator, useSession } from "./session.tsx";
import { OfferContext, Prose } from "./steps.tsx";
import { flowLink, offerOnFlowPage, type Target } from "./target.ts";

interface Props {
  target: Target;
  detail: Detail;
  status: Status | undefined;
  /** The problems that the view has told of already. */
  said: Problem[];
}

/** What is wrong with a target now, each with its repair. */
export function Troubles({ target, detail, status, said }: Props) {
  const { owner, interrupted } = detail;
  const open = detail.break && (status?.problems.find(({ code }) => code === "break") ?? detail.break);
  const told = new Set([...said, ...detail.findings].map(({ message }) => message));
  const troubles = (
    <>
      {open && (
        <section class="open-break" aria-label="Open break">
          <Notice tone="error" title="This flow has an open break" steps={open.steps}>
            <p>
              <Prose text={open.message} />
            </p>
            <ProblemDetail problem={open} />
          </Notice>
        </section>
      )}
      {status?.problems
        .filter(({ code, message }) => !/^(break|interrupted)$/.test(code) && !told.has(message))
        .map((problem) => (
          <ProblemNotice key={problem.code + problem.message} problem={problem} />
        ))}
      {status &&
        remarksOf(status).map(({ message, steps }) => (
          <Notice key={message} tone="warning" title={message} steps={steps} />
        ))}
    </>
  );
  return (
    <>
      <ProblemNotice problem={interrupted} />
      {target.kind === "flows" || !owner ? (
        troubles
      ) : (
        // Only the flow has the backups that repair it.
        <OfferContext.Provider value={offerOnFlowPage(owner)}>
          <p class="notice info">
            This is the state of the flow <a href={flowLink(owner)}>{visible(owner)}</a>. Its page has its automatic
            backups and its timeline.
          </p>
          {troubles}
        </OfferContext.Provider>
      )}
      <GuardNotice detail={detail} />
    </>
  );
}

/** Says what the guard means for changes, unless they are simply allowed. */
function GuardNotice({ detail: { guard, can_stop } }: { detail: Detail }) {
  const { online } = useSession();
  if (!useIsOperator() || !online) return null;
  if (guard.state === "running" && !can_stop) {
    return (
      <Notice tone="info" title="Read-only while the connector runs">
        <p>Stop it to change its state. This page notices by itself.</p>
      </Notice>
    );
  }
  return guard.state === "unknown" ? (
    <Notice tone="warning" title="cdckeep cannot tell whether the connector is running">
      <p>A change will ask you to state that it is stopped.</p>
    </Notice>
  ) : null;
}
