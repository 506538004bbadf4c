//! After a backup has been restored, a call that was running or next in line may have run since. It is not repeated.

use super::Commit;
use crate::id::ToolCallId;
use crate::interaction::DeciderKind;
use crate::session::State;
use crate::session::turn::{Call, Phase};
use crate::tool::{Outcome, ToolResult};

const UNKNOWN: &str = "The outcome is unknown: Sayso's database was restored from a backup that was made before this \
                       call ended. It may have run in full, in part or not at all, and it was not repeated. Check what \
                       happened before you try again.";

impl State {
    /// One that waits for a person is that person's to judge, and a subagent's calls are in its own log.
    /// The calls that an outside agent has begun end with its run, which a new incarnation loses.
    pub(in crate::session) fn calls_that_may_have_run(&self) -> Vec<ToolCallId> {
        let may_have_run = |call: &&Call| {
            call.action().is_some_and(|action| !action.is_read()) && !matches!(call.phase, Phase::Asking { .. })
        };
        let is_ours_to_end =
            |call: &&Call| !self.is_outside() || matches!(call.phase, Phase::Proposed | Phase::Approved { .. });
        self.calls().iter().filter(is_ours_to_end).filter(may_have_run).map(|call| call.id.clone()).collect()
    }
}

impl Commit<'_> {
    /// Comes before the input, which could start one of them.
    pub(super) fn give_up_doubted_calls(&mut self) {
        // Last first: the end of a started call would cancel those after it, which says that they never ran.
        for id in self.state.doubted.clone().into_iter().rev() {
            match self.state.call(&id).map(Call::has_started) {
                Some(true) => self.finish(id, ToolResult::new(Outcome::Unknown, UNKNOWN)),
                Some(false) => self.settle(&id, Outcome::Unknown, UNKNOWN, DeciderKind::System),
                None => {}
            }
        }
    }
}
