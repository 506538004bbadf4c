// Takes the screenshots in docs/images from the real daemon, with a scripted model.

import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { newWorld, open, sees } from "../harness/browser";
import { setScene } from "../harness/scene";
import { REPOSITORY } from "../harness/world";

test("screenshots", async () => {
  const world = await newWorld({ model: "scripted" });
  const route = `/sessions/${(await setScene(world)).session_id}`;
  const shoot = async (name: string, page: Page) => {
    await sees(page, "One more thing");
    await page.getByRole("button", { name: "Approve", exact: true, disabled: false }).first().waitFor();
    await page
      .getByRole("button", { name: "Approve", exact: true, disabled: true })
      .first()
      .waitFor({ state: "detached" });
    expect(await page.locator("body").innerText()).not.toContain(world.root);
    await page.screenshot({ path: join(REPOSITORY, `docs/images/${name}.webp`), quality: 88, animations: "disabled" });
  };
  const desk = { viewport: { width: 1180, height: 820 }, deviceScaleFactor: 1.5 };
  await shoot("web-inbox", await open(world, "desk", desk));
  await shoot("web-session", await open(world, "desk", { ...desk, route, colorScheme: "dark" }));
  await shoot("web-phone", await open(world, "phone", { deviceScaleFactor: 2, colorScheme: "dark" }));
});
