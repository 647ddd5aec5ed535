import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { problemOf, unanswered } from "./api.ts";
import type { Problem } from "./schema.ts";
import { useSession } from "./session.tsx";

export interface Polled<T> {
  /** The last good answer. It outlives a later failure, so that nothing vanishes from under the reader. */
  value?: T | undefined;
  /** Never that the daemon is down, which the page says once. */
  problem?: Problem | undefined;
  refresh: () => Promise<void>;
}

/**
 * Loads now, again after each pause while the tab is visible, and whenever `subject` changes or the daemon is back.
 * The last answer stays meanwhile.
 */
export function usePolled<T>(load: () => Promise<T>, pauseMs: number, subject?: unknown): Polled<T> {
  const [answer, setAnswer] = useState<Omit<Polled<T>, "refresh">>({});
  const poll = useRef({ load, turn: 0, timer: 0, latest: Promise.resolve() }).current;
  const { online } = useSession();
  poll.load = load;

  const refresh = useCallback((): Promise<void> => {
    clearTimeout(poll.timer);
    const turn = ++poll.turn;
    const loaded = poll.load().then(
      (value) => ({ value, problem: undefined }),
      (error: unknown) => ({ problem: problemOf(error).code === unanswered ? undefined : problemOf(error) }),
    );
    poll.latest = loaded.then((next) => {
      // A slow answer from before a change must not replace one from after it.
      if (turn !== poll.turn) return poll.latest;
      setAnswer((last) => ({ ...last, ...next }));
      poll.timer = window.setTimeout(() => document.hidden || refresh(), pauseMs);
    });
    return poll.latest;
  }, [poll, pauseMs]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: each of the last two is a reason to load again
  useEffect(() => {
    const onReturn = () => document.hidden || refresh();
    void refresh();
    document.addEventListener("visibilitychange", onReturn);
    return () => {
      document.removeEventListener("visibilitychange", onReturn);
      clearTimeout(poll.timer);
      poll.turn++;
      poll.latest = Promise.resolve();
    };
  }, [poll, refresh, subject, online]);

  return { ...answer, refresh };
}
