//! What Sayso tells an outside agent. A reply to its request can say only yes or no, so all else is a note, which
//! goes with the next prompt.

use super::super::answer::pair_up;
use super::Commit;
use crate::event::{Event, Topic};
use crate::id::ToolCallId;
use crate::interaction::{DecidedBy, DeciderKind, Request};
use crate::outside::Ending;
use crate::session::turn::Call;
use crate::text::head_and_tail;
use crate::tool::Outcome;

const INPUT_BYTES: usize = 8 * 1024;
const RESTARTED: &str = "Your process was stopped in the middle of this turn, and has been started again. If your \
                         history says that a call was then refused or interrupted, that was not the user's doing. \
                         Go on with the task.";
const INTERRUPTED: &str = "You were interrupted only so that you could hear this. Go on with the task in its light.";
const PLAN_APPROVED: &str = "The user approved your plan. Carry it out.";
const PLAN_MODE_ON: &str = "Plan mode is on: change nothing, and put a plan to the user for approval.";
const PLAN_MODE_OFF: &str = "Plan mode is off: you may make changes.";
const DENIED_BY_PLAN_MODE: &str = "Denied: plan mode is read-only. Put a plan to the user first.";

impl Commit<'_> {
    /// Before a call gets its result from Sayso. A live agent needs no note about a plain answer.
    pub(in super::super) fn tell_of_settling(
        &mut self,
        id: &ToolCallId,
        outcome: Outcome,
        output: &str,
        by: &DecidedBy,
    ) {
        let Some(call) = self.state.call(id).cloned() else { return };
        let has_feedback = self.records.iter().any(|record| {
            matches!(&record.event, Event::InteractionResolved { interaction, .. }
                if interaction.response.as_ref().is_some_and(|answer| answer.feedback.is_some()))
        });
        let is_cancelling = self.state.turn.as_ref().is_some_and(|turn| turn.cancelling.is_some());
        if is_cancelling || outcome == Outcome::Ok && self.state.is_awaited(id) && !has_feedback {
            return;
        }
        let is_by_plan_mode = by.kind == DeciderKind::Policy && by.rule.as_deref() == Some("plan_mode");
        self.tell_of_call(&call, if is_by_plan_mode { DENIED_BY_PLAN_MODE } else { output });
    }

    /// At the end of a run: the answers that were meant to go as replies, and may not have.
    pub(super) fn tell_unheard_answers(&mut self) {
        let asking = self.state.outside.run.iter().flat_map(|run| &run.asking);
        for settled in asking.filter_map(|asking| asking.settled.clone()).collect::<Vec<_>>() {
            let answers = settled.response.as_ref().and_then(|answer| answer.answers.as_deref()).unwrap_or_default();
            let told = match &settled.request {
                Request::Question { questions } => {
                    format!("The user answered.\n{}", pair_up(questions, answers).unwrap_or_default())
                }
                Request::PlanApproval { .. } | Request::Permission(_) => PLAN_APPROVED.to_owned(),
            };
            self.note(Topic::Approval, told);
        }
    }

    pub(super) fn tell_of_call(&mut self, call: &Call, what: &str) {
        self.note(Topic::Approval, format!("About your call “{}”: {what}", call.summary()));
    }

    /// The last words before a run.
    pub(super) fn brief_agent(&mut self) {
        for call in self.state.owed_calls().cloned().collect::<Vec<_>>() {
            let input = call.input.to_string();
            let input = head_and_tail(&input, INPUT_BYTES);
            let told = format!("The user approved it, but it has not run. Make exactly the same call again: {input}");
            self.tell_of_call(&call, &told);
        }
        match &self.state.outside.ending {
            None => {}
            Some(Ending::Done | Ending::Limit { .. }) => self.note(Topic::Resumed, INTERRUPTED),
            Some(Ending::Unloaded | Ending::Failed { .. } | Ending::Lost) => self.note(Topic::Resumed, RESTARTED),
        }
        match self.state.options.plan_mode {
            plan_mode if !self.state.context.told_mode.is_other_than(plan_mode) => {}
            true => self.note(Topic::PlanModeOn, PLAN_MODE_ON),
            false => self.note(Topic::PlanModeOff, PLAN_MODE_OFF),
        }
    }
}
