import { useEffect, useRef, useState } from "preact/hooks";
import { RunningJobs } from "./activity.tsx";
import { type BatchAction, BatchDialog, batchActions } from "./batch-dialog.tsx";
import { FlowRows } from "./flow-rows.tsx";
import { Badge, LoadState } from "./notice.tsx";
import { usePolled } from "./polling.ts";
import type { Status } from "./schema.ts";
import { search } from "./search.ts";
import { ActionButton, useIsOperator, useSession } from "./session.tsx";
import { useStored } from "./stored.ts";
import { flowLink } from "./target.ts";

/** Rows are drawn a page at a time, so that typing stays quick however many flows there are. */
const pageSize = 100;

const digits = (n: number) => n.toLocaleString("en");

export function Fleet() {
  const { api, jobs } = useSession();
  const fleet = usePolled(api.flows, 5000, jobs.find(({ finished }) => finished)?.id);
  const [batch, setBatch] = useState<{ action: BatchAction; flows: string[] }>();
  return (
    <>
      <div class="view-title">
        <h1>Flows</h1>
        {fleet.value && <Tally flows={fleet.value} />}
      </div>
      <LoadState of={fleet} />
      {!batch && <RunningJobs />}
      {fleet.value?.length === 0 && <p class="panel blank">The config names no flows.</p>}
      {fleet.value && fleet.value.length > 0 && (
        <FlowTable flows={fleet.value} onBatch={(action, flows) => setBatch({ action, flows })} />
      )}
      {batch && <BatchDialog {...batch} refresh={fleet.refresh} onClose={() => setBatch(undefined)} />}
    </>
  );
}

function Tally({ flows }: { flows: Status[] }) {
  const failing = flows.filter((status) => !status.ok).length;
  return (
    <>
      {failing > 0 && <Badge tone="error">{`${digits(failing)} ${failing === 1 ? "needs" : "need"} attention`}</Badge>}
      {failing < flows.length && <Badge tone="ok">{`${digits(flows.length - failing)} protected`}</Badge>}
    </>
  );
}

const having = (flows: Status[], code: string) =>
  flows.filter(({ problems }) => !code || problems.some((problem) => problem.code === code));

function useSearchKey() {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (event.key === "/" && event.target !== input.current && !document.querySelector("dialog[open]")) {
        event.preventDefault();
        input.current?.focus();
      }
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  return input;
}

interface Props {
  flows: Status[];
  onBatch: (action: BatchAction, flows: string[]) => void;
}

function FlowTable({ flows, onBatch }: Props) {
  const [view, setView] = useStored("flows", { query: "", code: "", limit: pageSize, ticked: [] as string[] });
  const update = (change: Partial<typeof view>) => setView((last) => ({ ...last, ...change }));
  const input = useSearchKey();
  const isOperator = useIsOperator();
  const matches = search(having(flows, view.code), view.query);
  const codes = new Set([...flows.flatMap(({ problems }) => problems.map(({ code }) => code)), view.code].sort());
  // A flow that the search hides is not acted on.
  const ticked = new Set(view.ticked);
  const selected = matches.map(({ flow }) => flow).filter((flow) => ticked.has(flow));

  const openBest = (event: Event) => {
    event.preventDefault();
    if (matches[0]) location.hash = flowLink(matches[0].flow);
  };
  return (
    <section class="panel" aria-label="Flows">
      <form class="panel-head" onSubmit={openBest}>
        <input
          ref={input}
          type="search"
          aria-label="Search flows"
          aria-keyshortcuts="/"
          placeholder="Name, shop-*, position or problem ( / )"
          value={view.query}
          onInput={(event) => update({ query: event.currentTarget.value, limit: pageSize })}
        />
        <select
          aria-label="Problem"
          value={view.code}
          onChange={(event) => update({ code: event.currentTarget.value, limit: pageSize })}
        >
          <option value="">Any state</option>
          {[...codes].filter(Boolean).map((code) => (
            <option key={code} value={code}>{`${code} (${digits(having(flows, code).length)})`}</option>
          ))}
        </select>
        <span class="muted" role="status">{`${digits(matches.length)} of ${digits(flows.length)}, worst first`}</span>
      </form>
      {isOperator && matches.length > 0 && (
        <section class="selection row" aria-label="Selection">
          <label class="choice">
            <input
              type="checkbox"
              checked={selected.length === matches.length}
              indeterminate={selected.length > 0 && selected.length < matches.length}
              onChange={(event) =>
                update({ ticked: event.currentTarget.checked ? matches.map(({ flow }) => flow) : [] })
              }
            />
            Select all {digits(matches.length)}
          </label>
          {selected.length > 0 && <span class="muted">{digits(selected.length)} selected:</span>}
          {selected.length > 0 &&
            (Object.keys(batchActions) as BatchAction[]).map((action) => (
              <ActionButton key={action} class="small" onClick={() => onBatch(action, selected)}>
                {batchActions[action].label}
              </ActionButton>
            ))}
        </section>
      )}
      {matches.length === 0 ? (
        <p class="blank">No flow matches.</p>
      ) : (
        <table class="rows fleet">
          <thead>
            <tr>
              <th class="col-name">Flow</th>
              <th class="col-name">State</th>
              <th>Position</th>
              <th class="col-time">Last backup</th>
              <th class="col-time">Next run</th>
            </tr>
          </thead>
          {matches.slice(0, view.limit).map((status) => (
            <FlowRows
              key={status.flow}
              status={status}
              selected={isOperator ? ticked.has(status.flow) : undefined}
              onSelect={(on) =>
                update({
                  ticked: on ? [...view.ticked, status.flow] : view.ticked.filter((flow) => flow !== status.flow),
                })
              }
            />
          ))}
        </table>
      )}
      {matches.length > view.limit && (
        <button type="button" class="more" onClick={() => update({ limit: view.limit + pageSize })}>
          Show more ({digits(matches.length - view.limit)} left)
        </button>
      )}
    </section>
  );
}
