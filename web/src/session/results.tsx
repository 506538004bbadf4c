// What can be done with a session's work: undo, fork, download, publish and close.

import { useSignal } from "@preact/signals";
import { allPages, api, at, body, fetchRaw } from "../api/client";
import type { Schemas, Session } from "../api/types";
import { useResource } from "../state/resource";
import { forgetSession, learnSession } from "../state/roster";
import { go } from "../state/route";
import { moment } from "../text/format";
import { spelled } from "../text/hidden";
import { code } from "../text/visible";
import { Dialog, FormDialog } from "../ui/dialog";
import { Checkbox, Segments, Select, TextField } from "../ui/fields";
import { Loaded } from "../ui/notice";

type Checkpoint = Schemas["Checkpoint"];

interface Props {
  session: Session;
}

const KINDS = { before_turn: "Before", after_turn: "After", before_restore: "Before an undo", requested: "Checkpoint" };

/** Newest first. */
function useCheckpoints(id: string) {
  return useResource(id, async () => {
    const all = await allPages(
      (query) => api.GET("/sessions/{id}/checkpoints", { params: { path: { id }, query } }),
      (page) => page.checkpoints,
    );
    return all.reverse();
  });
}

function optionOf({ checkpoint_id, kind, label, created_at }: Checkpoint): [string, string] {
  const words = label ? ` “${spelled(label.slice(0, 60))}”` : "";
  return [checkpoint_id, `${KINDS[kind] ?? kind}${words}, ${moment(created_at)}`];
}

export function UndoDialog({ session: { session_id: id, agent } }: Props) {
  const checkpoints = useCheckpoints(id);
  const chosen = useSignal("");
  const files = useSignal(true);
  // An outside agent keeps its own history.
  const history = useSignal(agent === "builtin");
  const usable = checkpoints.value?.filter(({ kind }) => kind !== "after_turn") ?? [];
  const lastTurn = usable.find(({ kind, undone }) => kind === "before_turn" && !undone) ?? usable[0];
  if (!chosen.peek() && lastTurn) chosen.value = lastTurn.checkpoint_id;
  const undo = async (force: boolean) => {
    if (!chosen.value) throw new Error("there is nothing to undo yet");
    const params = { path: { id, checkpoint_id: chosen.value } };
    const restore = { files: files.value, history: history.value, force };
    await api.POST("/sessions/{id}/checkpoints/{checkpoint_id}/restore", { params, body: restore });
    return undefined;
  };
  return (
    <FormDialog
      title="Undo"
      action="Undo"
      force={{ codes: ["conflict", "no_checkpoints"], action: "Undo anyway" }}
      run={undo}
    >
      <Loaded from={checkpoints}>
        {() => (
          <Select
            label="Go back to"
            hint="An undo can itself be undone."
            bind={chosen}
            options={usable.map(optionOf)}
          />
        )}
      </Loaded>
      <Checkbox label="Files" hint="Take back what the agent has changed since. Your own edits stay." bind={files} />
      {agent === "builtin" && (
        <Checkbox label="Conversation" hint="The model forgets what was said since." bind={history} />
      )}
    </FormDialog>
  );
}

export function ForkDialog({ session: { session_id: id } }: Props) {
  const checkpoints = useCheckpoints(id);
  const chosen = useSignal("");
  const title = useSignal("");
  const fork = async () => {
    const request = { checkpoint_id: chosen.value || undefined, title: title.value || undefined };
    const made = await body(api.POST("/sessions/{id}/fork", { ...at(id), body: request }));
    learnSession(made);
    go(`#/sessions/${made.session_id}`);
    return undefined;
  };
  return (
    <FormDialog title="Fork" action="Fork" run={fork}>
      <p class="hint">A new session, with the conversation so far and its own copy of the files.</p>
      <Select label="From" bind={chosen} options={[["", "Now"], ...(checkpoints.value ?? []).map(optionOf)]} />
      <TextField label="Title" placeholder="Optional" bind={title} />
    </FormDialog>
  );
}

export function PublishDialog({ session }: Props) {
  const mode = useSignal<Schemas["PublishMode"]>("branch");
  const branch = useSignal(session.branch ?? "");
  const message = useSignal(session.title ?? "");
  const publish = async () => {
    const request = {
      mode: mode.value,
      branch_name: branch.value.trim() || undefined,
      message: message.value || undefined,
    };
    return (
      <Published {...(await body(api.POST("/sessions/{id}/publish", { ...at(session.session_id), body: request })))} />
    );
  };
  const modes = [
    ["branch", "Push a branch"],
    ["pr", "Open a pull request"],
  ] as const;
  return (
    <FormDialog title="Publish" action="Publish" run={publish}>
      <Segments label="How" bind={mode} options={modes} />
      <TextField label="Branch" bind={branch} isCode />
      <TextField label="Commit message" hint="For what is not committed yet." bind={message} />
    </FormDialog>
  );
}

function Published({ branch_name, commit, remote, pr_url }: Schemas["Published"]) {
  return (
    <Dialog title="Published">
      <div class="stack">
        <p>
          Pushed <code>{commit.slice(0, 8)}</code> as <code>{code(branch_name)}</code> to <code>{code(remote)}</code>.
        </p>
        {pr_url && /^https?:\/\//.test(pr_url) && (
          <a class="button primary" href={pr_url} target="_blank" rel="noopener noreferrer">
            See the pull request
          </a>
        )}
      </div>
    </Dialog>
  );
}

export function CloseDialog({ session: { session_id: id, status } }: Props) {
  const isClosed = status === "closed";
  const erases = useSignal(isClosed);
  const close = async (force: boolean) => {
    await api.DELETE("/sessions/{id}", { params: { path: { id }, query: { force, purge: erases.value } } });
    go("#/sessions");
    if (erases.value) forgetSession(id);
    return undefined;
  };
  const action = erases.value ? "Erase" : "Close session";
  const force = { codes: ["unsaved_work"], action: "Discard the work" };
  return (
    <FormDialog title={`${isClosed ? "Erase" : "Close"} this session?`} {...{ action, force }} isDangerous run={close}>
      <p>{isClosed ? "Its history is erased for good." : "It stops, and takes no more prompts."}</p>
      {!isClosed && <Checkbox label="Erase its history too" hint="This cannot be undone." bind={erases} />}
    </FormDialog>
  );
}

/** A plain link could not carry the token. */
export async function download({ session_id }: Session, what: "archive" | "patch"): Promise<void> {
  const response = await fetchRaw(`/sessions/${session_id}/workspace/${what}`);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = `sayso-${session_id.slice(0, 8)}.${what === "archive" ? "tar.gz" : "patch"}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
