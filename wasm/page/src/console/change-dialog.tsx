import { useContext, useEffect, useState } from "preact/hooks";
import { formatTime } from "../format.ts";
import { RunningJobs } from "./activity.tsx";
import { type Partly, problemOf } from "./api.ts";
import { Approval, isApproved, type Ticks } from "./approval.tsx";
import { useAttempt, useLoaded } from "./attempt.ts";
import { ChangeForm, cleaned, formMembers, formObstacle, trimHint } from "./change-form.tsx";
import { Confirmation, Reason, Tick } from "./fields.tsx";
import { Modal, type Submit } from "./modal.tsx";
import { Notice } from "./notice.tsx";
import { PlanView, Warnings } from "./plan-view.tsx";
import type { Change, ChangeResult, Detail, Plan, PlanRequest, Step } from "./schema.ts";
import { ActionButton, useSession } from "./session.tsx";
import { labels, membersOf, type Offer, OfferContext, Prose } from "./steps.tsx";
import type { Target } from "./target.ts";

/** A change that a person has begun. */
export interface Wish {
  request: PlanRequest;
  /** Begin with the form, not with the plan. */
  ask?: boolean;
  /** What to plan instead once the state has changed under it. */
  again?: Partial<PlanRequest>;
  onMade?: () => void;
}

/** What a dialog knows of the change that it has made. The log gives the first two if the answer was lost. */
export type Made = Pick<ChangeResult, "id" | "standard_backup"> & Partial<Partly<ChangeResult>> & { plan: Plan };

const verbs: Record<Plan["action"], string> = {
  edit: "Save",
  restore: "Restore",
  reset: "Reset",
  rename: "Rename",
  seed: "Seed",
  compact: "Compact",
  undo: "Undo",
};

function question(request: PlanRequest, flow: string, plan: Plan | undefined): string {
  const restored = request.backup ?? (request.last_good ? plan?.source : undefined) ?? flow;
  return {
    edit: `Save this position for ${flow}?`,
    restore: Date.parse(request.at ?? "") ? `Restore ${flow} to ${formatTime(request.at)}?` : `Restore ${restored}?`,
    reset: `Reset ${request.history_only ? "the history of " : request.entry ? "one entry of " : ""}${flow}?`,
    rename: `Rename the connector of ${flow}?`,
    seed: `Write a first position for ${flow}?`,
    compact: `Compact the history of ${flow}?`,
    undo: `${plan?.redo ? "Redo" : "Undo"} this change to ${flow}?`,
  }[request.action];
}

interface Props {
  target: Target;
  wish: Wish;
  /** These two are kept fresh while the dialog is open. */
  detail: Detail;
  log: Change[];
  refresh: () => Promise<unknown>;
  onMade: (made: Made) => Promise<void>;
  onClose: () => void;
}

