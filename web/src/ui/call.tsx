// A tool call: its name in words, and all of its input.

import {
  BookOpen,
  Bot,
  CircleQuestionMark,
  FilePen,
  FilePlus,
  FileText,
  Globe,
  type IconNode,
  ListChecks,
  ListTodo,
  Plug,
  Search,
  SquareTerminal,
  Wallet,
  Wrench,
} from "lucide";
import { useState } from "preact/hooks";
import type { Session } from "../api/types";
import { fieldsOf } from "../requests/editing";
import { isWholeDiff } from "../text/diff";
import { code, prose } from "../text/visible";
import { Button } from "./button";
import { CodeBlock } from "./code";
import { Diff } from "./diff";
import { Notice } from "./notice";

interface Tool {
  icon: IconNode;
  name: string;
  asks: string;
}

const TOOLS = new Map<string, Tool>([
  ["shell", { icon: SquareTerminal, name: "Run", asks: "Run a command" }],
  ["shell_output", { icon: SquareTerminal, name: "Check on", asks: "Read a command’s output" }],
  ["shell_stop", { icon: SquareTerminal, name: "Stop", asks: "Stop a command" }],
  ["read_file", { icon: FileText, name: "Read", asks: "Read a file" }],
  ["write_file", { icon: FilePlus, name: "Write", asks: "Write a file" }],
  ["edit_file", { icon: FilePen, name: "Edit", asks: "Edit a file" }],
  ["apply_patch", { icon: FilePen, name: "Patch", asks: "Change files" }],
  ["glob", { icon: Search, name: "List", asks: "List files" }],
  ["grep", { icon: Search, name: "Search", asks: "Search files" }],
  ["web_fetch", { icon: Globe, name: "Fetch", asks: "Fetch a page" }],
  ["todo", { icon: ListTodo, name: "Update to-dos", asks: "Update its to-dos" }],
  ["skill", { icon: BookOpen, name: "Skill", asks: "Read a skill" }],
  ["subagent", { icon: Bot, name: "Subagent", asks: "Start a subagent" }],
  ["ask_user", { icon: CircleQuestionMark, name: "Ask", asks: "Ask a question" }],
  ["propose_plan", { icon: ListChecks, name: "Plan", asks: "Propose a plan" }],
  ["budget", { icon: Wallet, name: "Budget", asks: "Spend more" }],
]);

export function toolOf(tool: string): Tool {
  const name = tool.replace(/^mcp__(.+?)__/, "$1/").replace(/^agent__/, "");
  return TOOLS.get(tool) ?? { icon: tool.startsWith("mcp__") ? Plug : Wrench, name, asks: `Use ${name}` };
}

/** What a call is about, in one line. */
export function subjectOf(input: unknown): string {
  const fields = fieldsOf(input);
  const names = ["command", "pattern", "path", "file_path", "url", "goal", "name", "title", "plan", "id"];
  const subject = names.map((name) => fields[name]).find((value) => typeof value === "string");
  const patched = typeof fields.input === "string" && fields.input.match(/(?<=^\*\*\* \w+ File: ).*/gm)?.join(", ");
  const asked = Array.isArray(fields.questions) && fieldsOf(fields.questions[0]).question;
  return String(subject || patched || asked || "")
    .slice(0, 300)
    .replace(/^#+ /, "")
    .replace(/\s*\n\s*/g, " ↵ ");
}

/** The fields that a diff shows in a better form. */
const IN_A_DIFF = ["path", "content", "old_string", "new_string", "input"];
const ACCESS: Record<string, string> = { network: "Reaches the network", full: "Runs outside the sandbox" };

/** What a command can reach past its workspace, which may be more than it asks for. */
function reachOf(asked = "workspace", session?: Session): { words: string; isFull: boolean } | undefined {
  if (session?.sandbox === "none") return { words: "Runs with no sandbox", isFull: true };
  const access = asked === "workspace" && session && session.agent !== "builtin" ? "network" : asked;
  return access === "workspace" ? undefined : { words: ACCESS[access] ?? access, isFull: access === "full" };
}

interface Props {
  tool: string;
  input: unknown;
  diff?: string | null;
  real_path?: string | null;
  /** The one that the call is to run in. */
  session?: Session;
}

/** Leaves out no field, since any of them may be what matters. */
export function CallInput({ tool, input, diff, real_path, session }: Props) {
  if (fieldsOf(input) !== input) return <CodeBlock text={JSON.stringify(input, null, 2) ?? ""} language="json" />;
  const fields = { ...fieldsOf(input) };
  const take = (name: string) => {
    const value = fields[name];
    if (typeof value !== "string") return undefined;
    delete fields[name];
    return value;
  };
  const path = typeof fields.path === "string" ? fields.path : "";
  const command = take("command");
  const [access, reason] = tool === "shell" ? [take("access"), take("reason")] : [];
  const reach = tool === "shell" && reachOf(access, session);
  if (diff && TOOLS.has(tool)) IN_A_DIFF.forEach(take);
  if (real_path && real_path !== path && !real_path.endsWith(`/${path}`)) fields["real path"] = real_path;
  return (
    <>
      {command !== undefined && <CodeBlock text={command} language="sh" isCommand />}
      {(reach || reason) && (
        <p class="call-notes">
          {reach && <span class={reach.isFull ? "badge tone-bad" : "badge tone-warn"}>{code(reach.words)}</span>}
          {reason && <span>{prose(reason)}</span>}
        </p>
      )}
      {diff && <Diff text={diff} />}
      {diff && !isWholeDiff(diff) && <WholeInput input={input} />}
      <Fields fields={fields} language={path} />
    </>
  );
}

function WholeInput({ input }: { input: unknown }) {
  const [isShown, setShown] = useState(false);
  return (
    <>
      <Notice tone="warn">The diff does not show all of this change.</Notice>
      {isShown ? (
        <Fields fields={fieldsOf(input)} language="" />
      ) : (
        <Button onClick={() => setShown(true)}>Show the whole call</Button>
      )}
    </>
  );
}

function Fields({ fields, language }: { fields: Record<string, unknown>; language: string }) {
  const entries = Object.entries(fields).filter(([, value]) => value !== null);
  if (entries.length === 0) return null;
  return (
    <dl class="call-fields">
      {entries.map(([name, value]) => {
        const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
        const isLong = text.includes("\n");
        return (
          <div key={name} class={isLong ? "long" : undefined}>
            <dt>{code(name)}</dt>
            <dd>{isLong ? <CodeBlock text={text} language={text === value ? language : "json"} /> : code(text)}</dd>
          </div>
        );
      })}
    </dl>
  );
}
