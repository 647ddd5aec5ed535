import { useLayoutEffect } from "preact/hooks";
import { readStored, store } from "./stored.ts";

/** Gives each entry of the tab's history its scroll position back. The browser would try before the view has its data. */
export function useScrollMemory(address: string | undefined): void {
  useLayoutEffect(() => {
    if (address === undefined) return;
    history.scrollRestoration = "manual";
    if (!history.state) history.replaceState(`scroll/${performance.timeOrigin + performance.now()}`, "");
    const name: string = history.state;
    const wanted = readStored(name, 0);
    const listening = new AbortController();
    const { signal } = listening;
    let restoring = true;
    const growth = new ResizeObserver(() => {
      if (restoring) scrollTo(0, wanted);
      restoring &&= Math.abs(scrollY - wanted) >= 1;
    });
    growth.observe(document.body);
    const giveUp = () => {
      restoring = false;
    };
    for (const input of ["wheel", "touchstart", "keydown", "pointerdown"]) addEventListener(input, giveUp, { signal });
    addEventListener("scroll", () => restoring || history.state !== name || store(name, scrollY), { signal });
    return () => {
      growth.disconnect();
      listening.abort();
    };
  }, [address]);
}
