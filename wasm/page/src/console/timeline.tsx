import { visible } from "../format.ts";
import { Missing } from "./notice.tsx";
import { usePolled } from "./polling.ts";
import type { Backup, Change } from "./schema.ts";
import { useIsOperator, useSession } from "./session.tsx";
import { useStored } from "./stored.ts";
import { type Target, targetPath } from "./target.ts";
import { Chart } from "./timeline-chart.tsx";
import { Legend, marksOf } from "./timeline-marks.tsx";

// A longer range costs the daemon more, and changes less. Each has its own pause, so choosing it loads at once.
const lastHour = { label: "Last hour", since: "1h ago", pauseMs: 5000 };
const ranges = [
  { label: "Last 10 minutes", since: "10m ago", pauseMs: 3000 },
  lastHour,
  { label: "Last 6 hours", since: "6h ago", pauseMs: 30_000 },
  { label: "Last day", since: "1d ago", pauseMs: 60_000 },
  { label: "All", since: "", pauseMs: 120_000 },
];

export function useTimeline(target: Target, news: string) {
  const { api } = useSession();
  const [view, setView] = useStored(`timeline${targetPath(target)}`, { range: lastHour.label, entryKey: "" });
  const range = ranges.find(({ label }) => label === view.range) ?? lastHour;
  const choose = (change: Partial<typeof view>) => setView((last) => ({ ...last, ...change }));
  const polled = usePolled(
    async () => (target.kind === "flows" ? { range, ...(await api.timeline(target, range.since)) } : undefined),
    range.pauseMs,
    news,
  );
  return {
    ...polled,
    value: polled.value?.range === range ? polled.value : undefined,
    range,
    wanted: view.entryKey,
    choose,
  };
}

interface Props {
  timeline: ReturnType<typeof useTimeline>;
  backups: Backup[];
  changes: Change[];
  onChoose: (time: string) => void;
}

export function TimelinePanel({ timeline, backups, changes, onChoose }: Props) {
  const { range, wanted, choose } = timeline;
  const isOperator = useIsOperator();
  const { earlier, points = [] } = timeline.value ?? {};
  const value = timeline.value && { ...timeline.value, points: earlier ? [earlier, ...points] : points };
  const keys = [...new Set(value?.points.flatMap(({ entries }) => entries?.map(({ key }) => key ?? "") ?? []))];
  const entryKey = keys.includes(wanted)
    ? wanted
    : (value?.points.findLast(({ entries }) => entries?.length)?.entries?.[0]?.key ?? "");
  return (
    <section class="panel timeline" aria-label="Timeline" tabIndex={-1}>
      <div class="panel-head">
        <h2>Timeline</h2>
        <div class="row">
          {keys.length > 1 && (
            <select
              aria-label="Entry"
              value={entryKey}
              onChange={(event) => choose({ entryKey: event.currentTarget.value })}
            >
              {keys.map((key) => (
                <option key={key} value={key}>
                  {visible(key)}
                </option>
              ))}
            </select>
          )}
          <select
            aria-label="Range"
            value={range.label}
            onChange={(event) => choose({ range: event.currentTarget.value })}
          >
            {ranges.map(({ label }) => (
              <option key={label} value={label}>
                {label}
              </option>
            ))}
          </select>
        </div>
      </div>
      <Missing of={timeline} />
      {value?.points.length === 0 && (
        <p class="blank">
          No position has been recorded yet. Points appear as the connector saves its offset, and at each backup.
        </p>
      )}
      {value && value.points.length > 0 && (
        <div class="panel-body">
          <Chart
            timeline={value}
            entryKey={entryKey}
            marks={marksOf(value, backups, changes)}
            onChoose={isOperator ? onChoose : undefined}
          />
          <Legend />
          {value.thinned && <p class="muted">Some points are left out. A shorter range shows more of them.</p>}
        </div>
      )}
    </section>
  );
}
