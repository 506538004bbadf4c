//! Outside agents on an executor's machine.

use serde::{Deserialize, Serialize};

use super::operations;

/// Finds a program as a session's agent would be found, and does not start it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Locate {
    pub program: String,
    /// The agent's `PATH`, if it has one.
    pub path: Option<String>,
}

operations! {
    Locate = "agent.locate" -> Option<String>;
}
