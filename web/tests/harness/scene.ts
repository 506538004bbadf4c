// A morning's work in a few sessions, for the screenshots.

import { calls, runs, type Step, says } from "./model";
import type { World } from "./world";

const RETRY = `import { sleep } from "./clock.js";

const MAX_ATTEMPTS = 5;

export async function deliver(hook, event) {
  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
    const reply = await hook.post(event);
    if (reply.ok) return reply;
    await sleep(1000);
  }
  throw new Error("gave up");
}
`;

const TEST = `import assert from "node:assert";
import test from "node:test";
import { deliver } from "./src/retry.js";

test("delivers on the second attempt", async () => {
  const replies = [{ ok: false, status: 503 }, { ok: true }];
  assert.ok((await deliver({ post: () => replies.shift() })).ok);
});
`;

const PLAN = `## Move sessions to Redis

1. Add a \`SessionStore\` interface, with today's code behind it.
2. Write \`RedisStore\`, and run the same tests on both.
3. Read from both for a week, **then** drop the \`sessions\` table.

Nobody is signed out along the way.`;

const QUESTION = {
  question: "Which date format should the export use?",
  options: [
    { label: "ISO 8601", description: "2027-01-31. It sorts, and every parser reads it." },
    { label: "The customer's locale", description: "As the dashboard shows it today." },
  ],
};

function todos(done: number): Step {
  const items = ["Find where deliveries are retried", "Back off, with jitter", "Stop retrying client errors"];
  const status = (n: number) => (n < done ? "completed" : n === done ? "in_progress" : "pending");
  return calls("todo", { todos: items.map((content, n) => ({ content, status: status(n) })) });
}

const edit = (old_string: string, new_string: string, words: string) =>
  calls("edit_file", { path: "src/retry.js", old_string, new_string }, words);

const BACK_OFF = [
  calls("grep", { pattern: "sleep" }, "I'll start with where deliveries are retried."),
  calls("read_file", { path: "src/retry.js" }),
  edit(
    "    await sleep(1000);",
    "    await sleep(1000 * 2 ** attempt * Math.random());",
    "Every failed delivery retries after exactly **one second**, so after an outage they all arrive at once.",
  ),
  runs("node --test"),
  todos(2),
  edit(
    "    if (reply.ok) return reply;",
    "    if (reply.ok || reply.status < 500) return reply;",
    "The tests pass. One more thing: a `4xx` reply is retried too, though it can never succeed.",
  ),
];

export async function setScene(world: World) {
  const api = world.project("payments-api", {
    "package.json": '{ "type": "module" }\n',
    "src/retry.js": RETRY,
    "src/clock.js": "export const sleep = async () => {};\n",
    "retry.test.js": TEST,
  });
  const shop = world.project("storefront", { "README.md": "# Storefront\n" });
  const inShop = { repo_path: shop, workspace: "worktree" } as const;

  await world.idle(
    await world.run("Explain how the cart is cached", [says("It is cached per visitor, for an hour.")], inShop),
  );
  const editing = await world.run("Make webhook retries back off", BACK_OFF, { repo_path: api, workspace: "worktree" });
  const phone = await world.api<{ token: string }>("POST", "/tokens", {
    name: "iPhone",
    owner: "local",
    role: "admin",
  });
  await world.answer(await world.request(editing), { approved: true }, phone.token);
  await world.answer(await world.request(editing), { approved: true, scope: "always" }, phone.token);
  await world.request(editing);

  const install = { command: "npm install sharp@0.34", access: "network" };
  const words = "The product images are 4 MB each. I'd like to resize them at build time.";
  await world.request(
    await world.run("Speed up the product page", [calls("shell", install, words)], {
      ...inShop,
      approval_policy: "auto",
    }),
  );
  await world.request(
    await world.run("Add a CSV export of invoices", [calls("ask_user", { questions: [QUESTION] })], inShop),
  );
  await world.request(
    await world.run("Move sessions to Redis", [calls("propose_plan", { plan: PLAN })], { ...inShop, plan_mode: true }),
  );
  await world.run("Upgrade to Node 24", [says(["Reading the changelog", new Promise(() => {})])], inShop);
  return editing;
}
