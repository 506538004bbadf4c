// A session's conversation, live, with the requests that wait at its end.

import { ArrowDown, MessageSquare, X } from "lucide";
import { useEffect, useMemo } from "preact/hooks";
import { api, at } from "../api/client";
import type { Session } from "../api/types";
import { Card } from "../requests/card";
import { mayWork } from "../state/auth";
import { useAction } from "../state/resource";
import { pending } from "../state/roster";
import { sentence } from "../text/format";
import { Markdown } from "../text/markdown";
import { message, prose } from "../text/visible";
import { Button } from "../ui/button";
import { Spinner } from "../ui/icon";
import { Empty, Failure, Loading, Notice } from "../ui/notice";
import { Composer } from "./composer";
import { EntryView, Thinking } from "./entry";
import type { Story } from "./fold";
import { SessionLog } from "./log";
import { useScrolling } from "./scrolling";
import { Todos } from "./todos";

export function Transcript({ session }: { session: Session }) {
  const id = session.session_id;
  const log = useMemo(() => new SessionLog(id), [id]);
  useEffect(() => log.follow(), [log]);
  const { entries, todos, unread, open } = log.story.value;
  const { scroller, isAway, toEnd } = useScrolling(log, entries[0]?.seq);
  const requests = pending.value.filter(
    (request) => request.session_id === id || open.includes(request.interaction_id),
  );
  const isLoaded = log.events.value !== null;
  const isBlank = isLoaded && !log.hasOlder.value && !log.events.value?.some(({ turn_id }) => turn_id);
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be within a keyboard's reach. */}
      <section class="scroller" ref={scroller} tabIndex={0} aria-label="Transcript">
        <div class="column transcript">
          <Failure error={log.error.value} />
          {!isLoaded && !log.error.value && <Loading />}
          {log.hasOlder.value && (
            <Button look="quiet" onClick={log.loadOlder}>
              Show earlier
            </Button>
          )}
          {entries.map((entry) => (
            <div key={entry.seq} class={`entry entry-${entry.kind} ${entry.isUndone ? "undone" : ""}`}>
              <EntryView entry={entry} log={log} />
            </div>
          ))}
          {isBlank && <Empty icon={MessageSquare} title="Nothing has been said yet" />}
          <Live log={log} session={session} />
          {isLoaded &&
            requests.map((request, index) => (
              <Card key={request.interaction_id} interaction={request} within={id} isSelected={index === 0} />
            ))}
          {unread.map(({ key, ...prompt }) => (
            <Unread key={key} sessionId={id} {...prompt} />
          ))}
        </div>
      </section>
      <div class="dock">
        {isAway && (
          <div class="to-end">
            <Button icon={ArrowDown} label="Go to the end" onClick={toEnd} />
          </div>
        )}
        <Todos todos={todos} />
        <Composer session={session} onSent={toEnd} />
      </div>
    </>
  );
}

function Live({ log, session }: { log: SessionLog; session: Session }) {
  const draft = log.draft.value;
  if (session.waiting_message) return <Notice tone="warn">{message(sentence(session.waiting_message))}</Notice>;
  return (
    <>
      {draft?.thinking && <Thinking text={draft.thinking} />}
      {draft?.text && <Markdown text={draft.text} />}
      {session.status === "running" && session.pending === 0 && (
        <p class="working" role="status">
          <Spinner /> Working
        </p>
      )}
    </>
  );
}

function Unread({ sessionId, text, turnId }: { sessionId: string } & Omit<Story["unread"][number], "key">) {
  const { error, run } = useAction();
  const withdraw = () => run(() => api.POST("/sessions/{id}/cancel", { ...at(sessionId), body: { turn_id: turnId } }));
  return (
    <div class="said unread">
      <div class="unread-head">
        {turnId ? "Queued" : "It reads this at its next step"}
        {turnId && mayWork.value && <Button look="quiet" icon={X} label="Withdraw" onClick={withdraw} />}
      </div>
      <p class="verbatim">{prose(text)}</p>
      <Failure error={error} />
    </div>
  );
}
