// The approval policies, and who decided, in words.

import type { ApprovalPolicy, DecidedBy } from "../api/types";

export const POLICY_OPTIONS: [ApprovalPolicy, string][] = [
  ["interactive", "Interactive"],
  ["auto", "Auto"],
  ["yolo", "Yolo"],
];

export const POLICY_HINTS: Record<ApprovalPolicy, string> = {
  interactive: "Only reads inside the workspace run unasked.",
  auto: "Edits in the workspace and commands in the sandbox run unasked.",
  yolo: "Everything runs unasked, unless a rule says otherwise.",
};

/** For any decider but a person. Rules are in backticks. */
export function deciderOf({ kind, rule }: DecidedBy): string {
  switch (kind) {
    case "rule":
    case "grant":
      return `the ${kind} \`${rule}\``;
    case "policy":
      if (!rule) return "the policy";
      return rule === "plan_mode" ? "plan mode" : `the \`${rule}\` policy`;
    case "timeout":
      return "the timeout";
    case "agent":
      return "the agent";
    default:
      return "Sayso";
  }
}
