import { Paged } from "../components/paged.tsx";
import { visible } from "../format.ts";
import { Badge, ProblemLines, RemarkLine, type Tone } from "./notice.tsx";
import type { BatchItem } from "./schema.ts";
import { OfferContext, Prose } from "./steps.tsx";
import { flowLink, offerOnFlowPage } from "./target.ts";

const tones: Record<BatchItem["state"], Tone> = {
  risky: "warning",
  refused: "error",
  failed: "error",
  ready: "info",
  done: "ok",
  "nothing-to-do": "plain",
};

const wordsOf = (state: string) => state.replaceAll("-", " ");

export function BatchItems({ items }: { items: BatchItem[] }) {
  const states = [...new Set(items.map(({ state }) => state))];
  return (
    <>
      <p class="row" role="status">
        {states.map((state) => (
          <Badge key={state} tone={tones[state]}>
            {`${items.filter((item) => item.state === state).length} ${wordsOf(state)}`}
          </Badge>
        ))}
      </p>
      <Paged items={items}>
        {({ flow, state, summary, warnings, error }) => (
          <article key={flow} class="batch-item" aria-label={flow}>
            <OfferContext.Provider value={offerOnFlowPage(flow)}>
              <p>
                <Badge tone={tones[state]}>{wordsOf(state)}</Badge> <a href={flowLink(flow)}>{visible(flow)}</a>{" "}
                <Prose text={summary.replace(" -> ", " → ")} />
              </p>
              {warnings.map((warning) => (
                <RemarkLine key={warning.message} remark={warning} lead="Warning:" class="warning-text" />
              ))}
              {error && <ProblemLines problem={error} />}
            </OfferContext.Provider>
          </article>
        )}
      </Paged>
    </>
  );
}
