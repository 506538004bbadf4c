//! Takes every step that needs nothing from outside, until the session waits for the model, the executor, a subagent
//! or a person.

use super::Commit;
use crate::api::{TurnStatus, Waiting, WaitingFor};
use crate::event::{Event, Topic};
use crate::id::{Incarnation, ToolCallId};
use crate::interaction::{DeciderKind, Request};
use crate::session::state::Life;
use crate::session::turn::{Call, Phase};
use crate::session::wanted::{CANCEL_PATIENCE, Effect, wanted};
use crate::tool::{Outcome, Tool, ToolResult};

const WARN_AT_FAILURES: u32 = 3;
pub(super) const STOP_AT_FAILURES: u32 = 5;
const CANCELLED: &str = "The user cancelled the turn at this point.";
const REPEATING: &str =
    "The same call has now failed three times in a row. Do something else, or say that you are stuck.";
const NO_PLAN: &str = "A subagent cannot propose a plan. Put what you suggest in your last message.";
const UNKNOWN: &str = "The outcome is unknown: the executor was lost after this call was sent. It may have run in \
                       full, in part or not at all, and it was not repeated. Check what happened before you try again.";

impl Commit<'_> {
    pub(super) fn advance(&mut self) {
        if self.state.is_outside() {
            self.advance_outside();
        } else {
            self.give_up_lost_calls();
            while self.settle_bad_call() || self.carry_out_own_call() || self.delegate() {}
            self.close_step();
        }
        if self.state.turn.is_none() && self.state.restoring.is_none() {
            if let Some((turn_id, said)) = self.state.queue.first().cloned() {
                self.start_turn(turn_id, (*said).clone());
            } else if self.state.life == Life::Closing {
                self.stop_background();
                self.emit(Event::SessionClosed);
            }
        }
        self.mind_executor();
    }

    /// Only the incarnation that work was sent to knows what became of it. A cancel waits for no absent executor, and
    /// not long for a silent one.
    pub(super) fn is_lost(&self, sent_to: &Incarnation) -> bool {
        let executor = self.around.executor.as_ref();
        match self.state.turn.as_ref().and_then(|turn| turn.cancelling.as_ref()) {
            Some((_, at)) => executor != Some(sent_to) || at.plus(CANCEL_PATIENCE) <= self.around.now,
            None => executor.is_some_and(|now| now != sent_to),
        }
    }

    fn give_up_lost_calls(&mut self) {
        let is_cancelling = self.state.turn.as_ref().is_some_and(|turn| turn.cancelling.is_some());
        let may_run_again = |call: &Call| call.is_read() && !is_cancelling;
        let is_lost = |call: &&Call| {
            call.launch().is_some_and(|launch| self.is_lost(&launch.incarnation)) && !may_run_again(call)
        };
        let lost: Vec<ToolCallId> = self.state.calls().iter().filter(is_lost).map(|call| call.id.clone()).collect();
        for tool_call_id in lost {
            self.finish(tool_call_id, ToolResult::new(Outcome::Unknown, UNKNOWN));
        }
    }

    fn settle_bad_call(&mut self) -> bool {
        let fault_of = |call: &Call| match (&*call.tool, &call.phase) {
            (Err(fault), Phase::Proposed | Phase::Approved { .. }) => Some((call.id.clone(), fault.clone())),
            _ => None,
        };
        let Some((id, fault)) = self.state.calls().iter().find_map(fault_of) else { return false };
        self.settle(&id, Outcome::Error, fault, DeciderKind::System);
        true
    }

    /// The tools that need no executor. Says whether it was the time for one.
    fn carry_out_own_call(&mut self) -> bool {
        let Some(call) = self.state.calls().first().filter(|call| call.phase == Phase::Proposed).cloned() else {
            return false;
        };
        match &*call.tool {
            Ok(Tool::AskUser(questions)) => {
                self.ask(Some(&call.id), Request::Question { questions: questions.clone() }, None, None)
            }
            Ok(Tool::ProposePlan(_)) if self.state.parent.is_some() => {
                self.settle(&call.id, Outcome::Error, NO_PLAN, DeciderKind::System)
            }
            Ok(Tool::ProposePlan(plan)) => {
                self.ask(Some(&call.id), Request::PlanApproval { plan: plan.clone() }, None, None)
            }
            Ok(Tool::Todo(todos)) => {
                self.emit(Event::TodosChanged { todos: todos.clone() });
                self.settle(&call.id, Outcome::Ok, "The list is updated.", DeciderKind::Policy);
            }
            Ok(Tool::Action(_) | Tool::Subagent(_)) | Err(_) => return false,
        }
        true
    }

    /// Once every call has its result, the turn ends or goes back to the model.
    fn close_step(&mut self) {
        let Some(turn) = self.state.turn.as_ref().filter(|turn| turn.calls.is_empty()) else { return };
        let ends_step = |event: &Event| matches!(event, Event::ToolResult { .. } | Event::AssistantMessage { .. });
        let max_steps = self.state.options.max_steps;
        let failures = turn.failures();
        if turn.cancelling.is_some() {
            self.deliver_steers();
            self.note(Topic::Cancelled, CANCELLED);
            self.end_turn(TurnStatus::Cancelled, None);
        } else if !self.records.iter().any(|record| ends_step(&record.event)) {
            // A request to the model is under way already.
        } else if turn.replies >= max_steps {
            self.end_turn(TurnStatus::Limit, Some(format!("the turn reached its limit of {max_steps} steps")));
        } else if failures >= STOP_AT_FAILURES {
            self.end_turn(TurnStatus::Limit, Some(format!("the model repeated one failing call {failures} times")));
        } else {
            if failures == WARN_AT_FAILURES {
                self.note(Topic::Repeating, REPEATING);
            }
            self.open_step();
        }
    }

    /// The last things to do before a request to the model.
    pub(super) fn open_step(&mut self) {
        if self.state.is_outside() {
            return self.prompt_agent();
        }
        self.tell_plan_mode();
        if self.state.step().is_some() {
            self.mind_budget();
        }
    }

    fn mind_executor(&mut self) {
        let needs_it = |effect: &Effect| !matches!(effect, Effect::AskModel(_)) || self.state.must_check_context();
        if self.around.executor.is_none() && wanted(&self.state).iter().any(needs_it) {
            let message =
                format!("the executor `{}` is away; the turn goes on when it is back", self.state.origin.executor);
            self.wait(Some(Waiting { waiting_for: WaitingFor::Executor, code: "executor_away".to_owned(), message }));
        } else if self.state.waiting().is_some_and(|waiting| waiting.waiting_for == WaitingFor::Executor) {
            self.wait(None);
        }
    }
}
