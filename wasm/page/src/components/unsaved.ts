import { useLayoutEffect } from "preact/hooks";

/** Makes the browser ask before it closes or reloads the page, while something is unsaved. */
export function useUnsavedWarning(unsaved: boolean): void {
  useLayoutEffect(() => {
    if (!unsaved) return;
    const ask = (event: BeforeUnloadEvent) => event.preventDefault();
    addEventListener("beforeunload", ask);
    return () => removeEventListener("beforeunload", ask);
  }, [unsaved]);
}
