// The foot of a transcript: prompt, queue, steer or stop.

import { ArrowUp, SlidersHorizontal, Square } from "lucide";
import { useRef } from "preact/hooks";
import { api, at } from "../api/client";
import type { Schemas, Session } from "../api/types";
import { useSteady } from "../requests/steady";
import { mayWork } from "../state/auth";
import { useAction } from "../state/resource";
import { lastPart } from "../text/format";
import { spelled } from "../text/hidden";
import { Button } from "../ui/button";
import { openDialog } from "../ui/dialog";
import { Failure } from "../ui/notice";
import { OptionsDialog } from "./options";
import { promptOf, sendPrompt } from "./prompt";
import { PromptBox } from "./prompt-box";

export function Composer({ session, onSent }: { session: Session; onSent(): void }) {
  const id = session.session_id;
  const { isBusy, error, run } = useAction();
  const hasWords = promptOf(id).text.value.trim() !== "";
  const isAtWork = session.status === "running" || session.status === "needs_input";
  const send = (delivery: Schemas["Delivery"]) => hasWords && run(() => sendPrompt(id, delivery).then(onSent));
  const stop = () => run(() => api.POST("/sessions/{id}/cancel", { ...at(id), body: {} }));

  if (!mayWork.value || (session.status === "closed" && !hasWords)) return null;
  if (session.parent_id) {
    return (
      <div class="actions">
        <Failure error={error} />
        <Button icon={Square} onClick={stop}>
          Stop this subagent
        </Button>
      </div>
    );
  }
  const model = session.agent === "builtin" ? lastPart(session.model) : session.agent;
  return (
    <>
      <Failure error={error} />
      <PromptBox
        place={id}
        placeholder={isAtWork ? "Steer it, or queue what comes next" : "What next?"}
        onEnter={(withControl) => send(withControl && isAtWork ? "steer" : "queue")}
      >
        <div class="prompt-options">
          <Button look="quiet" icon={SlidersHorizontal} onClick={() => openDialog(<OptionsDialog session={session} />)}>
            {spelled(model)} · {session.plan_mode ? "plan mode" : session.approval_policy}
          </Button>
        </div>
        {isAtWork && hasWords && (
          <>
            <Button isOff={isBusy} onClick={() => send("steer")}>
              Steer now
            </Button>
            <Button look="primary" isOff={isBusy} onClick={() => send("queue")}>
              Queue
            </Button>
          </>
        )}
        {!isAtWork && (
          <Button
            look="primary"
            icon={ArrowUp}
            label="Send"
            isOff={isBusy || !hasWords}
            onClick={() => send("queue")}
          />
        )}
        {isAtWork && !hasWords && <Stop onClick={stop} />}
      </PromptBox>
    </>
  );
}

/** It takes the place of Send, so it ignores the second half of a double tap. */
function Stop({ onClick }: { onClick(): void }) {
  const box = useRef<HTMLSpanElement>(null);
  const isSteady = useSteady(box);
  return (
    <span ref={box}>
      <Button icon={Square} isOff={!isSteady} onClick={onClick}>
        Stop
      </Button>
    </span>
  );
}
