import { useState } from "preact/hooks";
import { useTitle } from "../route.ts";
import { Notice } from "./notice.tsx";

export function SignIn({ refused, onToken }: { refused: boolean; onToken: (token: string) => void }) {
  const [typed, setTyped] = useState("");
  useTitle("Sign in");
  return (
    <form
      class="card stack sign-in"
      onSubmit={(event) => {
        event.preventDefault();
        onToken(typed.trim());
      }}
    >
      <h1>Open the console</h1>
      {refused && <Notice tone="error" title="The daemon did not accept that token" />}
      <p>
        Use your own token, from <code>cdckeep token add</code>, or the shared one in <code>STATE_DIR/token</code> on
        the daemon's host. It is kept only until this tab closes.
      </p>
      <label class="field">
        API token
        <input
          type="password"
          required
          autofocus
          autocomplete="off"
          pattern="\s*[!-~]+\s*"
          title="One line, with no space in it"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </label>
      <div class="row">
        <button type="submit" class="primary">
          Continue
        </button>
        <a href="#/validator">The validator needs no token</a>
      </div>
    </form>
  );
}
