// The settings that a session starts with and can change later.

import { type Signal, useSignal } from "@preact/signals";
import { api, at, body } from "../api/client";
import type { ApprovalPolicy, Session } from "../api/types";
import { useResource } from "../state/resource";
import { learnSession } from "../state/roster";
import { POLICY_HINTS, POLICY_OPTIONS } from "../text/policies";
import { FormDialog } from "../ui/dialog";
import { Checkbox, Select, TextField } from "../ui/fields";

export function ModelField({ bind }: { bind: Signal<string> }) {
  const { value: known } = useResource("models", () => body(api.GET("/models")));
  const suggestions = known?.models.map(({ model }) => model);
  const placeholder = known?.default_model ?? "provider/model";
  return <TextField label="Model" {...{ bind, placeholder, suggestions }} isCode />;
}

export function PolicyField({ bind }: { bind: Signal<ApprovalPolicy> }) {
  return <Select label="Policy" bind={bind} options={POLICY_OPTIONS} hint={POLICY_HINTS[bind.value]} />;
}

export function PlanField({ bind }: { bind: Signal<boolean> }) {
  return <Checkbox label="Plan first" hint="It only reads until you approve its plan." bind={bind} />;
}

/** A budget can be changed, but not taken away. */
export function BudgetField({ bind, isRequired }: { bind: Signal<string>; isRequired?: boolean }) {
  return (
    <TextField
      label="Budget in dollars"
      hint="At this spend it asks before it goes on."
      placeholder="None"
      bind={bind}
      isRequired={isRequired}
      isAmount
    />
  );
}

export function OptionsDialog({ session }: { session: Session }) {
  const title = useSignal(session.title ?? "");
  const model = useSignal(session.model);
  const policy = useSignal(session.approval_policy);
  const isPlanning = useSignal(session.plan_mode);
  const budget = useSignal(String(session.budget_usd ?? ""));
  const save = async () => {
    // Only what was changed is sent, since the session may have moved on while the dialog was open.
    const changed = <T,>(now: T, before: T) => (now === before ? undefined : now);
    const patch = {
      title: changed(title.value, session.title ?? ""),
      model: changed(model.value.trim() || session.model, session.model),
      approval_policy: changed(policy.value, session.approval_policy),
      plan_mode: changed(isPlanning.value, session.plan_mode),
      budget_usd: budget.value ? changed(Number(budget.value), session.budget_usd) : undefined,
    };
    learnSession(await body(api.PATCH("/sessions/{id}", { ...at(session.session_id), body: patch })));
    return undefined;
  };
  return (
    <FormDialog title="Session settings" action="Save" run={save}>
      <TextField label="Title" bind={title} />
      {session.agent === "builtin" && <ModelField bind={model} />}
      <PolicyField bind={policy} />
      {session.agent === "builtin" && <BudgetField bind={budget} isRequired={Boolean(session.budget_usd)} />}
      <PlanField bind={isPlanning} />
    </FormDialog>
  );
}
