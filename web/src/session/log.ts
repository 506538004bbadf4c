// The part of a session's log that is on show. It starts from the end, so a long session opens as fast as a short one.

import { batch, computed, effect, signal, untracked } from "@preact/signals";
import { eventsBefore } from "../api/client";
import { keepStreaming } from "../api/stream";
import type { SessionEvent } from "../api/types";
import { oneAtATime } from "../state/resource";
import { epoch, learnInteraction, sessions } from "../state/roster";
import { isVisible, transcriptLease } from "../state/tabs";
import { fold } from "./fold";

const PAGE = 150;
/** While the reader follows the end, older events are let go beyond this many. */
const MOST_FOLLOWED = 1500;
const MOST_OUTPUT = 64 * 1024;

export interface Draft {
  id: string;
  text: string;
  thinking: string;
}

export class SessionLog {
  readonly events = signal<SessionEvent[] | null>(null);
  readonly error = signal<Error | undefined>(undefined);
  readonly story = computed(() => fold(this.events.value ?? []));
  readonly hasOlder = signal(false);
  /** The reply that is being written, and the output of the commands that run. */
  readonly draft = signal<Draft | null>(null);
  readonly outputs = signal<Record<string, string>>({});
  isFollowed = true;

  constructor(readonly id: string) {}

  /** Gives the function that ends it. A hidden tab reads nothing, which also tells the daemon that nobody watches. */
  follow(): () => void {
    const lastSeq = computed(() => sessions.value.get(this.id)?.last_seq ?? 0);
    const isOver = computed(() => this.events.value?.at(-1)?.type === "session_closed");
    const isLive = computed(() => transcriptLease.isHeld.value && this.events.value !== null && !isOver.value);
    const claim = () => transcriptLease.claim();
    addEventListener("focus", claim);
    const stops = [
      effect(() => (isVisible.value ? claim() : transcriptLease.release())),
      effect(() => (isLive.value ? untracked(() => this.stream()) : undefined)),
      // With no stream of its own, it fetches what the feed says is new. A new snapshot retries a failure.
      effect(() => {
        void epoch.value;
        const isBehind = isVisible.value && !isLive.value && lastSeq.value > this.cursor();
        if (isBehind || this.events.peek() === null) this.catchUp();
      }),
    ];
    return () => {
      for (const stop of stops) stop();
      removeEventListener("focus", claim);
      transcriptLease.release();
    };
  }

  readonly loadOlder = oneAtATime(async () => {
    const first = this.events.peek()?.[0];
    if (!first?.seq || !this.hasOlder.peek()) return;
    await this.fetch(first.seq, (older, hasOlder) => {
      if (this.events.peek()?.[0] !== first) return;
      this.events.value = [...older, ...(this.events.peek() ?? [])];
      this.hasOlder.value = hasOlder;
    });
  });

  private readonly catchUp = oneAtATime(() =>
    this.fetch(undefined, (newest, hasOlder) => {
      const isJoined = (newest[0]?.seq ?? 0) <= this.cursor();
      if (!isJoined) {
        this.events.value = [];
        this.hasOlder.value = hasOlder;
      }
      this.take(newest);
    }),
  );

  private async fetch(before: number | undefined, use: (events: SessionEvent[], hasOlder: boolean) => void) {
    try {
      const { events, next_cursor } = await eventsBefore(this.id, PAGE, before);
      batch(() => use(events, Boolean(next_cursor)));
      this.error.value = undefined;
    } catch (error) {
      this.error.value = error as Error;
    }
  }

  private stream(): () => void {
    const stop = keepStreaming<SessionEvent>({
      path: () => `/sessions/${this.id}/events?after=${this.cursor()}`,
      // The daemon starts again with the text so far.
      onOpen: () => this.dropUnfinished(),
      onItems: (events) => batch(() => this.take(events)),
    });
    return () => {
      stop();
      this.dropUnfinished();
    };
  }

  private cursor(): number {
    return this.events.peek()?.at(-1)?.seq ?? 0;
  }

  private dropUnfinished(): void {
    this.draft.value = null;
    this.outputs.value = {};
  }

  private take(events: SessionEvent[]): void {
    const cursor = this.cursor();
    const news = events.filter(({ seq }) => !seq || seq > cursor);
    for (const event of news) this.track(event);
    const added = news.filter(({ seq }) => seq);
    if (added.length === 0) return;
    const all = lessLost([...(this.events.peek() ?? []), ...added]);
    const isTooMany = this.isFollowed && all.length > MOST_FOLLOWED;
    this.events.value = isTooMany ? all.slice(-MOST_FOLLOWED / 2) : all;
    if (isTooMany) this.hasOlder.value = true;
  }

  private track(event: SessionEvent): void {
    const outputs = this.outputs.peek();
    switch (event.type) {
      case "text_delta":
      case "thinking_delta": {
        const last = this.draft.peek();
        const draft = last?.id === event.message_id ? last : { id: event.message_id, text: "", thinking: "" };
        const part = event.type === "text_delta" ? "text" : "thinking";
        this.draft.value = { ...draft, [part]: (event.offset ? draft[part] : "") + event.text };
        break;
      }
      case "assistant_message":
      case "assistant_step":
      case "message_discarded":
        if (this.draft.peek()?.id === event.message_id) this.draft.value = null;
        break;
      case "tool_output": {
        const output = (outputs[event.tool_call_id] ?? "") + event.text;
        this.outputs.value = { ...outputs, [event.tool_call_id]: output.slice(-MOST_OUTPUT) };
        break;
      }
      case "tool_result": {
        const { [event.tool_call_id]: ended, ...others } = outputs;
        if (ended !== undefined) this.outputs.value = others;
        break;
      }
      case "interaction_requested":
      case "interaction_resolved":
        learnInteraction(event.interaction);
        break;
    }
  }
}

/** Drops what a restored backup no longer has. */
function lessLost(events: SessionEvent[]): SessionEvent[] {
  const resets = events.filter((event) => event.type === "reset");
  return events.filter(
    (event) => !resets.some(({ to_seq, seq }) => (event.seq ?? 0) > to_seq && (event.seq ?? 0) < (seq ?? 0)),
  );
}
