//! Takes what a user says: as a turn at once, queued behind the running one, or into it.

use super::{Commit, Refusal, Said};
use crate::event::Event;
use crate::id::{MessageId, TurnId};
use crate::interaction::DecidedBy;
use crate::session::turn::Phase;
use crate::tool::Outcome;

const MAX_QUEUED: usize = 100;
const OVERTAKEN: &str = "This call did not run: the user spoke before it could start.";

impl Commit<'_> {
    pub(super) fn prompt(&mut self, said: Said) -> Result<(), Refusal> {
        if self.state.queue.len() >= MAX_QUEUED {
            return Err(Refusal::QueueFull(MAX_QUEUED));
        }
        let turn_id = self.around.ids.fresh();
        if self.state.turn.is_some() || self.state.restoring.is_some() {
            self.emit_for(Some(turn_id), Event::TurnQueued { prompt: said.text, images: said.images });
        } else {
            self.start_turn(turn_id, said);
        }
        Ok(())
    }

    pub(super) fn start_turn(&mut self, turn_id: TurnId, said: Said) {
        self.emit_for(Some(turn_id), Event::TurnStarted);
        let message_id = self.around.ids.fresh();
        self.hear_user(message_id, said);
        self.open_step();
    }

    /// The pending requests are rejected by the tree, since some may be a subagent's.
    pub(super) fn steer(&mut self, said: Said, by: &DecidedBy) -> Result<(), Refusal> {
        let Some(turn) = self.state.turn.as_ref().filter(|turn| turn.cancelling.is_none()) else {
            return self.prompt(said);
        };
        if turn.steers.len() >= MAX_QUEUED {
            return Err(Refusal::QueueFull(MAX_QUEUED));
        }
        let message_id = self.around.ids.fresh();
        if self.state.step().is_some() {
            self.emit(Event::SteerQueued { message_id, text: said.text, images: said.images });
            return Ok(());
        }
        self.hear_user(message_id, said);
        // One of these might ask, and the turn would wait again without the model having heard.
        while let Some(call) = self.state.calls().iter().find(|call| call.phase == Phase::Proposed).cloned() {
            self.settle(&call.id, Outcome::Cancelled, OVERTAKEN, by.clone());
        }
        Ok(())
    }

    /// Says whether there were any.
    pub(super) fn deliver_steers(&mut self) -> bool {
        let steers = self.state.turn.as_ref().map(|turn| turn.steers.clone()).unwrap_or_default();
        for (message_id, said) in &steers {
            self.hear_user(message_id.clone(), (**said).clone());
        }
        !steers.is_empty()
    }

    fn hear_user(&mut self, message_id: MessageId, said: Said) {
        self.emit(Event::UserMessage { message_id, text: said.text, images: said.images });
    }
}
