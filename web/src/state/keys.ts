// Single-key shortcuts. They never fire while a person types, holds a key down or has a dialog open.

import { useLayoutEffect, useRef } from "preact/hooks";
import { stored } from "./stored";

export const hasShortcuts = stored("shortcuts", true);

type Keys = Record<string, (() => void) | false | undefined>;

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

function isShortcut(event: KeyboardEvent): boolean {
  const fields = "textarea, select, input:not([type=radio], [type=checkbox])";
  const isTyping = event.target instanceof Element && event.target.matches(fields);
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.defaultPrevented);
  return hasShortcuts.peek() && isPlain && !isTyping && !document.querySelector("dialog[open]");
}

/** Ctrl-Enter or Cmd-Enter. */
export function isSubmitKey(event: KeyboardEvent): boolean {
  return event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing;
}
