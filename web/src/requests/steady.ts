// Keeps a tap from landing on a request that has only just slid under the finger.
// A card takes no answer for a moment after it appears or moves. Scrolling is the person's own doing, and does not count.

import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

const SETTLE_MS = 600;

const cards = new Set<() => void>();

/** After an answer, so that a double tap or a second key press answers nothing else. */
export function unsettleAll(): void {
  for (const unsettle of cards) unsettle();
}

/** A new `role` counts as a move: the card has come to hear the keys, say, with no act of the person's. */
export function useSteady(card: RefObject<HTMLElement | null>, role?: unknown): boolean {
  const [isSteady, setSteady] = useState(false);
  useLayoutEffect(() => {
    const element = card.current;
    if (!element) return;
    let timer: number | undefined;
    const unsettle = () => {
      clearTimeout(timer);
      setSteady(false);
      timer = window.setTimeout(() => setSteady(true), SETTLE_MS);
    };
    let top = element.getBoundingClientRect().top;
    const hasMoved = () => {
      const before = top;
      top = element.getBoundingClientRect().top;
      return Math.abs(top - before) > 2;
    };
    // Whatever moves the card also resizes one of the boxes around it.
    const observer = new ResizeObserver(() => hasMoved() && unsettle());
    for (let box: HTMLElement | null = element; box; box = box.parentElement) observer.observe(box);
    document.addEventListener("scroll", hasMoved, { capture: true, passive: true });
    cards.add(unsettle);
    unsettle();
    return () => {
      clearTimeout(timer);
      observer.disconnect();
      document.removeEventListener("scroll", hasMoved, { capture: true });
      cards.delete(unsettle);
    };
  }, [card, role]);
  return isSteady;
}
