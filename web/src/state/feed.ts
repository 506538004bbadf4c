// Follows the feed. One tab reads it and passes it on to the others.

import { batch, effect, signal, untracked } from "@preact/signals";
import { keepStreaming, SILENCE_MS } from "../api/stream";
import type { FeedItem } from "../api/types";
import { applyItem, forgetAll, needsSnapshot } from "./roster";
import { NAMESPACE } from "./stored";
import { feedLease, isVisible } from "./tabs";

type News = { items: FeedItem[] } | { broken: string | null };

export const link = signal<"connecting" | "live" | "offline">("connecting");
/** The daemon's reason, if it refused the feed. */
export const refusal = signal<string | null>(null);

/** Gives the function that ends it. */
export function followFeed(): () => void {
  const channel = new BroadcastChannel(`${NAMESPACE}feed`);
  const restarts = signal(0);
  let heardAt = Date.now();
  const hear = (news: News) => {
    heardAt = Date.now();
    batch(() => take(news));
  };
  const share = (news: News) => {
    channel.postMessage(news);
    hear(news);
  };
  // A reader hears only its own stream: a late word from the tab before it could be older than its snapshot.
  channel.onmessage = ({ data }) => feedLease.isHeld.peek() || hear(data);

  const takeOver = () =>
    batch(() => {
      heardAt = Date.now();
      feedLease.claim();
      restarts.value = restarts.peek() + 1;
    });
  if (!isVisible.peek()) takeOver();
  const stops = [
    // A phone freezes a tab without notice, so the one in view trusts neither another's stream nor its own old one.
    effect(() => void (isVisible.value && takeOver())),
    effect(() => void (needsSnapshot.value && feedLease.isHeld.peek() && takeOver())),
    effect(() => {
      if (!feedLease.isHeld.value || restarts.value === 0) return;
      return untracked(() =>
        keepStreaming<FeedItem>({
          path: () => "/events",
          onItems: (items) => share({ items }),
          onBreak: (error) => share({ broken: error?.status ? error.message : null }),
        }),
      );
    }),
  ];
  const watchdog = setInterval(() => Date.now() - heardAt > SILENCE_MS + 5000 && takeOver(), 1000);

  return () => {
    for (const stop of stops) stop();
    clearInterval(watchdog);
    feedLease.release();
    channel.close();
    forgetAll();
    link.value = "connecting";
  };
}

function take(news: News): void {
  if ("broken" in news) {
    link.value = "offline";
    refusal.value = news.broken;
    return;
  }
  for (const item of news.items) {
    applyItem(item);
    if (item.type === "snapshot") link.value = "live";
  }
}
