import { expect, test } from "vitest";
import { type Claim, Lease } from "./lease";

/** Tabs whose messages arrive only on `deliver`, as they would a moment later. */
function tabs(count: number, places: number) {
  const mail: [number, Claim][] = [];
  const channels = Array.from({ length: count }, (_, from) => ({
    postMessage: (claim: Claim) => void mail.push([from, claim]),
    onmessage: null as ((event: MessageEvent<Claim>) => void) | null,
  }));
  const leases = channels.map((channel, n) => new Lease(channel, `tab${n}`, places));
  const holders = () => {
    for (const [from, data] of mail.splice(0)) {
      for (const [to, { onmessage }] of channels.entries()) if (to !== from) onmessage?.({ data } as MessageEvent);
    }
    return leases.flatMap(({ isHeld }, n) => (isHeld.value ? n : []));
  };
  return { leases, holders };
}

test("tabs that claim at once agree on as many holders as there are places", () => {
  const { leases, holders } = tabs(10, 3);
  for (const lease of leases) lease.claim();
  expect(holders()).toHaveLength(3);
});

test("the newest claim takes a place, and a release hands it back", () => {
  const { leases, holders } = tabs(3, 1);
  for (const n of [2, 0, 1]) {
    leases[n]?.claim();
    expect(holders()).toEqual([n]);
  }
  leases[1]?.release();
  expect(holders()).toEqual([0]);
});
