//! What the model is told about its job. It is rendered once for each context and stored, so it may change freely
//! between releases.

use crate::time::Timestamp;
use crate::workspace::{SandboxLevel, Workspace};

const INSTRUCTIONS: &str = include_str!("system_prompt.md");

pub const PLAN_MODE_ON: &str = "Plan mode is on. Only read_file, glob, grep and ask_user work. Study the task, then \
                                call propose_plan. Nothing can be changed or run until the user approves a plan.";
pub const PLAN_MODE_OFF: &str = "Plan mode is off. You may change files and run commands.";

pub fn render(workspace: &Workspace, sandbox: SandboxLevel, now: Timestamp) -> String {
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
