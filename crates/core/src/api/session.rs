//! Sessions, their turns and their requests, as clients see and change them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::agent::BUILTIN;
use crate::id::{SessionId, TurnId};
use crate::interaction::{Interaction, InteractionKind, InteractionStatus};
use crate::message::{Image, Usage};
use crate::policy::ApprovalPolicy;
use crate::time::Timestamp;
use crate::workspace::{Isolation, SandboxLevel, WorkspaceKind};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Session {
    pub session_id: SessionId,
    pub owner: String,
    /// As it was given, or else the start of the first prompt.
    pub title: Option<String>,
    pub status: SessionStatus,
    pub parent_id: Option<SessionId>,
    pub agent: String,
    pub model: String,
    pub approval_policy: ApprovalPolicy,
    pub plan_mode: bool,
    pub approval_timeout_seconds: Option<u64>,
    pub max_steps: u32,
    /// At this spend it asks whether to go on.
    pub budget_usd: Option<f64>,
    pub workspace: WorkspaceKind,
    pub workspace_path: String,
    /// Where in its worktree or clone it works, if not at the top. The paths of its diff start there.
    pub subfolder: Option<String>,
    pub project: String,
    /// The branch that Sayso made for a worktree or a clone.
    pub branch: Option<String>,
    pub executor: String,
    pub isolation: Isolation,
    pub sandbox: SandboxLevel,
    pub waiting_for: Option<WaitingFor>,
    /// Why it waits, and the way out.
    pub waiting_message: Option<String>,
    /// How many of its requests wait for a person.
    pub pending: u32,
    pub usage: Usage,
    /// Null until the model has replied, and again from a compaction or a restore until its next reply.
    pub context: Option<ContextUse>,
    pub last_seq: u64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// How full the model's window is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ContextUse {
    /// The last request and its reply, as the provider counted them.
    pub used_tokens: u64,
    /// The window, less what is kept for the next reply.
    pub window_tokens: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SessionStatus {
    Idle,
    Running,
    NeedsInput,
    Closed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WaitingFor {
    Executor,
    Provider,
    Capacity,
}

/// Why a turn stands still, when it is not for a person's answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Waiting {
    pub waiting_for: WaitingFor,
    /// `executor_away`, `turn_limit`, `retrying`, or `not_configured` when a key or a provider's settings are missing.
    pub code: String,
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSession {
    /// An absolute path on the executor's machine.
    pub repo_path: Option<String>,
    /// A repository to clone.
    pub repo_url: Option<String>,
    /// The branch, tag or commit that a worktree or a clone starts from. `HEAD` by default.
    pub base_ref: Option<String>,
    /// `direct` by default with a `repo_path`, `clone` with a `repo_url`, and `empty` with neither.
    pub workspace: Option<WorkspaceKind>,
    /// A command that readies a new workspace, such as `npm ci`. It replaces the project's; an empty one runs nothing.
    pub setup: Option<String>,
    /// Ignored files to copy from `repo_path` into a new workspace, such as `.env`. It replaces the project's list.
    pub copy: Option<Vec<String>>,
    pub isolation: Option<Isolation>,
    /// For `isolation: container`: one of `[containers] images`, by default the first.
    pub image: Option<String>,
    pub executor: Option<String>,
    /// `builtin`, which is the default, or one of `GET /agents`.
    pub agent: Option<String>,
    /// `provider/model`. For an outside agent, one of its own models; `default` leaves the choice to it.
    pub model: Option<String>,
    pub approval_policy: Option<ApprovalPolicy>,
    pub plan_mode: Option<bool>,
    /// How long a request waits before it counts as rejected. For ever by default.
    pub approval_timeout_seconds: Option<u64>,
    /// The most replies of the model in one turn.
    pub max_steps: Option<u32>,
    /// At this spend, subagents included, the session asks whether to go on. Its model must have a price.
    pub budget_usd: Option<f64>,
    pub title: Option<String>,
    /// Variables for the session's commands.
    pub env: Option<BTreeMap<String, String>>,
}

impl NewSession {
    pub fn outside_agent(&self) -> Option<&str> {
        self.agent.as_deref().filter(|agent| *agent != BUILTIN)
    }
}

impl Session {
    pub fn is_outside(&self) -> bool {
        self.agent != BUILTIN
    }
}

/// What is left out stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SessionPatch {
    pub title: Option<String>,
    /// Takes effect at the next turn.
    pub model: Option<String>,
    pub approval_policy: Option<ApprovalPolicy>,
    pub plan_mode: Option<bool>,
    pub max_steps: Option<u32>,
    pub budget_usd: Option<f64>,
    /// Replaces all of the session's variables.
    pub env: Option<BTreeMap<String, String>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SessionQuery {
    pub status: Option<SessionStatus>,
    pub parent_id: Option<SessionId>,
    /// Leave out subagents' sessions.
    pub top_level: Option<bool>,
    /// Text to find in the title or the workspace's path.
    pub q: Option<String>,
    pub id_prefix: Option<String>,
    pub workspace_path: Option<String>,
    pub project: Option<String>,
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

/// Newest first.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SessionList {
    pub sessions: Vec<Session>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct CloseQuery {
    /// Erase the history too.
    pub purge: Option<bool>,
    /// Close it even though its workspace holds unsaved work, which is then lost. A folder of the person's own is never touched.
    pub force: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Prompt {
    pub prompt: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    pub delivery: Option<Delivery>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    /// As a turn of its own, after those before it.
    Queue,
    /// Into the running turn, at its next step, rejecting its pending requests. With no such turn, as `queue`.
    Steer,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Prompted {
    pub turn_id: TurnId,
    pub status: TurnStatus,
    /// The `seq` of the prompt's event. A stream that starts just before it holds all that follows from the prompt.
    pub seq: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Cancel {
    /// That turn alone, running or queued. Without it, every turn.
    pub turn_id: Option<TurnId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Cancelled {
    /// The turns that this request ends. Empty when there was nothing to end.
    pub turn_ids: Vec<TurnId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TurnStatus {
    Queued,
    Running,
    Completed,
    Cancelled,
    Error,
    Limit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Turn {
    pub turn_id: TurnId,
    pub session_id: SessionId,
    pub status: TurnStatus,
    pub prompt: String,
    /// The last thing that the model said, once the turn has ended.
    pub final_answer: Option<String>,
    pub usage: Usage,
    pub created_at: Timestamp,
    pub ended_at: Option<Timestamp>,
}

/// Oldest first.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TurnList {
    pub turns: Vec<Turn>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct TurnQuery {
    pub status: Option<TurnStatus>,
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PageQuery {
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct InteractionQuery {
    pub status: Option<InteractionStatus>,
    pub session_id: Option<SessionId>,
    pub kind: Option<InteractionKind>,
    pub id_prefix: Option<String>,
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

/// Oldest first.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct InteractionList {
    pub interactions: Vec<Interaction>,
    pub next_cursor: Option<String>,
}
