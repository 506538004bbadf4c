// The parts that the forms of all kinds of request share.

import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { isSubmitKey } from "../state/keys";
import { Button } from "../ui/button";
import { TextArea, VERBATIM } from "../ui/fields";
import type { Answering } from "./draft";

interface PanelProps {
  answering: Answering;
  label: string;
  hint?: string;
  placeholder?: string;
  isCode?: boolean;
  takesFocus: boolean;
  text: string;
  onText(text: string): void;
  onSubmit(): void;
  children: ComponentChildren;
}

/** One text and the buttons that send it. Going back keeps the text. */
export function Panel({ answering, label, hint, isCode, text, onSubmit, children, ...area }: PanelProps) {
  const id = useId();
  const back = () => answering.revise({ panel: undefined });
  const press = (event: KeyboardEvent) => {
    if (event.key === "Escape") back();
    if (isSubmitKey(event)) onSubmit();
  };
  return (
    <div class="panel">
      <div class="field">
        <label for={id}>{label}</label>
        <TextArea
          {...area}
          {...(isCode && VERBATIM)}
          id={id}
          class={isCode ? "mono" : undefined}
          value={text}
          onKeyDown={press}
        />
        {hint && <p class="hint">{hint}</p>}
      </div>
      <div class="answers">
        <div class="lesser">
          <Button look="quiet" onClick={back}>
            Back
          </Button>
        </div>
        {children}
      </div>
    </div>
  );
}

export function RejectPanel({ answering, label, verb }: { answering: Answering; label: string; verb: string }) {
  const { draft, revise, send, isOff } = answering;
  const reject = (stop?: true) =>
    send(() => ({ approved: false, feedback: draft.feedback?.trim() || undefined, stop }));
  return (
    <Panel
      answering={answering}
      label={label}
      placeholder="Optional. The agent reads this and goes on."
      takesFocus={matchMedia("(pointer: fine)").matches}
      text={draft.feedback ?? ""}
      onText={(feedback) => revise({ feedback })}
      onSubmit={() => reject()}
    >
      <Button isOff={isOff} onClick={() => reject(true)}>
        {verb} and stop
      </Button>
      <Button look="danger" isOff={isOff} onClick={() => reject()}>
        {verb}
      </Button>
    </Panel>
  );
}
