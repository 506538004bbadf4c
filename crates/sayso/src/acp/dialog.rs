//! A permission or a plan as the editor's dialog: all that a yes approves, and what each button answers.

use std::path::Path;

use sayso_core::id::ToolCallId;
use sayso_core::interaction::{Answer, Interaction, Permission, Scope};
use sayso_core::policy::ApprovalPolicy;
use sayso_core::text::first_line;
use sayso_core::tool::{Access, Action, Tool};
use serde_json::{Value, json};

use super::calls::{self, Calls};
use super::diff;
use super::markdown::{content, fenced, plain};
use crate::terminal::request::unseen_bytes;
use crate::terminal::words;

const REASON_CHARS: usize = 300;

pub struct Dialog {
    pub tool_call: Value,
    pub buttons: Vec<Button>,
}

pub struct Button {
    pub id: &'static str,
    name: &'static str,
    kind: &'static str,
    pub answer: Answer,
}

/// A request that belongs to no call, such as that for more budget, is shown as a call of its own.
pub fn call_id(interaction: &Interaction) -> ToolCallId {
    interaction.tool_call_id.clone().unwrap_or_else(|| interaction.interaction_id.as_str().into())
}

impl Dialog {
    pub fn permission(interaction: &Interaction, asked: &Permission, calls: &mut Calls) -> Self {
        let (id, is_subagents) = (call_id(interaction), interaction.session_id.root() != interaction.session_id);
        calls.announce(&id, &asked.tool, &asked.input, is_subagents);
        let (mut tool_call, from_input) = calls.describe(&id, &asked.tool, &asked.input, is_subagents);
        let action =
            if let Ok(Tool::Action(action)) = Tool::parse(&asked.tool, &asked.input) { Some(action) } else { None };
        let subject = subject(asked, action.as_ref(), from_input, &calls.folder);
        tool_call["title"] = calls::title(&asked.summary, is_subagents).into();
        tool_call["content"] = [&subject[..], &[content(&facts(asked, action.as_ref()))]].concat().into();
        calls.set_subject(&id, subject);

        let lasting = |scope| Answer { scope: Some(scope), ..verdict(true) };
        let mut buttons = vec![button("allow_once", "Allow once", "allow_once", verdict(true))];
        if !asked.suggested_rules.is_empty() {
            buttons.push(button("allow_session", "Allow for this session", "allow_always", lasting(Scope::Session)));
            buttons.push(button(
                "allow_always",
                "Always allow in this project",
                "allow_always",
                lasting(Scope::Always),
            ));
        }
        buttons.push(button("reject", "Reject", "reject_once", verdict(false)));
        buttons.push(button("reject_and_stop", "Reject and stop", "reject_once", stop()));
        Self { tool_call, buttons }
    }

    /// A dialog takes no words, so a rejection stops the turn and the next prompt says what to change.
    pub fn plan(interaction: &Interaction, plan: &str, policy: ApprovalPolicy, calls: &mut Calls) -> Self {
        let (id, input) = (call_id(interaction), json!({"plan": plan}));
        calls.announce(&id, "propose_plan", &input, false);
        let tool_call = json!({
            "toolCallId": id,
            "title": "Go ahead with this plan?",
            "kind": "switch_mode",
            "content": [content(plan)],
            "rawInput": input,
        });
        let under = |policy| Answer { approval_policy: Some(policy), ..verdict(true) };
        let other = if policy == ApprovalPolicy::Interactive {
            button("approve_auto", "Yes, and switch to Auto", "allow_always", under(ApprovalPolicy::Auto))
        } else {
            button(
                "approve_interactive",
                "Yes, but ask before each change",
                "allow_once",
                under(ApprovalPolicy::Interactive),
            )
        };
        let approve = button("approve", "Yes, go ahead", "allow_once", verdict(true));
        Self {
            tool_call,
            buttons: vec![approve, other, button("reject", "No, I will say what to change", "reject_once", stop())],
        }
    }

    pub fn options(&self) -> Value {
        self.buttons
            .iter()
            .map(|button| json!({"optionId": button.id, "name": button.name, "kind": button.kind}))
            .collect()
    }
}

fn button(id: &'static str, name: &'static str, kind: &'static str, answer: Answer) -> Button {
    Button { id, name, kind, answer }
}

pub fn verdict(approved: bool) -> Answer {
    Answer { approved: Some(approved), ..Answer::default() }
}

fn stop() -> Answer {
    Answer { stop: Some(true), ..verdict(false) }
}

/// The whole of what is approved. A title may be cut short, and editors render it as Markdown.
fn subject(asked: &Permission, action: Option<&Action>, from_input: Vec<Value>, folder: &Path) -> Vec<Value> {
    let stretches = diff::of_unified(asked.diff.as_deref().unwrap_or_default(), folder);
    match action {
        Some(Action::Shell(shell)) => vec![content(&fenced("sh", &shell.command))],
        Some(Action::ApplyPatch(patch)) if !stretches.is_empty() => {
            patch.sections().iter().filter_map(diff::removal).chain(stretches).collect()
        }
        _ if !stretches.is_empty() => stretches,
        _ if !from_input.is_empty() => from_input,
        _ => vec![content(&fenced("json", &format!("{:#}", asked.input)))],
    }
}

fn facts(asked: &Permission, action: Option<&Action>) -> String {
    let mut facts = Vec::new();
    if let Some(bytes) = unseen_bytes(asked) {
        facts.push(("Not shown", format!("{} of this change, which a yes approves too", words::size(bytes))));
    }
    if let Some(Action::Shell(shell)) = action {
        let access = match shell.access {
            Access::Workspace => "workspace",
            Access::Network => "network: it can reach other machines",
            Access::Full => "full: it runs outside the sandbox",
        };
        facts.push(("Access", access.to_owned()));
        facts.extend(shell.reason.iter().map(|reason| ("Model says", first_line(reason, REASON_CHARS))));
    }
    facts.extend(asked.real_path.iter().map(|path| ("Path", path.clone())));
    facts.push(("Why ask", asked.reason.clone()));
    facts.extend(asked.suggested_rules.iter().map(|rule| ("Rule offered", rule.clone())));
    facts.iter().map(|(label, fact)| format!("- **{label}:** {}\n", plain(fact))).collect()
}
