// The UI stays true through reloads, crashes, lost networks and many tabs.

import { describe, expect, test } from "vitest";
import type { Schemas } from "../../src/api/types";
import { anotherTab, BOTH, newWorld, open, press, sees, seesNo, visit } from "../harness/browser";
import { calls, gate, runs, says } from "../harness/model";
import { eventually } from "../harness/world";

describe.each(BOTH)("on a %s", (size) => {
  test("a request and its half-written answer survive a reload and a kill -9", async () => {
    const world = await newWorld();
    const session = await world.run("Count", [runs("echo x >> runs"), says("Counted.")]);
    const page = await open(world, size, { route: `/sessions/${session.session_id}` });
    await press(page, "Edit");
    await page.getByLabel("Command", { exact: true }).fill("echo y >> runs");
    await page.getByLabel("Prompt").fill("and then tidy up");

    await page.reload();
    expect(await page.getByLabel("Command", { exact: true }).inputValue()).toBe("echo y >> runs");
    expect(await page.getByLabel("Prompt").inputValue()).toBe("and then tidy up");

    await world.killDaemon();
    await sees(page, "Offline.");
    await press(page, "Approve as edited");
    await sees(page, "The daemon did not answer");
    await world.startDaemon();
    await seesNo(page, "Offline.");

    await press(page, "Approve as edited");
    await sees(page, "Counted.");
    expect(world.read(session.workspace_path, "runs")).toBe("y\n");
    expect(await page.getByLabel("Prompt").inputValue()).toBe("and then tidy up");
  });

  test("an answer clears every tab and device, says who gave it, and keeps what another was typing", async () => {
    const world = await newWorld();
    const session = await world.run("Make it", [runs("touch it")]);
    const first = await open(world, size);
    const second = await anotherTab(first, "/inbox");
    const other = await open(world, size === "phone" ? "desk" : "phone");
    await press(other, "Reject…");
    await other.getByLabel("What should it do instead?").fill("use a better name");
    await sees(second, "touch it");

    await press(first, "Approve");
    for (const tab of [first, second]) await sees(tab, "Approved by you");
    await sees(other, `Approved by you on ${size}`);
    for (const page of [first, second, other]) expect(await page.getByRole("article").count()).toBe(0);
    await press(other, "Use as a prompt");
    expect(await other.getByLabel("Prompt").inputValue()).toBe("use a better name");

    // The tab that read the feed for both closes, and the other takes over.
    await second.close();
    world.model.on("Again", runs("touch again"));
    await world.api("POST", `/sessions/${session.session_id}/prompt`, { prompt: "Again" });
    await sees(first, "touch again");
  });

  test("with ten sessions open in ten tabs, an answer goes through and every tab keeps up", async () => {
    const world = await newWorld();
    const start = (n: number) => world.run(`Task ${n}.`, [runs(`touch file${n}`), says(`Made file ${n}.`)]);
    const sessions = await Promise.all(Array.from({ length: 10 }, (_, n) => start(n)));
    const inbox = await open(world, size);
    const tabs = [];
    for (const [n, { session_id }] of sessions.entries()) {
      tabs.push(await anotherTab(inbox, `/sessions/${session_id}`));
      await sees(tabs[n] ?? inbox, `touch file${n}`);
    }
    expect(await inbox.evaluate(() => performance.getEntriesByType("navigation")[0]?.toJSON().nextHopProtocol)).toBe(
      "http/1.1",
    );

    await press(tabs[0] ?? inbox, "Approve");
    for (const session of sessions.slice(1)) await world.answer(await world.request(session), { approved: true });
    for (const [n, tab] of tabs.entries()) await sees(tab, `Made file ${n}.`);
    await sees(inbox, "Nothing needs you");
  });
});

test("words for a subagent that came too late become a prompt of its parent", async () => {
  const world = await newWorld();
  world.model.on("Make the file", runs("touch it"));
  await world.run("Hand it on", [calls("subagent", { goal: "Make the file" })]);
  const page = await open(world, "phone");
  await press(page, "Reject…");
  await page.getByLabel("What should it do instead?").fill("use a better name");
  const [request] = (await world.api<Schemas["InteractionList"]>("GET", "/interactions")).interactions;
  await world.api("POST", `/interactions/${request?.interaction_id}/resolve`, { approved: true });

  await press(page, "Use as a prompt");
  await sees(page, "Hand it on");
  expect(await page.getByLabel("Prompt").inputValue()).toBe("use a better name");
});

