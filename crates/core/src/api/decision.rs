//! What was allowed or refused, what will be, and why.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use crate::id::{InteractionId, SessionId, ToolCallId, TurnId};
use crate::interaction::{DecidedBy, DeciderKind};
use crate::policy::{ApprovalPolicy, Grant};
use crate::time::Timestamp;
use crate::tool::Outcome;
use crate::workspace::SandboxLevel;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Decision {
    pub session_id: SessionId,
    pub turn_id: TurnId,
    pub tool_call_id: ToolCallId,
    /// The request, if a person was asked.
    pub interaction_id: Option<InteractionId>,
    pub at: Timestamp,
    pub tool: String,
    /// What was judged: the person's input, if they edited it.
    pub input: Value,
    pub allowed: bool,
    pub decided_by: DecidedBy,
    /// Null while the call runs.
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DecisionQuery {
    pub session_id: Option<SessionId>,
    pub since: Option<Timestamp>,
    /// The kind of decider.
    pub by: Option<DeciderKind>,
    /// The owner of the person who decided.
    pub person: Option<String>,
    pub tool: Option<String>,
    pub allowed: Option<bool>,
    /// Lists the newest first.
    pub newest_first: Option<bool>,
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

/// Oldest first, unless `newest_first` was asked for.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct DecisionList {
    pub decisions: Vec<Decision>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct GrantQuery {
    pub session_id: Option<SessionId>,
    pub project: Option<String>,
    pub id_prefix: Option<String>,
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

/// Oldest first.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct GrantList {
    pub grants: Vec<Grant>,
    pub next_cursor: Option<String>,
}

/// Gives the caller's sessions in one project `always` grants. A rule that is granted already is left as it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewGrants {
    /// A folder of the project.
    pub repo_path: String,
    pub rules: Vec<String>,
}

/// A call to judge without running it, in a session or as a new session in a folder would.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyCheck {
    pub tool: String,
    #[schema(value_type = Object)]
    pub input: Value,
    pub session_id: Option<SessionId>,
    pub repo_path: Option<String>,
    pub approval_policy: Option<ApprovalPolicy>,
    pub plan_mode: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PolicyVerdict {
    pub verdict: VerdictKind,
    pub reason: String,
    /// Null for `ask`.
    pub decided_by: Option<DecidedBy>,
    pub suggested_rules: Vec<String>,
    pub approval_policy: ApprovalPolicy,
    pub sandbox: SandboxLevel,
    /// The `allow` rules of the repository's own settings that do not count, for want of the caller's consent.
    pub untrusted_rules: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum VerdictKind {
    Allow,
    Ask,
    Deny,
}
