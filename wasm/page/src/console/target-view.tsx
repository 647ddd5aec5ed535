import { useEffect } from "preact/hooks";
import { visible } from "../format.ts";
import { RunningJobs } from "./activity.tsx";
import { AuditLog } from "./audit-log.tsx";
import { Backups } from "./backups.tsx";
import { useDrafts } from "./drafts.ts";
import { Entries } from "./entries.tsx";
import { Facts } from "./facts.tsx";
import { Badge, Missing, ProblemNotice, type Tone } from "./notice.tsx";
import { changeObstacle, offersOf } from "./offers.ts";
import { useOperations } from "./operations.tsx";
import { OutcomeBar } from "./outcome.tsx";
import type { Change, Guard, Step } from "./schema.ts";
import { ActionButton, useSession } from "./session.tsx";
import { SourcePanel } from "./source.tsx";
import { OfferContext, StepButtons } from "./steps.tsx";
import { placePath, type Target, takeCarriedStep } from "./target.ts";
import { useTargetData } from "./target-data.ts";
import { TimelinePanel } from "./timeline.tsx";
import { Troubles } from "./troubles.tsx";

const guardBadges: Record<Guard["state"], [Tone, string]> = {
  running: ["info", "Connector running"],
  stopped: ["plain", "Connector stopped"],
  unknown: ["warning", "Connector may be running"],
};

const rarerChanges: Step[] = [
  { action: "restore", options: ["at=TIME"] },
  { action: "restore", options: ["from=FILE"] },
  { action: "rename" },
  { action: "seed" },
];
const historyChanges: Step[] = [{ action: "compact" }, { action: "reset", options: ["history_only"] }];

const undoWord = ({ action, redo, outcome }: Change) =>
  action === "undo" && !redo && outcome !== "interrupted" ? "Redo" : "Undo";

export function TargetView({ target }: { target: Target }) {
  const { online } = useSession();
  const data = useTargetData(target);
  const operations = useOperations(target, data);
  const drafts = useDrafts(target);
  const { state, listing, failures } = data;
  const [detail, status, log] = [state.value, data.status.value, data.log.value];
  const offerOf = offersOf(operations, state.problem ? undefined : detail, log ?? []);

  const loaded = !!(detail && status && log);
  // biome-ignore lint/correctness/useExhaustiveDependencies: once, when there is enough to act on
  useEffect(() => {
    const step = loaded && takeCarriedStep(target);
    const offer = step && offerOf(step);
    if (offer && !offer.obstacle) offer.take();
  }, [loaded]);

  const title = <h1>{visible(target.name)}</h1>;
  if (
    state.problem &&
    /-not-found$|^(bad-file-name|connection-incomplete|outside-data-folder|flow-owned)$/.test(state.problem.code)
  ) {
    const { next, ...problem } = state.problem;
    return (
      <>
        <div class="view-title">{title}</div>
        <ProblemNotice problem={problem} actions={<a href={`#/${target.kind}`}>See all {target.kind}</a>} />
      </>
    );
  }

  const changeButton = (label: string, step: Step, style?: string) => {
    const offer = offerOf(step);
    return (
      <ActionButton class={style} obstacle={offer?.obstacle} onClick={() => offer?.take()}>
        {label}
      </ActionButton>
    );
  };
  const undoable = log?.find((change) => change.undoable);
  const undo = (label: string) => undoable && changeButton(undoWord(undoable) + label, { action: "undo" });
  const isFlow = target.kind === "flows";
  const hasGood = listing.value?.backups.some((b) => b.valid && b.kind === "automatic" && !b.other_chain);
  const offered = [...(status?.problems ?? []), ...(detail?.break ? [detail.break] : [])].flatMap(
    ({ steps = [] }) => steps,
  );
  const [guardTone, guardWords] = detail && online && !state.problem ? guardBadges[detail.guard.state] : [];
  const down = status?.problems.some(({ code }) => code === "connector-stopped");
  const { outcome } = operations;
  const facts = detail && <Facts detail={detail} gate={status?.gate} />;
  return (
    <OfferContext.Provider value={offerOf}>
      <div class="view-title">
        {title}
        {guardTone && <Badge tone={down ? "error" : guardTone}>{guardWords}</Badge>}
        {target.kind === "files" && <a href={`#${placePath(target)}`}>Open its folder</a>}
        {detail && (
          <div class="row">
            {hasGood &&
              !offered.some(({ options }) => options?.includes("last_good")) &&
              changeButton("Restore last good", { action: "restore", options: ["last_good"] })}
            {!detail.interrupted && undo(" last change")}
            {changeButton("Reset", { action: "reset" }, "danger")}
          </div>
        )}
      </div>
      {failures.map((problem) => (
        <ProblemNotice key={problem.message} problem={problem} />
      ))}
      {!operations.dialog && detail && <RunningJobs flow={detail.flow} />}
      {failures.length === 0 && <Missing of={state} />}
      {detail && (
        <>
          <Troubles target={target} detail={detail} status={status} said={failures} />
          <StepButtons small steps={[...rarerChanges, ...(detail.histories.length > 0 ? historyChanges : [])]} />
          <section class="state" aria-label="State" tabIndex={-1}>
            <Entries
              detail={detail}
              drafts={drafts}
              locked={changeObstacle(state.problem ? undefined : detail, "edit")}
              onChange={operations.change}
            />
            {isFlow ? status && <SourcePanel status={status} check={operations.check} /> : facts}
          </section>
        </>
      )}
      {isFlow && (
        <TimelinePanel
          timeline={data.timeline}
          backups={listing.value?.backups ?? []}
          changes={log ?? []}
          onChoose={(at) => operations.change({ request: { action: "restore", at } })}
        />
      )}
      {isFlow && facts}
      <Backups
        isFlow={isFlow}
        listing={listing}
        status={status}
        operations={operations}
        locked={changeObstacle(state.problem ? undefined : detail, "restore")}
      />
      <AuditLog log={data.log} />
      {outcome && (
        <OutcomeBar
          outcome={outcome}
          undo={outcome.change === undoable?.id && undo("")}
          onDismiss={operations.dismiss}
        />
      )}
      {operations.dialog}
    </OfferContext.Provider>
  );
}
