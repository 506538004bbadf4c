// What the feed has told us: sessions, requests, executors and spend.

import { computed, type Signal, signal } from "@preact/signals";
import { api, at, body } from "../api/client";
import type { Executor, FeedItem, Interaction, Schemas, Session, Usage } from "../api/types";

const RESOLVED_KEPT = 200;
/** How many requests that were answered while we were away are looked up, to say by whom. */
const MISSED_LOOKED_UP = 20;

export const sessions = signal<ReadonlyMap<string, Session>>(new Map());
export const interactions = signal<ReadonlyMap<string, Interaction>>(new Map());
export const executors = signal<ReadonlyMap<string, Executor>>(new Map());
export const usage = signal<Usage | null>(null);

/** Counts snapshots. Whatever was fetched before the last one may be stale. */
export const epoch = signal(0);
/** Counts answers, which are what makes grants. */
export const answerCount = signal(0);
/** What the last snapshot had no room for. */
export const unlisted = signal({ interactions: 0, sessions: 0 });

export const pending = computed(() =>
  [...interactions.value.values()].filter(({ status }) => status === "pending").sort(oldestFirst),
);
export const pendingCount = computed(() => pending.value.length + unlisted.value.interactions);
export const needsSnapshot = computed(() => unlisted.value.interactions > 0 && pending.value.length < 100);

export function oldestFirst(a: Interaction, b: Interaction): number {
  return Date.parse(a.created_at) - Date.parse(b.created_at);
}

export function applyItem(item: FeedItem): void {
  switch (item.type) {
    case "snapshot":
      replaceAll(item);
      break;
    case "interaction_requested":
      learnInteraction(item.interaction);
      break;
    case "interaction_resolved":
      learnInteraction(item.interaction);
      answerCount.value++;
      break;
    case "session_changed":
      learnSession(item.session);
      break;
    case "session_removed":
      forgetSession(item.session_id);
      break;
    case "executor_changed":
      put(executors, item.executor.name, item.executor);
      break;
    case "executor_removed":
      keep(executors, ({ name }) => name !== item.name);
      break;
    case "usage_changed":
      usage.value = item.usage;
      break;
  }
}

/** A request that is resolved never waits again, in whatever order the news comes. */
export function learnInteraction(interaction: Interaction): void {
  const known = interactions.peek().get(interaction.interaction_id);
  if (known && (known.status !== "pending" || interaction.status === "pending")) return;
  put(interactions, interaction.interaction_id, interaction);
}

export function learnSession(session: Session): void {
  const known = sessions.peek().get(session.session_id);
  if (!known || known.last_seq <= session.last_seq) put(sessions, session.session_id, session);
}

export function forgetSession(id: string): void {
  keep(sessions, ({ session_id }) => session_id !== id);
  keep(interactions, ({ session_id }) => session_id !== id);
}

/** The next to sign in must not see what the last one could. */
export function forgetAll(): void {
  interactions.value = new Map();
  sessions.value = new Map();
  executors.value = new Map();
  unlisted.value = { interactions: 0, sessions: 0 };
  epoch.value = 0;
}

function replaceAll(snapshot: Schemas["Snapshot"]): void {
  const listed = new Set(snapshot.interactions.map(({ interaction_id }) => interaction_id));
  const missed = pending.peek().filter(({ interaction_id }) => !listed.has(interaction_id));
  const lookedUp = missed.slice(0, MISSED_LOOKED_UP);
  const resolved = [...interactions.peek().values()].filter(({ status }) => status !== "pending");
  const all = [...resolved.slice(-RESOLVED_KEPT), ...lookedUp, ...snapshot.interactions];
  interactions.value = new Map(all.map((interaction) => [interaction.interaction_id, interaction]));
  sessions.value = new Map(snapshot.sessions.map((session) => [session.session_id, session]));
  executors.value = new Map(snapshot.executors.map((executor) => [executor.name, executor]));
  usage.value = snapshot.usage;
  unlisted.value = {
    interactions: snapshot.interactions_total - snapshot.interactions.length,
    sessions: snapshot.sessions_total - snapshot.sessions.length,
  };
  epoch.value++;
  for (const { interaction_id: id } of lookedUp) {
    const forget = () => keep(interactions, ({ interaction_id }) => interaction_id !== id);
    body(api.GET("/interactions/{id}", at(id))).then(learnInteraction, forget);
  }
}

function put<T>(map: Signal<ReadonlyMap<string, T>>, key: string, value: T): void {
  map.value = new Map(map.peek()).set(key, value);
}

function keep<T>(map: Signal<ReadonlyMap<string, T>>, isKept: (value: T) => boolean): void {
  map.value = new Map([...map.peek()].filter(([, value]) => isKept(value)));
}
