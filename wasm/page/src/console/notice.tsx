import type { ComponentChildren } from "preact";
import type { Polled } from "./polling.ts";
import type { Problem, Remark, Step } from "./schema.ts";
import { useSession } from "./session.tsx";
import { Prose, StepButtons } from "./steps.tsx";

export type Tone = "ok" | "warning" | "error" | "info" | "plain";

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

interface NoticeProps {
  tone: Tone;
  title: string;
  /** Those that its text names become buttons. */
  steps?: Step[] | undefined;
  children?: ComponentChildren;
  actions?: ComponentChildren;
}

export function Notice({ tone, title, steps, children, actions }: NoticeProps) {
  return (
    <div class={`notice callout ${tone}`} role={tone === "error" ? "alert" : "status"}>
      <div class="callout-text">
        <strong>
          <Prose text={title} steps={steps} />
        </strong>
        {children}
      </div>
      <StepButtons steps={steps} />
      {actions && <div class="row">{actions}</div>}
    </div>
  );
}

export function ProblemDetail({ problem: { evidence = [], next, steps } }: { problem: Problem }) {
  return (
    <>
      {[...evidence, ...(next ? [`Next: ${next}`] : [])].map((line) => (
        <p key={line}>
          <Prose text={line} steps={steps} />
        </p>
      ))}
    </>
  );
}

export function ProblemNotice({ problem, actions }: { problem: Problem | undefined; actions?: ComponentChildren }) {
  return problem ? (
    <Notice tone="error" title={problem.message} steps={problem.steps} actions={actions}>
      <ProblemDetail problem={problem} />
    </Notice>
  ) : null;
}

/** A problem as the lines of a table's row. */
export function ProblemLines({ problem }: { problem: Problem }) {
  return (
    <div>
      <p>
        <Prose text={problem.message} steps={problem.steps} />
      </p>
      <div class="muted">
        <ProblemDetail problem={problem} />
      </div>
      <StepButtons steps={problem.steps} small />
    </div>
  );
}

/** Gives each warning those of a reply's steps that it names. */
export function remarksOf({ warnings, steps = [] }: { warnings: string[]; steps?: Step[] | undefined }): Remark[] {
  return warnings.map((message) => ({
    code: "",
    message,
    steps: steps.filter(({ text }) => text && message.includes(text)),
  }));
}

export function RemarkLine({ remark, lead, class: style }: { remark: Remark; lead?: string; class?: string }) {
  return (
    <div class={style}>
      <p>
        {lead} <Prose text={remark.message} steps={remark.steps} />
      </p>
      <StepButtons steps={remark.steps} small />
    </div>
  );
}

/** Stands in for a value that has not come. The view says why, once for all its parts. */
export function Missing({ of }: { of: Omit<Polled<unknown>, "refresh"> }) {
  const { online } = useSession();
  return of.value ? null : <p class="blank">{of.problem || !online ? "Not loaded" : "Loading…"}</p>;
}

/** Says why a view's only value is missing or old. */
export function LoadState({ of }: { of: Omit<Polled<unknown>, "refresh"> }) {
  return of.problem ? <ProblemNotice problem={of.problem} /> : <Missing of={of} />;
}
