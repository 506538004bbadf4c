//! Takes a prompt: as a turn at once, or queued behind the running one.

use super::{Commit, Refusal};
use crate::event::{Event, Topic};
use crate::id::TurnId;
use crate::session::state::Life;
use crate::session::system_prompt;
use crate::tool;

const MAX_QUEUED: usize = 100;

impl Commit {
    pub(super) fn prompt(&mut self, text: String) -> Result<(), Refusal> {
        if self.state.life != Life::Open {
            return Err(Refusal::Closed);
        }
        if self.state.queue.len() >= MAX_QUEUED {
            return Err(Refusal::QueueFull(MAX_QUEUED));
        }
        let turn_id = self.around.ids.fresh();
        match self.state.turn {
            Some(_) => self.emit_for(Some(turn_id), Event::TurnQueued { prompt: text }),
            None => self.start_turn(turn_id, text),
        }
        Ok(())
    }

    pub(super) fn start_turn(&mut self, turn_id: TurnId, text: String) {
        self.emit_for(Some(turn_id), Event::TurnStarted);
        let message_id = self.around.ids.fresh();
        self.emit(Event::UserMessage { message_id, text });
        let model = self.state.options.model.clone();
        if self.state.context_model.as_ref() != Some(&model) {
            let system =
                system_prompt::render(&self.state.origin.workspace, self.state.options.sandbox, self.around.now);
            self.emit(Event::ContextOpened { model, system, tools: tool::specs(tool::Offer::default()) });
        }
        self.tell_plan_mode();
    }

    /// Only between two requests to the model: a note that slipped in behind one would change what its reply saw.
    pub(super) fn tell_plan_mode(&mut self) {
        match (self.state.model_knows_plan_mode, self.state.options.plan_mode) {
            (false, true) => self.note(Topic::PlanModeOn, system_prompt::PLAN_MODE_ON),
            (true, false) => self.note(Topic::PlanModeOff, system_prompt::PLAN_MODE_OFF),
            (false, false) | (true, true) => {}
        }
    }
}
