// Ctrl-K: jumps to any session or page by a few letters of its name.

import { useState } from "preact/hooks";
import { sessions } from "../state/roster";
import { go } from "../state/route";
import { projectOf, titleOf } from "../text/format";
import { prose } from "../text/visible";
import { closeDialog, Dialog, openDialog } from "../ui/dialog";
import { PARTS } from "./oversight";
import { byUrgency, matches } from "./sessions";

const MOST_SHOWN = 9;

const PAGES = [
  ...["Inbox", "Sessions", "Settings"].map((name) => ({ name, to: `#/${name.toLowerCase()}`, note: "Page" })),
  { name: "New session", to: "#/new", note: "Page" },
  ...PARTS.map(({ name, path }) => ({ name, to: `#/oversight/${path}`, note: "Oversight" })),
];

/** Gives the function that ends it. */
export function listenForJump(): () => void {
  const press = (event: KeyboardEvent) => {
    if (event.key !== "k" || !(event.ctrlKey || event.metaKey) || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    openDialog(<Jump />);
  };
  document.addEventListener("keydown", press);
  return () => document.removeEventListener("keydown", press);
}

function placesFor(query: string) {
  const found = [...sessions.value.values()].filter((session) => !session.parent_id && matches(session, query));
  return [
    ...PAGES.filter(({ name }) => query && name.toLowerCase().startsWith(query.toLowerCase())),
    ...found
      .sort(byUrgency)
      .map((session) => ({ name: titleOf(session), to: `#/sessions/${session.session_id}`, note: projectOf(session) })),
    ...(query ? [] : PAGES),
  ].slice(0, MOST_SHOWN);
}

function Jump() {
  const [{ query, index }, set] = useState({ query: "", index: 0 });
  const places = placesFor(query.trim());
  const chosen = places[index];
  const press = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: places.length - 1 }[event.key];
    if (!chosen || (step === undefined && event.key !== "Enter")) return;
    event.preventDefault();
    if (step !== undefined) return set({ query, index: (index + step) % places.length });
    go(chosen.to);
    closeDialog();
  };
  return (
    <Dialog title="Jump to">
      <input
        role="combobox"
        aria-label="A session or a page"
        aria-expanded={places.length > 0}
        aria-controls="places"
        aria-activedescendant={chosen && `place-${index}`}
        placeholder="A session or a page"
        value={query}
        onInput={(event) => set({ query: event.currentTarget.value, index: 0 })}
        onKeyDown={press}
      />
      <div class="jump" id="places" role="listbox" aria-label="Matches">
        {places.map(({ name, to, note }, n) => (
          <a
            key={to}
            id={`place-${n}`}
            class="row"
            role="option"
            aria-selected={n === index}
            tabIndex={-1}
            href={to}
            onClick={closeDialog}
          >
            <span class="row-main row-title">{prose(name)}</span>
            <span class="hint">{prose(note)}</span>
          </a>
        ))}
      </div>
    </Dialog>
  );
}
