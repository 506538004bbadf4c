//! Takes what comes of a started call: its questions, and its result.

use super::Commit;
use crate::event::Event;
use crate::id::ToolCallId;
use crate::interaction::{DeciderKind, Interaction, InteractionStatus, Question, Request};
use crate::session::turn::Call;
use crate::tool::{Outcome, ToolResult};

const MAX_QUESTIONS_PER_CALL: usize = 100;
const AFTER_DOUBT: &str = "This call was cancelled and did not run, because one before it may not have finished.";

impl Commit<'_> {
    pub(super) fn ask_for_call(&mut self, id: &ToolCallId, key: String, questions: Vec<Question>) {
        let Some(turn) = self.state.turn.as_ref().filter(|turn| turn.cancelling.is_none()) else { return };
        let Some(call) = self.state.call(id).filter(|call| call.launch().is_some() && !self.state.is_outside()) else {
            return;
        };
        let open = turn.requests.iter().filter(|open| open.interaction.tool_call_id.as_ref() == Some(id));
        let keys: Vec<&String> =
            open.filter_map(|open| open.key.as_ref()).chain(call.answers.iter().map(|(key, _)| key)).collect();
        if !keys.contains(&&key) && keys.len() < MAX_QUESTIONS_PER_CALL {
            self.ask(Some(id), Request::Question { questions }, None, Some(key));
        }
    }

    pub(super) fn finish(&mut self, tool_call_id: ToolCallId, mut result: ToolResult) {
        if self.state.is_outside() || !self.state.call(&tool_call_id).is_some_and(Call::has_started) {
            return;
        }
        let is_its_own = |asked: &&Interaction| asked.tool_call_id.as_ref() == Some(&tool_call_id);
        let unanswered: Vec<Interaction> = self.state.own_pending().filter(is_its_own).cloned().collect();
        for asked in &unanswered {
            self.resolve(asked, InteractionStatus::Cancelled, None, &DeciderKind::System.into(), Vec::new());
        }
        if let Some(warning) = result.warning.take() {
            self.warn("executor".to_owned(), warning);
        }
        let is_in_doubt = matches!(result.outcome, Outcome::Unknown | Outcome::Interrupted);
        self.emit(Event::ToolResult { tool_call_id, result, decided_by: None });
        // The calls after it were made on the belief that it would run to its end.
        if is_in_doubt {
            self.cancel_unstarted(AFTER_DOUBT, &DeciderKind::System.into());
        }
    }
}
