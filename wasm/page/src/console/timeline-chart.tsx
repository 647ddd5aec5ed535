import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { formatTime, visible, withTimes } from "../format.ts";
import { Moment } from "./moment.tsx";
import { Badge } from "./notice.tsx";
import type { Point, Timeline } from "./schema.ts";
import { type Mark, markKinds } from "./timeline-marks.tsx";

const frame = { side: 8, top: 10, floor: 140, axis: 150, lanes: 160, lane: 12, labels: 206, height: 212 };
/** Marks within this many pixels are named in the read-out. */
const reach = 6;
const tickSeconds = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200, 86_400];

interface Sample {
  point: Point;
  at: number;
  height: number | null;
  summary: string;
}

function sampleOf(point: Point, entryKey: string): Sample {
  const i = point.entries?.findIndex(({ key }) => (key ?? "") === entryKey) ?? -1;
  return {
    point,
    at: Date.parse(point.time),
    height: point.heights?.[i] ?? null,
    summary: point.entries?.[i]?.summary ?? "no position",
  };
}

function ticksOf(start: number, end: number, width: number): { at: number; label: string }[] {
  const least = (end - start) / 1000 / Math.max(2, width / 90);
  const step = 1000 * (tickSeconds.find((seconds) => seconds >= least) ?? Math.ceil(least / 86_400) * 86_400);
  const ticks = [];
  for (let at = Math.ceil(start / step) * step; at <= end; at += step) {
    const text = new Date(at).toISOString();
    ticks.push({ at, label: at % 86_400_000 === 0 ? text.slice(0, 10) : text.slice(11, step < 60_000 ? 19 : 16) });
  }
  return ticks;
}

function useWidth() {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(600);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setWidth(entry.contentRect.width));
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  return { box, width };
}

interface Props {
  timeline: Timeline;
  entryKey: string;
  marks: Mark[];
  /** Undefined if a point can only be read. */
  onChoose: ((time: string) => void) | undefined;
}

