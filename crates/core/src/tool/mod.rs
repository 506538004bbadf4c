//! The built-in agent's tools: their inputs, checked once, and what comes of a call.

mod action;
pub mod mcp_name;
mod parse;
pub mod patch;
mod spec;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::action::{
    Access, Action, ApplyPatch, EditFile, McpCall, ReadFile, Search, Shell, ShellOutput, ShellStop, SkillCall,
    WebFetch, WriteFile,
};
pub use self::mcp_name::MCP_PREFIX;
pub use self::spec::{Offer, specs};
use crate::interaction::Question;
use crate::message::Image;
use crate::text::first_line;

/// The most of a result that is stored.
pub const STORED_OUTPUT_BYTES: usize = 1024 * 1024;
/// The most of a result that the model is sent.
pub const MODEL_OUTPUT_BYTES: usize = 48 * 1024;
pub const DEFAULT_TIMEOUT_SECONDS: u64 = 600;
pub const MAX_TIMEOUT_SECONDS: u64 = 24 * 60 * 60;
/// Linux takes no single argument above 128 KiB.
pub const MAX_COMMAND_BYTES: usize = 120 * 1024;
pub(crate) const SUMMARY_CHARS: usize = 200;

/// A call whose input has been checked.
#[derive(Clone, Debug, PartialEq)]
pub enum Tool {
    Action(Action),
    AskUser(Vec<Question>),
    ProposePlan(String),
    /// The goal.
    Subagent(String),
    /// The whole list.
    Todo(Vec<Todo>),
}

/// An item of the agent's own list of work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Todo {
    pub content: String,
    pub status: TodoStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TodoStatus {
    Pending,
    InProgress,
    Completed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Ok,
    Error,
    Denied,
    /// Stopped before it started.
    Cancelled,
    /// Stopped after it started.
    Interrupted,
    /// It was sent to an executor that is gone, and may or may not have run.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub outcome: Outcome,
    pub output: String,
    /// Whether `output` leaves something out.
    pub truncated: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// For people, not the model: such as that the call's changes could not be noted for undo.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

impl ToolResult {
    pub fn new(outcome: Outcome, output: impl Into<String>) -> Self {
        Self { outcome, output: output.into(), truncated: false, images: Vec::new(), warning: None }
    }
}

impl Tool {
    /// One line for a list.
    pub fn summary(&self) -> String {
        match self {
            Self::Action(action) => action.summary(action.path().unwrap_or_default()),
            Self::AskUser(_) => "Ask a question".to_owned(),
            Self::ProposePlan(_) => "Propose a plan".to_owned(),
            Self::Subagent(goal) => format!("Start a subagent: {}", first_line(goal, SUMMARY_CHARS)),
            Self::Todo(todos) => {
                let done = todos.iter().filter(|todo| todo.status == TodoStatus::Completed).count();
                format!("Update the to-do list: {done} of {} done", todos.len())
            }
        }
    }
}
