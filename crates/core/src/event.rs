//! The log as it is stored. Every later release must read these shapes, so they only ever gain variants and
//! optional fields. Clients see [`crate::api::SessionEvent`] instead.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::api::{ContextUse, Problem, TurnStatus, Waiting};
use crate::id::{CheckpointId, Incarnation, MessageId, RunId, SessionId, SnapshotId, ToolCallId, TurnId};
use crate::interaction::{DecidedBy, Interaction};
use crate::message::{Block, Image, Message, ToolSpec, Usage};
use crate::outside::Ending;
use crate::policy::{ApprovalPolicy, Grant, Limits};
use crate::protocol::Target;
use crate::time::Timestamp;
use crate::tool::{Todo, ToolResult};
use crate::workspace::{Isolation, SandboxLevel, Workspace};

/// An event in its place in a session's log. The first has `seq` 1, and there is no gap but before a `Reset`.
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
        #[serde(default, skip_serializing_if = "Option::is_none")]
        parent: Option<Parent>,
    },
    /// The conversation that a fork begins with.
    Forked {
        from: SessionId,
        to_seq: u64,
        messages: Vec<Message>,
    },
    SessionUpdated {
        options: Options,
    },
    /// The session closes once its turn has ended.
    SessionClosing,
    SessionClosed,
    TurnQueued {
        prompt: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
    TurnStarted,
    /// The model, system prompt and tools of every request from here on.
    ContextOpened {
        model: String,
        system: String,
        tools: Vec<ToolSpec>,
        /// Stands for all that they were made from. A turn that finds another key opens another context.
        key: String,
        /// The model's window in tokens, as the settings or the catalog gave it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        window: Option<u64>,
    },
    /// The model no longer gets the long outputs of the messages before this index.
    Trimmed {
        before: usize,
        window: Option<u64>,
    },
    CompactionRequested,
    /// `text` takes the place of the messages before this index. `window` is what a provider's refusal has taught.
    Compacted {
        before: usize,
        text: String,
        window: Option<u64>,
        model: String,
        usage: Usage,
    },
    CompactionFailed {
        message: String,
    },
    /// A message that came while the model was replying. It becomes a `UserMessage` after that reply.
    SteerQueued {
        message_id: MessageId,
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
    UserMessage {
        message_id: MessageId,
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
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
        /// For the question of a running call: the executor's name for it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        key: Option<String>,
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
    SubagentStarted {
        tool_call_id: ToolCallId,
        decided_by: DecidedBy,
        child_id: SessionId,
    },
    /// What it spent now counts as its parent's too. The call's result follows.
    SubagentEnded {
        child_id: SessionId,
        usage: Usage,
        spent_usd: f64,
    },
    /// Committed before an outside agent is sent all that it has not been told. Only this incarnation may send it.
    AgentPrompted {
        run_id: RunId,
        incarnation: Incarnation,
    },
    /// The run's frames up to this number are in the log.
    AgentHeard {
        frame: u64,
        /// The agent's own name for the session, if that is new.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        agent_session: Option<String>,
        /// The calls that it waits to hear about.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        asking: Vec<ToolCallId>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        fill: Option<ContextUse>,
        /// More names under which the executor notes what the agent does to the files.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        changes: Vec<ToolCallId>,
    },
    /// The run is over. Requests stay pending, and the turn may take another.
    AgentStopped {
        ending: Ending,
    },
    TodosChanged {
        todos: Vec<Todo>,
    },
    BackgroundStopping,
    BackgroundStopped,
    Checkpoint {
        checkpoint_id: CheckpointId,
        label: Option<String>,
        snapshot: SnapshotId,
    },
    /// No turn starts until it has ended, one way or the other.
    Restoring {
        restore: Restore,
    },
    Restored {
        restore: Restore,
        paths: Vec<String>,
    },
    RestoreFailed {
        problem: Problem,
    },
    /// The database was restored from a backup in which this log ended at `to_seq`.
    Reset {
        to_seq: u64,
    },
    Warning {
        code: String,
        message: String,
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
    /// For `Isolation::Container`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The outside agent that does the work, by its name in the settings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
}

impl Origin {
    pub fn agent_name(&self) -> &str {
        self.agent.as_deref().unwrap_or(crate::agent::BUILTIN)
    }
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
    #[serde(default)]
    pub budget_usd: Option<f64>,
    pub sandbox: SandboxLevel,
    /// Variables for commands. They may be secret, so no client is ever sent them.
    pub env: BTreeMap<String, String>,
}

/// The call that a subagent's session carries out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parent {
    pub session_id: SessionId,
    pub tool_call_id: ToolCallId,
    /// 1 for the child of a session that a person made.
    pub depth: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Restore {
    pub checkpoint_id: CheckpointId,
    pub to_seq: u64,
    pub files: bool,
    pub history: bool,
    pub force: bool,
    /// The name under which the executor notes what this does to the files, so that it can be undone in turn.
    pub change_id: ToolCallId,
    /// The calls and restores since the checkpoint.
    pub changes: Vec<ToolCallId>,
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// The instructions in this file.
    Guide(String),
    Repeating,
    FilesRestored,
    PlanModeOn,
    PlanModeOff,
    Approval,
    CutOff,
    Cancelled,
    /// Why an outside agent is prompted again within a turn.
    Resumed,
}
