// Where in the UI we are. Routes live in the fragment, so that they work under any path prefix.

import { computed, signal } from "@preact/signals";

const hash = signal(location.hash);

addEventListener("hashchange", () => {
  hash.value = location.hash;
});

/** `#/sessions/ID/changes` gives `["sessions", ID, "changes"]`. Ids go into URLs, so they hold no punctuation. */
export const route = computed(() => (/^#\/[\w/-]*$/.test(hash.value) ? hash.value.split("/").slice(1) : []));

export function go(to: string): void {
  location.hash = to;
}

/** Leaves no trace of the present route in the history. */
export function redirect(to: string): void {
  history.replaceState(null, "", to);
  hash.value = location.hash;
}
