//! The log as it is stored. Every later release must read these shapes, so they only ever gain variants and
//! optional fields. Clients see [`crate::api::SessionEvent`] instead.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::{TurnStatus, Waiting};
use crate::id::{Incarnation, MessageId, ToolCallId, TurnId};
use crate::interaction::{DecidedBy, Interaction};
use crate::message::{Block, ToolSpec, Usage};
use crate::policy::{ApprovalPolicy, Grant, Limits};
use crate::protocol::Target;
use crate::time::Timestamp;
use crate::tool::ToolResult;
use crate::workspace::{Isolation, SandboxLevel, Workspace};

/// An event in its place in a session's log. The first has `seq` 1, and there are no gaps.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub seq: u64,
    pub at: Timestamp,
    pub turn_id: Option<TurnId>,
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    SessionCreated {
        origin: Box<Origin>,
        options: Options,
    },
    SessionUpdated {
        options: Options,
    },
    /// The session closes once its turn has ended.
    SessionClosing,
    SessionClosed,
    TurnQueued {
        prompt: String,
    },
    TurnStarted,
    /// The model, system prompt and tools of every request from here on.
    ContextOpened {
        model: String,
        system: String,
        tools: Vec<ToolSpec>,
    },
    UserMessage {
        message_id: MessageId,
        text: String,
    },
    /// Words from Sayso to the model.
    Note {
        topic: Topic,
        text: String,
    },
    /// A `ToolCall` follows for each of its call blocks, in order.
    AssistantMessage {
        message_id: MessageId,
        model: String,
        blocks: Vec<Block>,
        usage: Usage,
    },
    ToolCall {
        tool_call_id: ToolCallId,
        tool: String,
        input: Value,
    },
    InteractionRequested {
        interaction: Box<Interaction>,
        /// The file as it was when the person was asked.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        target: Option<Target>,
    },
    InteractionResolved {
        interaction: Box<Interaction>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        grants: Vec<Grant>,
    },
    /// Committed before the call is sent. Only this incarnation may ever start it.
    ToolStarted {
        tool_call_id: ToolCallId,
        decided_by: DecidedBy,
        /// The input, if a person edited it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        input: Option<Value>,
        launch: Launch,
    },
    ToolResult {
        tool_call_id: ToolCallId,
        #[serde(flatten)]
        result: ToolResult,
        /// Who settled a call that never started.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        decided_by: Option<DecidedBy>,
    },
    TurnWaiting {
        waiting: Waiting,
    },
    TurnResumed,
    /// The turn ends once its started calls have stopped.
    TurnCancelling {
        by: DecidedBy,
    },
    Error {
        code: String,
        message: String,
    },
    TurnEnded {
        status: TurnStatus,
        usage: Usage,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
}

/// What is fixed when a session is made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub owner: String,
    /// Whether its maker was an admin. Other sessions stay within the limits that the settings give members.
    pub by_admin: bool,
    pub executor: String,
    pub workspace: Workspace,
    pub isolation: Isolation,
}

/// What may change over a session's life.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub title: Option<String>,
    pub model: String,
    pub approval_policy: ApprovalPolicy,
    pub plan_mode: bool,
    pub approval_timeout_seconds: Option<u64>,
    pub max_steps: u32,
    pub sandbox: SandboxLevel,
    /// Variables for commands. They may be secret, so no client is ever sent them.
    pub env: BTreeMap<String, String>,
}

/// The terms on which a call was started, kept so that it can be sent again unchanged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub incarnation: Incarnation,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
    #[serde(default)]
    pub limits: Limits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    PlanModeOn,
    PlanModeOff,
    Approval,
    CutOff,
    Cancelled,
}
