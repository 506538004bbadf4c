//! Changes what the model's requests begin with. It happens only in place of a request, never behind one.

use super::Commit;
use crate::event::{Event, Topic};
use crate::message::Usage;
use crate::session::system_prompt::{self, Opening};

/// `window` is what a provider's refusal has shown the window to be at most.
#[derive(Clone, Debug)]
pub enum ContextChange {
    Open(Opening),
    Trim {
        before: usize,
        window: Option<u64>,
    },
    Summary {
        before: usize,
        text: String,
        window: Option<u64>,
        usage: Usage,
    },
    /// A compaction that a person asked for cannot be made, for this reason.
    Failed(String),
}

impl Commit<'_> {
    pub(super) fn request_compaction(&mut self) {
        if self.state.is_outside() {
            let message = "an outside agent keeps its own conversation; send it its own command, such as /compact";
            self.emit(Event::CompactionFailed { message: message.to_owned() });
        } else if !self.state.context.compaction_requested {
            self.emit(Event::CompactionRequested);
        }
    }

    pub(super) fn change_context(&mut self, change: ContextChange) {
        self.emit(match change {
            ContextChange::Open(Opening { model, system, tools, key, window }) => {
                Event::ContextOpened { model, system, tools, key, window }
            }
            ContextChange::Trim { before, window } => Event::Trimmed { before, window },
            ContextChange::Summary { before, text, window, usage } => {
                Event::Compacted { before, text, window, model: self.state.model_in_use().to_owned(), usage }
            }
            ContextChange::Failed(message) => Event::CompactionFailed { message },
        });
        if self.state.turn.is_some() {
            self.tell_plan_mode();
        }
    }

    /// Only between two requests to the model: a note that slipped in behind one would change what its reply saw.
    pub(super) fn tell_plan_mode(&mut self) {
        match self.state.options.plan_mode {
            plan_mode if !self.state.context.told_mode.is_other_than(plan_mode) => {}
            true if self.state.parent.is_some() => self.note(Topic::PlanModeOn, system_prompt::SUBAGENT_PLAN_MODE),
            true => self.note(Topic::PlanModeOn, system_prompt::PLAN_MODE_ON),
            false => self.note(Topic::PlanModeOff, system_prompt::PLAN_MODE_OFF),
        }
    }
}
