import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { visible } from "../format.ts";
import { holdFocus } from "./focus.ts";
import { Notice, ProblemNotice } from "./notice.tsx";
import type { Problem } from "./schema.ts";
import { ActionButton, useSession } from "./session.tsx";

export interface Submit {
  label: string;
  danger?: boolean;
  /** Why it cannot be pressed yet, if so. */
  obstacle?: string | false | undefined;
  run: () => void;
}

interface Props {
  title: string;
  /** Keeps the dialog open, so that the outcome of work under way is seen. */
  busy?: boolean;
  problem?: Problem | undefined;
  /** Buttons for the problem, beside those of its steps. */
  remedies?: ComponentChildren;
  /** Buttons before Cancel. */
  buttons?: ComponentChildren;
  submit?: Submit | undefined;
  onClose: () => void;
  children: ComponentChildren;
}

/** A modal form. Each new title moves focus to the start, never to a button that a held Enter would press. */
export function Modal({ title, busy, problem, remedies, buttons, submit, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const body = useRef<HTMLElement>(null);
  const latestOnClose = useRef(onClose);
  latestOnClose.current = onClose;
  const titleId = useId();
  const { online } = useSession();

  useLayoutEffect(() => {
    const restoreFocus = holdFocus();
    const element = dialog.current;
    const closed = () => latestOnClose.current();
    element?.showModal();
    element?.addEventListener("close", closed);
    return () => {
      // Its event would come later, and close the dialog that has taken this one's place.
      element?.removeEventListener("close", closed);
      element?.close();
      restoreFocus();
    };
  }, []);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a new title is a new step
  useLayoutEffect(() => {
    (dialog.current?.querySelector<HTMLElement>("[data-start]") ?? body.current)?.focus();
  }, [title]);

  useLayoutEffect(() => {
    if (problem || !online) body.current?.scrollTo(0, 0);
  }, [problem, online]);

  const obstacle = busy ? "The work is under way." : submit?.obstacle;
  return (
    <dialog ref={dialog} class="modal" aria-labelledby={titleId} closedby={busy ? "none" : "closerequest"}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (online && !obstacle) submit?.run();
        }}
      >
        <h2 id={titleId}>{visible(title)}</h2>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
        <section ref={body} class="modal-body stack" tabIndex={0} aria-label="Details">
          <ProblemNotice problem={problem} actions={remedies} />
          {!online && !problem && <Notice tone="error" title="The daemon does not answer. The page keeps trying" />}
          {children}
        </section>
        <footer>
          {submit?.obstacle && online && !busy && !problem && <p class="muted">{submit.obstacle}</p>}
          {buttons}
          <button type="button" disabled={busy} onClick={onClose}>
            {submit ? "Cancel" : "Close"}
          </button>
          {submit && (
            <ActionButton class={submit.danger ? "danger" : "primary"} obstacle={obstacle}>
              {busy ? "Working…" : submit.label}
            </ActionButton>
          )}
        </footer>
      </form>
    </dialog>
  );
}
