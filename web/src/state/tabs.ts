// What this tab may hold open. One feed and three transcripts leave two connections free for answers.

import { signal } from "@preact/signals";
import { randomId } from "../api/client";
import { Lease } from "./lease";
import { NAMESPACE } from "./stored";

const tab = randomId();

export const feedLease = new Lease(new BroadcastChannel(`${NAMESPACE}feed-lease`), tab, 1);
export const transcriptLease = new Lease(new BroadcastChannel(`${NAMESPACE}transcript-lease`), tab, 3);

export const isVisible = signal(!document.hidden);

document.addEventListener("visibilitychange", () => {
  isVisible.value = !document.hidden;
});

function stepDown(): void {
  feedLease.release();
  isVisible.value = false;
  transcriptLease.release();
}

addEventListener("pagehide", stepDown);
document.addEventListener("freeze", stepDown);
addEventListener("pageshow", () => {
  isVisible.value = !document.hidden;
});
