//! The agents that a session can have.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AgentQuery {
    /// By default, where a new session would run.
    pub executor: Option<String>,
    /// The `PATH` that the session's `env` would have.
    pub path: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AgentList {
    /// `builtin`, and then the others by name.
    pub agents: Vec<Agent>,
    /// What an outside agent is not kept from in this executor's sandbox.
    pub warning: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Agent {
    /// What a new session's `agent` takes.
    pub name: String,
    /// What people call it.
    pub title: String,
    pub source: AgentSource,
    pub status: AgentStatus,
    /// Where its program was found.
    pub program: Option<String>,
    /// Whether a session with it can have `plan_mode`.
    pub can_plan: bool,
    /// Why it is not `ready`.
    pub reason: Option<String>,
    /// How to make it `ready`.
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AgentSource {
    Builtin,
    Preset,
    /// It has a table under `[agents]`.
    Settings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AgentStatus {
    /// It can be started. Whether an outside agent is signed in shows only then.
    Ready,
    /// Its program is not installed; for `builtin`, no model is configured.
    Missing,
    /// This caller may not use it on this executor.
    Unavailable,
}
