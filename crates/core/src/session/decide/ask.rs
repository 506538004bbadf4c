//! Opens and closes requests for a person. Each is closed exactly once, and only a set timeout closes one by silence.

use std::time::Duration;

use super::Commit;
use crate::event::Event;
use crate::id::ToolCallId;
use crate::interaction::{Answer, DecidedBy, DeciderKind, Interaction, InteractionStatus, Request};
use crate::policy::Grant;
use crate::protocol::Target;
use crate::session::turn::Call;
use crate::tool::Outcome;

const TIMED_OUT: &str = "Nobody answered in time, which counts as a refusal. Nothing was done.";

/// What a request holds up.
pub(super) enum Asker {
    /// A call that has not started.
    Call(Box<Call>),
    RunningCall,
    Budget,
}

impl Commit<'_> {
    pub(super) fn ask(
        &mut self,
        call: Option<&ToolCallId>,
        request: Request,
        target: Option<Target>,
        key: Option<String>,
    ) {
        let Some(turn_id) = self.state.turn_id().cloned() else { return };
        let now = self.around.now;
        let interaction = Box::new(Interaction {
            interaction_id: self.around.ids.fresh(),
            session_id: self.state.session_id.clone(),
            turn_id,
            tool_call_id: call.cloned(),
            request,
            status: InteractionStatus::Pending,
            response: None,
            created_at: now,
            expires_at: self.state.options.approval_timeout_seconds.map(|wait| now.plus(Duration::from_secs(wait))),
            resolved_at: None,
            resolved_by: None,
        });
        self.emit(Event::InteractionRequested { interaction, target, key });
    }

    pub(super) fn asker(&self, asked: &Interaction) -> Asker {
        match asked.tool_call_id.as_ref().and_then(|id| self.state.call(id)) {
            Some(call) if call.has_started() => Asker::RunningCall,
            Some(call) => Asker::Call(Box::new(call.clone())),
            None => Asker::Budget,
        }
    }

    pub(super) fn resolve(
        &mut self,
        asked: &Interaction,
        status: InteractionStatus,
        response: Option<Answer>,
        by: &DecidedBy,
        grants: Vec<Grant>,
    ) {
        let (resolved_at, resolved_by) = (Some(self.around.now), Some(by.clone()));
        let interaction = Box::new(Interaction { status, response, resolved_at, resolved_by, ..asked.clone() });
        self.emit(Event::InteractionResolved { interaction, grants });
    }

    /// Closes the call's request with no person's answer, if it has one open.
    pub(super) fn withdraw(&mut self, call: &Call, status: InteractionStatus, by: &DecidedBy) {
        if let Some(asked) = call.interaction() {
            self.resolve(asked, status, None, by, Vec::new());
        }
    }

    pub(super) fn expire_requests(&mut self) {
        let expired = self.state.own_pending().filter(|asked| asked.expires_at.is_some_and(|at| at <= self.around.now));
        for asked in expired.cloned().collect::<Vec<_>>() {
            let asker = self.asker(&asked);
            self.resolve(&asked, InteractionStatus::TimedOut, None, &DeciderKind::Timeout.into(), Vec::new());
            match asker {
                Asker::Call(call) => self.settle(&call.id, Outcome::Denied, TIMED_OUT, DeciderKind::Timeout),
                Asker::RunningCall => {}
                Asker::Budget => self.end_at_budget(),
            }
        }
    }
}
