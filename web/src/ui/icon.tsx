// Icons. They only ever go with words, so screen readers skip them.

import type { IconNode } from "lucide";
import { h } from "preact";

export function Icon({ of, class: extra = "" }: { of: IconNode; class?: string }) {
  return (
    <svg class={`icon ${extra}`} viewBox="0 0 24 24" aria-hidden="true">
      {of.map(([tag, attributes]) => h(tag, { ...attributes }))}
    </svg>
  );
}

export function Logo() {
  return <img class="logo" src="./icon.svg" alt="" />;
}

export function Spinner() {
  return <span class="spinner" aria-hidden="true" />;
}
