// Text from users, models and tools, with what it hides made plain.

import type { ComponentChildren } from "preact";
import { IN_CODE, IN_PROSE, nameOf, spelled } from "./hidden";

/** Beyond this many, hidden characters are named in plain text, which costs no elements. */
const MOST_MARKS = 500;

function reveal(text: string, hidden: RegExp): ComponentChildren {
  if (!hidden.test(text)) return text;
  const parts = text.split(hidden);
  if (parts.length > 2 * MOST_MARKS) return spelled(text, hidden);
  return parts.map((part, index) => (index % 2 ? <span class="hidden-character">{nameOf(part)}</span> : part));
}

export function code(text: string): ComponentChildren {
  return reveal(text, IN_CODE);
}

export function prose(text: string): ComponentChildren {
  return reveal(text, IN_PROSE);
}

/** One of the daemon's messages, which quote with backticks. */
export function message(text: string): ComponentChildren {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code>{code(part)}</code> : prose(part)));
}
