//! What extends the built-in agent: MCP servers and skills.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub use crate::operation::knowledge::Skill;

/// Names either a session, or a folder as a new session there would see it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ExtensionQuery {
    pub session_id: Option<String>,
    pub repo_path: Option<String>,
    /// Where `repo_path` is. By default, where a new session would run.
    pub executor: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SkillList {
    /// As `skills_changed` names it.
    pub workspace_path: String,
    /// By name.
    pub skills: Vec<Skill>,
    /// What is broken, with its file and line.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct McpServerList {
    /// By name.
    pub servers: Vec<McpServerStatus>,
    /// What is broken, with its file and line.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct McpServerStatus {
    pub name: String,
    pub source: McpSource,
    pub state: McpState,
    /// Why it is `unavailable`, failed to start, or needs consent again.
    pub reason: Option<String>,
    /// A project's entry as JSON text, whole, to be read before consenting. Null for a server from the settings.
    pub entry: Option<String>,
    /// What consent to `entry` must name.
    pub hash: Option<String>,
    /// Its tools, as the model calls them. Empty until it has run.
    pub tools: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum McpSource {
    Settings,
    /// The project's `.mcp.json`.
    Project,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum McpState {
    NeedsConsent,
    /// This owner, session or executor may not use it.
    Unavailable,
    /// It starts when it is needed.
    Stopped,
    Starting,
    Running,
    Failed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct McpCheck {
    /// With `repo_path`: the `env` that a new session would have.
    pub env: Option<BTreeMap<String, String>>,
}

/// Consent to one entry of a project's `.mcp.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct McpConsent {
    /// The `hash` of the entry that the person read.
    pub hash: String,
}
