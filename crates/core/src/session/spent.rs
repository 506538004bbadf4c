//! What a turn has used while it still runs.

use super::State;
use crate::message::Usage;

impl State {
    /// Nothing between turns.
    pub fn turn_usage(&self) -> Usage {
        self.turn.as_ref().map(|turn| turn.usage).unwrap_or_default()
    }
}
