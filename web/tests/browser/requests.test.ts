// Each kind of request, answered in each way, from the inbox.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import type { Schemas } from "../../src/api/types";
import { BOTH, expectAccessible, newWorld, open, press, sees, seesNo } from "../harness/browser";
import { calls, runs, says } from "../harness/model";
import { eventually, REPOSITORY } from "../harness/world";

const card = (page: Page, text: string) => page.getByRole("article").filter({ hasText: text });

describe.each(BOTH)("on a %s", (size) => {
  test("a command is approved, edited, rejected, and allowed from then on", async () => {
    const world = await newWorld();
    const folder = world.project("shop", { "a.txt": "" });
    const page = await open(world, size);
    await sees(page, "Nothing needs you");
    const steps = ["touch one", "touch two", "touch three", "touch four", "touch four", "mkdir five"];
    const script = [...steps.map((command) => runs(command, `Next I ${command}.`)), says("Finished.")];
    const session = await world.run("Make files", script, { repo_path: folder });

    const first = card(page, "touch one");
    for (const text of ["Make files", "Next I touch one.", "matches no allow rule", "just now"])
      await sees(first, text);
    await eventually(async () => expect(await page.title()).toBe("(1) Inbox · Sayso"));
    await expectAccessible(page);
    if (size === "phone") {
      const heights = await first.getByRole("button").evaluateAll((all) => all.map((one) => one.clientHeight + 2));
      expect(Math.min(...heights)).toBeGreaterThanOrEqual(44);
    }
    await press(first, "Approve");

    await press(card(page, "touch two"), "Edit");
    await page.getByLabel("Command", { exact: true }).fill("touch 2");
    await press(page, "Approve as edited");

    await press(card(page, "touch three"), "Reject…");
    await page.getByLabel("What should it do instead?").fill("three is unlucky");
    await expectAccessible(page);
    await press(page, "Reject");

    await press(card(page, "touch four"), "Don’t ask again…");
    await sees(page, /^shell\(touch /);
    await press(page, "For this session");

    await press(card(page, "mkdir five"), "Don’t ask again…");
    await press(page, "Change the rule");
    await page.getByLabel("Approve, and from now on allow").fill("shell(mkdir -p *)\nshell(mkdir five)");
    await press(page, "Always in this project");

    await world.idle(session);
    const made = ["one", "two", "2", "three", "four", "five"].filter((name) => existsSync(join(folder, name)));
    expect(made).toEqual(["one", "2", "four", "five"]);
    expect(world.model.heard).toContain("three is unlucky");
    const { grants } = await world.api<Schemas["GrantList"]>("GET", "/grants");
    expect(grants.map(({ scope }) => scope)).toEqual(["session", "always", "always"]);
    expect(grants.map(({ rule }) => rule)).toContain("shell(mkdir -p *)");
    for (const text of ["Approved as edited by you", "Rejected by you", "Nothing needs you"]) await sees(page, text);
  });

  test("a plan, questions, an edit and a budget are answered", async () => {
    const world = await newWorld();
    const folder = world.project("shop", { "price.py": "TAX = 0.19\n" });
    const option = (label: string) => ({ label, description: `About ${label}` });
    const questions = [
      { question: "Which country?", options: ["France", "Japan"].map(option) },
      { question: "Which goods?", options: ["Books", "Food", "Toys"].map(option), multi_select: true },
    ];
    const script = [
      calls("propose_plan", { plan: "## Tax\n\n1. Guess the rate" }),
      calls("propose_plan", { plan: "## Tax\n\n1. **Ask** for the rate" }),
      calls("ask_user", { questions }),
      calls("edit_file", { path: "price.py", old_string: "0.19", new_string: "0.10" }),
    ];
    const session = await world.run("Fix the tax", script, {
      repo_path: folder,
      plan_mode: true,
      approval_policy: "auto",
    });
    const page = await open(world, size);

    await press(card(page, "Guess the rate"), "Send back…");
    await page.getByLabel("What should change in the plan?").fill("never guess");
    await press(page, "Send back");
    await card(page, "Ask for the rate").locator("ol strong").waitFor();
    await expectAccessible(page);
    await page.getByLabel("Then").selectOption("interactive");
    await press(page, "Approve plan");

    const asked = await card(page, "Which country?")
      .waitFor()
      .then(() => world.request(session));
    for (const label of ["France", "Japan", "Books", "Food"]) await page.getByLabel(label).check();
    await page.getByLabel("In your own words").last().fill("Tea");
    await expectAccessible(page);
    await press(page, "Send answer");

    const edit = card(page, "Edit a file");
    expect(await edit.locator(".removed mark").textContent()).toBe("19");
    expect(await edit.locator(".added .line-text").textContent()).toBe("TAX = 0.10");
    await expectAccessible(page);
    await press(edit, "Approve");
    await world.idle(session);
    expect((await world.interaction(asked)).response?.answers).toEqual([["Japan"], ["Books", "Food", "Tea"]]);
    expect(world.model.heard).toContain("never guess");
    expect(world.read(folder, "price.py")).toBe("TAX = 0.10\n");

    const dear = await world.run("Look around", [calls("glob", { pattern: "*" })], { budget_usd: 0.01 });
    await press(card(page, "Spend more"), "Edit");
    await page.getByLabel("New budget, in dollars").fill("lots");
    await press(page, "Approve as edited");
    await sees(page, "The budget must be an amount");
    await page.getByLabel("New budget, in dollars").fill("5");
    await press(page, "Approve as edited");
    await world.idle(dear);
    expect(await world.api("GET", `/sessions/${dear.session_id}`)).toMatchObject({ budget_usd: 5 });
  });
});

test("a command shows what it can really reach", async () => {
  const command = [process.execPath, join(REPOSITORY, "web/tests/harness/agent.mjs"), "run"];
  const world = await newWorld({ config: `[agents.deployer]\ncommand = ${JSON.stringify(command)}` });
  await world.run("Confined", [runs("touch confined")]);
  await world.run("Bare", [runs("touch bare")], { isolation: "none" });
  await world.run("Outside", [], { agent: "deployer" });
  const page = await open(world, "desk");

  await sees(card(page, "make deploy"), "Reaches the network");
  await sees(card(page, "touch bare"), "Runs with no sandbox");
  await sees(page, "touch confined");
  expect(await card(page, "touch confined").locator(".badge").count()).toBe(0);
});

test("a tap meant for one request never answers the one that slides under it", async () => {
  const world = await newWorld();
  const [first, second] = [
    await world.request(await world.run("One", [runs("touch one")])),
    await world.request(await world.run("Two", [runs("touch two")])),
  ];
  const page = await open(world, "phone");
  await card(page, "touch two").getByRole("button", { name: "Approve" }).click({ trial: true });

  // The tap comes in the frame after the shift, however slow the machine is.
  await page.evaluate((id) => {
    const list = document.querySelector(".column") as Element;
    const tap = () => {
      document.querySelector<HTMLElement>(`#request-${id} .primary`)?.click();
      document.body.dataset.tapped = "";
    };
    new MutationObserver(() => requestAnimationFrame(() => setTimeout(tap))).observe(list, { childList: true });
  }, second.interaction_id);
  await world.answer(first, { approved: false });
  await page.locator("[data-tapped]").waitFor({ state: "attached" });

  await card(page, "touch two").getByRole("button", { name: "Approve" }).click({ trial: true });
  expect((await world.interaction(second)).status).toBe("pending");
});

test("the keys answer the selected request, and none once someone else has answered that", async () => {
  const world = await newWorld();
  const ask = async (name: string) => world.request(await world.run(`Make ${name}`, [runs(`touch ${name}`)]));
  const [one, two, three] = [await ask("one"), await ask("two"), await ask("three")];
  const page = await open(world, "desk");
  await page.clock.install();
  await page.reload();
  const ready = (text: string) => card(page, text).getByRole("button", { name: "Approve" }).click({ trial: true });

  await ready("touch two");
  await world.answer(one, { approved: true });
  await sees(page, "Approved by");
  await ready("touch two");
  await page.keyboard.press("a");
  await page.clock.fastForward(2000);
  await page.keyboard.press("j");
  await page.keyboard.press("r");
  await page.getByLabel("What should it do instead?").pressSequentially("a bad idea");
  await page.getByRole("button", { name: "Reject", exact: true }).click({ trial: true });
  await page.keyboard.press("Control+Enter");
  await sees(page, "Rejected by you");
  await ready("touch three");
  await page.keyboard.press("a");

  await sees(page, "Nothing needs you");
  expect((await world.interaction(two)).response).toMatchObject({ approved: false, feedback: "a bad idea" });
  expect((await world.interaction(three)).status).toBe("approved");
});

test("a sentence typed beside the prompt answers nothing", async () => {
  const world = await newWorld();
  const session = await world.run("Make it", [runs("touch it")]);
  const page = await open(world, "desk", { route: `/sessions/${session.session_id}` });
  await page.clock.install();
  await page.reload();
  await page.getByRole("button", { name: "Approve" }).click({ trial: true });

  await page.clock.pauseAt(await page.evaluate(() => Date.now() + 10_000));
  await page.keyboard.type("add a test as well, and a");
  await page.clock.runFor(2000);
  await page.clock.resume();
  await page.keyboard.press("r");
  await press(page, "Reject");
  await sees(page, "Rejected by you");
});

test("a notification's link shows its request first, and each role only what it may do", async () => {
  const world = await newWorld();
  await world.request(await world.run("Older", [runs("touch old")]));
  const linked = await world.request(await world.run("Newer", [runs("touch new")]));
  const route = `/interactions/${linked.interaction_id}`;

  const viewer = await open(world, "phone", { route, role: "viewer" });
  await sees(viewer.getByRole("article").first(), "touch new");
  await sees(viewer, "may read requests, but not answer them");
  expect(await viewer.getByRole("article").getByRole("button").count()).toBe(0);

  const approver = await open(world, "phone", { route, role: "approver" });
  await press(card(approver, "touch new"), "Don’t ask again…");
  await sees(approver, "For this session");
  await seesNo(approver, /^(Always in this project|Change the rule|Edit)$/);
  await press(approver, "For this session");

  await sees(approver, "Approved for the session by you");
  await viewer.reload();
  await sees(viewer, "Approved for the session by");
});
