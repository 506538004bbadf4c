//! Opens and closes requests for a person. Each is closed exactly once, and only a set timeout closes one by silence.

use std::time::Duration;

use super::Commit;
use crate::event::Event;
use crate::id::ToolCallId;
use crate::interaction::{Answer, DecidedBy, DeciderKind, Interaction, InteractionStatus, Request};
use crate::policy::Grant;
use crate::protocol::Target;
use crate::session::state::Call;
use crate::tool::Outcome;

const TIMED_OUT: &str = "Nobody answered in time, which counts as a refusal. Nothing was done.";

impl Commit {
    pub(super) fn ask(&mut self, tool_call_id: &ToolCallId, request: Request, target: Option<Target>) {
        let Some(turn_id) = self.state.turn_id().cloned() else { return };
        let now = self.around.now;
        let interaction = Box::new(Interaction {
            interaction_id: self.around.ids.fresh(),
            session_id: self.state.session_id.clone(),
            turn_id,
            tool_call_id: Some(tool_call_id.clone()),
            request,
            status: InteractionStatus::Pending,
            response: None,
            created_at: now,
            expires_at: self.state.options.approval_timeout_seconds.map(|wait| now.plus(Duration::from_secs(wait))),
            resolved_at: None,
            resolved_by: None,
        });
        self.emit(Event::InteractionRequested { interaction, target });
    }

    /// Closes the call's request, if it has one open.
    pub(super) fn resolve(
        &mut self,
        call: &Call,
        status: InteractionStatus,
        response: Option<Answer>,
        by: &DecidedBy,
        grants: Vec<Grant>,
    ) {
        let Some(asked) = call.interaction() else { return };
        let interaction = Box::new(Interaction {
            status,
            response,
            resolved_at: Some(self.around.now),
            resolved_by: Some(by.clone()),
            ..asked.clone()
        });
        self.emit(Event::InteractionResolved { interaction, grants });
    }

    pub(super) fn expire_requests(&mut self) {
        let now = self.around.now;
        let expired = |call: &&Call| call.interaction().and_then(|asked| asked.expires_at).is_some_and(|at| at <= now);
        while let Some(call) = self.state.calls().iter().find(expired).cloned() {
            self.resolve(&call, InteractionStatus::TimedOut, None, &DeciderKind::Timeout.into(), Vec::new());
            self.settle(&call.id, Outcome::Denied, TIMED_OUT, DeciderKind::Timeout);
        }
    }
}
