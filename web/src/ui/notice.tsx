// What stands in for content: failures, warnings, waits and empty lists.

import { CircleAlert, type IconNode, Info, TriangleAlert } from "lucide";
import type { ComponentChildren } from "preact";
import { ApiError } from "../api/client";
import type { Resource } from "../state/resource";
import { sentence } from "../text/format";
import { message } from "../text/visible";
import { Icon, Spinner } from "./icon";

const ICONS = { info: Info, warn: TriangleAlert, bad: CircleAlert };

export function Notice({ tone, children }: { tone: keyof typeof ICONS; children: ComponentChildren }) {
  return (
    <div class={`notice tone-${tone}`}>
      <Icon of={ICONS[tone]} />
      <div>{children}</div>
    </div>
  );
}

export function Failure({ error }: { error?: Error }) {
  if (!error) return null;
  return (
    <div role="alert">
      <Notice tone="bad">
        {message(sentence(error.message))}
        {error instanceof ApiError && error.hint && <p class="hint">{message(sentence(error.hint))}</p>}
      </Notice>
    </div>
  );
}

export function Empty({ icon, title, children }: { icon: IconNode; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <span class="empty-icon">
        <Icon of={icon} />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading() {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <Spinner />
    </div>
  );
}

/** A failure to refresh leaves the last value on show, since the banner already says that we are offline. */
export function Loaded<T>({ from, children }: { from: Resource<T>; children: (value: T) => ComponentChildren }) {
  const isOffline = from.error instanceof ApiError && from.error.status === 0;
  if (from.value === undefined) return from.error ? <Failure error={from.error} /> : <Loading />;
  return (
    <>
      {!isOffline && <Failure error={from.error} />}
      {children(from.value)}
    </>
  );
}
