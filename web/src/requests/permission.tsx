// A request to run a call: approve it once or for good, edit it, or reject it.

import { CheckCheck, Pencil, ShieldQuestionMark } from "lucide";
import type { Permission } from "../api/types";
import { mayAnswer, mayWork } from "../state/auth";
import { unlessInWord, useKeys } from "../state/keys";
import { useSession } from "../state/resource";
import { sentence } from "../text/format";
import { code, message } from "../text/visible";
import { Button } from "../ui/button";
import { CallInput } from "../ui/call";
import { Icon } from "../ui/icon";
import type { Answering } from "./draft";
import { editorFor } from "./editing";
import { Panel, RejectPanel } from "./panels";

interface Props {
  request: Permission;
  answering: Answering;
}

export function PermissionForm({ sessionId, ...props }: Props & { sessionId: string }) {
  const { session } = useSession(sessionId);
  const { request, answering } = props;
  const { panel } = answering.draft;
  return (
    <>
      {request.tool === "budget" ? (
        <p class="lead">{message(request.summary)}</p>
      ) : (
        <CallInput {...request} session={session} />
      )}
      <p class="reason">
        <Icon of={ShieldQuestionMark} />
        <span>{message(sentence(request.reason))}</span>
      </p>
      {mayAnswer.value && !panel && <Choices {...props} />}
      {panel === "edit" && <EditPanel {...props} />}
      {panel === "remember" && <RememberPanel {...props} />}
      {panel === "reject" && <RejectPanel answering={answering} label="What should it do instead?" verb="Reject" />}
    </>
  );
}

function Choices({ request, answering: { revise, send, isOff, hasKeys } }: Props) {
  const approve = () => send(() => ({ approved: true }));
  const reject = () => revise({ panel: "reject" });
  const edit = request.editable && mayWork.value && (() => revise({ panel: "edit" }));
  const remember = request.suggested_rules.length > 0 && (() => revise({ panel: "remember" }));
  useKeys({ a: unlessInWord(approve), r: reject, e: edit, d: remember }, hasKeys);
  return (
    <div class="answers">
      <div class="lesser">
        {edit && (
          <Button look="quiet" icon={Pencil} shortcut="e" onClick={edit}>
            Edit
          </Button>
        )}
        {remember && (
          <Button look="quiet" icon={CheckCheck} shortcut="d" onClick={remember}>
            Don’t ask again…
          </Button>
        )}
      </div>
      <Button shortcut="r" onClick={reject}>
        Reject…
      </Button>
      <Button look="primary" shortcut="a" isOff={isOff} onClick={approve}>
        Approve
      </Button>
    </div>
  );
}

function EditPanel({ request, answering }: Props) {
  const editor = editorFor(request.input);
  const text = answering.draft.edited ?? editor.text;
  const approve = () => answering.send(() => ({ approved: true, input: editor.inputFrom(text) }));
  return (
    <Panel
      answering={answering}
      label={editor.label}
      isCode
      takesFocus
      text={text}
      onText={(edited) => answering.revise({ edited })}
      onSubmit={approve}
    >
      <Button look="primary" isOff={answering.isOff} onClick={approve}>
        Approve as edited
      </Button>
    </Panel>
  );
}

function RememberPanel({ request, answering }: Props) {
  const { draft, revise, send, isOff, hasKeys } = answering;
  const rules = draft.rules
    ?.split("\n")
    .map((rule) => rule.trim())
    .filter(Boolean);
  const approve = (scope: "session" | "always") => () => send(() => ({ approved: true, scope, rules }));
  const always = mayWork.value && approve("always");
  const back = () => revise({ panel: undefined });
  useKeys({ s: unlessInWord(approve("session")), w: always && unlessInWord(always), Escape: back }, hasKeys);
  const buttons = (
    <>
      {always && (
        <Button shortcut="w" isOff={isOff} onClick={always}>
          Always in this project
        </Button>
      )}
      <Button look="primary" shortcut="s" isOff={isOff} onClick={approve("session")}>
        For this session
      </Button>
    </>
  );
  if (draft.rules !== undefined) {
    return (
      <Panel
        answering={answering}
        label="Approve, and from now on allow"
        hint="One rule a line."
        isCode
        takesFocus
        text={draft.rules}
        onText={(rules) => revise({ rules })}
        onSubmit={approve("session")}
      >
        {buttons}
      </Panel>
    );
  }
  return (
    <div class="panel">
      <p class="label">Approve, and from now on allow</p>
      <div class="code">
        <pre>{code(request.suggested_rules.join("\n"))}</pre>
      </div>
      <div class="answers">
        <div class="lesser">
          <Button look="quiet" onClick={back}>
            Back
          </Button>
          {mayWork.value && (
            <Button look="quiet" icon={Pencil} onClick={() => revise({ rules: request.suggested_rules.join("\n") })}>
              Change the rule
            </Button>
          )}
        </div>
        {buttons}
      </div>
    </div>
  );
}
