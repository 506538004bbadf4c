// Measures how the time to open a transcript grows with its length, and the size of the first load.

import type { Page } from "playwright-core";
import { test } from "vitest";
import { firstLoadBytes, newWorld, open, sees, visit } from "../harness/browser";
import { longSession } from "../harness/long";

const ROUNDS = 21;

/** From following a link in the running UI to the frame after the one that shows the last message. */
async function timeToOpen(page: Page, id: string): Promise<number> {
  await visit(page, "/inbox");
  await sees(page, "Nothing needs you");
  return page.evaluate(async (id) => {
    const began = performance.now();
    location.hash = `#/sessions/${id}`;
    await new Promise<void>((shown) => {
      const observer = new MutationObserver(() => {
        if (!document.querySelector(".turn-end")) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(shown));
      });
      observer.observe(document.body, { childList: true, subtree: true });
    });
    return performance.now() - began;
  }, id);
}

test("benchmark", async () => {
  const world = await newWorld();
  const bytes = await firstLoadBytes(world);
  const runs = [];
  for (const events of [100, 10_000]) runs.push({ session: await longSession(world, events), times: [] as number[] });
  const page = await open(world, "desk");
  for (let round = 0; round < ROUNDS; round++) {
    for (const { session, times } of runs) times.push(await timeToOpen(page, session.session_id));
  }
  const medians = runs.map(({ times }) => times.toSorted((a, b) => a - b)[(ROUNDS - 1) / 2] ?? Number.NaN);
  const [short = Number.NaN, long = Number.NaN] = medians;
  const lines = [
    ...runs.map(
      ({ session }, n) => `${session.last_seq} events open in ${medians[n]?.toFixed(1)} ms (median of ${ROUNDS})`,
    ),
    `ratio: ${(long / short).toFixed(2)} (target: at most 2)`,
    `first load: ${(bytes / 1000).toFixed(1)} KB over the wire (target: under 150)`,
  ];
  process.stdout.write(`${lines.join("\n")}\n`);
});
