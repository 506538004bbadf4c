// Times that keep up with the clock.

import { signal } from "@preact/signals";
import { age, moment } from "../text/format";

const now = signal(Date.now());

setInterval(() => {
  now.value = Date.now();
}, 10_000);

export function Age({ of }: { of: string }) {
  return (
    <time dateTime={of} title={moment(of)}>
      {age(of, now.value)}
    </time>
  );
}
