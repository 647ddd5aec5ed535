import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { visible, withTimes } from "../format.ts";
import type { Step } from "./schema.ts";
import { ActionButton, useIsOperator } from "./session.tsx";

/** The name of each control that a step can mean: by its action and first known option, by its action, or by an option alone. */
export const labels = {
  "restore last_good": "Restore last good",
  "restore at": "Restore to a time",
  "restore from": "Restore from a file",
  "reset history_only": "Reset the history",
  "reset entry": "Reset one entry",
  "edit to=earliest": "Move to earliest",
  "edit to=latest": "Move to latest",
  "edit to=next": "Skip the next transaction",
  "edit trim_history": "Trim the history",

  "check next": "Next transactions",
  "check print_query": "Ask a DBA",
  "adopt none": "Begin a new chain",
  "list timeline": "Show the timeline",
  edit: "Go to the editor",
  restore: "Restore",
  reset: "Reset",
  rename: "Rename",
  seed: "Seed",
  compact: "Compact the history",
  undo: "Undo last change",
  ack: "Accept the present state",
  adopt: "Take over backups",
  backup: "Back up now",
  verify: "Verify all",
  check: "Ask the source",
  list: "Show the backups",
  unpin: "Show the pinned backup",
  log: "Show the log",
  show: "Show the state",
  status: "Show the state",
  validate: "Open the validator",
  " assume_stopped": "I have checked that the connector is stopped",
  " allow_unavailable": "Make the change all the same",
  " stop": "Stop the connector for this change",
  " resume": "Start the connector afterwards",
  " trim_history": "Trim the history",
  " rebase_history": "Rebase the history",
  " history_only": "Only the history",
  " foreign": "Restore it although it is another pipeline's",
  " entry": "Entry",
  " connector": "Kind of connector",
  " connector_name": "Connector name",
  " topic_prefix": "Topic prefix",
  " envelope": "Form of the key",
  " keep=old": "Keep the old position",
  " keep=new": "Keep the new position",
  " keep": "Position to keep",
  " position": "Position",
  " set": "the editor",
  " to=earliest": "Move to earliest",
  " to=latest": "Move to latest",
  " to=next": "Skip the next transaction",
  " to": "Move to",
  " former_name": "Former name",
  " none": "Take nothing",
  " oldest": "Oldest and Newest",
};

/** The options of a step as the members of a request. A value that only stands for one, such as NAME, is left blank. */
export function membersOf({ options = [] }: Step): Record<string, string | true> {
  return Object.fromEntries(
    options.map((option) => {
      const [name = "", value] = option.split(/=(.*)/s);
      return [name, value?.replace(/^(N|NAME|PATH|FILE|TIME)$/, "") ?? true];
    }),
  );
}

export function labelOf(step: Step): string | undefined {
  const { action = "", options = [] } = step;
  const { at, entry } = membersOf(step);
  if (action === "restore" && typeof at === "string" && at) return `Restore to ${withTimes(at)}`;
  if (action === "restore" && typeof entry === "string" && entry) return `Restore last good of ${visible(entry)}`;
  const keys = [...options, ...options.map((option) => option.split("=")[0])].map((option) => `${action} ${option}`);
  const known: Record<string, string> = labels;
  return [...keys, action].map((key) => known[key]).find(Boolean);
}

/** What a view can do about a step. A viewer is offered only those that look. */
export interface Offer {
  take: () => void;
  obstacle?: string | undefined;
  looks?: boolean;
}

export const OfferContext = createContext<(step: Step) => Offer | undefined>(() => undefined);

/** The daemon's text, in the page's words: a step is called as its control is, and a time has the page's form. */
export function Prose({ text, steps = [] }: { text: string; steps?: Step[] | undefined }) {
  // The longest goes first, since one command can begin with another.
  const named = steps
    .filter((step) => step.text && labelOf(step))
    .sort((a, b) => `${b.text}`.length - `${a.text}`.length);
  const escaped = named.map((step) => `${step.text}`.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const parts = text.split(new RegExp(`(${[...escaped, "`[a-z_]+(?:[ =][^`]+)?`"].join("|")})`));
  return (
    <>
      {parts.map((part, i) => {
        if (i % 2 === 0) {
          const lead =
            i + 1 < parts.length ? part.replace(/\brun( again)?: $/, "use ").replace(/\badd $/, "use ") : part;
          // An upload is known by the name that it was sent under.
          return visible(
            withTimes(
              lead.replace(/\/\S*\/uploads\/[a-z2-7]{26}\//g, "").replace(/\b(with|by|from|after|see|use): $/, "$1 "),
            ),
          );
        }
        const label = labelOf(named.find((step) => step.text === part) ?? { options: [part.slice(1, -1)] });
        return label ? <b key={part}>{label}</b> : visible(part);
      })}
    </>
  );
}

/** A button for each step that the view can take. */
export function StepButtons({ steps = [], small }: { steps?: Step[] | undefined; small?: boolean }) {
  const offerOf = useContext(OfferContext);
  const isOperator = useIsOperator();
  const offers = new Map<string, Offer>();
  for (const step of steps) {
    const [label, offer] = [labelOf(step), offerOf(step)];
    // Several chains or names can be on offer under one label.
    const { chain, former_name } = membersOf(step);
    const which = [chain, former_name].filter(Boolean).map((name) => ` of ${name}`);
    if (label && offer && (isOperator || offer.looks)) offers.set(label + which.join(""), offer);
  }
  const style = small ? "small" : undefined;
  return offers.size === 0 ? null : (
    <div class="row steps">
      {[...offers].map(([label, { take, obstacle, looks }]) =>
        looks ? (
          <button key={label} type="button" class={style} onClick={take}>
            {label}
          </button>
        ) : (
          <ActionButton key={label} class={style} obstacle={obstacle} onClick={take}>
            {label}
          </ActionButton>
        ),
      )}
    </div>
  );
}
