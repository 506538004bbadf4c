// The agent's questions. Each takes its options, the person's own words, or where several may be picked, both.

import { useId } from "preact/hooks";
import type { Question } from "../api/types";
import { mayAnswer } from "../state/auth";
import { isSubmitKey, unlessInWord, useKeys } from "../state/keys";
import { message } from "../text/visible";
import { Button, Key } from "../ui/button";
import { TextArea } from "../ui/fields";
import type { Answering } from "./draft";
import { RejectPanel } from "./panels";

export function QuestionForm({ questions, answering }: { questions: Question[]; answering: Answering }) {
  const { draft, revise, send, isOff, hasKeys } = answering;
  const answers = questions.map(({ multi_select }, n) =>
    [...(draft.picked?.[n] ?? []), draft.written?.[n]?.trim() ?? ""]
      .filter(Boolean)
      .slice(0, multi_select ? undefined : 1),
  );
  const isBlank = answers.every(({ length }) => length === 0);
  const submit = () => isBlank || send(() => ({ answers }));
  const decline = () => revise({ panel: "reject" });
  // The number keys go to the first question that is still open, and then stay with the last.
  const open = answers.findIndex((given, n) => given.length === 0 && questions[n]?.options?.length);
  const keyed = open === -1 ? questions.length - 1 : open;
  useKeys({ a: unlessInWord(submit), r: decline }, hasKeys && !draft.panel);
  return (
    <>
      {questions.map((question, index) => (
        <Asked key={index} {...{ question, index, answering, submit }} hasKeys={hasKeys && index === keyed} />
      ))}
      {draft.panel && <RejectPanel answering={answering} label="Anything to tell it instead?" verb="Decline" />}
      {!draft.panel && mayAnswer.value && (
        <div class="answers">
          <Button shortcut="r" onClick={decline}>
            Decline…
          </Button>
          <Button look="primary" shortcut="a" isOff={isOff || isBlank} onClick={submit}>
            Send answer
          </Button>
        </div>
      )}
    </>
  );
}

interface AskedProps {
  question: Question;
  index: number;
  answering: Answering;
  hasKeys: boolean;
  submit(): void;
}

function Asked({ question: { question, options = [], multi_select }, index, answering, hasKeys, submit }: AskedProps) {
  const { draft, revise } = answering;
  const name = useId();
  const picked = draft.picked?.[index] ?? [];
  const written = draft.written?.[index] ?? "";
  const set = (labels: string[], words: string) =>
    revise({ picked: { ...draft.picked, [index]: labels }, written: { ...draft.written, [index]: words } });
  const pick = (label: string) => {
    const others = picked.filter((other) => other !== label);
    if (multi_select) set(picked.includes(label) ? others : [...others, label], written);
    else set([label], written);
  };
  useKeys(Object.fromEntries(options.slice(0, 9).map(({ label }, n) => [n + 1, () => pick(label)])), hasKeys);
  return (
    <fieldset class="question" disabled={!mayAnswer.value}>
      <legend>
        {message(question)} {multi_select && <span class="hint">Pick any.</span>}
      </legend>
      {options.map(({ label, description }, n) => (
        <label class="option" key={n}>
          <input
            type={multi_select ? "checkbox" : "radio"}
            name={name}
            checked={picked.includes(label)}
            onChange={() => pick(label)}
          />
          <span>
            {message(label)}
            {description && <span class="hint">{message(description)}</span>}
          </span>
          {hasKeys && n < 9 && <Key name={String(n + 1)} />}
        </label>
      ))}
      <TextArea
        class={!multi_select && picked.length > 0 ? "set-aside" : undefined}
        aria-label="In your own words"
        placeholder={options.length === 0 ? "Your answer" : "Something else"}
        value={written}
        onText={(words) => set(multi_select ? picked : [], words)}
        onKeyDown={(event) => isSubmitKey(event) && submit()}
      />
    </fieldset>
  );
}
