// A tool call in a transcript: one line, which unfolds to its input, its output and who allowed it.

import { useComputed } from "@preact/signals";
import { Check } from "lucide";
import { fieldsOf } from "../requests/editing";
import { Receipt } from "../requests/receipt";
import { useSession } from "../state/resource";
import { duration } from "../text/format";
import { Markdown } from "../text/markdown";
import { code } from "../text/visible";
import { CallInput, subjectOf, toolOf } from "../ui/call";
import { Output } from "../ui/code";
import { Decider } from "../ui/decider";
import { Icon, Spinner } from "../ui/icon";
import { Notice } from "../ui/notice";
import { StatusMark, statusOf } from "../ui/status";
import type { Call } from "./fold";
import { Folded } from "./folded";
import type { SessionLog } from "./log";
import { Pictures } from "./pictures";

const OUTCOMES: Record<string, [string, string]> = {
  error: ["Failed", "tone-bad"],
  denied: ["Refused", "tone-bad"],
  cancelled: ["Cancelled", ""],
  interrupted: ["Interrupted", "tone-warn"],
  unknown: ["Outcome unknown", "tone-warn"],
};

export function ToolCall({ log, ...props }: Call & { log: SessionLog }) {
  const { call, started, result, interaction } = props;
  const live = useComputed(() => log.outputs.value[call.tool_call_id]).value;
  // The request's own card stands in for it.
  if (interaction?.status === "pending") return null;
  const { icon, name } = toolOf(call.tool);
  const child = started?.child_session_id && <Subagent id={started.child_session_id} />;
  const receipt = interaction && <Receipt interaction={interaction} isBare />;
  const running = !result && live && <Output text={live} end="tail" />;
  return (
    <Folded
      icon={icon}
      name={name}
      subject={code(subjectOf(started?.input ?? call.input))}
      state={<State {...props} />}
      glimpse={(receipt || child || running) && [receipt, child, running]}
    >
      {() => [<Details key="details" {...props} />, running, receipt, child]}
    </Folded>
  );
}

function State({ started, result }: Call) {
  if (!result) return started ? <Spinner /> : null;
  if (result.outcome !== "ok") {
    const [word, tone] = OUTCOMES[result.outcome] ?? [result.outcome, ""];
    return <span class={`badge ${tone}`}>{word}</span>;
  }
  const ms = Date.parse(result.at ?? "") - Date.parse(started?.at ?? "");
  return (
    <span class="folded-state">
      {ms >= 1500 && duration(ms)}
      <Icon of={Check} class="good" />
    </span>
  );
}

function Details({ call, started, result, interaction }: Call) {
  const input = started?.input ?? call.input;
  const asked = interaction?.kind === "permission" && !started?.input ? interaction.request.diff : undefined;
  const { plan } = fieldsOf(input);
  const decider = !interaction && (started?.decided_by ?? result?.decided_by);
  return (
    <>
      {typeof plan === "string" && <Markdown text={plan} />}
      {typeof plan !== "string" && (
        <div class={asked ? "stack" : "stack unplaced"}>
          <CallInput tool={call.tool} input={input} diff={asked ?? diffOf(input)} />
        </div>
      )}
      {result?.outcome === "unknown" && (
        <Notice tone="warn">
          Its executor was lost while it ran. It may have had its effect, and was not repeated.
        </Notice>
      )}
      {result?.output && <Output text={result.output} end={call.tool === "shell" ? "tail" : "head"} />}
      {result && <Pictures of={result} />}
      {result?.truncated && <p class="hint">The middle of the output was too long to keep.</p>}
      {decider && (
        <p class="hint">
          {started ? "Allowed" : "Refused"} by <Decider of={decider} />
        </p>
      )}
    </>
  );
}

/** An edit that nobody was asked about has no diff on record, but its input says as much. */
function diffOf(input: unknown): string | undefined {
  const { path, old_string, new_string } = fieldsOf(input);
  if (typeof path !== "string" || typeof old_string !== "string" || typeof new_string !== "string") return undefined;
  const [removed, added] = [old_string.split("\n"), new_string.split("\n")];
  const lines = [...removed.map((line) => `-${line}`), ...added.map((line) => `+${line}`)];
  return [`+++ b/${path}`, `@@ -1,${removed.length} +1,${added.length} @@`, ...lines].join("\n");
}

function Subagent({ id }: { id: string }) {
  const { session } = useSession(id);
  return (
    <a class="subagent" href={`#/sessions/${id}`}>
      {session &&
        session.status !== "closed" && [<StatusMark key="mark" session={session} />, `${statusOf(session).words} · `]}
      See its transcript
    </a>
  );
}
