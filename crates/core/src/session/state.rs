//! What a session's log adds up to. It holds only open work, so it stays small however long the log grows.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::decide::{Refusal, Said};
use super::history::Rewinds;
use super::outside::Outside;
use super::turn::{Call, Turn};
use crate::api::{ContextUse, Session, SessionStatus, Waiting};
use crate::event::{Options, Origin, Parent, Restore};
use crate::id::{SessionId, ToolCallId, TurnId};
use crate::interaction::Interaction;
use crate::message::Usage;
use crate::time::Timestamp;

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub session_id: SessionId,
    pub origin: Arc<Origin>,
    pub parent: Option<Parent>,
    pub options: Arc<Options>,
    pub life: Life,
    pub seq: u64,
    /// With that of the subagents that have ended.
    pub usage: Usage,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub context: ContextState,
    pub rewinds: Rewinds,
    pub restoring: Option<Arc<Restore>>,
    /// Empty for the built-in agent.
    pub outside: Outside,
    /// The sum of the costs that are known.
    pub(super) spent_usd: f64,
    /// The first budget that it had, which is also how much more it asks for.
    pub(super) budget_step: Option<f64>,
    pub(super) first_words: Option<String>,
    pub(super) turn: Option<Turn>,
    /// The calls that may have run between a backup and its restore.
    pub(super) doubted: Vec<ToolCallId>,
    pub(super) queue: Vec<(TurnId, Arc<Said>)>,
    pub(super) background: Background,
    pub(super) warned: Arc<BTreeSet<String>>,
}

/// What the model's requests are bound to, and what it has been told within them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ContextState {
    pub key: Option<String>,
    /// The window, if a provider has shown it to be smaller than was thought.
    pub window: Option<u64>,
    /// The window that the model was thought to have when the context was opened.
    pub stated_window: Option<u64>,
    /// The tokens of the last request and its reply, unless the conversation has been cut since.
    pub(super) used_tokens: Option<u64>,
    pub compaction_requested: bool,
    pub(super) model: Option<String>,
    /// The last event that changed more than the end of it.
    pub(super) changed_at: u64,
    pub(super) told_mode: ToldMode,
    pub(super) known_guides: Arc<BTreeSet<String>>,
}

/// What the conversation says of plan mode.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum ToldMode {
    #[default]
    Never,
    Planning,
    Working,
    /// It goes on from an earlier point, at which either may have been said last.
    Unsure,
}

impl ToldMode {
    pub(super) fn is_other_than(self, plan_mode: bool) -> bool {
        match self {
            Self::Never | Self::Working => plan_mode,
            Self::Planning => !plan_mode,
            Self::Unsure => true,
        }
    }
}

impl ContextState {
    fn in_use(&self) -> Option<ContextUse> {
        let window_tokens = self.window.into_iter().chain(self.stated_window).min()?;
        Some(ContextUse { used_tokens: self.used_tokens?, window_tokens })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    Open,
    Closing,
    Closed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Background {
    None,
    MayRun,
    Stopping,
}

/// Names one request to the model, so that a late reply is never taken for a later request's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    /// None for a compaction between turns.
    pub turn_id: Option<TurnId>,
    /// How many replies the turn has had before it.
    pub number: u32,
    context: u64,
}

impl State {
    pub fn calls(&self) -> &[Call] {
        self.turn.as_ref().map_or(&[], |turn| &turn.calls)
    }

    pub fn call(&self, id: &ToolCallId) -> Option<&Call> {
        self.calls().iter().find(|call| call.id == *id)
    }

    /// The calls whose time has come: a run of reads and subagents, or else one call alone. Whatever changes
    /// something waits for all before it, so that a person is asked about the files as they will really be.
    pub(super) fn current_calls(&self) -> &[Call] {
        const SIDE_BY_SIDE: usize = 32;
        let calls = self.calls();
        if self.is_outside() {
            return calls;
        }
        let run = calls.iter().take(SIDE_BY_SIDE).take_while(|call| call.is_read() || call.goal().is_some()).count();
        &calls[..run.max(1).min(calls.len())]
    }

