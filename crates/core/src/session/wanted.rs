//! What should be under way, from state alone. Recovery is only this, asked again.

use std::time::Duration;

use super::state::{Phase, State, Step};
use crate::id::ToolCallId;
use crate::time::Timestamp;

/// How long a cancel waits to hear from the executor before the call's outcome is `unknown`.
pub(super) const CANCEL_PATIENCE: Duration = Duration::from_secs(15);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    AskModel(Step),
    /// Look at what the call would touch, so that it can be judged.
    Inspect(ToolCallId),
    /// Send the call, or send it again, to the incarnation that it was started on.
    Run(ToolCallId),
    Stop(ToolCallId),
}

/// Nothing, for a session that is idle or waits for a person.
pub fn wanted(state: &State) -> Vec<Effect> {
    if let Some(step) = state.step() {
        return vec![Effect::AskModel(step)];
    }
    if state.turn.as_ref().is_some_and(|turn| turn.cancelling.is_some()) {
        return state.calls().iter().map(|call| Effect::Stop(call.id.clone())).collect();
    }
    let effects = state.current_calls().iter().filter_map(|call| match call.phase {
        Phase::Proposed | Phase::Approved { .. } => Some(Effect::Inspect(call.id.clone())),
        Phase::Asking { .. } => None,
        Phase::Started(_) => Some(Effect::Run(call.id.clone())),
    });
    effects.collect()
}

/// When the passing of time alone would next change something.
pub fn deadline(state: &State) -> Option<Timestamp> {
    let cancel = state.turn.as_ref()?.cancelling.as_ref().map(|(_, since)| since.plus(CANCEL_PATIENCE));
    state.pending().filter_map(|interaction| interaction.expires_at).chain(cancel).min()
}