/** Asks for what a change needs, shows its plan, and applies that very plan once it is confirmed. */
export function ChangeDialog({ target, wish, detail, log, refresh, onMade, onClose }: Props) {
  const { api, online } = useSession();
  const [request, setRequest] = useState(wish.request);
  const [phase, setPhase] = useState<"form" | "plan" | "confirm">(wish.ask ? "form" : "plan");
  const [ticks, setTicks] = useState<Ticks>({});
  const [reason, setReason] = useState("");
  const [typed, setTyped] = useState("");
  const [sent, setSent] = useState<Plan>();
  const applying = useAttempt();
  const asking = phase === "form";
  const planned = useLoaded(async () => (asking ? undefined : api.plan(target, cleaned(request))), asking || request);
  const plan = planned.value;
  const { guard, flow } = detail;

  // If the answer was lost, the log tells.
  const logged =
    applying.busy || !applying.lost
      ? undefined
      : log.find((change) => sent && change.plan_id === sent.id && /done|raced/.test(change.outcome));
  // biome-ignore lint/correctness/useExhaustiveDependencies: once for the change that was found
  useEffect(() => {
    if (logged && sent) void onMade({ id: logged.id, standard_backup: logged.standard_backup, plan: sent });
  }, [logged?.id]);

  const revise = (change: Partial<PlanRequest>, next: typeof phase = "plan") => {
    setRequest((last) => ({ ...last, ...change }));
    setTicks((last) => ({ ...last, allow_unavailable: false })); // that tick is for one plan
    setTyped("");
    setPhase(next);
  };
  const apply = (agreed: Plan) => {
    setSent(agreed);
    applying.run(async () => {
      try {
        const result = await api.apply(target, { ...cleaned(request), ...ticks, plan_id: agreed.id, reason });
        await onMade({ ...result, plan: result.plan ?? agreed });
      } catch (error) {
        if (problemOf(error).code !== "already-made") throw error;
        await refresh();
        throw error;
      }
    });
  };

  // A refusal is about one plan, and one about the guard goes when that says otherwise.
  const refusal = sent === plan ? applying.problem : undefined;
  const outdated = refusal?.code === "running" && guard.state !== "running" && refusal.evidence?.length;
  const problem = planned.problem ?? (outdated || logged ? undefined : refusal);
  const stale = problem?.code === "changed-meanwhile";
  const shown = stale ? undefined : plan;
  const members = formMembers(request);
  const viewOffer = useContext(OfferContext);
  const offerOf = (step: Step): Offer | undefined => {
    if (step.action) return viewOffer(step);
    const [member = "", value] = Object.entries(membersOf(step))[0] ?? [];
    if (!members.some((known) => known === member) || member === "trim_history") return undefined;
    const whole = /history|foreign/.test(member) || (value !== true && value !== "");
    return { take: () => (whole ? revise({ [member]: value }) : setPhase("form")) };
  };

  const { action } = request;
  const verb = plan?.redo ? "Redo" : verbs[action];
  const continues = (action === "restore" || action === "reset") && phase === "plan";
  const submit: Submit = asking
    ? { label: "Show the plan", obstacle: formObstacle(request), run: () => revise({}) }
    : {
        label: continues ? "Continue" : verb,
        danger: action === "reset",
        obstacle:
          (!shown && "There is no plan yet.") ||
          (shown && !isApproved(shown, detail, ticks) && "See above for what is missing.") ||
          (phase === "confirm" && typed !== flow && "Type the name first."),
        run: () => (continues ? setPhase("confirm") : shown && apply(shown)),
      };
  const back = phase === "confirm" ? "Back" : phase === "plan" && members.length > 0 && "Options";
  const formTitle = `${action === "edit" ? "Move" : verbs[action]} ${flow}`;
  return (
    <OfferContext.Provider value={offerOf}>
      <Modal
        title={
          asking ? formTitle : phase === "confirm" ? `Confirm the ${action} of ${flow}` : question(request, flow, plan)
        }
        busy={applying.busy}
        problem={problem}
        remedies={
          (stale || problem?.code === "busy") && (
            <ActionButton onClick={() => revise(wish.again ?? {})}>Plan again</ActionButton>
          )
        }
        buttons={
          back && (
            <button
              type="button"
              disabled={applying.busy}
              onClick={() => setPhase(phase === "confirm" ? "plan" : "form")}
            >
              {back}
            </button>
          )
        }
        submit={submit}
        onClose={onClose}
      >
        {asking && (
          <ChangeForm request={request} entries={detail.entries} onChange={(change) => revise(change, "form")} />
        )}
        {!asking && !plan && !problem && <p class="blank">Planning…</p>}
        {(applying.busy || applying.lost > 0) && <RunningJobs flow={flow} />}
        {applying.lost > 0 && online && !applying.busy && !problem && (
          <Notice tone="warning" title="The answer was lost, and the log does not show this change as made">
            <p>It is safe to try again. If you asked to stop the connector, see whether it is running.</p>
          </Notice>
        )}
        {shown && (
          <fieldset class="stack" disabled={applying.busy}>
            <Notice tone={action === "reset" ? "error" : "info"} title={shown.consequence}>
              <p>
                Plan: <Prose text={shown.summary} />. A standard backup of the present state is taken first.
              </p>
            </Notice>
            {phase === "confirm" && <Confirmation phrase={flow} first value={typed} onChange={setTyped} />}
            <Approval plan={shown} detail={detail} ticks={ticks} onChange={setTicks} />
            <Warnings remarks={shown.warnings} />
            {phase === "plan" &&
              members.includes("trim_history") &&
              (request.trim_history || shown.warnings.some(({ code }) => code === "later-ddl")) && (
                <Tick
                  label={labels[" trim_history"]}
                  hint={trimHint}
                  value={!!request.trim_history}
                  onChange={(trim_history) => revise({ trim_history })}
                />
              )}
            {phase === "plan" && <PlanView plan={shown} />}
            {!continues && <Reason value={reason} onChange={setReason} />}
          </fieldset>
        )}
      </Modal>
    </OfferContext.Provider>
  );
}
