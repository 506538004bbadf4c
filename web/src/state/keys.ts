// Single-key shortcuts. They never fire while a person types, holds a key down or has a dialog open. That holds too
// for someone who types a sentence in the belief that the prompt has the focus.

import { useLayoutEffect, useRef } from "preact/hooks";
import { stored } from "./stored";

/** The longest gap between two letters of a word. */
const LETTER_GAP_MS = 400;
/** How long shortcuts rest after a key that was not one. */
const REST_MS = 1200;

export const hasShortcuts = stored("shortcuts", true);

type Keys = Record<string, (() => void) | false | undefined>;

let strayAt = 0;
let heldBack: number | undefined;

export function useKeys(keys: Keys, isActive = true): void {
  const latest = useRef(keys);
  latest.current = keys;
  useLayoutEffect(() => {
    if (!isActive) return;
    const press = (event: KeyboardEvent) => {
      const action = latest.current[event.key];
      if (!action || !isShortcut(event)) return;
      event.preventDefault();
      action();
    };
    document.addEventListener("keydown", press);
    return () => document.removeEventListener("keydown", press);
  }, [isActive]);
}

/** For a key that answers: it waits to see that it was not the first letter of a word. */
export function unlessInWord(action: () => void): () => void {
  return () => {
    heldBack = window.setTimeout(() => {
      heldBack = undefined;
      action();
    }, LETTER_GAP_MS);
  };
}

// These two run before and after the shortcuts' own listeners.
addEventListener(
  "keydown",
  () => {
    if (heldBack !== undefined) strayAt = Date.now();
    clearTimeout(heldBack);
    heldBack = undefined;
  },
  { capture: true },
);
addEventListener("keydown", (event) => {
  if (event.key?.length === 1 && isLoose(event)) strayAt = Date.now();
});

/** Whether no field, modifier or shortcut has taken the key. */
function isLoose(event: KeyboardEvent): boolean {
  const fields = "textarea, select, input:not([type=radio], [type=checkbox])";
  const isInField = event.target instanceof Element && event.target.matches(fields);
  return !(isInField || event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.defaultPrevented);
}

function isShortcut(event: KeyboardEvent): boolean {
  const isRested = Date.now() - strayAt > REST_MS;
  return hasShortcuts.peek() && isLoose(event) && isRested && !document.querySelector("dialog[open]");
}

/** Ctrl-Enter or Cmd-Enter. */
export function isSubmitKey(event: KeyboardEvent): boolean {
  return event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing;
}
