//! Turns one input into the events of one commit, or refuses it. An input that comes late or twice changes nothing.

mod advance;
mod answer;
mod ask;
mod budget;
mod cancel;
mod context;
mod create;
mod delegate;
mod finish;
mod input;
mod judge;
mod outside;
mod reply;
mod reset;
mod restore;
mod start_turn;

use std::sync::Arc;

pub use self::answer::grantable;
pub use self::context::ContextChange;
pub use self::create::{create, fork};
pub(super) use self::delegate::subagent;
pub use self::delegate::{Kin, SubagentLimits};
pub use self::input::{Input, Refusal, Said, Surroundings};
pub use self::judge::{Evidence, Inspected};
use super::state::{Life, State, Step};
use crate::api::{Decision, SessionPatch, Waiting};
use crate::event::{Event, Options, Record, Topic};
use crate::id::{ToolCallId, TurnId};
use crate::interaction::{DecidedBy, DeciderKind};
use crate::tool::{Outcome, ToolResult};

const MAX_WARNINGS: usize = 100;

/// Records to commit together, and the state once they are.
#[derive(Clone, Debug)]
pub struct Decided {
    pub records: Vec<Record>,
    /// What the records add to the decision log.
    pub decisions: Vec<Decision>,
    pub state: State,
    /// The same for the other sessions of its tree that are touched.
    pub relatives: Vec<Decided>,
}

impl Decided {
    /// Its own part and its relatives', root first.
    pub fn parts(&self) -> Vec<&Self> {
        let mut parts: Vec<&Self> = self.relatives.iter().chain([self]).collect();
        parts.sort_by_key(|part| part.state.depth());
        parts
    }
}

pub(super) fn decide_alone(state: &State, input: Input, around: &mut Surroundings) -> Result<Decided, Refusal> {
    let mut commit = Commit { state: state.clone(), records: Vec::new(), decisions: Vec::new(), around };
    commit.give_up_lost_run();
    commit.give_up_doubted_calls();
    commit.expire_requests();
    commit.take(input)?;
    commit.advance();
    Ok(Decided { records: commit.records, decisions: commit.decisions, state: commit.state, relatives: Vec::new() })
}

/// A commit in the making. Each event is applied as it is emitted, so the next sees its effect.
struct Commit<'a> {
    state: State,
    records: Vec<Record>,
    decisions: Vec<Decision>,
    around: &'a mut Surroundings,
}

impl Commit<'_> {
    fn take(&mut self, input: Input) -> Result<(), Refusal> {
        if input.is_an_order() {
            self.state.check_takes_orders()?;
        }
        match input {
            Input::Prompt(said) => self.prompt(said)?,
            Input::Steer { said, by } => self.steer(said, &by)?,
            Input::Answer { interaction_id, answer, by } => self.answer(&interaction_id, answer, by)?,
            Input::Cancel { turn_id, by } => self.cancel(turn_id.as_ref(), &by),
            Input::Close { by } => self.close(&by),
            Input::CloseUnused { seen_seq } if seen_seq == self.state.seq => self.close(&DeciderKind::System.into()),
            Input::CloseUnused { .. } => return Err(Refusal::Busy),
            Input::Update(patch) => self.update(patch),
            Input::Compact => self.request_compaction(),
            Input::Checkpoint { label, snapshot } => self.checkpoint(label, snapshot),
            Input::Restore { restore, seen_seq } => self.begin_restore(restore, seen_seq)?,
            Input::ModelReplied { step, message_id, reply } if self.awaits(&step) => self.reply(message_id, reply),
            Input::ModelFailed { step, code, message } if self.awaits(&step) => self.fail(code, message),
            Input::ModelWaiting { step, waiting } if self.awaits(&step) => self.wait(waiting),
            Input::Capacity { turn_id, waiting } if self.state.turn_id() == Some(&turn_id) => {
                self.wait(waiting.filter(|_| !self.state.outside.is_under_way()))
            }
            Input::ContextChanged { step, change } if self.awaits(&step) => self.change_context(change),
            Input::ModelReplied { .. }
            | Input::ModelFailed { .. }
            | Input::ModelWaiting { .. }
            | Input::Capacity { .. }
            | Input::ContextChanged { .. }
            | Input::Tick => {}
            Input::Inspected(inspected) => self.judge(*inspected),
            Input::CallAsks { tool_call_id, key, questions } => self.ask_for_call(&tool_call_id, key, questions),
            Input::Finished { tool_call_id, result } => self.finish(tool_call_id, result),
            Input::AgentHeard { run_id, first, frames } => self.hear_agent(&run_id, first, frames),
            Input::AgentLost { run_id } => self.lose_run(&run_id),
            Input::AgentUnusable { run_id, problem } => self.fail_run(&run_id, problem),
            Input::Restored { change_id, outcome } => self.end_restore(&change_id, outcome),
            Input::BackgroundStopped => self.background_stopped(),
            Input::Warn { code, message } => self.warn(code, message),
            Input::Kin(kin) => self.hear(kin),
        }
        Ok(())
    }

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

    /// Each is said once in a session.
    fn warn(&mut self, code: String, message: String) {
        let warned = &self.state.warned;
        if self.state.life == Life::Open && warned.len() < MAX_WARNINGS && !warned.contains(&message) {
            self.emit(Event::Warning { code, message });
        }
    }

    /// Gives a call its result without starting it.
    fn settle(&mut self, id: &ToolCallId, outcome: Outcome, output: impl Into<String>, by: impl Into<DecidedBy>) {
        let (result, by) = (ToolResult::new(outcome, output), by.into());
        if self.state.is_outside() {
            self.tell_of_settling(id, outcome, &result.output, &by);
        }
        self.emit(Event::ToolResult { tool_call_id: id.clone(), result, decided_by: Some(by) });
    }

    fn awaits(&self, step: &Step) -> bool {
        self.state.step().as_ref() == Some(step)
    }

    fn wait(&mut self, waiting: Option<Waiting>) {
        if self.state.turn.is_some() && self.state.waiting() != waiting.as_ref() {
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

    fn update(&mut self, patch: SessionPatch) {
        self.change_options(|options| {
            options.title = patch.title.or(options.title.take());
            options.model = patch.model.unwrap_or_else(|| options.model.clone());
            options.approval_policy = patch.approval_policy.unwrap_or(options.approval_policy);
            options.plan_mode = patch.plan_mode.unwrap_or(options.plan_mode);
            options.max_steps = patch.max_steps.unwrap_or(options.max_steps);
            options.budget_usd = patch.budget_usd.or(options.budget_usd);
            options.env = patch.env.unwrap_or_else(|| options.env.clone());
        });
        self.withdraw_budget_request();
    }
}
