//! Turns one input into the events of one commit, or refuses it. An input that comes late or twice changes nothing.

mod advance;
mod answer;
mod ask;
mod cancel;
mod judge;
mod reply;
mod start_turn;

use std::sync::Arc;

pub use self::answer::grantable;
pub use self::judge::{Evidence, Inspected};
use super::state::{Life, State, Step};
use crate::api::{Decision, SessionPatch, Waiting};
use crate::event::{Event, Options, Origin, Record, Topic};
use crate::id::{Ids, Incarnation, InteractionId, MessageId, SessionId, ToolCallId, TurnId};
use crate::interaction::{Answer, DecidedBy, DeciderKind};
use crate::message::Reply;
use crate::time::Timestamp;
use crate::tool::{Outcome, ToolResult};

const AFTER_DOUBT: &str = "This call was cancelled and did not run, because one before it may not have finished.";

#[derive(Clone, Debug)]
pub enum Input {
    Prompt {
        text: String,
    },
    Answer {
        interaction_id: InteractionId,
        answer: Answer,
        by: DecidedBy,
    },
    /// That turn alone, or else every turn.
    Cancel {
        turn_id: Option<TurnId>,
        by: DecidedBy,
    },
    Close {
        by: DecidedBy,
    },
    Update(SessionPatch),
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
    Inspected(Box<Inspected>),
    Finished {
        tool_call_id: ToolCallId,
        result: ToolResult,
    },
    /// Only the surroundings have changed: time has passed, or the executor has come or gone.
    Tick,
}

/// All that a decision takes from outside the log.
#[derive(Debug)]
pub struct Surroundings {
    pub now: Timestamp,
    pub ids: Ids,
    /// The session's executor, if it is attached.
    pub executor: Option<Incarnation>,
    /// What the model has said so far of a reply that is under way. A cancel keeps it.
    pub draft: Option<(MessageId, String)>,
    /// Whether this session may reach past the sandbox at all.
    pub may_leave_sandbox: bool,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("the session is closed")]
    Closed,
    #[error("the request is not pending")]
    NotPending,
    #[error("{0}")]
    BadAnswer(String),
    #[error("{0}")]
    Forbidden(String),
    #[error("{0} prompts are queued already")]
    QueueFull(usize),
}

/// Records to commit together, and the state once they are.
#[derive(Clone, Debug)]
pub struct Decided {
    pub records: Vec<Record>,
    /// What the records add to the decision log.
    pub decisions: Vec<Decision>,
    pub state: State,
}

pub fn create(session_id: SessionId, origin: Origin, options: Options, now: Timestamp) -> Decided {
    let event = Event::SessionCreated { origin: Box::new(origin), options };
    let first = Record { seq: 1, at: now, turn_id: None, event };
    let state = State::open(session_id, &first).expect("the record is a session_created");
    Decided { records: vec![first], decisions: Vec::new(), state }
}

pub fn decide(state: &State, input: Input, around: Surroundings) -> Result<Decided, Refusal> {
    let mut commit = Commit { state: state.clone(), records: Vec::new(), decisions: Vec::new(), around };
    commit.expire_requests();
    match input {
        Input::Prompt { text } => commit.prompt(text)?,
        Input::Answer { interaction_id, answer, by } => commit.answer(&interaction_id, answer, by)?,
        Input::Cancel { turn_id, by } => commit.cancel(turn_id.as_ref(), &by),
        Input::Close { by } => commit.close(&by),
        Input::Update(patch) => commit.update(patch)?,
        Input::ModelReplied { step, message_id, reply } if commit.awaits(&step) => commit.reply(message_id, reply),
        Input::ModelFailed { step, code, message } if commit.awaits(&step) => commit.fail(code, message),
        Input::ModelWaiting { step, waiting } if commit.awaits(&step) => commit.wait(waiting),
        Input::ModelReplied { .. } | Input::ModelFailed { .. } | Input::ModelWaiting { .. } | Input::Tick => {}
        Input::Inspected(inspected) => commit.judge(*inspected),
        Input::Finished { tool_call_id, result } => commit.finish(tool_call_id, result),
    }
    commit.advance();
    Ok(Decided { records: commit.records, decisions: commit.decisions, state: commit.state })
}

/// A commit in the making. Each event is applied as it is emitted, so the next sees its effect.
struct Commit {
    state: State,
    records: Vec<Record>,
    decisions: Vec<Decision>,
    around: Surroundings,
}

impl Commit {
    fn emit_for(&mut self, turn_id: Option<TurnId>, event: Event) {
        let record = Record { seq: self.state.seq + 1, at: self.around.now, turn_id, event };
        self.decisions.extend(self.state.decision_in(&record));
        self.state.apply(&record);
        self.records.push(record);
    }

    /// Emits within the running turn, if there is one.
    fn emit(&mut self, event: Event) {
        self.emit_for(self.state.turn_id().cloned(), event);
    }

    fn note(&mut self, topic: Topic, text: impl Into<String>) {
        self.emit(Event::Note { topic, text: text.into() });
    }

    /// Gives a call its result without starting it.
    fn settle(&mut self, id: &ToolCallId, outcome: Outcome, output: impl Into<String>, by: impl Into<DecidedBy>) {
        let result = ToolResult::new(outcome, output);
        self.emit(Event::ToolResult { tool_call_id: id.clone(), result, decided_by: Some(by.into()) });
    }

    /// Gives a started call its result.
    fn finish(&mut self, tool_call_id: ToolCallId, result: ToolResult) {
        if self.state.call(&tool_call_id).is_none_or(|call| call.launch().is_none()) {
            return;
        }
        let is_in_doubt = matches!(result.outcome, Outcome::Unknown | Outcome::Interrupted);
        self.emit(Event::ToolResult { tool_call_id, result, decided_by: None });
        // The calls after it were made on the belief that it would run to its end.
        if is_in_doubt {
            self.cancel_unstarted(AFTER_DOUBT, &DeciderKind::System.into());
        }
    }

    fn awaits(&self, step: &Step) -> bool {
        self.state.step().as_ref() == Some(step)
    }

    fn wait(&mut self, waiting: Option<Waiting>) {
        if self.state.waiting() != waiting.as_ref() {
            self.emit(waiting.map_or(Event::TurnResumed, |waiting| Event::TurnWaiting { waiting }));
        }
    }

    fn change_options(&mut self, change: impl FnOnce(&mut Options)) {
        let mut options = Arc::unwrap_or_clone(self.state.options.clone());
        change(&mut options);
        if options != *self.state.options {
            self.emit(Event::SessionUpdated { options });
        }
    }

    fn update(&mut self, patch: SessionPatch) -> Result<(), Refusal> {
        if self.state.life != Life::Open {
            return Err(Refusal::Closed);
        }
        self.change_options(|options| {
            options.title = patch.title.or(options.title.take());
            options.model = patch.model.unwrap_or_else(|| options.model.clone());
            options.approval_policy = patch.approval_policy.unwrap_or(options.approval_policy);
            options.plan_mode = patch.plan_mode.unwrap_or(options.plan_mode);
            options.max_steps = patch.max_steps.unwrap_or(options.max_steps);
            options.env = patch.env.unwrap_or_else(|| options.env.clone());
        });
        Ok(())
    }
}
