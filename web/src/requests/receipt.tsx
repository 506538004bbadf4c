// What is left of a request once it is settled: the outcome, and who gave it.

import { Ban, Check, ClockAlert, MessageSquareReply, X } from "lucide";
import { api, at, body } from "../api/client";
import type { Interaction } from "../api/types";
import { promptOf } from "../session/prompt";
import { mayWork } from "../state/auth";
import { useAction } from "../state/resource";
import { sessions } from "../state/roster";
import { go } from "../state/route";
import { code, message, prose } from "../text/visible";
import { Button } from "../ui/button";
import { Decider } from "../ui/decider";
import { Icon } from "../ui/icon";
import { Failure } from "../ui/notice";
import { Age } from "../ui/time";
import { draftOf, unsentWords } from "./draft";

const OUTCOMES = {
  pending: { icon: ClockAlert, tone: "", word: "Waiting" },
  approved: { icon: Check, tone: "good", word: "Approved" },
  answered: { icon: MessageSquareReply, tone: "good", word: "Answered" },
  rejected: { icon: X, tone: "bad", word: "Rejected" },
  timed_out: { icon: ClockAlert, tone: "", word: "Timed out" },
  cancelled: { icon: Ban, tone: "", word: "Cancelled" },
};
const SCOPES = { once: "", session: " for the session", always: " for the project" };

function summaryOf(interaction: Interaction): string {
  if (interaction.kind === "permission") return interaction.request.summary;
  if (interaction.kind === "question") return interaction.request.questions.map(({ question }) => question).join(" ");
  return `Plan: ${interaction.request.plan
    .trim()
    .split("\n", 1)[0]
    ?.replace(/^#+\s*/, "")}`;
}

/** `isBare` leaves out what was asked, for where that is already on show. */
export function Receipt({ interaction, isBare }: { interaction: Interaction; isBare?: boolean }) {
  const { status, response, resolved_by, resolved_at, session_id } = interaction;
  const { icon, tone, word } = OUTCOMES[status] ?? { ...OUTCOMES.cancelled, word: status };
  const said = response?.answers?.map((answer) => answer.join(", ")).join(" · ") ?? response?.feedback;
  return (
    <div class={isBare ? "receipt bare" : "receipt"}>
      <Icon of={icon} class={tone} />
      <div>
        {!isBare && (
          <a class="receipt-summary" href={`#/sessions/${session_id}`}>
            {(interaction.kind === "permission" ? code : prose)(summaryOf(interaction))}
          </a>
        )}
        <p class="receipt-outcome">
          {word}
          {response?.input && " as edited"}
          {response?.scope && SCOPES[response.scope]}
          {resolved_by && status !== "timed_out" && [" by ", <Decider key="by" of={resolved_by} />]}
          {resolved_at && !isBare && [" · ", <Age key="at" of={resolved_at} />]}
        </p>
        {said && <p class="receipt-words">{message(said)}</p>}
        <Unsent interaction={interaction} />
      </div>
    </div>
  );
}

/** A subagent takes no prompts, but the session that it works for does. */
async function rootOf(id: string): Promise<string> {
  const { parent_id } = sessions.peek().get(id) ?? (await body(api.GET("/sessions/{id}", at(id))));
  return parent_id ? rootOf(parent_id) : id;
}

/** Words that were being typed when someone else answered. */
function Unsent({ interaction: { interaction_id, session_id, response } }: { interaction: Interaction }) {
  const draft = draftOf(interaction_id);
  const words = unsentWords(draft.value, response);
  const { error, run } = useAction();
  if (!words) return null;
  const reuse = async () => {
    const root = await rootOf(session_id);
    const prompt = promptOf(root).text;
    prompt.value = [prompt.value, words].filter(Boolean).join("\n\n");
    draft.value = {};
    go(`#/sessions/${root}`);
  };
  return (
    <div class="unsent">
      <p class="label">You had not sent this yet</p>
      <p class="verbatim">{prose(words)}</p>
      <div class="actions">
        <Button look="quiet" onClick={() => (draft.value = {})}>
          Discard
        </Button>
        {mayWork.value && <Button onClick={() => run(reuse)}>Use as a prompt</Button>}
      </div>
      <Failure error={error} />
    </div>
  );
}
