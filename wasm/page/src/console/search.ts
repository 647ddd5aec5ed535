import type { Status } from "./schema.ts";

function fitsPattern(pattern: string, name: string): boolean {
  const source = pattern
    .replace(/[\\^$.+(){}|]/g, "\\$&")
    .replaceAll("*", ".*")
    .replaceAll("?", ".");
  try {
    return new RegExp(`^${source}$`, "i").test(name);
  } catch {
    return false; // a bracket that is still being typed
  }
}

/** The flows of which every word is said, as the command line's --search finds them. One of that very name comes first. */
export function search(flows: Status[], query: string): Status[] {
  const words = query.toLowerCase().split(/\s+/);
  const found = flows.filter(({ flow, ok, position, problems, warnings }) => {
    const said = [flow, position, ok ? "protected" : "needs attention", ...warnings];
    const text = [...said, ...problems.flatMap(({ code, message }) => [code, message])].join(" ").toLowerCase();
    return words.every((word) => (/[*?]/.test(word) ? fitsPattern(word, flow) : text.includes(word)));
  });
  const name = query.trim();
  const nearness = ({ flow }: Status) => Number(flow === name) + Number(flow.toLowerCase() === name.toLowerCase());
  return found.sort((a, b) => nearness(b) - nearness(a));
}
