// The roster: every session, live, with those that need a person first.

import { useSignal } from "@preact/signals";
import { MessagesSquare, Plus, Search } from "lucide";
import { useState } from "preact/hooks";
import { api, upTo } from "../api/client";
import type { Session } from "../api/types";
import { mayWork } from "../state/auth";
import { useKeys } from "../state/keys";
import { useResource } from "../state/resource";
import { epoch, sessions, unlisted } from "../state/roster";
import { dollars, lastPart, projectOf, titleOf } from "../text/format";
import { prose } from "../text/visible";
import { Button } from "../ui/button";
import { Icon } from "../ui/icon";
import { Empty, Failure, Loading } from "../ui/notice";
import { Page } from "../ui/page";
import { StatusMark } from "../ui/status";
import { Age } from "../ui/time";

const ROWS_AT_ONCE = 100;
const GROUPS = ["Needs you", "Working", "Idle", "Closed"];

function rankOf({ status, pending }: Session): number {
  return pending > 0 ? 0 : status === "running" ? 1 : status === "closed" ? 3 : 2;
}

/** Those at work keep the order of their starts, so that they do not trade places with each event. */
export function byUrgency(a: Session, b: Session): number {
  const time = (session: Session) => Date.parse(rankOf(session) < 2 ? session.created_at : session.updated_at);
  return rankOf(a) - rankOf(b) || time(b) - time(a);
}

export function matches(session: Session, query: string): boolean {
  const { title, project, branch, agent, model, owner, session_id } = session;
  const text = [title, project, branch, agent, model, owner, session_id].join(" ").toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

export function Sessions() {
  const typed = useSignal("");
  const [room, setRoom] = useState(ROWS_AT_ONCE);
  useKeys({ "/": () => document.getElementById("search")?.focus() });
  const query = typed.value.trim();
  // The feed lists only the newest, so older ones are the daemon's to find.
  const older = useResource(
    unlisted.value.sessions > 0 ? "older" : null,
    () => search(query, room),
    `${room} ${query}`,
  );
  const all = new Map([
    ...(older.value ?? []).map((session) => [session.session_id, session] as const),
    ...sessions.value,
  ]);
  const found = [...all.values()].filter((session) => !session.parent_id && matches(session, query)).sort(byUrgency);
  const shown = found.slice(0, room);
  const start = mayWork.value && (
    <a class="button primary" href="#/new">
      <Icon of={Plus} /> New session
    </a>
  );
  return (
    <Page title="Sessions" aside={start}>
      <label class="search">
        <Icon of={Search} />
        <input
          id="search"
          type="search"
          aria-label="Search the sessions"
          placeholder="Search by title, project or branch"
          value={typed.value}
          onInput={(event) => (typed.value = event.currentTarget.value)}
        />
      </label>
      <Failure error={older.error} />
      {epoch.value === 0 && <Loading />}
      {epoch.value > 0 && found.length === 0 && (
        <Empty icon={MessagesSquare} title={query ? "No session matches" : "No sessions yet"} />
      )}
      {GROUPS.map((name, rank) => (
        <Group key={name} name={name} members={shown.filter((session) => rankOf(session) === rank)} />
      ))}
      {found.length > room && <Button onClick={() => setRoom(room + ROWS_AT_ONCE)}>Show more</Button>}
    </Page>
  );
}

/** One more than there is room for, if there are that many. */
function search(q: string, room: number): Promise<Session[]> {
  return upTo(
    room + 1,
    (page) => api.GET("/sessions", { params: { query: { ...page, q: q || undefined, top_level: true } } }),
    (page) => page.sessions,
  );
}

function Group({ name, members }: { name: string; members: Session[] }) {
  if (members.length === 0) return null;
  return (
    <section class="group">
      <h2 class="label">{name}</h2>
      <ul class="rows">
        {members.map((session) => (
          <li key={session.session_id}>
            <Row session={session} />
          </li>
        ))}
      </ul>
    </section>
  );
}

function Row({ session }: { session: Session }) {
  const { session_id, agent, model, usage, pending, updated_at } = session;
  const facts = [
    projectOf(session),
    agent === "builtin" ? lastPart(model) : agent,
    usage.cost_usd && dollars(usage.cost_usd),
  ];
  return (
    <a class="row" href={`#/sessions/${session_id}`}>
      <StatusMark session={session} />
      <span class="row-main">
        <span class="row-title">{prose(titleOf(session))}</span>
        <span class="hint">{prose(facts.filter(Boolean).join(" · "))}</span>
      </span>
      {pending > 1 && <span class="count">{pending}</span>}
      <Age of={updated_at} />
    </a>
  );
}
