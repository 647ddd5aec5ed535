const units = ["KiB", "MiB", "GiB", "TiB"];

export function formatSize(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  let size = bytes / 1024;
  let unit = 0;
  for (; size >= 1024 && unit < units.length - 1; unit++) size /= 1024;
  return `${size.toFixed(1)} ${units[unit]}`;
}

/** Go writes a time that never was as the year 1. */
function parseTime(time: string | null | undefined): number | undefined {
  const parsed = time && !time.startsWith("0001-") ? Date.parse(time) : Number.NaN;
  return Number.isNaN(parsed) ? undefined : parsed;
}

/** An RFC 3339 time as "2026-12-25 02:41:07 UTC". */
export function formatTime(time: string | null | undefined): string {
  const parsed = parseTime(time);
  if (parsed === undefined) return "never";
  return new Date(parsed).toISOString().replace(/T(.*)\.\d+Z$/, " $1 UTC");
}

/** The daemon's text with each time in that form too, and without its host's local time. */
export function withTimes(text: string): string {
  return text.replace(/(?<![\w"/=-])(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))(?: \([^()]* local\))?/g, (_, time) =>
    formatTime(time),
  );
}

/** How long ago an RFC 3339 time was, in the command line's words: "5m ago". */
export function formatAge(time: string | null | undefined, now = Date.now()): string {
  const parsed = parseTime(time);
  if (parsed === undefined) return "never";
  const seconds = Math.floor((now - parsed) / 1000);
  if (seconds < -60) return "in the future";
  if (seconds < 120) return `${Math.max(0, seconds)}s ago`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)}m ago`;
  if (seconds < 48 * 3600) return `${Math.floor(seconds / 3600)}h ago`;
  return `${Math.floor(seconds / 86400)}d ago`;
}

export function count(n: number, one: string, many = `${one}s`): string {
  return `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
}

/** Characters that draw nothing, pass for a space, or reorder their neighbours. */
export const hiddenCharacters = /(?! )[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;

export function nameCodePoint(code: number): string {
  return `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
}

/** Text from a file, with each hidden character spelt out, as in "⟨U+202E⟩". */
export function visible(text: string): string {
  return text.replace(hiddenCharacters, (character) => `⟨${nameCodePoint(character.codePointAt(0) ?? 0)}⟩`);
}

export function describeError(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
