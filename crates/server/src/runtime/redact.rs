//! Keeps provider keys out of the log, even when a file or a command's output holds one.

use super::Runtime;

/// Shorter keys are placeholders such as `ollama`, which ordinary text may hold too.
const SHORTEST_SECRET: usize = 16;

impl Runtime {
    /// The mask is as long as the key, so offsets stay true.
    pub fn redact(&self, text: &mut String) {
        if text.len() < SHORTEST_SECRET {
            return;
        }
        for key in self.models.secrets() {
            if key.len() >= SHORTEST_SECRET && text.contains(&key) {
                *text = text.replace(&key, &format!("{:*^width$}", "[redacted]", width = key.len()));
            }
        }
    }
}
