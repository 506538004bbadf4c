// One session: its header, and under that its transcript or its changes.

import { ChevronLeft, Ellipsis, Folder, GitBranch } from "lucide";
import type { Session } from "../api/types";
import { Changes } from "../session/changes";
import { SessionMenu } from "../session/menu";
import { Transcript } from "../session/transcript";
import { useKeys } from "../state/keys";
import { useSession } from "../state/resource";
import { go } from "../state/route";
import { dollars, projectOf, titleOf } from "../text/format";
import { prose } from "../text/visible";
import { Button } from "../ui/button";
import { openDialog } from "../ui/dialog";
import { Icon } from "../ui/icon";
import { Failure, Loading } from "../ui/notice";
import { Page, Tabs, TabTitle } from "../ui/page";
import { StatusMark, statusOf } from "../ui/status";

export function SessionPage({ id, view }: { id: string; view?: string }) {
  const { session, error } = useSession(id);
  const [transcript, changes] = [`#/sessions/${id}`, `#/sessions/${id}/changes`];
  const isChanges = view === "changes";
  useKeys({ t: () => go(transcript), c: () => go(changes) });
  if (!session) return <Page title="Session">{error ? <Failure error={error} /> : <Loading />}</Page>;
  const { parent_id } = session;
  return (
    <>
      <header class="bar session-bar">
        <div class="bar-row">
          <a
            class={parent_id ? "button quiet square" : "button quiet square phone-only"}
            href={parent_id ? `#/sessions/${parent_id}` : "#/sessions"}
            aria-label={parent_id ? "Back to its parent" : "Back to the sessions"}
          >
            <Icon of={ChevronLeft} />
          </a>
          <div class="session-names">
            <h1>{prose(titleOf(session))}</h1>
            <Facts session={session} />
          </div>
          <TabTitle text={titleOf(session)} />
          <Button look="quiet" icon={Ellipsis} label="More" onClick={() => openDialog(<SessionMenu id={id} />)} />
        </div>
        <Tabs
          label="Session"
          current={isChanges ? changes : transcript}
          links={[
            [transcript, "Transcript"],
            [changes, "Changes"],
          ]}
        />
      </header>
      {isChanges ? <Changes session={session} /> : <Transcript session={session} />}
    </>
  );
}

function Facts({ session }: { session: Session }) {
  const { branch, usage, context, sandbox, isolation } = session;
  const used = context && `${Math.min(100, Math.round((100 * context.used_tokens) / context.window_tokens))}%`;
  return (
    <p class="facts">
      <span>
        <StatusMark session={session} />
        <span aria-hidden="true">{statusOf(session).words}</span>
      </span>
      {sandbox === "none" && isolation !== "container" && <span class="warn">No sandbox</span>}
      <span class="gives-way">
        <Icon of={Folder} /> <span>{prose(projectOf(session))}</span>
      </span>
      {branch && (
        <span class="gives-way desk-only">
          <Icon of={GitBranch} /> <span>{prose(branch)}</span>
        </span>
      )}
      {Boolean(usage.cost_usd) && <span class="desk-only">{dollars(usage.cost_usd ?? 0)}</span>}
      {used && (
        <span title="How full the model’s context is">
          <span class="context" role="img" aria-label="Context used:" style={{ "--used": used }} /> {used}
        </span>
      )}
    </p>
  );
}
