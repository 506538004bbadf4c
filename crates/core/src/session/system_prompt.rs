//! What the model is told about its job. It is rendered once for each context and stored, so it may change freely
//! between releases.

use super::provisions::Provisions;
use super::state::State;
use crate::id::sha256_hex;
use crate::message::ToolSpec;
use crate::nesting::is_too_deep;
use crate::time::Timestamp;
use crate::tool::{Offer, specs};
use crate::workspace::{SandboxLevel, Workspace};

const INSTRUCTIONS: &str = include_str!("system_prompt.md");

pub const PLAN_MODE_ON: &str = "Plan mode is on. Only tools that change nothing work. Study the task, then \
                                call propose_plan. Nothing can be changed or run until the user approves a plan.";
pub const PLAN_MODE_OFF: &str = "Plan mode is off. You may change files and run commands.";

pub const SUBAGENT_PLAN_MODE: &str = "Plan mode is on: you may only read. Report what you find.";
const SUBAGENT: &str = "\n# You are a subagent\nAnother agent gave you this goal and may have others at work in the same \
                        folder, so keep to your part. It sees only your last message: put all that it needs there.\n";

/// What a context begins with.
#[derive(Clone, Debug)]
pub struct Opening {
    pub model: String,
    pub system: String,
    pub tools: Vec<ToolSpec>,
    /// Stands for all but Sayso's own words and the date, so that neither an upgrade nor a new day ends a context.
    pub key: String,
    /// The model's window, which only the runtime knows.
    pub window: Option<u64>,
}

impl Opening {
    pub fn new(state: &State, provisions: Provisions, apply_patch: bool, max_depth: u32, now: Timestamp) -> Self {
        let Provisions { guides, skills, tools: mut added, .. } = provisions;
        added.retain(|tool| !is_too_deep(&tool.input_schema));
        let is_root = state.parent.is_none();
        let offer =
            Offer { apply_patch, subagent: state.depth() < max_depth, plan: is_root, skill: !skills.is_empty() };
        let mut project = String::new();
        for guide in &guides {
            project += &format!("\n# Instructions from {}\n{}\n", guide.path, guide.text.trim());
        }
        if !skills.is_empty() {
            project += "\n# Skills\nWhen a task fits one of these, load it with the skill tool before you begin.\n";
            project.extend(skills.iter().map(|skill| format!("- {}: {}\n", skill.name, skill.description)));
        }
        let (model, sandbox) = (state.options.model.clone(), state.options.sandbox);
        let made_from = serde_json::json!([model, sandbox, project, added, apply_patch, offer.subagent]);
        let role = if is_root { "" } else { SUBAGENT };
        Self {
            key: sha256_hex(made_from.to_string().as_bytes()),
            model,
            system: render(&state.origin.workspace, sandbox, now) + role + &project,
            tools: specs(offer).into_iter().chain(added).collect(),
            window: None,
        }
    }
}

fn render(workspace: &Workspace, sandbox: SandboxLevel, now: Timestamp) -> String {
    let git = if workspace.is_git { "yes" } else { "no" };
    let sandbox = match sandbox {
        SandboxLevel::Strict => {
            "commands can write only to the working directory and $TMPDIR, and reach no network but their own \
             loopback, unless you set `access`. Their /tmp is private: the file tools do not see it"
        }
        SandboxLevel::Partial => {
            "commands can write only to the working directory and $TMPDIR, and open no network connection, not even \
             on loopback, unless you set `access`"
        }
        SandboxLevel::None => "none, so commands act with the user's full rights",
    };
    let now = now.to_string();
    let date = now.split('T').next().unwrap_or_default();
    let Workspace { path, os, .. } = workspace;
    format!(
        "{INSTRUCTIONS}\n# Environment\nWorking directory: {path}\nGit repository: {git}\nSystem: {os}\n\
         Sandbox: {sandbox}\nDate when this conversation began: {date}\n"
    )
}
