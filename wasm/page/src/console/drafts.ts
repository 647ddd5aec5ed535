import type { Entry } from "../report.ts";
import { useSession } from "./session.tsx";
import { readStored, store, useStored } from "./stored.ts";
import { type Target, targetPath } from "./target.ts";

/** Typed text. Only a save or a discard ends it. */
export interface Draft {
  /** The entry that the text started from. What the text leaves as it was there, the person has not typed. */
  base: Entry;
  /** The entry that has since taken its place, once the person has chosen to keep the text. */
  accepted?: Entry;
  text: string;
  asWritten?: boolean;
}

export interface Drafts {
  all: Draft[];
  of: (entry: Entry) => Draft | undefined;
  put: (draft: Draft) => void;
  drop: (entry: Entry) => void;
}

/** Entries are followed by key, since their numbers shift when a connector adds one. */
export const sameKey = (a: Entry, b: Entry): boolean => a.key === b.key && a.key_base64 === b.key_base64;

const targetsWithDrafts = () => readStored<string[]>("unsaved", []);

// Drafts end with the tab, whichever view it shows.
addEventListener("beforeunload", (event) => targetsWithDrafts().length > 0 && event.preventDefault());

export function useDrafts(target: Target): Drafts {
  // Whoever signs in next on this tab must not be shown them.
  const path = `/${useSession().caller?.name}${targetPath(target)}`;
  const [all, update] = useStored<Draft[]>(`drafts${path}`, []);
  const replace = (entry: Entry, ...replacement: Draft[]) =>
    update((drafts) => {
      const next = [...drafts.filter(({ base }) => !sameKey(base, entry)), ...replacement];
      store("unsaved", [...targetsWithDrafts().filter((other) => other !== path), ...(next.length > 0 ? [path] : [])]);
      return next;
    });
  return {
    all,
    of: (entry) => all.find(({ base }) => sameKey(base, entry)),
    put: (draft) => replace(draft.base, draft),
    drop: (entry) => replace(entry),
  };
}
