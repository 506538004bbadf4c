//! What should be under way, from state alone. Recovery is only this, asked again.

use std::time::Duration;

use super::state::{Background, State, Step};
use super::turn::Phase;
use crate::id::{RunId, ToolCallId};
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
    /// Give a running call the answer with this key.
    Tell(ToolCallId, String),
    Stop(ToolCallId),
    StopBackground,
    /// Carry out the restore with this change id.
    Restore(ToolCallId),
    /// Send an outside agent's run, or join it, on the incarnation that it was started on.
    Converse(RunId),
    /// Give the agent the reply to its request about this call.
    Reply(RunId, ToolCallId),
    /// Have the run end at its next step, because the agent must be told something.
    Interrupt(RunId),
    StopRun(RunId),
    /// Nothing to do but wake when the executor is back, and then begin a run.
    AwaitExecutor,
}

/// Nothing, for a session that is idle, or waits for a person or for its subagents.
pub fn wanted(state: &State) -> Vec<Effect> {
    let mut effects: Vec<Effect> = state.step().map(Effect::AskModel).into_iter().collect();
    effects.extend(state.restoring.as_ref().map(|restore| Effect::Restore(restore.change_id.clone())));
    let is_stopping = state.background == Background::Stopping;
    effects.extend(is_stopping.then_some(Effect::StopBackground));
    if state.is_outside() {
        effects.extend(state.wanted_of_agent());
        return effects;
    }
    let is_cancelling = state.turn.as_ref().is_some_and(|turn| turn.cancelling.is_some());
    for call in if is_cancelling { state.calls() } else { state.current_calls() } {
        let id = call.id.clone();
        match call.phase {
            // A new command waits, or the stop that is under way might take it too.
            Phase::Proposed | Phase::Approved { .. } if call.action().is_some() && !is_stopping => {
                effects.push(Effect::Inspect(id));
            }
            Phase::Started(_) if is_cancelling => effects.push(Effect::Stop(id)),
            Phase::Started(_) => {
                effects.push(Effect::Run(id.clone()));
                effects.extend(call.answers.iter().map(|(key, _)| Effect::Tell(id.clone(), key.clone())));
            }
            Phase::Proposed | Phase::Approved { .. } | Phase::Asking { .. } => {}
            Phase::Announced | Phase::Delegated(_) => {}
        }
    }
    effects
}

/// When the passing of time alone would next change something.
pub fn deadline(state: &State) -> Option<Timestamp> {
    state.turn.as_ref()?;
    state.own_pending().filter_map(|interaction| interaction.expires_at).chain(stop_deadline(state)).min()
}

/// Whether the next decision will stop waiting for a cancel. What is wanted must be sent before it: after a commit
/// that only seemed to fail, the executor has not heard of the cancel, and nothing would tell it later.
pub fn is_stop_overdue(state: &State, now: Timestamp) -> bool {
    stop_deadline(state).is_some_and(|at| at <= now)
}

fn stop_deadline(state: &State) -> Option<Timestamp> {
    let (_, since) = state.turn.as_ref()?.cancelling.as_ref()?;
    let awaits_stop = state.outside.run.is_some() || state.calls().iter().any(|call| call.launch().is_some());
    awaits_stop.then(|| since.plus(CANCEL_PATIENCE))
}
