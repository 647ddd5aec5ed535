import { useEffect, useState } from "preact/hooks";
import { problemOf, unanswered } from "./api.ts";
import type { Problem } from "./schema.ts";
import { useSession } from "./session.tsx";

export interface Attempt {
  busy: boolean;
  problem: Problem | undefined;
  /** How many attempts got no answer, so that they may or may not have been carried out. */
  lost: number;
  run: (work: () => Promise<unknown>) => void;
}

/** Work that a dialog starts. That the daemon did not answer is said only until it does. */
export function useAttempt(): Attempt {
  const { online } = useSession();
  const [state, setState] = useState<{ busy: boolean; problem?: Problem }>({ busy: false });
  const [lost, setLost] = useState(0);
  const outdated = online && state.problem?.code === unanswered;
  useEffect(() => {
    if (outdated) setState({ busy: false });
  }, [outdated]);
  const run = (work: () => Promise<unknown>) => {
    setState({ busy: true });
    work().then(
      () => setState({ busy: false }),
      (error: unknown) => {
        setState({ busy: false, problem: problemOf(error) });
        if (problemOf(error).code === unanswered) setLost((n) => n + 1);
      },
    );
  };
  return { busy: state.busy, problem: outdated ? undefined : state.problem, lost, run };
}

/** Loads once for each `subject`, and again when the daemon is back after it gave no answer. Nothing of an earlier subject is kept. */
export function useLoaded<T>(load: () => Promise<T>, subject: unknown): { value?: T; problem?: Problem } {
  const { online } = useSession();
  const [answer, setAnswer] = useState<{ subject?: unknown; value?: T; problem?: Problem }>({});
  const wanted = online && (answer.subject !== subject || answer.problem?.code === unanswered);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the subject stands for all that load depends on
  useEffect(() => {
    let current = wanted;
    if (wanted) {
      load().then(
        (value) => current && setAnswer({ subject, value }),
        (error: unknown) => current && setAnswer({ subject, problem: problemOf(error) }),
      );
    }
    return () => {
      current = false;
    };
  }, [subject, wanted]);
  return answer.subject === subject && answer.problem?.code !== unanswered ? answer : {};
}
