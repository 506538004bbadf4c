// Starts a session. The form remembers the last choices, and its prompt is a draft like any other.

import { useSignal } from "@preact/signals";
import { Folder } from "lucide";
import { api, body } from "../api/client";
import type { ApprovalPolicy, Executor, Schemas } from "../api/types";
import { BudgetField, ModelField, PlanField, PolicyField } from "../session/options";
import { promptOf, sendPrompt } from "../session/prompt";
import { PromptBox } from "../session/prompt-box";
import { useAction, useResource } from "../state/resource";
import { executors, learnSession } from "../state/roster";
import { go } from "../state/route";
import { stored } from "../state/stored";
import { lastPart, sentence } from "../text/format";
import { message, prose } from "../text/visible";
import { Button } from "../ui/button";
import { Checkbox, Select, TextField } from "../ui/fields";
import { Failure } from "../ui/notice";
import { Page } from "../ui/page";
import { SetUp } from "./set-up";

const RECENT_PROJECTS = 4;

const folder = stored("new:folder", "");
const hasWorktree = stored("new:worktree", false);
const agent = stored("new:agent", "builtin");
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
  const machines = [...executors.value.values()];
  const machine = executors.value.has(executor.value) ? executor.value : machines[0]?.name;
  const agents = useResource(machine ?? null, () =>
    body(api.GET("/agents", { params: { query: { executor: machine } } })),
  ).value?.agents;
  const chosen = agents?.find(({ name }) => name === agent.value);
  const isBuiltIn = agent.value === "builtin";
  const canPlan = chosen?.can_plan !== false;
  const submit = (event?: Event) => {
    event?.preventDefault();
    const ofBuiltIn = {
      model: model.value.trim() || undefined,
      budget_usd: budget.value ? Number(budget.value) : undefined,
    };
    const options = {
      executor: machine,
      agent: agent.value,
      approval_policy: policy.value,
      plan_mode: canPlan && isPlanning.value,
    };
    void run(() => start({ ...source(), ...options, ...(isBuiltIn && ofBuiltIn) }));
  };
  return (
    <Page title="New session">
      {isBuiltIn && <SetUp />}
      <form class="stack new-session" onSubmit={submit}>
        <PromptBox place="new" placeholder="What should the agent do?" isFirst onEnter={() => submit()} />
        <FolderFields machine={machine} />
        <div class="pair">
          <AgentField agents={agents} chosen={chosen} />
          {isBuiltIn && <ModelField bind={model} />}
          <PolicyField bind={policy} />
          {isBuiltIn && <BudgetField bind={budget} />}
          {machines.length > 1 && <Select label="Executor" bind={executor} options={machines.map(executorOption)} />}
        </div>
        {canPlan && <PlanField bind={isPlanning} />}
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

function executorOption({ name, status }: Executor): [string, string] {
  return [name, status === "online" ? name : `${name} (away)`];
}

function FolderFields({ machine }: { machine?: string }) {
  const projects = useResource("projects", () => body(api.GET("/projects"))).value?.projects ?? [];
  const known = projects.filter((project) => project.executor === machine).map(({ project }) => project);
  const place = folder.value.trim();
  return (
    <>
      <TextField
        label="Folder or repository"
        placeholder="A path, or a URL to clone"
        hint={!place && "Left empty, the agent gets an empty scratch folder."}
        suggestions={known}
        bind={folder}
        isCode
      />
      {known.length > 0 && (
        <div class="recent">
          <span class="hint">Recent</span>
          {known.slice(0, RECENT_PROJECTS).map((project) => (
            <Button key={project} icon={Folder} onClick={() => (folder.value = project)}>
              {prose(lastPart(project))}
            </Button>
          ))}
        </div>
      )}
      {place && !isUrl(place) && (
        <Checkbox
          label="Work in a new worktree"
          hint="On a branch of its own. Your checkout stays as it is."
          bind={hasWorktree}
        />
      )}
    </>
  );
}

function AgentField({ agents = [], chosen }: { agents?: Schemas["Agent"][]; chosen?: Schemas["Agent"] }) {
  const options = agents.map(
    ({ name, title, status }) => [name, status === "ready" ? title : `${title} (${status})`] as const,
  );
  const trouble = [chosen?.reason, chosen?.hint].flatMap((words) => (words ? sentence(words) : [])).join(" ");
  return (
    <Select
      label="Agent"
      bind={agent}
      hint={trouble && message(trouble)}
      options={chosen ? options : [[agent.value, agent.value], ...options]}
    />
  );
}
