import { expect, test } from "vitest";
import type { SessionEvent } from "../api/types";
import { fold } from "./fold";

const log = (...events: object[]) => events.map((event, n) => ({ seq: n + 1, ...event }) as SessionEvent);
const said = { type: "user_message", message_id: "m", text: "hi" };
const restored = (to_seq: number) => ({ type: "restored", history: true, to_seq });

test("a stretch that starts after a call, or holds an unknown event, still folds", () => {
  const story = fold(log({ type: "tool_result", tool_call_id: "earlier" }, { type: "from_the_future" }, said));
  expect(story.entries.map(({ seq }) => seq)).toEqual([2, 3]);
});

test("undoing an undo brings the conversation back", () => {
  const undone = (...events: object[]) =>
    fold(log(...events)).entries.flatMap(({ seq, isUndone }) => (isUndone ? seq : []));
  expect(undone(said, said, restored(1))).toEqual([2]);
  expect(undone(said, said, restored(1), said, restored(2))).toEqual([3, 4]);
});

test("a withdrawn prompt leaves nothing, and a steer ends with its turn", () => {
  const queued = (turn_id: string) => ({ type: "turn_queued", turn_id, prompt: turn_id });
  const steer = { type: "steer_queued", turn_id: "a", message_id: "s", text: "left" };
  const events = [queued("a"), { type: "turn_started", turn_id: "a" }, queued("b"), steer];
  expect(fold(log(...events)).unread.map(({ text }) => text)).toEqual(["b", "left"]);
  const story = fold(log(...events, { type: "turn_ended", turn_id: "b" }, { type: "turn_ended", turn_id: "a" }));
  expect([story.unread, story.entries.map(({ seq }) => seq)]).toEqual([[], [6]]);
});
