// All that can be done to a session, and the facts about it.

import { Archive, Download, GitFork, GitPullRequestArrow, ScrollText, SlidersHorizontal, Undo2 } from "lucide";
import type { VNode } from "preact";
import { api, at, body } from "../api/client";
import type { Session } from "../api/types";
import { mayWork } from "../state/auth";
import { useAction, useResource, useSession } from "../state/resource";
import { compact, dollars, moment, ownerName } from "../text/format";
import { code, prose } from "../text/visible";
import { Button } from "../ui/button";
import { closeDialog, Dialog, openDialog } from "../ui/dialog";
import { Failure } from "../ui/notice";
import { OptionsDialog } from "./options";
import { CloseDialog, download, ForkDialog, PublishDialog, UndoDialog } from "./results";

export function SessionMenu({ id }: { id: string }) {
  const { session } = useSession(id);
  const { isBusy, error, run } = useAction();
  if (!session) return null;
  const isOurs = mayWork.value && !session.parent_id;
  const isOpen = isOurs && session.status !== "closed";
  const opens = (Next: (props: { session: Session }) => VNode) => () => openDialog(<Next session={session} />);
  const does = (work: () => Promise<unknown>) => () => run(() => work().then(closeDialog));
  const summarise = () => api.POST("/sessions/{id}/compact", { ...at(id), body: {} });
  const actions = [
    { when: isOpen, icon: SlidersHorizontal, name: "Settings", act: opens(OptionsDialog) },
    { when: isOpen && session.agent === "builtin", icon: ScrollText, name: "Summarise", act: does(summarise) },
    { when: isOpen, icon: Undo2, name: "Undo", act: opens(UndoDialog) },
    { when: isOurs, icon: GitFork, name: "Fork", act: opens(ForkDialog) },
    { when: true, icon: Download, name: "Download", act: does(() => download(session, "archive")) },
    { when: isOpen, icon: GitPullRequestArrow, name: "Publish", act: opens(PublishDialog) },
    { when: isOurs, icon: Archive, name: isOpen ? "Close session" : "Erase", act: opens(CloseDialog) },
  ];
  return (
    <Dialog title="This session">
      <div class="stack">
        <div class="menu">
          {actions.map(
            ({ when, icon, name, act }) =>
              when && (
                <Button key={name} icon={icon} isOff={isBusy} onClick={act}>
                  {name}
                </Button>
              ),
          )}
        </div>
        <Failure error={error} />
        <Background session={session} />
        <About session={session} />
      </div>
    </Dialog>
  );
}

function Background({ session: { session_id: id, last_seq } }: { session: Session }) {
  const { value, reload } = useResource(id, () => body(api.GET("/sessions/{id}/commands", at(id))), last_seq);
  const { error, run } = useAction();
  const running = value?.commands.filter(({ status }) => status === "running") ?? [];
  const stop = (tool_call_id: string) =>
    run(() =>
      api.DELETE("/sessions/{id}/commands/{tool_call_id}", { params: { path: { id, tool_call_id } } }).then(reload),
    );
  if (running.length === 0) return null;
  return (
    <section class="stack">
      <h3 class="label">Running in the background</h3>
      <ul class="rows">
        {running.map(({ tool_call_id, command }) => (
          <li key={tool_call_id} class="row">
            <span class="row-main mono">{code(command)}</span>
            {mayWork.value && <Button onClick={() => stop(tool_call_id)}>Stop</Button>}
          </li>
        ))}
      </ul>
      <Failure error={error} />
    </section>
  );
}

function About({ session }: { session: Session }) {
  const { input_tokens, output_tokens, cost_usd } = session.usage;
  const facts = {
    Agent: session.agent,
    Model: session.model,
    Folder: session.workspace_path,
    Branch: session.branch,
    Executor: session.executor,
    Isolation: session.isolation === "sandbox" ? `sandbox, ${session.sandbox}` : session.isolation,
    Tokens: `${compact(input_tokens)} in, ${compact(output_tokens)} out`,
    Cost: cost_usd == null ? null : dollars(cost_usd),
    Owner: ownerName(session.owner),
    Started: moment(session.created_at),
    Id: session.session_id,
  };
  return (
    <dl class="call-fields">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{prose(value)}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
