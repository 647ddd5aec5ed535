import { formatAge, formatTime } from "../format.ts";

/** A time in UTC, as logs and backup names give it, with its age. */
export function Moment({ at }: { at: string }) {
  return (
    <time class="moment" dateTime={at}>
      <span>{formatTime(at)}</span> <span class="muted age">{formatAge(at)}</span>
    </time>
  );
}
