//! Takes every step that needs nothing from outside, until the session waits for the model, the executor or a person.

use super::Commit;
use crate::api::{TurnStatus, Waiting, WaitingFor};
use crate::event::{Event, Topic};
use crate::id::ToolCallId;
use crate::interaction::{DeciderKind, Request};
use crate::session::state::{Call, Life, Phase};
use crate::session::wanted::{CANCEL_PATIENCE, wanted};
use crate::tool::{Outcome, Tool, ToolResult};

const CANCELLED: &str = "The user cancelled the turn at this point.";
const UNKNOWN: &str = "The outcome is unknown: the executor was lost after this call was sent. It may have run in \
                       full, in part or not at all, and it was not repeated. Check what happened before you try again.";

impl Commit {
    pub(super) fn advance(&mut self) {
        self.give_up_lost_calls();
        self.settle_bad_calls();
        self.raise_request();
        self.close_step();
        if self.state.turn.is_none() {
            if let Some((turn_id, prompt)) = self.state.queue.first().cloned() {
                self.start_turn(turn_id, prompt.to_string());
            } else if self.state.life == Life::Closing {
                self.emit(Event::SessionClosed);
            }
        }
        self.mind_executor();
    }

    /// Only the incarnation that a call was sent to knows whether it ran. A read may simply run again.
    fn give_up_lost_calls(&mut self) {
        let executor = self.around.executor.as_ref();
        let cancelled_at = self.state.turn.as_ref().and_then(|turn| turn.cancelling.as_ref()).map(|(_, at)| *at);
        let is_lost = |call: &&Call| {
            call.launch().is_some_and(|launch| match cancelled_at {
                Some(at) => executor != Some(&launch.incarnation) || at.plus(CANCEL_PATIENCE) <= self.around.now,
                None => executor.is_some_and(|now| *now != launch.incarnation) && !call.is_read(),
            })
        };
        let lost: Vec<ToolCallId> = self.state.calls().iter().filter(is_lost).map(|call| call.id.clone()).collect();
        for tool_call_id in lost {
            self.finish(tool_call_id, ToolResult::new(Outcome::Unknown, UNKNOWN));
        }
    }

    fn settle_bad_calls(&mut self) {
        let fault_of = |call: &Call| match (&*call.tool, &call.phase) {
            (Err(fault), Phase::Proposed | Phase::Approved { .. }) => Some((call.id.clone(), fault.clone())),
            (Err(_), Phase::Asking { .. } | Phase::Started(_)) | (Ok(_), _) => None,
        };
        while let Some((id, fault)) = self.state.calls().iter().find_map(fault_of) {
            self.settle(&id, Outcome::Error, fault, DeciderKind::System);
        }
    }

    fn raise_request(&mut self) {
        let Some(call) = self.state.calls().first().filter(|call| call.phase == Phase::Proposed) else { return };
        let request = match &*call.tool {
            Ok(Tool::AskUser(questions)) => Request::Question { questions: questions.clone() },
            Ok(Tool::ProposePlan(plan)) => Request::PlanApproval { plan: plan.clone() },
            Ok(_) | Err(_) => return,
        };
        self.ask(&call.id.clone(), request, None);
    }

    /// Once every call has its result, the turn ends or goes back to the model.
    fn close_step(&mut self) {
        let Some(turn) = self.state.turn.as_ref().filter(|turn| turn.calls.is_empty()) else { return };
        let ends_step = |event: &Event| matches!(event, Event::ToolResult { .. } | Event::AssistantMessage { .. });
        let max_steps = self.state.options.max_steps;
        if turn.cancelling.is_some() {
            self.note(Topic::Cancelled, CANCELLED);
            self.end_turn(TurnStatus::Cancelled, None);
        } else if !self.records.iter().any(|record| ends_step(&record.event)) {
            // A request to the model is under way already.
        } else if turn.replies >= max_steps {
            self.end_turn(TurnStatus::Limit, Some(format!("the turn reached its limit of {max_steps} steps")));
        } else {
            self.tell_plan_mode();
        }
    }

    fn mind_executor(&mut self) {
        let needs_it = !self.state.calls().is_empty() && !wanted(&self.state).is_empty();
        if needs_it && self.around.executor.is_none() {
            let message =
                format!("the executor `{}` is away; the turn goes on when it is back", self.state.origin.executor);
            self.wait(Some(Waiting { waiting_for: WaitingFor::Executor, code: "executor_away".to_owned(), message }));
        } else if self.state.waiting().is_some_and(|waiting| waiting.waiting_for == WaitingFor::Executor) {
            self.wait(None);
        }
    }
}