    /// The subagents that are at work.
    pub fn children(&self) -> impl Iterator<Item = &SessionId> {
        self.calls().iter().filter_map(Call::child)
    }

    /// The requests that wait for a person, those of subagents included.
    pub fn pending(&self) -> impl Iterator<Item = &Interaction> {
        let others = self.turn.iter().flat_map(|turn| &turn.requests).map(|open| &*open.interaction);
        self.calls().iter().filter_map(Call::interaction).chain(others)
    }

    pub(super) fn own_pending(&self) -> impl Iterator<Item = &Interaction> {
        self.pending().filter(|asked| asked.session_id == self.session_id)
    }

    pub fn turn_id(&self) -> Option<&TurnId> {
        self.turn.as_ref().map(|turn| &turn.id)
    }

    /// The request that the model owes a reply to, if it is the model's move.
    pub fn step(&self) -> Option<Step> {
        let context = self.context.changed_at;
        match &self.turn {
            _ if self.is_outside() => None,
            Some(turn) => (turn.calls.is_empty() && turn.requests.is_empty() && turn.cancelling.is_none())
                .then(|| Step { turn_id: Some(turn.id.clone()), number: turn.replies, context }),
            None => (self.context.compaction_requested && self.life == Life::Open && self.restoring.is_none())
                .then_some(Step { turn_id: None, number: 0, context }),
        }
    }

    /// At a turn's start, the project and the settings are read again, and may call for another context.
    pub fn must_check_context(&self) -> bool {
        self.turn.as_ref().is_some_and(|turn| turn.replies == 0 && self.context.changed_at < turn.started_at)
    }

    /// How often the context has been made smaller since the model last replied.
    pub fn shrinks_in_a_row(&self) -> u32 {
        self.turn.as_ref().map_or(0, |turn| turn.shrinks_in_a_row)
    }

    /// The model of the running turn, which a change of the session's model leaves alone.
    pub fn model_in_use(&self) -> &str {
        self.context.model.as_deref().unwrap_or(&self.options.model)
    }

    /// Only a session that a person made, and that is open, can be prompted or changed.
    pub fn check_takes_orders(&self) -> Result<(), Refusal> {
        match (self.life, &self.parent) {
            (_, Some(_)) => Err(Refusal::Subagent),
            (Life::Closing | Life::Closed, None) => Err(Refusal::Closed),
            (Life::Open, None) => Ok(()),
        }
    }

    /// What the model has cost, as far as that is known.
    pub fn spent_usd(&self) -> f64 {
        self.spent_usd
    }

    /// What the running turn has used so far. Nothing between turns.
    pub fn turn_usage(&self) -> Usage {
        self.turn.as_ref().map(|turn| turn.usage).unwrap_or_default()
    }

    pub fn depth(&self) -> u32 {
        self.parent.as_ref().map_or(0, |parent| parent.depth)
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
            parent_id: self.parent.as_ref().map(|parent| parent.session_id.clone()),
            agent: origin.agent_name().to_owned(),
            model: options.model.clone(),
            approval_policy: options.approval_policy,
            plan_mode: options.plan_mode,
            approval_timeout_seconds: options.approval_timeout_seconds,
            max_steps: options.max_steps,
            budget_usd: options.budget_usd,
            workspace: origin.workspace.kind,
            workspace_path: origin.workspace.path.clone(),
            subfolder: origin
                .workspace
                .path
                .strip_prefix(origin.workspace.top())
                .and_then(|rest| Some(rest.strip_prefix('/')?.to_owned())),
            project: origin.workspace.project.clone(),
            branch: origin.workspace.branch.clone(),
            executor: origin.executor.clone(),
            isolation: origin.isolation,
            sandbox: options.sandbox,
            waiting_for: self.waiting().map(|waiting| waiting.waiting_for),
            waiting_message: self.waiting().map(|waiting| waiting.message.clone()),
            pending,
            usage: self.usage,
            context: self.outside.fill.or_else(|| self.context.in_use()),
            last_seq: self.seq,
            created_at: self.created_at,
            updated_at: self.updated_at,
        }
    }
}
