// The frame that pages share.

import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { pendingCount } from "../state/roster";
import { spelled } from "../text/hidden";

interface Props {
  title: string;
  aside?: ComponentChildren;
  tabs?: ComponentChildren;
  isWide?: boolean;
  children: ComponentChildren;
}

export function Page({ title, aside, tabs, isWide, children }: Props) {
  return (
    <>
      <header class="bar">
        <div class="bar-row">
          <h1>{title}</h1>
          <TabTitle text={title} />
          {aside}
        </div>
        {tabs}
      </header>
      <Scroller>
        <div class={isWide ? "column wide" : "column"}>{children}</div>
      </Scroller>
    </>
  );
}

export function Scroller({ children }: { children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be within a keyboard's reach.
    <div class="scroller" tabIndex={0}>
      {children}
    </div>
  );
}

export function TabTitle({ text }: { text: string }) {
  const count = pendingCount.value;
  useEffect(() => {
    document.title = `${count ? `(${count}) ` : ""}${spelled(text)} · Sayso`;
  }, [text, count]);
  return null;
}

export function Tabs({ label, current, links }: { label: string; current: string; links: [string, string][] }) {
  return (
    <nav class="tabs" aria-label={label}>
      {links.map(([href, text]) => (
        <a key={href} href={href} aria-current={href === current ? "page" : undefined}>
          {text}
        </a>
      ))}
    </nav>
  );
}
