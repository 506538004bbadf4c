// The machines that run agents' calls, and how well each confines them.

import { Server } from "lucide";
import { api } from "../api/client";
import type { Executor } from "../api/types";
import { isAdmin } from "../state/auth";
import { epoch, executors } from "../state/roster";
import { counted, sentence } from "../text/format";
import { message, prose } from "../text/visible";
import { Button } from "../ui/button";
import { FormDialog, openDialog } from "../ui/dialog";
import { Icon } from "../ui/icon";
import { Empty, Loading, Notice } from "../ui/notice";
import { Age } from "../ui/time";

export function Executors() {
  const all = [...executors.value.values()];
  if (epoch.value === 0) return <Loading />;
  return (
    <>
      {all.length === 0 && <Empty icon={Server} title="No executors" />}
      <ul class="rows">
        {all.map((executor) => (
          <Row key={executor.name} {...executor} />
        ))}
      </ul>
      <p class="hint">
        To lend another machine, make an <code>executor</code> token, and run <code>sayso executor</code> there.
      </p>
    </>
  );
}

function Row({ name, status, owner, last_seen_at, version, sandbox, running_calls }: Executor) {
  const isOnline = status === "online";
  const facts = [
    sandbox && `Sandbox: ${sandbox.level}`,
    isOnline && `${counted(running_calls, "call")} running`,
    version && `version ${version}`,
    owner ? `serves ${owner}` : "serves everyone",
  ];
  const remove = async () => void (await api.DELETE("/executors/{name}", { params: { path: { name } } }));
  const confirm = (
    <FormDialog title="Remove this executor?" action="Remove" isDangerous run={remove}>
      <p>Do this only if {prose(name)} will not come back.</p>
    </FormDialog>
  );
  return (
    <li>
      <div class="row">
        <Icon of={Server} />
        <span class="row-main">
          <span class="row-title">{prose(name)}</span>
          <span class="hint">
            {prose(facts.filter(Boolean).join(" · "))}
            {!isOnline && last_seen_at && [" · last seen ", <Age key="age" of={last_seen_at} />]}
          </span>
        </span>
        <span class={isOnline ? "badge tone-good" : "badge"}>{isOnline ? "Online" : "Away"}</span>
        {!isOnline && isAdmin.value && <Button onClick={() => openDialog(confirm)}>Remove</Button>}
      </div>
      {sandbox && sandbox.level !== "strict" && (
        <div class="row-content">
          <Notice tone="warn">
            {message(sandbox.gaps.map(sentence).join("\n"))}
            {sandbox.cure && <p class="hint">{message(sentence(sandbox.cure))}</p>}
          </Notice>
        </div>
      )}
    </li>
  );
}
