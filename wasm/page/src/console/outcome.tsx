import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Made } from "./change-dialog.tsx";
import { Notice, ProblemDetail, RemarkLine } from "./notice.tsx";
import type { Plan, Problem, Remark } from "./schema.ts";
import { useSession } from "./session.tsx";
import { Prose } from "./steps.tsx";

/** Each part of a view's data, as text that is equal only while that part is the same. */
export interface Facts {
  changes: string;
  backups: string;
  connector: string;
  problems: string;
}

/** How something that the person asked for has ended. */
export interface Outcome {
  title: string;
  /** It is shown only while these facts stay as they were just after it. */
  about: (keyof Facts)[];
  lines?: ComponentChildren;
  warnings?: Remark[] | undefined;
  /** What has failed. With `failed`, that is all that happened. */
  error?: Problem | undefined;
  failed?: boolean;
  /** The id of a change that can be taken back. */
  change?: string | undefined;
}

/** Holds a view's one outcome for as long as it is true. Set it once the view has been refreshed. */
export function useOutcome(facts: Facts): [Outcome | undefined, (outcome: Outcome | undefined) => void] {
  const [held, setHeld] = useState<{ outcome?: Outcome | undefined; facts?: Facts }>({});
  const { online } = useSession();
  held.facts ??= facts;
  if (!online || held.outcome?.about.some((fact) => facts[fact] !== held.facts?.[fact])) held.outcome = undefined;
  return [held.outcome, (outcome) => setHeld({ outcome })];
}

const titles: Record<Plan["action"], string> = {
  edit: "The position was saved",
  restore: "The state was restored",
  reset: "The state was reset",
  rename: "The connector's keys were renamed",
  seed: "The first position was written",
  compact: "The history was compacted",
  undo: "The change was undone",
};

export function outcomeOfChange({ id, plan, standard_backup, resumed, warnings = [], error }: Made): Outcome {
  return {
    title: plan.redo ? "The change was made again" : titles[plan.action],
    about: error || resumed ? ["changes", "connector"] : ["changes"],
    change: id,
    warnings,
    error,
    lines: (
      <>
        {standard_backup && (
          <p>
            Standard backup of the former state: <code>{standard_backup}</code>
          </p>
        )}
        {resumed && !error && !warnings.some(({ code }) => code === resumed.outcome) && (
          <p>
            <Prose text={`After the start: ${resumed.message}`} />
          </p>
        )}
      </>
    ),
  };
}

interface Props {
  outcome: Outcome;
  undo: ComponentChildren;
  onDismiss: () => void;
}

/** Stays in view, wherever on the page the work was begun. */
export function OutcomeBar({ outcome: { title, lines, warnings = [], error, failed }, undo, onDismiss }: Props) {
  return (
    <section class="message" aria-label="Outcome">
      <Notice
        tone={failed ? "error" : warnings.length > 0 || error ? "warning" : "ok"}
        title={title}
        steps={error?.steps}
        actions={
          <>
            {undo}
            <button type="button" onClick={onDismiss}>
              Dismiss
            </button>
          </>
        }
      >
        {lines}
        {error && (
          <>
            <p>
              <Prose text={error.message} steps={error.steps} />
            </p>
            <ProblemDetail problem={error} />
          </>
        )}
        {warnings.map((warning) => (
          <RemarkLine key={warning.message} remark={warning} lead="Warning:" />
        ))}
      </Notice>
    </section>
  );
}
