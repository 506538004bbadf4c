//! Leads an outside agent through a turn, run by run. A request outlives the run that made it: once it is answered, the
//! next run tells the agent what happened, and an approval waits for the very same request.

mod hear;
mod judge;
mod tell;

use super::Commit;
use crate::api::{Problem, TurnStatus};
use crate::event::{Event, Launch};
use crate::id::{RunId, ToolCallId};
use crate::interaction::{DeciderKind, InteractionStatus};
use crate::outside::Ending;
use crate::policy::Limits;
use crate::session::state::Background;
use crate::session::turn::{Call, Phase};
use crate::tool::{Outcome, ToolResult};

const MAX_MISHAPS_IN_A_ROW: u32 = 3;
const NOT_REPEATED: &str = "It did not run: the agent had stopped before it heard the answer, and did not ask again.";
const WITHDRAWN: &str = "It did not run: the agent stopped waiting for an answer.";
const UNKNOWN: &str = "The outcome is unknown: the agent was lost before it reported one. The call may have run in \
                       full, in part or not at all. Check what happened before you try again.";

impl Commit<'_> {
    pub(super) fn advance_outside(&mut self) {
        self.give_up_lost_run();
        while self.judge_without_rules() {}
        let Some(turn) = self.state.turn.as_ref().filter(|_| self.state.outside.run.is_none()) else { return };
        let outside = &self.state.outside;
        let is_open = |call: &Call| matches!(call.phase, Phase::Proposed | Phase::Asking { .. });
        if turn.cancelling.is_some() {
            return self.end_outside_turn(TurnStatus::Cancelled, None);
        }
        if turn.calls.iter().any(is_open) {
            return;
        }
        let (max_steps, failures) = (self.state.options.max_steps, turn.failures());
        match &outside.ending {
            Some(Ending::Done) if outside.untold.is_empty() => self.end_outside_turn(TurnStatus::Completed, None),
            Some(Ending::Limit { reason }) => self.end_outside_turn(TurnStatus::Limit, Some(reason.clone())),
            Some(Ending::Failed { problem }) if outside.mishaps >= MAX_MISHAPS_IN_A_ROW => {
                self.fail_outside_turn(problem.clone())
            }
            Some(Ending::Lost) if outside.mishaps >= MAX_MISHAPS_IN_A_ROW => {
                let message = format!("the agent's executor was lost {} times in a row", outside.mishaps);
                self.fail_outside_turn(Problem::new("agent_lost", message));
            }
            _ if outside.runs_in_turn >= max_steps => {
                let reason = format!("the turn reached its limit of {max_steps} prompts to the agent");
                self.end_outside_turn(TurnStatus::Limit, Some(reason));
            }
            _ if failures >= super::advance::STOP_AT_FAILURES => {
                let reason = format!("the agent repeated one failing call {failures} times");
                self.end_outside_turn(TurnStatus::Limit, Some(reason));
            }
            _ => self.prompt_agent(),
        }
    }

    /// It waits for a stop that is under way, which would take the new agent too.
    pub(super) fn prompt_agent(&mut self) {
        let incarnation = self.around.executor.clone().filter(|_| self.state.background != Background::Stopping);
        let Some(incarnation) = incarnation else { return };
        self.brief_agent();
        let run_id = self.around.ids.fresh();
        self.emit(Event::AgentPrompted { run_id, incarnation });
    }

    /// This comes before any input too, so that no answer is spent on an agent that is gone.
    pub(super) fn give_up_lost_run(&mut self) {
        let (Some(run), Some(_)) = (&self.state.outside.run, &self.state.turn) else { return };
        if self.is_lost(&run.incarnation) {
            self.lose_run(&run.id.clone());
        }
    }

    /// With no word from the executor, any call that was allowed may have run.
    pub(super) fn lose_run(&mut self, run_id: &RunId) {
        if self.state.outside.run.as_ref().is_some_and(|run| run.id == *run_id) {
            self.give_up_calls(|phase| matches!(phase, Phase::Announced | Phase::Started(_)));
            self.tell_unheard_answers();
            self.emit(Event::AgentStopped { ending: Ending::Lost });
        }
    }

    /// The executor has told of every reply that the agent got, so an allowed call that is still open never ran.
    fn end_run(&mut self, ending: Ending) {
        self.give_up_calls(|phase| *phase == Phase::Announced);
        let is_waiting = self.state.outside.run.as_ref().is_some_and(|run| !run.asking.is_empty());
        self.tell_unheard_answers();
        if matches!(ending, Ending::Done | Ending::Limit { .. }) {
            while let Some(call) = self.state.calls().iter().find(|call| self.state.is_awaited(&call.id)).cloned() {
                self.drop_call(&call, WITHDRAWN, DeciderKind::Agent);
            }
        }
        self.emit(Event::AgentStopped { ending: ending.clone() });
        let is_cancelling = self.state.turn.as_ref().is_some_and(|turn| turn.cancelling.is_some());
        match ending {
            Ending::Failed { problem } if is_waiting || is_cancelling => self.warn(problem.code.clone(), told(problem)),
            Ending::Failed { problem } => self.fail_outside_turn(problem),
            Ending::Done | Ending::Limit { .. } | Ending::Unloaded | Ending::Lost => {}
        }
    }

    fn give_up_calls(&mut self, is_meant: fn(&Phase) -> bool) {
        while let Some(call) = self.state.calls().iter().find(|call| is_meant(&call.phase)).cloned() {
            self.finish_agents_call(&call, ToolResult::new(Outcome::Unknown, UNKNOWN));
        }
    }

    fn finish_agents_call(&mut self, call: &Call, result: ToolResult) {
        if call.phase == Phase::Announced {
            self.start_unasked(&call.id);
        }
        if result.outcome == Outcome::Unknown {
            self.tell_of_call(call, &result.output);
        }
        self.emit(Event::ToolResult { tool_call_id: call.id.clone(), result, decided_by: None });
    }

    fn start_unasked(&mut self, id: &ToolCallId) {
        if let Some(launch) = self.agents_launch() {
            let decided_by = DeciderKind::Agent.into();
            self.emit(Event::ToolStarted { tool_call_id: id.clone(), decided_by, input: None, launch });
        }
    }

    fn agents_launch(&self) -> Option<Launch> {
        let incarnation = self.state.outside.run.as_ref()?.incarnation.clone();
        Some(Launch { incarnation, target: None, limits: Limits::default() })
    }

    /// Ends a call that did not run. One that has started has its decision already.
    fn drop_call(&mut self, call: &Call, why: &str, by: DeciderKind) {
        self.withdraw(call, InteractionStatus::Cancelled, &by.into());
        let (result, decided_by) =
            (ToolResult::new(Outcome::Cancelled, why), call.launch().is_none().then(|| by.into()));
        self.emit(Event::ToolResult { tool_call_id: call.id.clone(), result, decided_by });
    }

    fn lapse_answers(&mut self) {
        while let Some(call) = self.state.calls().first().cloned() {
            self.drop_call(&call, NOT_REPEATED, DeciderKind::System);
        }
    }

    fn fail_outside_turn(&mut self, problem: Problem) {
        self.lapse_answers();
        self.fail(problem.code.clone(), told(problem));
    }

    fn end_outside_turn(&mut self, status: TurnStatus, reason: Option<String>) {
        self.lapse_answers();
        self.end_turn(status, reason);
    }
}

/// An event has no place for a hint.
fn told(problem: Problem) -> String {
    problem.message + &problem.hint.map(|hint| format!("\nhint: {hint}")).unwrap_or_default()
}
