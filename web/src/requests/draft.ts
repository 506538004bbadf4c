// An answer in the making. It survives a reload, and even someone else's answer.

import type { Answer } from "../api/types";
import { stored } from "../state/stored";

export interface AnswerDraft {
  panel?: "reject" | "edit" | "remember";
  feedback?: string;
  edited?: string;
  rules?: string;
  /** For each question: the labels picked, and the person's own words. */
  picked?: Record<number, string[]>;
  written?: Record<number, string>;
}

export function draftOf(interactionId: string) {
  return stored<AnswerDraft>(`answer:${interactionId}`, {});
}

/** What was typed, less what the answer that won already holds. */
export function unsentWords({ feedback, edited, written }: AnswerDraft, answer?: Answer | null): string {
  const sent = [answer?.feedback, ...(answer?.answers?.flat() ?? []), ...Object.values(answer?.input ?? {})];
  const typed = [feedback, edited, ...Object.values(written ?? {})].map((text) => text?.trim());
  return typed.filter((text) => text && !sent.some((part) => String(part).trim() === text)).join("\n\n");
}

/** What a card gives the form inside it. */
export interface Answering {
  draft: AnswerDraft;
  revise(change: AnswerDraft): void;
  /** `make` may throw, to say what is wrong with the draft. */
  send(make: () => Answer): void;
  isOff: boolean;
  hasKeys: boolean;
}
