// The decision log: every call that was allowed or refused, and by whom.

import { useSignal } from "@preact/signals";
import { Check, Scale, X } from "lucide";
import { useState } from "preact/hooks";
import { api, upTo } from "../api/client";
import type { Schemas } from "../api/types";
import { useResource } from "../state/resource";
import { sessions } from "../state/roster";
import { moment, titleOf } from "../text/format";
import { code, prose } from "../text/visible";
import { Button } from "../ui/button";
import { CallInput, subjectOf, toolOf } from "../ui/call";
import { Decider } from "../ui/decider";
import { Segments } from "../ui/fields";
import { Icon } from "../ui/icon";
import { Empty, Loaded } from "../ui/notice";
import { Age } from "../ui/time";

const ROWS_AT_ONCE = 50;

const FILTERS = { all: {}, person: { by: "person" }, refused: { allowed: false } } as const;
const FILTER_NAMES = [
  ["all", "All"],
  ["person", "By people"],
  ["refused", "Refused"],
] as const;

export function Decisions() {
  const filter = useSignal<keyof typeof FILTERS>("all");
  const [room, setRoom] = useState(ROWS_AT_ONCE);
  const load = () =>
    upTo(
      room + 1,
      (page) => api.GET("/decisions", { params: { query: { ...page, ...FILTERS[filter.value], newest_first: true } } }),
      (page) => page.decisions,
    );
  const progress = [...sessions.value.values()].reduce((sum, { last_seq }) => sum + last_seq, 0);
  const decisions = useResource(filter.value, load, `${room} ${progress}`);
  return (
    <>
      <div class="toolbar">
        <Segments label="Show" bind={filter} options={FILTER_NAMES} />
      </div>
      <Loaded from={decisions}>
        {(all) => (
          <>
            {all.length === 0 && (
              <Empty icon={Scale} title="No decisions yet">
                <p>Each call that an agent makes is allowed or refused, and noted here.</p>
              </Empty>
            )}
            <ul class="rows">
              {all.slice(0, room).map((decision) => (
                <Row key={decision.tool_call_id} decision={decision} />
              ))}
            </ul>
            {all.length > room && <Button onClick={() => setRoom(room + ROWS_AT_ONCE)}>Show older</Button>}
          </>
        )}
      </Loaded>
    </>
  );
}

function Row({ decision }: { decision: Schemas["Decision"] }) {
  const { tool, input, allowed, decided_by, outcome, session_id, at } = decision;
  const [isOpen, setOpen] = useState(false);
  const session = sessions.value.get(session_id);
  return (
    <li>
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary class="row">
          <Icon of={allowed ? Check : X} class={allowed ? "good" : "bad"} />
          <span class="row-main">
            <span class="row-title">
              {code(toolOf(tool).name)} <span class="subject">{code(subjectOf(input))}</span>
            </span>
            <span class="hint">
              {allowed ? "Allowed" : "Refused"} by <Decider of={decided_by} />
            </span>
          </span>
          <Age of={at} />
        </summary>
        {isOpen && (
          <div class="row-content">
            <CallInput tool={tool} input={input} />
            <p class="hint">
              {moment(at)} · {outcome ? `outcome: ${outcome}` : "still running"} ·{" "}
              <a href={`#/sessions/${session_id}`}>{session ? prose(titleOf(session)) : "Its session"}</a>
            </p>
          </div>
        )}
      </details>
    </li>
  );
}
