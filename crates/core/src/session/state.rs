//! What a session's log adds up to. It holds only open work, so it stays small however long the log grows.

use std::sync::Arc;

use serde_json::Value;

use crate::api::{Session, SessionStatus, Waiting};
use crate::event::{Launch, Options, Origin};
use crate::id::{InteractionId, SessionId, ToolCallId, TurnId};
use crate::interaction::{DecidedBy, Interaction};
use crate::message::Usage;
use crate::protocol::Target;
use crate::time::Timestamp;
use crate::tool::{Action, Tool};

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub session_id: SessionId,
    pub origin: Arc<Origin>,
    pub options: Arc<Options>,
    pub life: Life,
    pub seq: u64,
    pub usage: Usage,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub(super) first_words: Option<String>,
    pub(super) turn: Option<Turn>,
    pub(super) queue: Vec<(TurnId, Arc<str>)>,
    /// The model that the open context is bound to.
    pub(super) context_model: Option<String>,
    pub(super) model_knows_plan_mode: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    Open,
    Closing,
    Closed,
}

/// A running turn. With no open call, it is the model's move.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Turn {
    pub id: TurnId,
    pub replies: u32,
    pub cut_offs_in_a_row: u32,
    pub usage: Usage,
    /// The calls of the last reply that have no result yet, in the model's order.
    pub calls: Vec<Call>,
    pub waiting: Option<Waiting>,
    pub cancelling: Option<(DecidedBy, Timestamp)>,
}

/// Names one request to the model, so that a late reply is never taken for a later request's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub turn_id: TurnId,
    /// How many replies the turn has had before it.
    pub number: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub id: ToolCallId,
    pub name: String,
    /// The model's input, until a person edits it.
    pub input: Arc<Value>,
    pub(super) tool: Arc<Result<Tool, String>>,
    pub phase: Phase,
    /// Its request, once a person has been asked.
    pub(super) asked: Option<InteractionId>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Phase {
    Proposed,
    Asking {
        interaction: Arc<Interaction>,
        target: Option<Target>,
    },
    /// `target` is the file as the person saw it.
    Approved {
        by: DecidedBy,
        edited: bool,
        target: Option<Target>,
    },
    Started(Launch),
}

impl Call {
    pub fn action(&self) -> Option<&Action> {
        match &*self.tool {
            Ok(Tool::Action(action)) => Some(action),
            Ok(_) | Err(_) => None,
        }
    }

    pub fn is_read(&self) -> bool {
        self.action().is_some_and(Action::is_read)
    }

    pub fn interaction(&self) -> Option<&Interaction> {
        if let Phase::Asking { interaction, .. } = &self.phase { Some(interaction) } else { None }
    }

    pub fn launch(&self) -> Option<&Launch> {
        if let Phase::Started(launch) = &self.phase { Some(launch) } else { None }
    }
}

impl State {
    pub fn calls(&self) -> &[Call] {
        self.turn.as_ref().map_or(&[], |turn| &turn.calls)
    }

    pub fn call(&self, id: &ToolCallId) -> Option<&Call> {
        self.calls().iter().find(|call| call.id == *id)
    }

    /// The calls whose time has come: a run of reads, or else one call alone. Whatever changes something waits for
    /// all before it, so that a person is asked about the files as they will really be.
    pub(super) fn current_calls(&self) -> &[Call] {
        const READS_SIDE_BY_SIDE: usize = 16;
        let calls = self.calls();
        let reads = calls.iter().take(READS_SIDE_BY_SIDE).take_while(|call| call.is_read()).count();
        &calls[..reads.max(1).min(calls.len())]
    }

    pub fn pending(&self) -> impl Iterator<Item = &Interaction> {
        self.calls().iter().filter_map(Call::interaction)
    }

    pub fn turn_id(&self) -> Option<&TurnId> {
        self.turn.as_ref().map(|turn| &turn.id)
    }

    /// The request that the model owes a reply to, if it is the model's move.
    pub fn step(&self) -> Option<Step> {
        let turn = self.turn.as_ref().filter(|turn| turn.calls.is_empty() && turn.cancelling.is_none())?;
        Some(Step { turn_id: turn.id.clone(), number: turn.replies })
    }

    /// The model of the running turn, which a change of the session's model leaves alone.
    pub fn model_in_use(&self) -> &str {
        self.context_model.as_deref().unwrap_or(&self.options.model)
    }

    pub fn waiting(&self) -> Option<&Waiting> {
        self.turn.as_ref()?.waiting.as_ref()
    }

    /// The session as clients see it.
    pub fn session(&self) -> Session {
        let pending = self.pending().count() as u32;
        let status = match (self.life, &self.turn) {
            (Life::Closed, _) => SessionStatus::Closed,
            (Life::Open | Life::Closing, None) => SessionStatus::Idle,
            (Life::Open | Life::Closing, Some(_)) if pending > 0 => SessionStatus::NeedsInput,
            (Life::Open | Life::Closing, Some(_)) => SessionStatus::Running,
        };
        let (origin, options) = (&self.origin, &self.options);
        Session {
            session_id: self.session_id.clone(),
            owner: origin.owner.clone(),
            title: options.title.clone().or_else(|| self.first_words.clone()),
            status,
            parent_id: None,
            agent: "builtin".to_owned(),
            model: options.model.clone(),
            approval_policy: options.approval_policy,
            plan_mode: options.plan_mode,
            approval_timeout_seconds: options.approval_timeout_seconds,
            max_steps: options.max_steps,
            workspace: origin.workspace.kind,
            workspace_path: origin.workspace.path.clone(),
            project: origin.workspace.project.clone(),
            branch: origin.workspace.branch.clone(),
            executor: origin.executor.clone(),
            isolation: origin.isolation,
            sandbox: options.sandbox,
            waiting_for: self.waiting().map(|waiting| waiting.waiting_for),
            waiting_message: self.waiting().map(|waiting| waiting.message.clone()),
            pending,
            usage: self.usage,
            last_seq: self.seq,
            created_at: self.created_at,
            updated_at: self.updated_at,
        }
    }
}
