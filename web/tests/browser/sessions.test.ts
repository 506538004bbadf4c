// Starting a session, following it, steering it, and taking its work.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Schemas } from "../../src/api/types";
import { BOTH, expectAccessible, newWorld, open, press, sees, seesNo, visit } from "../harness/browser";
import { longSession } from "../harness/long";
import { calls, gate, runs, says } from "../harness/model";
import { eventually, REPOSITORY } from "../harness/world";

describe.each(BOTH)("on a %s", (size) => {
  test("a session is started with an image, and streams its words, output, to-dos and subagent", async () => {
    const world = await newWorld();
    const folder = world.project("shop", { "a.txt": "" });
    const [held, release] = gate();
    world.model.on(
      "Check the links",
      calls("shell", { command: "echo online", access: "network" }),
      says("They work."),
    );
    world.model.on(
      "Build the page",
      {
        says: ["Starting **now**", held],
        calls: [["todo", { todos: [{ content: "Build it", status: "in_progress" }] }]],
      },
      runs("echo step $((1 + 1)); until [ -e go ]; do sleep 0.05; done"),
      calls("subagent", { goal: "Check the links" }),
      says("| Page | State |\n|---|---|\n| Home | built |"),
    );
    const page = await open(world, size, { route: "/new" });
    await page.getByLabel("Prompt").fill("Build the page");
    await page.locator("input[type=file]").setInputFiles(join(REPOSITORY, "web/public/icon-192.png"));
    await page.getByLabel("Folder or repository").fill(`${folder}-typo`);
    await page.getByLabel("Work in a new worktree").check();
    await press(page, "Start session");
    await sees(page.getByRole("alert"), "shop-typo");
    await page.reload();
    await page.getByAltText("Attachment 1").waitFor();
    await expectAccessible(page);
    await page.getByLabel("Folder or repository").fill(folder);
    await press(page, "Start session");

    await page.locator(".markdown strong", { hasText: "now" }).waitFor();
    await page.locator(".pictures img").waitFor();
    expect(world.model.heard).toContain("data:image/png;base64,");
    release();
    await sees(page, "step 2");
    await sees(page, "0 of 1 done");
    await expectAccessible(page);
    const [session] = (await world.api<Schemas["SessionList"]>("GET", "/sessions")).sessions;
    expect(session).toMatchObject({ workspace: "worktree", approval_policy: "auto" });
    world.write(`${session?.workspace_path}/go`, "");

    await sees(page.getByRole("article"), "Reaches the network");
    await press(page, "Approve");
    await page.getByRole("cell", { name: "built" }).waitFor();
    await seesNo(page, "step 2");
    await page.locator("summary", { hasText: "echo step" }).click();
    for (const text of ["step 2", "Allowed by the auto policy"]) await sees(page, text);
    await page.getByRole("link", { name: "See its transcript" }).click();
    await sees(page, "They work.");
  });

  test("its changes are shown, downloaded, published, forked and undone", async () => {
    const world = await newWorld();
    const folder = world.project("shop", { "price.py": "TAX = 0.19\n" });
    world.git(world.root, "init", "--bare", "origin.git");
    world.git(folder, "remote", "add", "origin", join(world.root, "origin.git"));
    const script = [runs("echo 'TAX = 0.10' > price.py; echo hello > 'café menu.txt'")];
    const session = await world.run("Lower the tax", script, {
      repo_path: folder,
      workspace: "worktree",
      approval_policy: "auto",
    });
    await world.idle(session);
    const route = `/sessions/${session.session_id}/changes`;
    const page = await open(world, size, { route });
    for (const text of ["2 files changed", "TAX = 0.10", "café menu.txt", "hello"]) await sees(page, text);
    await expectAccessible(page);

    const downloaded = async (name: string) =>
      (await Promise.all([page.waitForEvent("download"), press(page, name)]))[0].path();
    expect(readFileSync(await downloaded("Patch"), "utf8")).toContain("+TAX = 0.10");
    expect(execFileSync("tar", ["-xzOf", await downloaded("Archive"), "price.py"], { encoding: "utf8" })).toBe(
      "TAX = 0.10\n",
    );

    const dialog = page.getByRole("dialog");
    await press(page, "Publish");
    await dialog.getByLabel("Branch", { exact: true }).fill("lower-tax");
    await expectAccessible(page);
    await press(dialog, "Publish");
    await sees(dialog, "Pushed");
    expect(world.git(join(world.root, "origin.git"), "show", "lower-tax:price.py")).toBe("TAX = 0.10\n");
    await press(dialog, "Close");

    await press(page, "Fork");
    await dialog.getByLabel("Title").fill("Another way");
    await press(dialog, "Fork");
    await page.getByRole("heading", { name: "Another way" }).waitFor();

    await visit(page, route);
    world.write(`${session.workspace_path}/price.py`, "TAX = 0.5\n");
    await press(page, "Undo");
    await dialog.getByLabel("Go back to").waitFor();
    await press(dialog, "Undo");
    await sees(dialog.getByRole("alert"), "price.py");
    await press(dialog, "Undo anyway");
    await sees(page, "No changes");
    expect(world.read(session.workspace_path, "price.py")).toBe("TAX = 0.19\n");
  });
});

