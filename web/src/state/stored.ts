// Signals that outlive the page and are the same in every tab.

import { type Signal, signal } from "@preact/signals";

/** Two daemons may share an origin under different path prefixes. */
export const NAMESPACE = `sayso:${new URL(".", location.href).pathname}`;

const known = new Map<string, { value: Signal<unknown>; empty: unknown }>();

/** Setting it back to `empty` frees its place in the browser's storage. */
export function stored<T>(name: string, empty: T): Signal<T> {
  const key = NAMESPACE + name;
  const existing = known.get(key);
  if (existing) return existing.value as Signal<T>;
  const value = signal(read(key) ?? empty) as Signal<T>;
  known.set(key, { value, empty });
  value.subscribe((now) => write(key, JSON.stringify(now) === JSON.stringify(empty) ? null : JSON.stringify(now)));
  return value;
}

addEventListener("storage", ({ key }) => {
  const entry = key === null ? undefined : known.get(key);
  if (key !== null && entry) entry.value.value = read(key) ?? entry.empty;
});

function read(key: string): unknown {
  try {
    return JSON.parse(localStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

function write(key: string, text: string | null): void {
  try {
    if (text === null) localStorage.removeItem(key);
    else if (localStorage.getItem(key) !== text) localStorage.setItem(key, text);
  } catch {
    // Storage is full or forbidden. The value lives on in this page.
  }
}
