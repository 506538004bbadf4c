// One entry of a transcript. Events that say nothing to a reader, and unknown ones, show as nothing.

import { Brain, ScrollText } from "lucide";
import type { ComponentChildren } from "preact";
import type { EventOf, SessionEvent } from "../api/types";
import { Receipt } from "../requests/receipt";
import { compact, counted, dollars, duration, moment, sentence } from "../text/format";
import { Markdown } from "../text/markdown";
import { message, prose } from "../text/visible";
import { Notice } from "../ui/notice";
import type { Entry } from "./fold";
import { Folded } from "./folded";
import type { SessionLog } from "./log";
import { Pictures } from "./pictures";
import { ToolCall } from "./tool-call";

const STOPS: Record<string, string> = {
  unloaded: "The agent was unloaded while it waits",
  failed: "The agent’s program ended",
  lost: "The agent was lost with its executor",
};

export function EntryView({ entry, log }: { entry: Entry; log: SessionLog }) {
  if (entry.kind === "turn_end") return <TurnEnd event={entry.event} startedAt={entry.startedAt} />;
  if (entry.kind === "event") return <>{eventView(entry.event)}</>;
  const { call, started, result, interaction } = entry;
  return <ToolCall {...{ call, started, result, interaction, log }} />;
}

function eventView(event: SessionEvent): ComponentChildren {
  switch (event.type) {
    case "user_message":
      return <Said event={event} />;
    case "assistant_message":
    case "assistant_step":
      return (
        <>
          {event.thinking && <Thinking text={event.thinking} />}
          {"text" in event && <Markdown text={event.text} />}
        </>
      );
    case "interaction_resolved":
      return <Receipt interaction={event.interaction} />;
    case "error":
    case "restore_failed":
      return <Notice tone="bad">{message(sentence(event.message))}</Notice>;
    case "warning":
    case "compaction_failed":
      return <Notice tone="warn">{message(sentence(event.message))}</Notice>;
    case "compacted":
      return (
        <Folded icon={ScrollText} name="Summarised the conversation so far">
          {() => <Markdown text={event.summary} />}
        </Folded>
      );
    case "restored":
      return <p class="milestone">{restoredWords(event)}</p>;
    case "forked":
      return (
        <p class="milestone">
          <a href={`#/sessions/${event.from}`}>Forked from another session</a>
        </p>
      );
    case "context_trimmed":
      return <p class="milestone">Old output was dropped from the model’s context</p>;
    case "checkpoint":
      return <p class="milestone">{prose(event.label ? `Checkpoint: ${event.label}` : "Checkpoint")}</p>;
    case "agent_stopped":
      return event.cause in STOPS && <p class="milestone">{STOPS[event.cause]}</p>;
    case "reset":
      return <p class="milestone">Restored from a backup. Whatever came after this point is gone</p>;
    case "session_closed":
      return <p class="milestone">Closed</p>;
    default:
      return null;
  }
}

function restoredWords({ files, history, paths }: EventOf<"restored">): string {
  const parts = [files && `the changes to ${counted(paths.length, "file")}`, history && "the conversation"];
  return `Took back ${parts.filter(Boolean).join(" and ")}`;
}

function Said({ event }: { event: EventOf<"user_message"> }) {
  const { text, at } = event;
  return (
    <div class="said" title={at ? moment(at) : undefined}>
      <p class="verbatim" dir="auto">
        {prose(text)}
      </p>
      <Pictures of={event} />
    </div>
  );
}

export function Thinking({ text }: { text: string }) {
  return (
    <Folded icon={Brain} name="Thinking">
      {() => <Markdown text={text} />}
    </Folded>
  );
}

const ENDINGS: Record<string, string> = {
  completed: "Done",
  cancelled: "Stopped",
  error: "Failed",
  limit: "At a limit",
};

function TurnEnd({ event, startedAt }: { event: EventOf<"turn_ended">; startedAt?: string | null }) {
  const { status, usage, reason, at } = event;
  const tokens = usage.input_tokens + usage.output_tokens;
  const facts = [
    ENDINGS[status] ?? status,
    startedAt && at && duration(Date.parse(at) - Date.parse(startedAt)),
    tokens && `${compact(tokens)} tokens`,
    usage.cost_usd && dollars(usage.cost_usd),
  ];
  return (
    <>
      {status === "limit" && reason && <Notice tone="warn">{message(sentence(reason))}</Notice>}
      <p class="turn-end">{facts.filter(Boolean).join(" · ")}</p>
    </>
  );
}
