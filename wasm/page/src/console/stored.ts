import { useCallback, useState } from "preact/hooks";

export function readStored<T>(name: string, initial: T): T {
  try {
    return JSON.parse(sessionStorage.getItem(`cdckeep:${name}`) ?? "null") ?? initial;
  } catch {
    return initial;
  }
}

export function store(name: string, value: unknown): void {
  try {
    sessionStorage.setItem(`cdckeep:${name}`, JSON.stringify(value));
  } catch {
    // Storage is full or forbidden, so the value lasts only as long as its view.
  }
}

/** State that outlives its component and a reload, but not the tab. */
export function useStored<T>(name: string, initial: T): [T, (update: (last: T) => T) => void] {
  const [cell] = useState(() => ({ value: readStored(name, initial) }));
  const [value, setValue] = useState(cell.value);
  const update = useCallback(
    (next: (last: T) => T) => {
      cell.value = next(cell.value);
      store(name, cell.value);
      setValue(cell.value);
    },
    [cell, name],
  );
  return [value, update];
}
