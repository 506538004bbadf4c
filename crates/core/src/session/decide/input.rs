//! What a session can be told, and why it may refuse.

use std::collections::BTreeMap;

use super::{ContextChange, Inspected, Kin, SubagentLimits};
use crate::api::{Problem, SessionPatch, Waiting};
use crate::event::Restore;
use crate::id::{Ids, Incarnation, InteractionId, MessageId, RunId, SessionId, SnapshotId, ToolCallId, TurnId};
use crate::interaction::{Answer, DecidedBy, Question};
use crate::message::{Image, Reply};
use crate::outside::Frame;
use crate::session::state::Step;
use crate::time::Timestamp;
use crate::tool::ToolResult;

#[derive(Clone, Debug)]
pub enum Input {
    Prompt(Said),
    /// Enters the running turn, or else is a prompt.
    Steer {
        said: Said,
        by: DecidedBy,
    },
    Answer {
        interaction_id: InteractionId,
        answer: Answer,
        by: DecidedBy,
    },
    /// That turn alone, or else every turn and every background command.
    Cancel {
        turn_id: Option<TurnId>,
        by: DecidedBy,
    },
    Close {
        by: DecidedBy,
    },
    /// Closes it, unless its log has grown past `seen_seq`.
    CloseUnused {
        seen_seq: u64,
    },
    Update(SessionPatch),
    Compact,
    Checkpoint {
        label: Option<String>,
        snapshot: SnapshotId,
    },
    /// `seen_seq` is where the log ended when the restore was worked out.
    Restore {
        restore: Restore,
        seen_seq: u64,
    },
    ModelReplied {
        step: Step,
        message_id: MessageId,
        reply: Reply,
    },
    ModelFailed {
        step: Step,
        code: String,
        message: String,
    },
    /// The request to the model stands still, or with `None` moves again.
    ModelWaiting {
        step: Step,
        waiting: Option<Waiting>,
    },
    /// The turn waits for its owner to have room, or with `None` no longer does.
    Capacity {
        turn_id: TurnId,
        waiting: Option<Waiting>,
    },
    /// In place of a reply: the step is to be asked again, with this context.
    ContextChanged {
        step: Step,
        change: ContextChange,
    },
    Inspected(Box<Inspected>),
    CallAsks {
        tool_call_id: ToolCallId,
        key: String,
        questions: Vec<Question>,
    },
    Finished {
        tool_call_id: ToolCallId,
        result: ToolResult,
    },
    /// Frames of an outside agent's run, numbered from `first`. Those that are in the log already are skipped.
    AgentHeard {
        run_id: RunId,
        first: u64,
        frames: Vec<Frame>,
    },
    /// The executor no longer knows the run.
    AgentLost {
        run_id: RunId,
    },
    /// The run cannot be sent, as when the agent has left the settings.
    AgentUnusable {
        run_id: RunId,
        problem: Problem,
    },
    Restored {
        change_id: ToolCallId,
        outcome: Result<Vec<String>, Problem>,
    },
    BackgroundStopped,
    Warn {
        code: String,
        message: String,
    },
    /// From its parent or a child, within the same commit.
    Kin(Kin),
    /// Only the surroundings have changed: time has passed, or the executor has come or gone.
    Tick,
}

impl Input {
    pub(super) fn is_an_order(&self) -> bool {
        matches!(
            self,
            Self::Prompt(_)
                | Self::Steer { .. }
                | Self::Update(_)
                | Self::Compact
                | Self::Checkpoint { .. }
                | Self::Restore { .. }
        )
    }
}

/// What a user says.
#[derive(Clone, Debug, PartialEq)]
pub struct Said {
    pub text: String,
    pub images: Vec<Image>,
}

impl Said {
    pub fn text(text: &str) -> Self {
        Self { text: text.to_owned(), images: Vec::new() }
    }
}

/// All that a decision takes from outside the log.
#[derive(Debug)]
pub struct Surroundings {
    pub now: Timestamp,
    pub ids: Ids,
    /// The tree's executor, if it is attached.
    pub executor: Option<Incarnation>,
    /// What the model has said so far of the replies that are under way. A cancel keeps it.
    pub drafts: BTreeMap<SessionId, (MessageId, String)>,
    /// Whether the tree may reach past the sandbox at all.
    pub may_leave_sandbox: bool,
    pub subagents: SubagentLimits,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("the session is closed")]
    Closed,
    #[error("the session is a subagent's, and only its parent directs it")]
    Subagent,
    #[error("a turn or a restore is using the workspace")]
    Busy,
    #[error("the request is not pending")]
    NotPending,
    #[error("{0}")]
    BadAnswer(String),
    #[error("{0}")]
    Forbidden(String),
    #[error("{0} prompts are queued already")]
    QueueFull(usize),
}