test("after time with no network it shows what happened meanwhile, and a reply in progress only once", async () => {
  const world = await newWorld();
  const [held, release] = gate();
  const session = await world.run("Write", [runs("touch it"), says(["First half, ", held, "second half."])]);
  const request = await world.request(session);
  const page = await open(world, "phone");
  await sees(page, "touch it");

  await page.context().setOffline(true);
  await sees(page, "Offline.");
  const bea = await world.api<Schemas["Token"]>("POST", "/tokens", { owner: "bea", role: "approver" });
  await world.answer(request, { approved: true }, bea.token ?? "");
  await page.context().setOffline(false);
  await sees(page, "Approved by bea");

  await visit(page, `/sessions/${session.session_id}`);
  await sees(page, "First half,");
  await page.context().setOffline(true);
  await sees(page, "Offline.");
  await page.context().setOffline(false);
  await seesNo(page, "Offline.");
  await sees(page, /^First half,\s*$/);
  release();
  await sees(page, "Done ·");
  expect(await page.locator(".markdown").allTextContents()).toEqual(["First half, second half."]);
});

test("it asks for nothing while nothing happens, and dials again after a sleep", async () => {
  const world = await newWorld();
  const page = await open(world, "desk");
  await page.clock.install();
  const asked: string[] = [];
  page.on("request", (request) => asked.push(new URL(request.url()).pathname));
  await page.reload();
  await sees(page, "Nothing needs you");
  await page.clock.pauseAt(await page.evaluate(() => Date.now() + 5000));
  await world.request(await world.run("Wait", [runs("touch it")]));
  await eventually(async () => {
    await page.clock.runFor(50);
    expect(asked.at(-1)).toMatch(/sessions\/\w+\/events/);
  });

  asked.length = 0;
  await page.clock.runFor(25_000);
  expect(asked).toEqual([]);

  await page.clock.fastForward("08:00:00");
  await page.clock.resume();
  await eventually(() => expect(asked).toContain("/sayso/events"));
});

test("a hidden tab lets go of its transcript, and catches up when it is shown", async () => {
  const world = await newWorld();
  const session = await world.run("Make it", [runs("touch it"), says("Made it.")]);
  const page = await open(world, "phone");
  const streaming = page.waitForResponse(/events\?after=/);
  await visit(page, `/sessions/${session.session_id}`);
  const stream = (await streaming).request();
  const hide = (value: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);

  await Promise.all([page.waitForEvent("requestfailed", (request) => request === stream), hide(true)]);
  await world.answer(await world.request(session), { approved: true });
  await world.idle(session);
  await hide(false);
  await sees(page, "Made it.");
});

test("after a backup is restored, what it lacks goes and its request waits again", async () => {
  const world = await newWorld();
  const session = await world.run("Make it", [runs("touch it"), says("Made it.")]);
  const page = await open(world, "desk", { route: `/sessions/${session.session_id}` });
  await sees(page, "touch it");
  world.sayso("backup", "before.db");
  await press(page, "Approve");
  await sees(page, "Made it.");

  world.sayso("stop", "--force");
  world.sayso("database", "restore", "before.db");
  await world.startDaemon();
  await sees(page, "Restored from a backup");
  await seesNo(page, "Made it.");
  await sees(page.getByRole("article"), "may have run");
});

test("where it may have a service worker, it opens while the daemon is down", async () => {
  const world = await newWorld();
  await world.run("Make it", [runs("touch it")]);
  const page = await open(world, "phone", { base: world.url("127.0.0.1") });
  await eventually(async () =>
    expect(await page.evaluate(() => Boolean(navigator.serviceWorker.controller))).toBe(true),
  );

  await world.killDaemon();
  await page.reload();
  await sees(page, "Offline.");
  await world.startDaemon();
  await press(page, "Approve");
  await sees(page, "Approved by you");
});
