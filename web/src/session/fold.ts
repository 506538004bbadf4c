// Folds a stretch of a session's log into what a person reads. The stretch may start anywhere.

import type { EventOf, Interaction, SessionEvent, Todo } from "../api/types";

export interface Call {
  call: EventOf<"tool_call">;
  started?: EventOf<"tool_started">;
  result?: EventOf<"tool_result">;
  interaction?: Interaction;
}

export type Entry = { seq: number; isUndone: boolean } & (
  | ({ kind: "call" } & Call)
  | { kind: "turn_end"; event: EventOf<"turn_ended">; startedAt?: string | null }
  | { kind: "event"; event: SessionEvent }
);

export interface Story {
  entries: Entry[];
  todos: Todo[];
  /** Prompts that the agent has not read yet. Only a queued turn has a `turnId`, and can be withdrawn. */
  unread: { key: string; text: string; turnId?: string }[];
  /** The requests still open, subagents' included. */
  open: string[];
}

export function fold(events: SessionEvent[]): Story {
  const undone = undoneIn(events);
  const folder = new Folder();
  for (const event of events) folder.add(event, { seq: event.seq ?? 0, isUndone: undone.has(event) });
  return { entries: folder.entries, todos: folder.todos, unread: [...folder.unread.values()], open: [...folder.open] };
}

/** Walks backwards, since a restore can itself be undone. */
function undoneIn(events: SessionEvent[]): Set<SessionEvent> {
  const undone = new Set<SessionEvent>();
  let keptUpTo = Number.POSITIVE_INFINITY;
  for (const event of events.toReversed()) {
    if ((event.seq ?? 0) > keptUpTo) undone.add(event);
    else if (event.type === "restored" && event.history) keptUpTo = event.to_seq;
  }
  return undone;
}

class Folder {
  readonly entries: Entry[] = [];
  readonly unread = new Map<string, Story["unread"][number] & { inTurn: string }>();
  readonly open = new Set<string>();
  todos: Todo[] = [];
  private readonly calls = new Map<string, Call>();
  private readonly starts = new Map<string, string | null | undefined>();

  add(event: SessionEvent, place: { seq: number; isUndone: boolean }): void {
    const turn = event.turn_id ?? "";
    switch (event.type) {
      case "turn_queued":
        this.unread.set(turn, { key: turn, text: event.prompt, turnId: turn, inTurn: turn });
        return;
      case "steer_queued":
        this.unread.set(event.message_id, { key: event.message_id, text: event.text, inTurn: turn });
        return;
      case "turn_started":
        this.unread.delete(turn);
        this.starts.set(turn, event.at);
        return;
      case "turn_ended": {
        const isWithdrawn = this.unread.has(turn);
        for (const { key, inTurn } of this.unread.values()) if (inTurn === turn) this.unread.delete(key);
        if (!isWithdrawn) this.entries.push({ ...place, kind: "turn_end", event, startedAt: this.starts.get(turn) });
        return;
      }
      case "todos_changed":
        if (!place.isUndone) this.todos = event.todos;
        return;
      case "tool_call": {
        const entry = { ...place, kind: "call" as const, call: event };
        this.calls.set(event.tool_call_id, entry);
        this.entries.push(entry);
        return;
      }
      case "tool_started":
        this.amend(event.tool_call_id, { started: event });
        return;
      case "tool_result":
        this.amend(event.tool_call_id, { result: event });
        return;
      case "interaction_requested":
        this.open.add(event.interaction.interaction_id);
        this.amend(event.interaction.tool_call_id, { interaction: event.interaction });
        return;
      case "interaction_resolved":
        this.open.delete(event.interaction.interaction_id);
        if (this.amend(event.interaction.tool_call_id, { interaction: event.interaction })) return;
        break;
      case "user_message":
        this.unread.delete(event.message_id);
        break;
    }
    this.entries.push({ ...place, kind: "event", event });
  }

  private amend(callId: string | null | undefined, news: Partial<Call>): boolean {
    const call = this.calls.get(callId ?? "");
    if (call) Object.assign(call, news);
    return call !== undefined;
  }
}
