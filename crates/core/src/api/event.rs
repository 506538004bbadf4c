//! What the two kinds of stream carry: one session's events, and the feed of all sessions.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use super::{Executor, Session, TurnStatus, Waiting};
use crate::event::{Event, Record, Restore};
use crate::id::{CheckpointId, MessageId, SessionId, ToolCallId, TurnId};
use crate::interaction::{DecidedBy, Interaction};
use crate::message::{Image, Usage, text_of, thinking_of};
use crate::outside::Ending;
use crate::policy::ApprovalPolicy;
use crate::time::Timestamp;
use crate::tool::{Outcome, Todo};
use crate::workspace::SandboxLevel;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SessionEvent {
    #[serde(flatten)]
    pub body: EventBody,
    pub session_id: SessionId,
    /// Only stored events have it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seq: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum EventBody {
    SessionCreated,
    /// The model has the conversation of another session, up to its event `to_seq`.
    Forked {
        from: SessionId,
        to_seq: u64,
    },
    SessionUpdated {
        title: Option<String>,
        model: String,
        approval_policy: ApprovalPolicy,
        plan_mode: bool,
        sandbox: SandboxLevel,
        budget_usd: Option<f64>,
    },
    SessionClosing,
    SessionClosed,
    TurnQueued {
        prompt: String,
    },
    TurnStarted,
    ContextOpened {
        model: String,
    },
    /// The model no longer gets old tool output. The log keeps it.
    ContextTrimmed,
    CompactionRequested,
    /// The model gets `summary` in place of the older messages. The log keeps them.
    Compacted {
        summary: String,
        usage: Usage,
    },
    CompactionFailed {
        message: String,
    },
    /// A steering message, which becomes a `user_message` once the model has finished its reply.
    SteerQueued {
        message_id: MessageId,
        text: String,
    },
    TodosChanged {
        todos: Vec<Todo>,
    },
    SubagentEnded {
        child_session_id: SessionId,
        usage: Usage,
    },
    /// An outside agent is sent the user's messages and the notes that it has not had yet.
    AgentPrompted,
    /// What an outside agent has said so far is stored. It marks a place, and has nothing to show.
    AgentHeard,
    /// An outside agent has stopped working. Its requests stay pending, and the turn may prompt it again.
    AgentStopped {
        cause: StopCause,
    },
    BackgroundStopping,
    BackgroundStopped,
    Checkpoint {
        checkpoint_id: CheckpointId,
        label: Option<String>,
    },
    Restoring {
        checkpoint_id: CheckpointId,
    },
    Restored {
        checkpoint_id: CheckpointId,
        to_seq: u64,
        files: bool,
        history: bool,
        /// The files that were changed.
        paths: Vec<String>,
    },
    RestoreFailed {
        code: String,
        message: String,
    },
    /// The database was restored from a backup. The events after `to_seq` that a client holds are gone, and a turn that
    /// began among them will never end. Its own `seq` is far ahead, so any old cursor gets it next.
    Reset {
        to_seq: u64,
    },
    /// Something is amiss, and the session goes on without it.
    Warning {
        code: String,
        message: String,
    },
    UserMessage {
        message_id: MessageId,
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Attachment>,
    },
    /// Words from Sayso to the model.
    Note {
        text: String,
    },
    AssistantMessage {
        message_id: MessageId,
        text: String,
        thinking: String,
        usage: Usage,
    },
    /// A reply with no text: only calls or thinking.
    AssistantStep {
        message_id: MessageId,
        thinking: String,
        usage: Usage,
    },
    ToolCall {
        tool_call_id: ToolCallId,
        tool: String,
        input: Value,
    },
    InteractionRequested {
        interaction: Box<Interaction>,
    },
    InteractionResolved {
        interaction: Box<Interaction>,
    },
    ToolStarted {
        tool_call_id: ToolCallId,
        decided_by: DecidedBy,
        /// What runs, if a person edited the input.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        input: Option<Value>,
        /// For `subagent`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        child_session_id: Option<SessionId>,
    },
    ToolResult {
        tool_call_id: ToolCallId,
        outcome: Outcome,
        output: String,
        truncated: bool,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Attachment>,
        /// Who settled a call that never started.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        decided_by: Option<DecidedBy>,
    },
    TurnWaiting(Waiting),
    TurnResumed,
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
        /// Why, for `limit` and `error`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
    /// Live only. `offset` counts UTF-8 bytes.
    TextDelta {
        message_id: MessageId,
        offset: u64,
        text: String,
    },
    /// Live only.
    ThinkingDelta {
        message_id: MessageId,
        offset: u64,
        text: String,
    },
    /// Live only. `offset` jumps where output came too fast to pass on.
    ToolOutput {
        tool_call_id: ToolCallId,
        offset: u64,
        text: String,
    },
    /// Live only: this draft will never be stored.
    MessageDiscarded {
        message_id: MessageId,
    },
    /// Never sent: what a client makes of a type that is newer than itself.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StopCause {
    /// It replied to its prompt.
    Done,
    /// Its process was ended to free its memory, while it waited for a person.
    Unloaded,
    Failed,
    /// Its executor was stopped or lost.
    Lost,
}

