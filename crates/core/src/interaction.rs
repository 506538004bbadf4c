//! A request for a person, and its answer. These types are both stored and sent, so they only ever gain fields.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::id::{GrantId, InteractionId, SessionId, TokenId, ToolCallId, TurnId};
use crate::policy::ApprovalPolicy;
use crate::time::Timestamp;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Interaction {
    pub interaction_id: InteractionId,
    pub session_id: SessionId,
    pub turn_id: TurnId,
    pub tool_call_id: Option<ToolCallId>,
    #[serde(flatten)]
    pub request: Request,
    pub status: InteractionStatus,
    /// The answer as it was given.
    pub response: Option<Answer>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub resolved_at: Option<Timestamp>,
    pub resolved_by: Option<DecidedBy>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", content = "request", rename_all = "snake_case")]
pub enum Request {
    Permission(Permission),
    Question {
        questions: Vec<Question>,
    },
    PlanApproval {
        /// Markdown.
        plan: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum InteractionKind {
    Permission,
    Question,
    PlanApproval,
}

impl Request {
    pub fn kind(&self) -> InteractionKind {
        match self {
            Self::Permission(_) => InteractionKind::Permission,
            Self::Question { .. } => InteractionKind::Question,
            Self::PlanApproval { .. } => InteractionKind::PlanApproval,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Permission {
    pub tool: String,
    pub input: Value,
    /// One line for a list. It may be cut short: show `input` or `diff` before taking an answer.
    pub summary: String,
    /// Why it asks.
    pub reason: String,
    /// What a file tool works on, after symlinks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub real_path: Option<String>,
    /// A unified diff of the change to a file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// Whether an answer may carry an edited `input`.
    pub editable: bool,
    /// What the scopes `session` and `always` would allow from now on. Empty when no narrow rule would do.
    pub suggested_rules: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Question {
    pub question: String,
    #[serde(default)]
    pub options: Vec<QuestionOption>,
    #[serde(default)]
    pub multi_select: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct QuestionOption {
    pub label: String,
    #[serde(default)]
    pub description: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum InteractionStatus {
    Pending,
    Approved,
    Rejected,
    Answered,
    TimedOut,
    Cancelled,
}

/// An answer to a request of any kind. A field that does not fit the kind is refused.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approved: Option<bool>,
    /// Words for the model, with an approval or a rejection.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feedback: Option<String>,
    /// With a rejection: end the turn as well.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop: Option<bool>,
    /// For a permission: the input to run in place of the model's.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub input: Option<Value>,
    /// For a permission: how long the approval lasts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    /// For the scopes `session` and `always`: what to allow, in place of the suggested rules.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules: Option<Vec<String>>,
    /// For a question: a list of labels or free text for each question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<Vec<Vec<String>>>,
    /// For a plan: the policy to go on under.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_policy: Option<ApprovalPolicy>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    #[default]
    Once,
    Session,
    /// Every session of this owner in this project.
    Always,
}

/// Who or what allowed or refused something.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct DecidedBy {
    pub kind: DeciderKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token_id: Option<TokenId>,
    /// The rule, for `rule` and `grant`. The policy's name, or `plan_mode`, for `policy`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grant_id: Option<GrantId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeciderKind {
    Person,
    Rule,
    Grant,
    Policy,
    Timeout,
    System,
    Agent,
}

impl DecidedBy {
    pub fn person(owner: &str, token_id: &TokenId) -> Self {
        Self { owner: Some(owner.to_owned()), token_id: Some(token_id.clone()), ..DeciderKind::Person.into() }
    }
}

impl From<DeciderKind> for DecidedBy {
    fn from(kind: DeciderKind) -> Self {
        Self { kind, owner: None, token_id: None, rule: None, grant_id: None }
    }
}
