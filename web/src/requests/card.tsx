// A request that waits: who asks, for what and why, and the means to answer.

import { CircleQuestionMark, ListChecks } from "lucide";
import { useLayoutEffect, useRef } from "preact/hooks";
import { ApiError, api, at, body, eventsBefore } from "../api/client";
import type { Answer, Interaction } from "../api/types";
import { mayAnswer } from "../state/auth";
import { useAction, useResource, useSession } from "../state/resource";
import { learnInteraction } from "../state/roster";
import { moment, projectOf, titleOf } from "../text/format";
import { Markdown } from "../text/markdown";
import { prose } from "../text/visible";
import { toolOf } from "../ui/call";
import { Icon } from "../ui/icon";
import { Failure, Notice } from "../ui/notice";
import { Age } from "../ui/time";
import { type Answering, draftOf } from "./draft";
import { PermissionForm } from "./permission";
import { PlanForm } from "./plan";
import { QuestionForm } from "./question";
import { unsettleAll, useSteady } from "./steady";

const EVENTS_SEARCHED = 24;

interface Props {
  interaction: Interaction;
  /** The session whose transcript shows it, which has already said who asks and why. */
  within?: string;
  isSelected: boolean;
  onSelect?(): void;
  onAnswered?(): void;
}

export function Card({ interaction, within, isSelected, onSelect, onAnswered }: Props) {
  const { interaction_id: id, session_id, created_at, expires_at } = interaction;
  const element = useRef<HTMLElement>(null);
  const isSteady = useSteady(element, within && isSelected);
  const { isBusy, error, run } = useAction();
  const draft = draftOf(id);
  const isOff = !isSteady || isBusy;
  const answering: Answering = {
    draft: draft.value,
    revise: (change) => (draft.value = { ...draft.value, ...change }),
    send: (make) => isOff || run(() => resolve(id, make()).then(onAnswered)),
    isOff,
    hasKeys: isSelected && mayAnswer.value,
  };
  // A closing panel takes the focus with it.
  const { panel } = draft.value;
  useLayoutEffect(() => {
    const card = element.current;
    return () => void (panel && card?.focus({ preventScroll: true }));
  }, [panel]);
  const { icon, asks } = headingOf(interaction);
  const isElsewhere = within !== session_id;
  return (
    <article
      ref={element}
      id={`request-${id}`}
      class={isSelected ? "request selected" : "request"}
      aria-labelledby={`asks-${id}`}
      tabIndex={-1}
      onFocusIn={onSelect}
    >
      <header>
        <span class="request-icon">
          <Icon of={icon} />
        </span>
        <div class="request-names">
          <h2 id={`asks-${id}`}>{prose(asks)}</h2>
          {isElsewhere && <Asker id={session_id} />}
        </div>
        <Age of={created_at} />
      </header>
      {isElsewhere && <LastWords interaction={interaction} />}
      <Form interaction={interaction} answering={answering} />
      {expires_at && <p class="hint">With no answer by {moment(expires_at)}, it counts as rejected.</p>}
      {!mayAnswer.value && <Notice tone="info">This device may read requests, but not answer them.</Notice>}
      <Failure error={error} />
    </article>
  );
}

async function resolve(id: string, answer: Answer): Promise<void> {
  try {
    learnInteraction(await body(api.POST("/interactions/{id}/resolve", { ...at(id), body: answer })));
    draftOf(id).value = {};
  } catch (error) {
    if (!(error instanceof ApiError && error.interaction)) throw error;
    learnInteraction(error.interaction);
  }
  unsettleAll();
}

function headingOf(interaction: Interaction) {
  if (interaction.kind === "permission") return toolOf(interaction.request.tool);
  if (interaction.kind === "plan_approval") return { icon: ListChecks, asks: "Approve a plan" };
  return { icon: CircleQuestionMark, asks: "Answer a question" };
}

function Form({ interaction, answering }: { interaction: Interaction; answering: Answering }) {
  switch (interaction.kind) {
    case "permission":
      return <PermissionForm sessionId={interaction.session_id} request={interaction.request} answering={answering} />;
    case "question":
      return <QuestionForm questions={interaction.request.questions} answering={answering} />;
    case "plan_approval":
      return <PlanForm plan={interaction.request.plan} answering={answering} />;
  }
}

function Asker({ id }: { id: string }) {
  const { session } = useSession(id);
  return (
    <a class="asker" href={`#/sessions/${id}`}>
      {session ? prose(titleOf(session)) : "Its session"}
      {session && <span> · {prose(session.parent_id ? "subagent" : projectOf(session))}</span>}
    </a>
  );
}

function LastWords({ interaction }: { interaction: Interaction }) {
  const { value: words } = useResource(interaction.interaction_id, async () => {
    const { events } = await eventsBefore(interaction.session_id, EVENTS_SEARCHED);
    const said = events.flatMap((event) =>
      event.type === "assistant_message" && event.turn_id === interaction.turn_id ? event.text : [],
    );
    return said.at(-1)?.trim();
  });
  if (!words) return null;
  return (
    <div class="last-words">
      <Markdown text={ending(words)} />
    </div>
  );
}

/** The end of a long message is what leads up to the request. */
function ending(words: string): string {
  if (words.length <= 600) return words;
  const tail = words.slice(-500);
  return `… ${tail.slice(tail.search(/\s/) + 1)}`;
}
