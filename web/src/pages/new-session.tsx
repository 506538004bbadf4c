// Starts a session. The form remembers the last choices, and its prompt is a draft like any other.

import { useSignal } from "@preact/signals";
import { api, body } from "../api/client";
import type { ApprovalPolicy, Schemas } from "../api/types";
import { BudgetField, ModelField, PlanField, PolicyField } from "../session/options";
import { promptOf, sendPrompt } from "../session/prompt";
import { PromptBox } from "../session/prompt-box";
import { useAction, useResource } from "../state/resource";
import { executors, learnSession } from "../state/roster";
import { go } from "../state/route";
import { stored } from "../state/stored";
import { Button } from "../ui/button";
import { Checkbox, Select, TextField } from "../ui/fields";
import { Failure } from "../ui/notice";
import { Page } from "../ui/page";
import { SetUp } from "./set-up";

const folder = stored("new:folder", "");
const hasWorktree = stored("new:worktree", false);
const model = stored("new:model", "");
const policy = stored<ApprovalPolicy>("new:policy", "auto");
const executor = stored("new:executor", "");
const budget = stored("new:budget", "");

function isUrl(text: string): boolean {
  return /^[a-z+]+:\/\/|^[\w.-]+@[\w.-]+:/i.test(text);
}

function source(): Schemas["NewSession"] {
  const place = folder.value.trim();
  if (!place) return {};
  return isUrl(place)
    ? { repo_url: place }
    : { repo_path: place, workspace: hasWorktree.value ? "worktree" : "direct" };
}

async function start(options: Schemas["NewSession"]): Promise<void> {
  const session = await body(api.POST("/sessions", { body: options }));
  learnSession(session);
  const [from, to] = [promptOf("new"), promptOf(session.session_id)];
  [to.text.value, to.images.value] = [from.text.value, from.images.value];
  [from.text.value, from.images.value] = ["", []];
  // If this fails, the prompt waits in the session's own box, and sending it there says why.
  if (to.text.value.trim()) await sendPrompt(session.session_id, "queue").catch(() => {});
  go(`#/sessions/${session.session_id}`);
}

export function NewSession() {
  const isPlanning = useSignal(false);
  const { isBusy, error, run } = useAction();
  const projects = useResource("projects", () => body(api.GET("/projects"))).value?.projects ?? [];
  const machines = [...executors.value.values()];
  const machine = executors.value.has(executor.value) ? executor.value : machines[0]?.name;
  const submit = (event?: Event) => {
    event?.preventDefault();
    const options = {
      ...source(),
      executor: machine,
      model: model.value.trim() || undefined,
      approval_policy: policy.value,
      plan_mode: isPlanning.value,
      budget_usd: budget.value ? Number(budget.value) : undefined,
    };
    void run(() => start(options));
  };
  const isFolder = folder.value.trim() !== "" && !isUrl(folder.value.trim());
  return (
    <Page title="New session">
      <SetUp />
      <form class="stack new-session" onSubmit={submit}>
        <PromptBox
          place="new"
          placeholder="What should the agent do?"
          takesFocus
          onEnter={(withControl) => withControl && submit()}
        />
        <TextField
          label="Folder or repository"
          placeholder="/path/to/project, or a URL to clone"
          hint="Left empty, the agent gets an empty scratch folder."
          suggestions={projects.filter((project) => project.executor === machine).map(({ project }) => project)}
          bind={folder}
          isCode
        />
        <div class="pair">
          <ModelField bind={model} />
          <PolicyField bind={policy} />
          <BudgetField bind={budget} />
          {machines.length > 1 && (
            <Select
              label="Executor"
              bind={executor}
              options={machines.map(
                ({ name, status }) => [name, status === "online" ? name : `${name} (away)`] as const,
              )}
            />
          )}
        </div>
        {isFolder && (
          <Checkbox
            label="Work in a new worktree"
            hint="On a branch of its own. Your checkout stays as it is."
            bind={hasWorktree}
          />
        )}
        <PlanField bind={isPlanning} />
        <Failure error={error} />
        <div class="actions">
          <Button type="submit" look="primary" isOff={isBusy}>
            {isBusy ? "Starting…" : "Start session"}
          </Button>
        </div>
      </form>
    </Page>
  );
}
