//! Cancels turns and closes sessions. What has not started never will; what has is waited for.

use super::Commit;
use crate::api::{Problem, TurnStatus};
use crate::event::Event;
use crate::id::TurnId;
use crate::interaction::{DecidedBy, InteractionStatus};
use crate::message::{Block, Usage};
use crate::session::state::{Background, Life};
use crate::tool::Outcome;

pub(super) const NEVER_STARTED: &str = "The turn was cancelled before this call started. It did not run.";

impl Commit<'_> {
    pub(super) fn cancel(&mut self, only: Option<&TurnId>, by: &DecidedBy) {
        let meant = |id: &TurnId| only.is_none_or(|only| only == id);
        let queued: Vec<TurnId> = self.state.queue.iter().map(|(id, _)| id.clone()).filter(meant).collect();
        for turn_id in queued {
            let ended = Event::TurnEnded { status: TurnStatus::Cancelled, usage: Usage::default(), reason: None };
            self.emit_for(Some(turn_id), ended);
        }
        if self.state.turn_id().is_some_and(meant) {
            self.cancel_running_turn(by);
        }
        if only.is_none() {
            self.stop_background();
        }
    }

    pub(super) fn stop_background(&mut self) {
        if self.state.background == Background::MayRun {
            self.emit_for(None, Event::BackgroundStopping);
        }
    }

    pub(super) fn background_stopped(&mut self) {
        if self.state.background == Background::Stopping {
            self.emit_for(None, Event::BackgroundStopped);
        }
    }

    pub(super) fn cancel_running_turn(&mut self, by: &DecidedBy) {
        if self.state.turn.as_ref().is_none_or(|turn| turn.cancelling.is_some()) {
            return;
        }
        if let Some((message_id, text)) =
            self.around.drafts.remove(&self.state.session_id).filter(|(_, text)| !text.is_empty())
            && self.state.step().is_some()
        {
            self.say(message_id, vec![Block::text(text)], Usage::default());
        }
        self.emit(Event::TurnCancelling { by: by.clone() });
        self.cancel_unstarted(NEVER_STARTED, by);
        for asked in self.state.own_pending().cloned().collect::<Vec<_>>() {
            self.resolve(&asked, InteractionStatus::Cancelled, None, by, Vec::new());
        }
    }

    pub(super) fn cancel_unstarted(&mut self, told: &str, by: &DecidedBy) {
        while let Some(call) = self.state.calls().iter().find(|call| !call.has_started()).cloned() {
            self.withdraw(&call, InteractionStatus::Cancelled, by);
            self.settle(&call.id, Outcome::Cancelled, told, by.clone());
        }
    }

    pub(super) fn close(&mut self, by: &DecidedBy) {
        if self.state.life == Life::Open {
            self.emit_for(None, Event::SessionClosing);
            self.cancel(None, by);
            if let Some(restore) = self.state.restoring.clone() {
                self.end_restore(&restore.change_id, Err(Problem::new("session_closed", "the session was closed")));
            }
        }
    }
}
