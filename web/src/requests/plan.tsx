// A plan to read, and to approve or send back.

import { useSignal } from "@preact/signals";
import type { ApprovalPolicy } from "../api/types";
import { mayAnswer, mayWork } from "../state/auth";
import { unlessInWord, useKeys } from "../state/keys";
import { Markdown } from "../text/markdown";
import { POLICY_OPTIONS } from "../text/policies";
import { Button } from "../ui/button";
import { Select } from "../ui/fields";
import type { Answering } from "./draft";
import { RejectPanel } from "./panels";

export function PlanForm({ plan, answering }: { plan: string; answering: Answering }) {
  const isRejecting = answering.draft.panel === "reject";
  return (
    <>
      <div class="plan">
        <Markdown text={plan} />
      </div>
      {isRejecting && <RejectPanel answering={answering} label="What should change in the plan?" verb="Send back" />}
      {!isRejecting && mayAnswer.value && <Choices {...answering} />}
    </>
  );
}

function Choices({ revise, send, isOff, hasKeys }: Answering) {
  const policy = useSignal<ApprovalPolicy | "">("");
  const approve = () => send(() => ({ approved: true, approval_policy: policy.value || undefined }));
  const reject = () => revise({ panel: "reject" });
  useKeys({ a: unlessInWord(approve), r: reject }, hasKeys);
  const policies = POLICY_OPTIONS.filter(([name]) => name !== "yolo" || mayWork.value);
  return (
    <div class="answers">
      <div class="lesser inline-field">
        <Select label="Then" bind={policy} options={[["", "Keep the policy"], ...policies]} />
      </div>
      <Button shortcut="r" onClick={reject}>
        Send back…
      </Button>
      <Button look="primary" shortcut="a" isOff={isOff} onClick={approve}>
        Approve plan
      </Button>
    </div>
  );
}
