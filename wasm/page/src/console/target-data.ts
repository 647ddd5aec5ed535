import type { Facts } from "./outcome.tsx";
import { type Polled, usePolled } from "./polling.ts";
import type { Change, Detail, Listing, Problem, Status } from "./schema.ts";
import { useSession } from "./session.tsx";
import type { Target } from "./target.ts";
import { useTimeline } from "./timeline.tsx";

export interface TargetData {
  state: Polled<Detail>;
  /** That of the flow whose state it is, if any. */
  status: Polled<Status | undefined>;
  listing: Polled<Listing>;
  log: Polled<Change[]>;
  timeline: ReturnType<typeof useTimeline>;
  /** What could not be loaded, each cause once. */
  failures: Problem[];
  facts: Facts;
  refresh: () => Promise<unknown>;
}

/** All that the page of one target shows. */
export function useTargetData(target: Target): TargetData {
  const { api, jobs, refreshJobs } = useSession();
  const state = usePolled(() => api.detail(target), 2000);
  const { flow, owner, guard, break: open, interrupted, entries } = state.value ?? {};
  // The rest is slower to ask for, so it is asked at once only when something has happened.
  const ended = jobs.find((job) => job.finished && (job.flow === flow || job.total))?.id;
  const news = JSON.stringify([ended, owner, guard?.state, open, interrupted, guard?.state === "running" || entries]);
  const status = usePolled(async () => (owner || target.kind === "flows" ? api.status(target) : undefined), 5000, news);
  const listing = usePolled(() => api.backups(target), 10_000, news);
  const log = usePolled(() => api.log(target), 10_000, news);
  const timeline = useTimeline(target, news);

  const all = [state, status, listing, log, timeline];
  const problems = all.flatMap(({ problem }) => problem ?? []);
  return {
    state,
    status,
    listing,
    log,
    timeline,
    failures: [...new Map(problems.map((problem) => [problem.message, problem])).values()],
    facts: {
      changes: `${log.value?.find(({ action }) => !action.endsWith("pin"))?.id}`,
      backups: JSON.stringify([
        listing.value?.backups.map((b) => [b.location, b.valid, b.pinned]),
        listing.value?.problems,
      ]),
      connector: `${guard?.state}`,
      problems: `${status.value?.problems.map(({ code }) => code)}`,
    },
    refresh: async () => {
      await refreshJobs?.();
      await Promise.all(all.map((polled) => polled.refresh()));
    },
  };
}
