// Names who decided: a person by the name of their device, where we may know it.

import { signal } from "@preact/signals";
import { allPages, api } from "../api/client";
import type { DecidedBy } from "../api/types";
import { caller, mayWork } from "../state/auth";
import { oneAtATime } from "../state/resource";
import { ownerName } from "../text/format";
import { deciderOf } from "../text/policies";
import { message, prose } from "../text/visible";

const names = signal<ReadonlyMap<string, string>>(new Map());
const sought = new Set<string>();

export function listTokens() {
  return allPages(
    (query) => api.GET("/tokens", { params: { query } }),
    (page) => page.tokens,
  );
}

const learnNames = oneAtATime(async () => {
  const tokens = await listTokens().catch(() => []);
  names.value = new Map([
    ...names.value,
    ...tokens.flatMap(({ token_id, name }) => (name ? [[token_id, name] as const] : [])),
  ]);
});

export function Decider({ of }: { of: DecidedBy }) {
  if (of.kind !== "person") return <>{message(deciderOf(of))}</>;
  const me = caller.value;
  if (of.token_id === me?.token_id) return <>you</>;
  if (of.token_id && mayWork.value && !sought.has(of.token_id)) {
    sought.add(of.token_id);
    learnNames();
  }
  const device = names.value.get(of.token_id ?? "");
  const owner = ownerName(of.owner ?? "someone");
  if (of.owner === me?.owner) return <>{prose(device ? `you on ${device}` : "you elsewhere")}</>;
  return <>{prose(device ? `${owner} on ${device}` : owner)}</>;
}
