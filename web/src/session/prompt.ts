// A prompt in the making. It is kept in the browser until the daemon has it.

import { api, at, randomId } from "../api/client";
import type { Schemas } from "../api/types";
import { stored } from "../state/stored";
import { imagesOf } from "./images";

/** `place` is a session's id, or `new`. */
export function promptOf(place: string) {
  return { text: stored(`prompt:${place}`, ""), images: imagesOf(place) };
}

export async function sendPrompt(sessionId: string, delivery: Schemas["Delivery"]): Promise<void> {
  const { text, images } = promptOf(sessionId);
  const body = { prompt: text.value, images: images.value, delivery };
  // If a reply is lost, sending the same words again repeats the key, and starts no second turn.
  const attempt = stored<{ words: string; key: string } | null>(`attempt:${sessionId}`, null);
  const words = JSON.stringify([body.prompt, delivery, body.images.map(({ data }) => data.length)]);
  if (attempt.value?.words !== words) attempt.value = { words, key: randomId() };
  await api.POST("/sessions/{id}/prompt", {
    ...at(sessionId),
    body,
    headers: { "idempotency-key": attempt.value.key },
  });
  attempt.value = null;
  // What was typed or attached in the meantime stays.
  if (text.value.startsWith(body.prompt)) text.value = text.value.slice(body.prompt.length);
  images.value = images.value.filter((image) => !body.images.includes(image));
}