impl From<Ending> for StopCause {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Done | Ending::Limit { .. } => Self::Done,
            Ending::Unloaded => Self::Unloaded,
            Ending::Failed { .. } => Self::Failed,
            Ending::Lost => Self::Lost,
        }
    }
}

/// A picture, without its bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Attachment {
    pub media_type: String,
    pub bytes: u64,
}

fn attachments(images: Vec<Image>) -> Vec<Attachment> {
    let bytes = |data: &str| data.trim_end_matches('=').len() as u64 * 3 / 4;
    images.into_iter().map(|image| Attachment { bytes: bytes(&image.data), media_type: image.media_type }).collect()
}

impl SessionEvent {
    /// The public form of a stored event.
    pub fn stored(session_id: &SessionId, record: Record) -> Self {
        let Record { seq, at, turn_id, event } = record;
        Self { body: event.into(), session_id: session_id.clone(), seq: Some(seq), at: Some(at), turn_id }
    }
}

impl From<Event> for EventBody {
    fn from(event: Event) -> Self {
        match event {
            Event::SessionCreated { .. } => Self::SessionCreated,
            Event::SessionUpdated { options } => Self::SessionUpdated {
                title: options.title,
                model: options.model,
                approval_policy: options.approval_policy,
                plan_mode: options.plan_mode,
                sandbox: options.sandbox,
                budget_usd: options.budget_usd,
            },
            Event::SessionClosing => Self::SessionClosing,
            Event::SessionClosed => Self::SessionClosed,
            Event::TurnQueued { prompt, .. } => Self::TurnQueued { prompt },
            Event::TurnStarted => Self::TurnStarted,
            Event::ContextOpened { model, .. } => Self::ContextOpened { model },
            Event::UserMessage { message_id, text, images } => {
                Self::UserMessage { message_id, text, images: attachments(images) }
            }
            Event::Forked { from, to_seq, .. } => Self::Forked { from, to_seq },
            Event::Trimmed { .. } => Self::ContextTrimmed,
            Event::CompactionRequested => Self::CompactionRequested,
            Event::Compacted { text, usage, .. } => Self::Compacted { summary: text, usage },
            Event::CompactionFailed { message } => Self::CompactionFailed { message },
            Event::SteerQueued { message_id, text, .. } => Self::SteerQueued { message_id, text },
            Event::TodosChanged { todos } => Self::TodosChanged { todos },
            Event::SubagentStarted { tool_call_id, decided_by, child_id } => {
                Self::ToolStarted { tool_call_id, decided_by, input: None, child_session_id: Some(child_id) }
            }
            Event::SubagentEnded { child_id, usage, .. } => Self::SubagentEnded { child_session_id: child_id, usage },
            Event::AgentPrompted { .. } => Self::AgentPrompted,
            Event::AgentHeard { .. } => Self::AgentHeard,
            Event::AgentStopped { ending } => Self::AgentStopped { cause: ending.into() },
            Event::BackgroundStopping => Self::BackgroundStopping,
            Event::BackgroundStopped => Self::BackgroundStopped,
            Event::Checkpoint { checkpoint_id, label, .. } => Self::Checkpoint { checkpoint_id, label },
            Event::Restoring { restore } => Self::Restoring { checkpoint_id: restore.checkpoint_id },
            Event::Restored { restore: Restore { checkpoint_id, to_seq, files, history, .. }, paths } => {
                Self::Restored { checkpoint_id, to_seq, files, history, paths }
            }
            Event::RestoreFailed { problem } => Self::RestoreFailed { code: problem.code, message: problem.message },
            Event::Reset { to_seq } => Self::Reset { to_seq },
            Event::Warning { code, message } => Self::Warning { code, message },
            Event::Note { text, .. } => Self::Note { text },
            Event::AssistantMessage { message_id, blocks, usage, .. } => match (text_of(&blocks), thinking_of(&blocks))
            {
                (text, thinking) if text.is_empty() => Self::AssistantStep { message_id, thinking, usage },
                (text, thinking) => Self::AssistantMessage { message_id, text, thinking, usage },
            },
            Event::ToolCall { tool_call_id, tool, input } => Self::ToolCall { tool_call_id, tool, input },
            Event::InteractionRequested { interaction, .. } => Self::InteractionRequested { interaction },
            Event::InteractionResolved { interaction, .. } => Self::InteractionResolved { interaction },
            Event::ToolStarted { tool_call_id, decided_by, input, .. } => {
                Self::ToolStarted { tool_call_id, decided_by, input, child_session_id: None }
            }
            Event::ToolResult { tool_call_id, result, decided_by } => Self::ToolResult {
                tool_call_id,
                outcome: result.outcome,
                output: result.output,
                truncated: result.truncated,
                images: attachments(result.images),
                decided_by,
            },
            Event::TurnWaiting { waiting } => Self::TurnWaiting(waiting),
            Event::TurnResumed => Self::TurnResumed,
            Event::TurnCancelling { by } => Self::TurnCancelling { by },
            Event::Error { code, message } => Self::Error { code, message },
            Event::TurnEnded { status, usage, reason } => Self::TurnEnded { status, usage, reason },
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EventQuery {
    /// Only events past this `seq`; 0 is the start. The `Last-Event-ID` header comes first.
    pub after: Option<u64>,
    /// For JSON: only events before this `seq`. Without `after`, the page is the last before it.
    pub before: Option<u64>,
    /// For JSON.
    pub limit: Option<u32>,
    /// For JSON: the `next_cursor` of the page before.
    pub cursor: Option<String>,
    /// For the stream: `false` if no person reads it, so that a turn's end is still notified.
    pub watching: Option<bool>,
}

/// Oldest first.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct EventList {
    pub events: Vec<SessionEvent>,
    pub next_cursor: Option<String>,
}

/// An item of the feed. `seq` is that of its session, and the higher wins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FeedItem {
    /// Replaces all that the client holds.
    Snapshot(Snapshot),
    InteractionRequested {
        session_id: SessionId,
        seq: u64,
        interaction: Box<Interaction>,
    },
    InteractionResolved {
        session_id: SessionId,
        seq: u64,
        interaction: Box<Interaction>,
    },
    SessionChanged {
        session_id: SessionId,
        seq: u64,
        session: Box<Session>,
    },
    SessionRemoved {
        session_id: SessionId,
        seq: u64,
    },
    ExecutorChanged {
        executor: Executor,
    },
    ExecutorRemoved {
        name: String,
    },
    UsageChanged {
        /// The sum over every session that the caller may see, as in the snapshot.
        usage: Usage,
    },
    /// The skills that a client has listed for this workspace are no longer the same.
    SkillsChanged {
        executor: String,
        workspace_path: String,
    },
    /// Never sent: what a client makes of a type that is newer than itself.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Snapshot {
    /// The oldest pending requests, at most 500.
    pub interactions: Vec<Interaction>,
    pub interactions_total: u64,
    /// The newest sessions, at most 500.
    pub sessions: Vec<Session>,
    pub sessions_total: u64,
    pub executors: Vec<Executor>,
    /// The sum over every session that the caller may see.
    pub usage: Usage,
}
