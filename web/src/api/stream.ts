// Keeps a stream of server-sent events open through restarts, sleep and lost networks.
// `EventSource` is of no use here, since it cannot send a token.

import { createParser } from "eventsource-parser";
import { ApiError, fetchRaw } from "./client";

/** The daemon sends a comment every 15 s, so this much silence means a dead link. */
export const SILENCE_MS = 35_000;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 4000;

export interface Listener<Item> {
  /** Asked before each attempt, so that it can carry a cursor. */
  path(): string;
  onOpen?(): void;
  /** What one chunk held. It is empty for a heartbeat. */
  onItems(items: Item[]): void;
  onBreak?(error: ApiError | null): void;
}

/** Gives the function that ends it. */
export function keepStreaming<Item>(listener: Listener<Item>): () => void {
  const ended = new AbortController();
  void run(listener, ended.signal);
  return () => ended.abort();
}

async function run<Item>(listener: Listener<Item>, ended: AbortSignal): Promise<void> {
  let pauseMs = FIRST_PAUSE_MS;
  while (!ended.aborted) {
    const began = Date.now();
    const error = await read(listener, ended).catch((error) => (error instanceof ApiError ? error : null));
    if (ended.aborted) return;
    listener.onBreak?.(error ?? null);
    pauseMs = Date.now() - began > LONGEST_PAUSE_MS ? FIRST_PAUSE_MS : Math.min(pauseMs * 2, LONGEST_PAUSE_MS);
    await pause(pauseMs * (0.5 + Math.random() / 2));
  }
}

async function read<Item>(listener: Listener<Item>, ended: AbortSignal): Promise<void> {
  const attempt = new AbortController();
  const { signal } = attempt;
  const giveUp = () => attempt.abort();
  let heardAt = Date.now();
  // Timers stand still while a machine sleeps, so the wall clock is what counts.
  const watchdog = setInterval(() => Date.now() - heardAt > SILENCE_MS && giveUp(), 1000);
  ended.addEventListener("abort", giveUp, { signal });
  addEventListener("offline", giveUp, { signal });
  try {
    const response = await fetchRaw(listener.path(), { signal, headers: { accept: "text/event-stream" } });
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    const items: Item[] = [];
    const parser = createParser({ onEvent: ({ data }) => items.push(JSON.parse(data)) });
    listener.onOpen?.();
    for (;;) {
      const chunk = await reader?.read();
      if (!chunk || chunk.done || signal.aborted) return;
      heardAt = Date.now();
      parser.feed(chunk.value);
      listener.onItems(items.splice(0));
    }
  } finally {
    clearInterval(watchdog);
    giveUp();
  }
}

/** Ends early when the network comes back. */
function pause(ms: number): Promise<void> {
  return new Promise((resume) => {
    const done = () => {
      clearTimeout(timer);
      removeEventListener("online", done);
      resume();
    };
    const timer = setTimeout(done, ms);
    addEventListener("online", done);
  });
}
