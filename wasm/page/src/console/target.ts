import type { Step } from "./schema.ts";
import type { Offer } from "./steps.tsx";

/** A folder under one app_data's debezium_data. */
export interface Place {
  appData: string;
  dir: string;
}

/** Whose state a view shows. The page's routes and the API's paths name it alike. */
export type Target = { kind: "flows" | "connections"; name: string } | ({ kind: "files"; name: string } & Place);

type Query = Record<string, string>;

function withQuery(path: string, query: Query): string {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== "")).toString();
  return given ? `${path}?${given}` : path;
}

const placeQuery = (place: Place): Query => ({ app_data: place.appData, dir: place.dir });

export const placePath = (place: Place): string => withQuery("/files", placeQuery(place));

export function targetPath(target: Target, below: string[] = [], query: Query = {}): string {
  const path = `/${[target.kind, target.name, ...below].map(encodeURIComponent).join("/")}`;
  return withQuery(path, target.kind === "files" ? { ...placeQuery(target), ...query } : query);
}

export const flowLink = (name: string): string => `#${targetPath({ kind: "flows", name })}`;

// In memory and not in the address, so that no link can start anything.
let carried: { flow: string; step: Step } | undefined;

/** Offers a flow's steps from another view, by going to its page and taking them there. */
export const offerOnFlowPage =
  (flow: string) =>
  (step: Step): Offer | undefined => {
    const take = () => {
      carried = { flow, step };
      addEventListener("hashchange", () => addEventListener("hashchange", () => takeCarriedStep(), { once: true }), {
        once: true,
      });
      location.hash = flowLink(flow);
    };
    return step.action ? { take, looks: /^(list|log|show|status)$/.test(step.action) } : undefined;
  };

export function takeCarriedStep(target?: Target): Step | undefined {
  const step = target?.kind === "flows" && carried?.flow === target.name ? carried.step : undefined;
  carried = undefined;
  return step;
}

export type Route =
  | { view: "flows" | "connections" | "activity" | "unknown" }
  | { view: "files"; place: Place }
  | { view: "target"; target: Target };

export function parseRoute(hash: string): Route {
  const [path = "", query] = hash.replace(/^#\/?/, "").split("?");
  const [section, name, ...rest] = path.split("/");
  const kind = section || "flows";
  if (kind === "activity" && !name) {
    return { view: kind };
  }
  if (rest.length > 0 || (kind !== "flows" && kind !== "connections" && kind !== "files")) {
    return { view: "unknown" };
  }
  const given = new URLSearchParams(query);
  const place = { appData: given.get("app_data") ?? "", dir: given.get("dir") ?? "" };
  if (!name) {
    return kind === "files" ? { view: kind, place } : { view: kind };
  }
  try {
    const decoded = decodeURIComponent(name);
    return { view: "target", target: kind === "files" ? { kind, name: decoded, ...place } : { kind, name: decoded } };
  } catch {
    return { view: "unknown" };
  }
}