test("a running turn is queued behind, steered and stopped, and the session found, changed and closed", async () => {
  const world = await newWorld();
  await world.idle(await world.run("Something else", []));
  world.model.on("Go left instead", says(["Going left", new Promise(() => {})]));
  await world.request(await world.run("Go right", [runs("touch right")]));
  const page = await open(world, "desk", { route: "/sessions" });
  const main = page.getByRole("main");
  await sees(main, "Something else");
  await page.getByRole("searchbox").fill("RIGHT");
  await seesNo(main, "Something else");
  await main.getByRole("link", { name: "Go right" }).click();

  const prompt = page.getByLabel("Prompt");
  await prompt.fill("Then rest");
  await prompt.press("Enter");
  await press(page, "Withdraw");
  await seesNo(main, "Then rest");
  await prompt.fill("Go left instead");
  await press(page, "Steer now");
  await sees(page, "Going left");
  expect(await prompt.inputValue()).toBe("");
  await press(page, "Stop");
  await sees(page, "Stopped ·");

  await press(page, "More");
  await press(page, "Settings");
  await page.getByLabel("Title").fill("A walk");
  await page.getByLabel("Policy").selectOption("yolo");
  await press(page, "Save");
  await sees(page, "scripted · yolo");
  await page.keyboard.press("Control+k");
  await page.getByRole("combobox").fill("something");
  await expectAccessible(page);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Something else" }).waitFor();
  await press(page, "More");
  await press(page, "Close session");
  await press(page.getByRole("dialog", { name: "Close this session?" }), "Close session");
  await main.getByRole("heading", { name: "Closed" }).waitFor();
});

test("a prompt whose reply was lost is kept, and sending it again starts no second turn", async () => {
  const world = await newWorld();
  const session = await world.api<Schemas["Session"]>("POST", "/sessions", {});
  const page = await open(world, "phone", {
    route: `/sessions/${session.session_id}`,
    base: world.url("127.0.0.1"),
    serviceWorkers: "block",
  });
  await page.route("**/prompt", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await page.getByLabel("Prompt").fill("Only once");
  await press(page, "Send");
  await sees(page, "The daemon did not answer");
  await sees(page, "Done ·");
  await press(page, "Send");
  await eventually(async () => expect(await page.getByLabel("Prompt").inputValue()).toBe(""));
  expect((await world.api<Schemas["TurnList"]>("GET", `/sessions/${session.session_id}/turns`)).turns).toHaveLength(1);
});

test("a long transcript opens at its end, and holds still as earlier parts come in", async () => {
  const world = await newWorld();
  const session = await longSession(world, 400);
  const page = await open(world, "desk", { route: `/sessions/${session.session_id}` });
  const transcript = page.getByRole("region", { name: "Transcript" });
  const topOf = async (text: string) =>
    (await transcript.getByText(text, { exact: true }).boundingBox())?.y ?? Number.NaN;
  await sees(page, "That was all.");
  await eventually(async () => expect(await topOf("That was all.")).toBeLessThan(800));
  await seesNo(transcript, /^Step 1$/);

  const oldest = (await transcript.getByRole("heading").first().textContent()) ?? "";
  const entries = await page.locator(".entry").count();
  const before = await transcript.evaluate((box) => {
    box.scrollTop = 0;
    return box.querySelector("h4, h5")?.getBoundingClientRect().y ?? Number.NaN;
  });
  await eventually(async () => expect(await page.locator(".entry").count()).toBeGreaterThan(entries));
  expect(Math.abs((await topOf(oldest)) - before)).toBeLessThan(3);

  await transcript.evaluate((box) => box.scrollTo(0, 0));
  await sees(transcript, /^Step 1$/);
  await press(page, "Go to the end");
  expect(await topOf("That was all.")).toBeLessThan(800);
});

test("an outside agent is picked, and its request answered like any other", async () => {
  const command = [process.execPath, join(REPOSITORY, "web/tests/harness/agent.mjs")];
  const world = await newWorld({ model: null, config: `[agents.deployer]\ncommand = ${JSON.stringify(command)}` });
  const page = await open(world, "desk", { route: "/new" });
  await page.getByLabel("Agent", { exact: true }).selectOption("deployer");
  await page.getByLabel("Prompt").fill("Ship it");
  await press(page, "Start session");

  const request = page.getByRole("article");
  for (const text of ["Deploy to staging", "eu-west"]) await sees(request, text);
  await seesNo(request, /^Edit$/);
  await press(request, "Approve");
  await sees(page, "I heard allow_once.");
});
