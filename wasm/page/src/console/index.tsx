import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { visible } from "../format.ts";
import { useTitle } from "../route.ts";
import { Activity } from "./activity.tsx";
import { Api, problemOf } from "./api.ts";
import { Connections } from "./connections.tsx";
import { Explorer } from "./explorer.tsx";
import { Fleet } from "./fleet.tsx";
import { useNearFocus } from "./focus.ts";
import { Badge, Notice } from "./notice.tsx";
import { usePolled } from "./polling.ts";
import { useScrollMemory } from "./scroll.ts";
import { SessionContext, useSession } from "./session.tsx";
import { SignIn } from "./sign-in.tsx";
import { readStored, useStored } from "./stored.ts";
import { parseRoute, type Route } from "./target.ts";
import { TargetView } from "./target-view.tsx";
import "./console.css";
import "./modal.css";
import "./tables.css";
import "./timeline.css";

const sections = { flows: "Flows", connections: "Connections", files: "Files", activity: "Activity" };

export function Console() {
  const [token, setToken] = useStored("token", "");
  const [refused, setRefused] = useState(false);
  const [staleLink, setStaleLink] = useState(false);
  const [hash, setHash] = useState<string>();
  useScrollMemory(hash);
  useNearFocus();

  useLayoutEffect(() => {
    let shown = "#/flows";
    const follow = () => {
      // A link's token leaves the address bar, and so the history and a shared screen.
      const given = new URLSearchParams(location.hash.slice(1)).get("token");
      if (given !== null) history.replaceState(null, "", shown);
      shown = location.hash || shown;
      setHash(shown);
      setStaleLink(false);
      if (given && readStored("token", "")) {
        new Api(given).caller().then(
          () => setToken(() => given),
          (error: unknown) => setStaleLink(problemOf(error).code === "unauthorized"),
        );
      } else if (given) {
        setToken(() => given);
      }
    };
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, [setToken]);

  const signOut = (wasRefused: boolean) => {
    setRefused(wasRefused);
    setToken((current) => (current === token ? "" : current));
  };
  if (hash === undefined) return null;
  return (
    <div class="console stack">
      {token && staleLink && (
        <Notice tone="warning" title="The token in that link does not work, so you stay signed in" />
      )}
      {token ? (
        <SignedIn key={token} token={token} hash={hash} onSignOut={signOut} />
      ) : (
        <SignIn refused={refused} onToken={(typed) => setToken(() => typed)} />
      )}
    </div>
  );
}

interface Props {
  token: string;
  hash: string;
  onSignOut: (refused: boolean) => void;
}

function SignedIn({ token, hash, onSignOut }: Props) {
  const [online, setOnline] = useState(true);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the component is keyed by its token
  const api = useMemo(() => new Api(token, { onUnauthorized: () => onSignOut(true), onAnswer: setOnline }), []);
  const caller = usePolled(api.caller, 600_000, online).value;
  const { value: jobs = [], refresh: refreshJobs } = usePolled(api.jobs, 1500);
  const route = parseRoute(hash);
  return (
    <SessionContext.Provider value={{ api, caller, online, jobs, refreshJobs }}>
      <TopBar route={route} onSignOut={() => onSignOut(false)} />
      {caller && <View key={hash} route={route} />}
      {!online && (
        <section class="message" aria-label="Connection">
          <Notice tone="error" title="The daemon does not answer">
            <p>
              What is shown may be out of date, and nothing can be done from here. Work that was under way may or may
              not have ended. Typed text is kept, and the page keeps trying.
            </p>
          </Notice>
        </section>
      )}
    </SessionContext.Provider>
  );
}

function TopBar({ route, onSignOut }: { route: Route; onSignOut: () => void }) {
  const { caller, jobs, online } = useSession();
  const section = route.view === "target" ? route.target.kind : route.view;
  const running = online ? jobs.filter(({ finished }) => !finished).length : 0;
  useTitle(route.view === "target" ? route.target.name : route.view === "unknown" ? "Not found" : sections[route.view]);
  return (
    <div class="top-bar">
      <nav class="sections" aria-label="Console">
        {Object.entries(sections).map(([name, label]) => (
          <a key={name} href={`#/${name}`} aria-current={name === section ? "page" : undefined}>
            {label} {name === "activity" && running > 0 && <Badge tone="info">{running}</Badge>}
          </a>
        ))}
      </nav>
      <section class="row" aria-label="Signed in">
        {caller && (
          <span>
            <strong>{visible(caller.name || "Shared token")}</strong> <span class="muted">{caller.role}</span>
          </span>
        )}
        <button type="button" class="small" onClick={onSignOut}>
          Sign out
        </button>
      </section>
    </div>
  );
}

function View({ route }: { route: Route }) {
  switch (route.view) {
    case "flows":
      return <Fleet />;
    case "connections":
      return <Connections />;
    case "files":
      return <Explorer place={route.place} />;
    case "activity":
      return <Activity />;
    case "target":
      return <TargetView target={route.target} />;
    case "unknown":
      return <h1>There is no such page</h1>;
  }
}
