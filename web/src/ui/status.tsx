// A session's state, as a mark and in words.

import type { Session } from "../api/types";

const WAITS: Record<string, string> = {
  executor: "Waiting for its executor",
  provider: "Waiting for the model",
  capacity: "Waiting for room",
};
const WORDS: Record<string, string> = { idle: "Idle", running: "Working", needs_input: "Needs you", closed: "Closed" };

export function statusOf({ status, waiting_for, pending }: Session): { look: string; words: string } {
  if (pending > 0) return { look: "needs_input", words: "Needs you" };
  if (waiting_for) return { look: "waiting", words: WAITS[waiting_for] ?? "Waiting" };
  return { look: status, words: WORDS[status] ?? status };
}

export function StatusMark({ session }: { session: Session }) {
  const { look, words } = statusOf(session);
  return <span class={`mark ${look}`} role="img" aria-label={words} title={words} />;
}
