// This browser's choice of light or dark.

import { effect } from "@preact/signals";
import { hasShortcuts } from "./keys";
import { stored } from "./stored";

export const theme = stored<"system" | "light" | "dark">("theme", "system");

export function applyLook(): void {
  effect(() => {
    Object.assign(document.documentElement.dataset, { theme: theme.value, shortcuts: hasShortcuts.value });
    // The first is the colour of a phone's status bar in the light, and the second in the dark.
    for (const [index, meta] of document.querySelectorAll<HTMLMetaElement>("meta[name=theme-color]").entries()) {
      const scheme = index === 0 ? "light" : "dark";
      meta.media = { system: `(prefers-color-scheme: ${scheme})`, light: "not all", dark: "not all", [scheme]: "all" }[
        theme.value
      ];
    }
  });
}
