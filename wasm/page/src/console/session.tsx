import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import { Api } from "./api.ts";
import type { Caller, Job } from "./schema.ts";

export interface Session {
  api: Api;
  caller?: Caller | undefined;
  /** False while the daemon does not answer. */
  online: boolean;
  jobs: Job[];
  refreshJobs?: () => Promise<void>;
}

export const SessionContext = createContext<Session>({ api: new Api(""), online: true, jobs: [] });
export const useSession = (): Session => useContext(SessionContext);
export const useIsOperator = (): boolean => useSession().caller?.role === "operator";

interface Props {
  onClick?: () => void;
  /** Why it cannot be used now, if so. */
  obstacle?: string | false | undefined;
  class?: string | undefined;
  describedBy?: string;
  children: ComponentChildren;
}

/** A button that only an operator has. With no onClick it submits its form. It keeps the focus while it is disabled. */
export function ActionButton({ onClick, obstacle, class: style, describedBy, children }: Props) {
  const { online } = useSession();
  if (!useIsOperator()) return null;
  const why = online ? obstacle : "The daemon does not answer.";
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={style}
      aria-disabled={why ? true : undefined}
      aria-describedby={describedBy}
      title={why || undefined}
      onClick={(event) => (why ? event.preventDefault() : onClick?.())}
    >
      {children}
    </button>
  );
}
