// Signing in and out, the first run, installing, notifications and the oversight pages.

import { expect, test } from "vitest";
import type { Schemas } from "../../src/api/types";
import {
  BOTH,
  expectAccessible,
  firstLoadBytes,
  newDevice,
  newWorld,
  open,
  press,
  sees,
  seesNo,
  visit,
} from "../harness/browser";
import { runs } from "../harness/model";
import { eventually } from "../harness/world";

test("a code signs in one device, once, and revoking that signs it out at once", async () => {
  const world = await newWorld();
  const desk = await open(world, "desk", { route: "/oversight/access" });
  expect(desk.url()).not.toContain("pair=");
  await press(desk, "Pair a device");
  await desk.getByLabel("Its role").selectOption("approver");
  await press(desk, "Show the code");
  await desk.getByRole("img", { name: "QR code" }).waitFor();
  const code = (await desk.locator(".pairing .figure").textContent()) ?? "";
  await expectAccessible(desk);

  const phone = await (await newDevice("phone")).newPage();
  await phone.goto(`${world.url()}/`);
  await phone.getByLabel("Pairing code or token").fill(code.toLowerCase());
  await expectAccessible(phone);
  await press(phone, "Sign in");
  await sees(phone, "Nothing needs you");

  await press(desk, "Close");
  await press(desk.getByRole("listitem").filter({ hasText: "approver" }), "Revoke");
  await press(desk.getByRole("dialog"), "Revoke");
  await sees(phone, "Sign in to Sayso");
  await phone.goto(`${world.url()}/ui/#pair=${code}`);
  await sees(phone.getByRole("alert"), /code/);

  await press(desk, "New token");
  await desk.getByLabel("Name").fill("pasted");
  await press(desk, "Make token");
  await phone.getByLabel("Pairing code or token").fill((await desk.locator(".secret pre").textContent()) ?? "");
  await press(phone, "Sign in");
  await sees(phone, "Nothing needs you");

  for (const page of [desk, phone]) {
    await visit(page, "/settings");
    await press(page, "Sign out");
    await sees(page, "Sign in to Sayso");
  }
  const { tokens } = await world.api<Schemas["TokenList"]>("GET", "/tokens");
  expect(tokens.map(({ name }) => name)).toEqual(["pasted"]);
});

test("a second link for a browser that is signed in is spent, and adds no device", async () => {
  const world = await newWorld();
  const page = await open(world, "desk");
  const devices = () => world.api<Schemas["TokenList"]>("GET", "/tokens");
  const before = await devices();
  const { code, url } = await world.api<Schemas["Pairing"]>("POST", "/pairings", { next: "/settings" });
  await page.goto(url ?? "");
  await sees(page, "Signed in as local");
  expect(await devices()).toEqual(before);
  await expect(world.api("POST", "/pair", { code })).rejects.toThrow("bad_code");
});

test("with no model, the first page says what to do", async () => {
  const page = await open(await newWorld({ model: null }), "phone");
  await sees(page, "Connect a model");
  await sees(page, "sayso login anthropic");
  await expectAccessible(page);
});

test.each(BOTH)("on a %s, oversight shows decisions, grants, spend and executors as they change", async (size) => {
  const world = await newWorld({ config: '[policy]\ndeny = ["shell(rm *)"]' });
  const page = await open(world, size, { route: "/oversight" });
  await sees(page, "No decisions yet");
  const session = await world.run("Tidy", [runs("rm a"), runs("touch b")], {
    repo_path: world.project("shop", { a: "" }),
  });
  await world.answer(await world.request(session), { approved: true, scope: "always" });
  await world.idle(session);

  await eventually(async () => expect(await page.locator(".subject").allTextContents()).toEqual(["touch b", "rm a"]));
  await sees(page, "Refused by the rule shell(rm *)");
  await expectAccessible(page);
  await page.getByRole("radio", { name: "Refused" }).check();
  await seesNo(page, "touch b");

  await page.getByRole("link", { name: "Grants" }).click();
  await sees(page, "Always in shop");
  await expectAccessible(page);
  await press(page, "Revoke");
  await sees(page, "No grants");

  await page.getByRole("link", { name: "Spend" }).click();
  const { total } = await world.api<Schemas["UsageList"]>("GET", "/usage");
  await page.getByRole("img", { name: `$${total.known_cost_usd.toFixed(2)}` }).waitFor();
  await expectAccessible(page);

  for (const [route, text] of [
    ["/oversight/executors", "Online"],
    ["/sessions", "Idle"],
    ["/settings", "only over HTTPS"],
  ] as const) {
    await visit(page, route);
    await sees(page.getByRole("main"), text);
    await expectAccessible(page);
  }
});

test("it can be installed, and its first load is under 150 KB", async () => {
  const world = await newWorld();
  const page = await open(world, "phone", { base: world.url("127.0.0.1") });
  const { errors, data } = await (await page.context().newCDPSession(page)).send("Page.getAppManifest");
  expect(errors).toEqual([]);
  for (const { src } of JSON.parse(data ?? "").icons) {
    expect((await page.request.get(new URL(src, page.url()).href)).headers()["content-type"]).toBe("image/png");
  }
  expect(await firstLoadBytes(world)).toBeLessThan(150_000);
});

test("a push is shown as a notification, which goes once its request is answered", async () => {
  const world = await newWorld();
  const request = await world.request(await world.run("Make it", [runs("touch it")]));
  const page = await open(world, "desk", { base: world.url("127.0.0.1"), permissions: ["notifications"] });
  await page.evaluate(async () => void (await navigator.serviceWorker.ready));
  const devtools = await page.context().newCDPSession(page);
  const registered = new Promise<string>((resolve) =>
    devtools.on(
      "ServiceWorker.workerRegistrationUpdated",
      ({ registrations: [one] }) => one && resolve(one.registrationId),
    ),
  );
  await devtools.send("ServiceWorker.enable");
  const shown = () =>
    page.evaluate(async () =>
      (await (await navigator.serviceWorker.ready).getNotifications()).map(({ title, data }) => [title, data]),
    );

  const route = `#/interactions/${request.interaction_id}`;
  const data = JSON.stringify({
    type: "interaction_requested",
    title: "Make it",
    body: "touch it",
    route,
    tag: request.interaction_id,
  });
  const delivery = { origin: new URL(page.url()).origin, registrationId: await registered, data };
  await eventually(async () => {
    await devtools.send("ServiceWorker.deliverPushMessage", delivery);
    expect(await shown()).toEqual([["Make it", route]]);
  });
  await world.answer(request, { approved: true });
  await eventually(async () => expect(await shown()).toEqual([]));
});
