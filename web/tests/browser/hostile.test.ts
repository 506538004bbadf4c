// What a model or a tool says stays text. The harness also fails on any script error, dialog or outside request.

import { expect, test } from "vitest";
import { BOTH, expectAccessible, newWorld, open, press, sees, visit } from "../harness/browser";
import { calls, runs, says } from "../harness/model";

const HTML = '<img src=x onerror="alert(1)"><script>alert(2)</script><iframe src="https://elsewhere.test"></iframe>';
const MARKDOWN = [
  HTML,
  "![tracker](https://elsewhere.test/pixel.png) ![inline](data:image/svg+xml,<svg/onload=alert(3)>)",
  "[click](javascript:alert(4)) [here](JaVaScRiPt&#58;alert(5)) [or here](#pair=CODE) <javascript:alert(6)>",
  "[docs](https://elsewhere.test/docs) @channel <!everyone> \x1b]0;title\x07",
  `${"> ".repeat(200)}deep`,
  "w".repeat(3000),
].join("\n\n");

test.each(BOTH)("on a %s, HTML, links, images and escapes stay text", async (size) => {
  const world = await newWorld();
  const script = [
    calls("write_file", { path: "<b>bold.html", content: `${HTML}\n-- not a header\n` }, MARKDOWN),
    calls("ask_user", { questions: [{ question: HTML, options: [{ label: HTML }, { label: "b" }] }] }),
    runs(String.raw`cat ./*.html; printf '\033[31mred\033[0m \033]8;;https://elsewhere.test\007'`),
    says(MARKDOWN),
  ];
  const session = await world.run(`Say ${HTML.replaceAll('"', "")}`, script, { title: HTML });
  const page = await open(world, size);
  const planted = () => page.locator("main :is(script, iframe, img, b, a[href^=javascript i], a[href*=pair])").count();

  await sees(page.locator(".diff"), "<script>alert(2)</script>");
  await sees(page, "<b>bold.html");
  expect(await planted()).toBe(0);
  await press(page, "Approve");
  await page.getByRole("radio", { name: HTML }).check();
  await press(page, "Send answer");
  await sees(page, "cat ./*.html");
  await press(page, "Approve");
  await world.idle(session);

  await visit(page, `/sessions/${session.session_id}`);
  await page.locator("summary", { hasText: "cat ./*.html" }).click();
  expect(await page.locator(".output").textContent()).toContain("red ESC]8;;https://elsewhere.testBEL");
  for (const text of ["[click](javascript:alert(4))", "@channel <!everyone>", "Image: tracker"]) await sees(page, text);
  expect(await planted()).toBe(0);
  const links = await page.locator(".markdown a").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
  expect(new Set(links)).toEqual(new Set(["https://elsewhere.test/pixel.png", "https://elsewhere.test/docs"]));
  await expectAccessible(page);
});

test("nothing in a command can hide: not behind bidi, a carriage return, blank lines or a wide line", async () => {
  const world = await newWorld();
  const command = `echo safe\u202e;\u200b touch a\rb\u00a0c${" ".repeat(600)}; touch wide${"\n".repeat(60)}touch low`;
  await world.run("Hide", [runs(command)]);
  const page = await open(world, "phone");
  const shown = page.locator(".command pre");
  await shown.waitFor();
  expect(await shown.locator(".hidden-character").allTextContents()).toEqual(["U+202E", "U+200B", "CR", "U+00A0"]);
  expect(await shown.textContent()).toMatch(/touch wide\n+touch low$/);
  expect(
    await shown.evaluate((box) => box.scrollWidth <= box.clientWidth && box.scrollHeight <= box.clientHeight),
  ).toBe(true);
});

test("a diff that the daemon had to cut says so, and the whole call can be read", async () => {
  const world = await newWorld();
  const filler = `${"x".repeat(999)}\n`.repeat(400);
  await world.run("Bury it", [
    calls("write_file", { path: "big.txt", content: `${filler}buried in the middle\n${filler}` }),
  ]);
  const page = await open(world, "desk");
  await sees(page, "The diff does not show all of this change.");
  await press(page, "Show the whole call");
  await sees(page, "buried in the middle");
});
