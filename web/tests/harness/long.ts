// Makes a session of about a given length, in which every stretch looks like every other.

import type { Session } from "../../src/api/types";
import { type Step, says } from "./model";
import type { World } from "./world";

const CALLS = 10;
const EVENTS_PER_STEP = 1 + 3 * CALLS;

function step(n: number): Step {
  const words = `## Step ${n}\n\nI looked at **ten** more files:\n\n- one is \`odd\`\n- nine are fine\n\n\`\`\`js\nconst step = ${n};\n\`\`\``;
  return { says: words, calls: Array.from({ length: CALLS }, (_, call) => ["glob", { pattern: `${n}-${call}*` }]) };
}

export async function longSession(world: World, events: number): Promise<Session> {
  const steps = Array.from({ length: Math.round(events / EVENTS_PER_STEP) }, (_, n) => step(n + 1));
  const session = await world.run(`Look at ${events} things.`, [...steps, says("That was all.")], {
    max_steps: 10_000,
  });
  await world.idle(session);
  return world.api("GET", `/sessions/${session.session_id}`);
}
