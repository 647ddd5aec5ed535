import { useState } from "preact/hooks";
import { MoveView } from "../components/index.ts";
import { Paged } from "../components/paged.tsx";
import { StoredText } from "../components/stored-text.tsx";
import { count, visible } from "../format.ts";
import type { Pair, Pairing } from "../report.ts";

/** More entries that are the same than this start folded away. */
const mostSameShown = 3;

function PairView({ pair: { from, to, move, rekeyed } }: { pair: Pair }) {
  const key = from?.key ?? to?.key;
  return (
    <div class="entry">
      {rekeyed && (
        <p class="notice warning">
          The keys differ, so a connector that finds one of these entries would not find the other. The second key is{" "}
          <StoredText text={to?.key ?? ""} />
        </p>
      )}
      <dl class="facts">
        {key && (
          <>
            <dt>Key</dt>
            <dd>
              <StoredText text={key} />
            </dd>
          </>
        )}
        <dt>Before</dt>
        <dd>{from ? visible(from.summary) : <span class="badge info">no such entry</span>}</dd>
        <dt>After</dt>
        <dd>{to ? visible(to.summary) : <span class="badge warning">no such entry</span>}</dd>
      </dl>
      {from && to && <MoveView move={move} />}
    </div>
  );
}

/** Shows no direction until the user has said which entry is meant. */
function Choice({ pairs }: { pairs: Pair[] }) {
  const [picked, setPicked] = useState("");
  const side = pairs[0]?.from?.key === pairs[1]?.from?.key ? "to" : "from";
  const lone = pairs[0]?.[side === "to" ? "from" : "to"];
  const pair = picked ? pairs[Number(picked)] : undefined;
  return (
    <>
      <div class="entry">
        <p class="notice info">
          {count(pairs.length, "entry", "entries")} could match <strong>{visible(lone?.summary ?? "")}</strong>, which
          names no connector.
        </p>
        <label>
          <span class="muted">Entry to compare</span>
          <select value={picked} onChange={(event) => setPicked(event.currentTarget.value)}>
            <option value="">Choose an entry</option>
            {pairs.map(({ [side]: entry }, index) => (
              <option key={index} value={index}>
                {visible(entry?.key ?? "no key")}
              </option>
            ))}
          </select>
        </label>
      </div>
      {pair && <PairView pair={pair} />}
    </>
  );
}

/** A pick lasts while the position is retyped, and ends when other entries are on offer. */
const keysOf = (pairs: Pair[]) => pairs.map(({ from, to }) => `${from?.key} ${to?.key}`).join();

function PairList({ pairs }: { pairs: Pair[] }) {
  return <Paged items={pairs}>{(pair, index) => <PairView key={index} pair={pair} />}</Paged>;
}

/** The entries of two sides, with the differences first. */
export function Pairs({ pairing: { choices, changed, unmatched, same } }: { pairing: Pairing }) {
  const matched = choices.length + changed.length + same.length;
  if (matched + unmatched.length === 0) return <p class="muted">Neither holds an entry.</p>;

  const tally = [
    changed.length > 0 && count(changed.length, "entry differs", "entries differ"),
    unmatched.length > 0 && count(unmatched.length, "entry is on one side only", "entries are on one side only"),
    same.length > 0 && count(same.length, "entry is unchanged", "entries are unchanged"),
  ].filter(Boolean);
  return (
    <>
      {matched === 0 && unmatched.some(({ from }) => from) && unmatched.some(({ to }) => to) && (
        <p class="notice warning">
          The keys differ: no entry is on both sides. They may be from different servers or connectors.
        </p>
      )}
      {changed.length + unmatched.length + same.length > 1 && <p>{tally.join(" · ")}</p>}
      <Paged items={choices}>{(pairs) => <Choice key={keysOf(pairs)} pairs={pairs} />}</Paged>
      <PairList pairs={[...changed, ...unmatched]} />
      {same.length > mostSameShown ? (
        <details>
          <summary>Unchanged entries</summary>
          <div class="stack">
            <PairList pairs={same} />
          </div>
        </details>
      ) : (
        <PairList pairs={same} />
      )}
    </>
  );
}
