import { useLayoutEffect, useState } from "preact/hooks";

/** The address's fragment without its "#", such as "/validator". */
export function useRoute(): string {
  const [hash, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const update = () => setHash(location.hash);
    update();
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, []);
  return hash.slice(1) || "/";
}

/** Names the tab, unless the title is undefined. */
export function useTitle(title: string | undefined): void {
  useLayoutEffect(() => {
    if (title !== undefined) document.title = `${title} · cdckeep`;
  }, [title]);
}