export function Chart({ timeline, entryKey, marks, onChoose }: Props) {
  const { box, width } = useWidth();
  // The point itself is held, so that a refresh never swaps it for a neighbour.
  const [held, setHeld] = useState<Point>();
  const [pointer, setPointer] = useState<number>();
  const samples = timeline.points.map((point) => sampleOf(point, entryKey));
  const [first, last] = [samples[0], samples.at(-1)];
  if (!first || !last) return null;

  // The first point may be from before the range, and still hold as that begins.
  const start = Math.max(first.at, Date.parse(timeline.from ?? first.point.time));
  // A margin keeps the newest position wide enough to point at.
  const until = Math.max(Date.parse(timeline.until), last.at + 1000);
  const end = until + (until - start) / 50;
  const peak = Math.max(...samples.map(({ height }) => height ?? 0));
  const x = (at: number) => frame.side + (Math.max(0, at - start) / (end - start)) * (width - 2 * frame.side);
  const y = (height: number) => frame.floor - (peak > 0 ? height / peak : 0.5) * (frame.floor - frame.top);
  // A position holds until the next, and the line has a gap where there is none.
  const losses = timeline.breaks.filter(({ code }) => code.startsWith("offset-")).map(({ time }) => Date.parse(time));
  let joined = false;
  const line = samples.map(({ at, height }, i) => {
    const next = samples[i + 1]?.at ?? end;
    const lost = losses.find((loss) => loss > at && loss < next);
    const stroke = height === null ? "" : `${joined ? "V" : `M${x(at)} `}${y(height)}H${x(lost ?? next)}`;
    joined = height !== null && lost === undefined;
    return stroke;
  });

  const active = held ? sampleOf(held, entryKey) : last;
  const exact = samples.findIndex(({ point }) => point.time === active.point.time);
  const index =
    exact >= 0
      ? exact
      : Math.max(
          0,
          samples.findLastIndex(({ at }) => at <= active.at),
        );
  const shown = marks.filter(({ at }) => at >= start && at <= end);
  const nearby = shown
    .filter(({ at }) => Math.abs(x(at) - (pointer ?? x(active.at))) <= reach)
    .reverse()
    .slice(0, 3)
    .map(({ text }) => visible(withTimes(text)));

  const aim = (event: MouseEvent) => {
    const left = event.clientX - (box.current?.getBoundingClientRect().left ?? 0);
    // The position that held at that moment, never a later one that happens to be nearer.
    const { point } = samples.findLast(({ at }) => x(at) <= left) ?? first;
    setPointer(left);
    setHeld(point);
    return point;
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const page = Math.ceil(samples.length / 10);
    const steps: Record<string, number> = {
      ArrowLeft: -1,
      ArrowDown: -1,
      ArrowRight: 1,
      ArrowUp: 1,
      PageDown: -page,
      PageUp: page,
      Home: -Infinity,
      End: Infinity,
    };
    const step = steps[event.key];
    if (event.altKey || event.metaKey || (step === undefined && event.key !== "Enter" && event.key !== " ")) return;
    event.preventDefault();
    setPointer(undefined);
    if (step === undefined) onChoose?.(active.point.time);
    else setHeld((samples[Math.max(0, index + step)] ?? last).point);
  };

  return (
    <>
      <div
        ref={box}
        class="chart"
        role="slider"
        tabIndex={0}
        aria-label={onChoose ? "Point in time. Enter plans a restore to it" : "Point in time"}
        aria-valuemin={1}
        aria-valuemax={samples.length}
        aria-valuenow={index + 1}
        aria-valuetext={[
          formatTime(active.point.time),
          active.summary,
          ...(active.point.suspect ? ["suspect"] : []),
          ...nearby,
        ].join(", ")}
        onFocus={() => setHeld(active.point)}
        onBlur={() => setHeld(undefined)}
        onPointerMove={aim}
        onPointerLeave={() => {
          setPointer(undefined);
          if (document.activeElement !== box.current) setHeld(undefined);
        }}
        onClick={(event) => onChoose?.(aim(event).time)}
        onKeyDown={onKeyDown}
      >
        <svg height={frame.height} aria-hidden="true">
          {timeline.breaks.map(({ time, closed }) => {
            const [from, to] = [Math.max(start, Date.parse(time)), closed ? Date.parse(closed) : end];
            return (
              to > from && <rect key={time} class="stretch" x={x(from)} width={x(to) - x(from)} height={frame.axis} />
            );
          })}
          {ticksOf(start, end, width).map(({ at, label }) => (
            <g key={at} transform={`translate(${x(at)})`}>
              <path class="grid" d={`M0 0V${frame.axis}`} />
              {x(at) > 32 && x(at) < width - 32 && <text y={frame.labels}>{label}</text>}
            </g>
          ))}
          <path class="axis" d={`M0 ${frame.axis}H${width}`} />
          <path class="line" d={line.join("")} />
          {shown.map(({ kind, at, text }) => {
            const level = frame.lanes + markKinds[kind].lane * frame.lane;
            return (
              <g key={at + text} class={`mark-${kind}`} transform={`translate(${x(at)} ${level})`}>
                {(kind === "break" || kind === "change") && <path class="rule" d={`M0 0V${-level}`} />}
                <path d={markKinds[kind].shape} />
              </g>
            );
          })}
          <g class="cursor" transform={`translate(${x(active.at)})`}>
            <path d={`M0 0V${frame.axis}`} />
            {active.height !== null && <circle cy={y(active.height)} r="4.5" />}
          </g>
        </svg>
      </div>
      <div class="readout">
        <p class="row">
          <code>{visible(active.summary)}</code>
          <Moment at={active.point.time} />
          {active.point.suspect && <Badge tone="warning">suspect</Badge>}
        </p>
        <p class="muted">
          {nearby.join(" · ") ||
            (onChoose
              ? "Click a point, or use the arrow keys and Enter, to plan a restore."
              : "Point at the line, or use the arrow keys.")}
        </p>
      </div>
    </>
  );
}
