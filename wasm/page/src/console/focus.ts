import { useEffect } from "preact/hooks";

/** Returns a function that puts the focus back where it is now or, if that element has gone, on the nearest part that is left. */
export function holdFocus(): () => void {
  const places: HTMLElement[] = [];
  for (let at = document.activeElement; at instanceof HTMLElement && at !== document.body; at = at.parentElement) {
    if (places.length === 0 || at.matches("tr, section, .modal-body, form, .console")) places.push(at);
  }
  return () => {
    const place = places.find((element) => element.isConnected);
    if (place && place.tabIndex < 0) place.tabIndex = -1;
    place?.focus({ preventScroll: true });
  };
}

/** Keeps the focus from falling back to the top of the page when its element is removed. */
export function useNearFocus(): void {
  useEffect(() => {
    let held: { element: Element | null; restore?: () => void } = { element: null };
    const note = () => {
      held = { element: document.activeElement, restore: holdFocus() };
    };
    const observer = new MutationObserver(() => {
      if (held.element && !held.element.isConnected && document.activeElement === document.body) held.restore?.();
    });
    observer.observe(document.body, { childList: true, subtree: true });
    document.addEventListener("focusin", note);
    return () => {
      observer.disconnect();
      document.removeEventListener("focusin", note);
    };
  }, []);
}
