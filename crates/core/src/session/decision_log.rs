//! Reads the decision log off the events: one entry for each call, made when it starts or is settled without starting.

use super::state::State;
use crate::api::Decision;
use crate::event::{Event, Record};
use crate::tool::Outcome;

impl State {
    /// The decision in `record`, which has not been applied yet.
    pub(super) fn decision_in(&self, record: &Record) -> Option<Decision> {
        let (id, decided_by, outcome) = match &record.event {
            Event::ToolStarted { tool_call_id, decided_by, .. }
            | Event::SubagentStarted { tool_call_id, decided_by, .. } => (tool_call_id, decided_by, None),
            Event::ToolResult { tool_call_id, result, decided_by: Some(by) } => {
                (tool_call_id, by, Some(result.outcome))
            }
            _ => return None,
        };
        let call = self.call(id)?;
        Some(Decision {
            session_id: self.session_id.clone(),
            turn_id: record.turn_id.clone()?,
            tool_call_id: id.clone(),
            interaction_id: call.asked.clone(),
            at: record.at,
            tool: call.name.clone(),
            input: (*call.input).clone(),
            allowed: outcome.is_none_or(|outcome| outcome == Outcome::Ok),
            decided_by: decided_by.clone(),
            outcome,
        })
    }
}
