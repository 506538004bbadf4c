// Gives each test a world and the means to open it in the system's Chromium. A test fails if a page throws, breaks
// its content security policy, opens a native dialog or asks another host for anything.

import { execFileSync } from "node:child_process";
import axe from "axe-core";
import { type Browser, type BrowserContext, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import type { Schemas } from "../../src/api/types";
import { LAN_HOST, PATIENCE_MS, type Setting, World } from "./world";

export const SIZES = {
  phone: { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true },
  desk: { viewport: { width: 1280, height: 800 } },
} satisfies Record<string, BrowserContextOptions>;

export type Size = keyof typeof SIZES;
export const BOTH: Size[] = ["phone", "desk"];

let browser: Browser;

beforeAll(async () => {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const hosts = `--host-resolver-rules=MAP ${LAN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`;
  browser = await chromium.launch({ executablePath, args: [hosts, "--no-proxy-server", "--font-render-hinting=none"] });
});

afterAll(() => browser.close());

export async function newWorld(setting?: Setting): Promise<World> {
  const world = new World();
  onTestFinished(() => world.stop());
  return world.start(setting);
}

/** One browser profile, whose tabs share storage and connections. */
export async function newDevice(size: Size, options?: BrowserContextOptions): Promise<BrowserContext> {
  const device = await browser.newContext({ ...SIZES[size], locale: "en-US", ...options });
  device.setDefaultTimeout(PATIENCE_MS);
  const faults: string[] = [];
  device.on("weberror", (fault) => faults.push(String(fault.error().stack)));
  device.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
  device.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
  device.on("request", (request) => {
    const { protocol, hostname } = new URL(request.url());
    if (protocol.startsWith("http") && ![LAN_HOST, "127.0.0.1"].includes(hostname)) faults.push(request.url());
  });
  onTestFinished(async () => {
    await device.close();
    expect(faults).toEqual([]);
  });
  return device;
}

export interface Opening extends BrowserContextOptions {
  route?: string;
  role?: Schemas["Role"];
  /** The API's root, if not the plain-HTTP one. */
  base?: string;
}

/** Pairs a new device by its link, as a person would. */
export async function open(world: World, size: Size, { route = "/inbox", role, base, ...options }: Opening = {}) {
  const page = await (await newDevice(size, options)).newPage();
  const { code } = await world.api<Schemas["Pairing"]>("POST", "/pairings", { role, name: size });
  await page.goto(`${base ?? world.url()}/ui/#${new URLSearchParams({ pair: code ?? "", next: route })}`);
  await page.getByRole("heading", { level: 1 }).waitFor();
  return page;
}

export async function anotherTab(page: Page, route: string): Promise<Page> {
  const tab = await page.context().newPage();
  await tab.goto(new URL(`#${route}`, page.url()).href);
  return tab;
}

export async function visit(page: Page, route: string): Promise<void> {
  await page.goto(new URL(`#${route}`, page.url()).href);
}

type Scope = Pick<Page, "getByRole" | "getByText">;

export function press(scope: Scope, name: string): Promise<void> {
  return scope.getByRole("button", { name, exact: true }).click();
}

export function sees(scope: Scope, text: string | RegExp): Promise<void> {
  return scope.getByText(text).filter({ visible: true }).first().waitFor();
}

export function seesNo(scope: Scope, text: string | RegExp): Promise<void> {
  return scope.getByText(text).filter({ visible: true }).first().waitFor({ state: "detached" });
}

/** No finding of axe that is serious or worse, in light or dark, and nothing wider than the screen. */
export async function expectAccessible(page: Page): Promise<void> {
  await page.evaluate(`window.axe || (() => { ${axe.source} })(), null`);
  const rules: Record<"dark" | "light", axe.RunOptions> = {
    dark: { runOnly: ["color-contrast"] },
    light: { rules: { "target-size": { enabled: true } } },
  };
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    const findings = await page.evaluate(async (options) => {
      const { violations } = await (window as unknown as { axe: typeof axe }).axe.run({
        ...options,
        resultTypes: ["violations"],
      });
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      return serious.flatMap(({ id, nodes }) =>
        nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
      );
    }, rules[colorScheme]);
    expect(findings, colorScheme).toEqual([]);
  }
  const tooWide = await page.evaluate(() =>
    [...document.querySelectorAll("html, .scroller, dialog")].some((box) => box.scrollWidth > box.clientWidth),
  );
  expect(tooWide).toBe(false);
}

/** All that a new browser receives up to its first inbox, headers included, straight from the daemon. */
export async function firstLoadBytes(world: World): Promise<number> {
  const page = await open(world, "phone", { base: world.direct() });
  await page.locator(".empty, article").first().waitFor();
  return page.evaluate(() =>
    performance
      .getEntries()
      .reduce((sum, entry) => sum + (entry instanceof PerformanceResourceTiming ? entry.transferSize : 0), 0),
  );
}
