import { useRef } from "preact/hooks";
import { ThemeToggle } from "./components/theme-toggle.tsx";
import { Console } from "./console/index.tsx";
import { useRoute, useTitle } from "./route.ts";
import { Validator } from "./validator/index.tsx";

/** The whole page. Unless the daemon served it, it is the validator alone. */
export function App({ served }: { served: boolean }) {
  const route = useRoute();
  const validating = route === "/validator" || !served;
  // The validator stays while it is hidden, since its files cannot be stored.
  const visited = useRef({ validator: false, console: "/" }).current;
  if (validating) visited.validator = true;
  else if (route.startsWith("/")) visited.console = route;
  useTitle(validating ? "Validator" : undefined);
  return (
    <>
      <header class="masthead">
        <div class="masthead-content">
          <span class="brand">
            <svg viewBox="0 0 20 20" aria-hidden="true">
              <path fill-rule="evenodd" d="M2 2h4v3h2V2h4v3h2V2h4v16H2zm6 11v5h4v-5a2 2 0 0 0-4 0" />
            </svg>
            cdckeep
          </span>
          {served && (
            <nav aria-label="Main">
              <a href={`#${visited.console}`} aria-current={validating ? undefined : "page"}>
                Console
              </a>
              <a href="#/validator" aria-current={validating ? "page" : undefined}>
                Validator
              </a>
            </nav>
          )}
          <ThemeToggle />
        </div>
      </header>
      <main>
        <div hidden={!validating}>{visited.validator && <Validator />}</div>
        {!validating && <Console />}
      </main>
    </>
  );
}
