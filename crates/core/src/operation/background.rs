//! Commands that run on after their call has returned. Here, a root session's include those of its subagents.

use serde::{Deserialize, Serialize};

use crate::api::BackgroundCommand;
use crate::id::{SessionId, ToolCallId};

super::operations! {
    List = "background.list" -> Vec<BackgroundCommand>;
    Stop = "background.stop" -> BackgroundCommand;
    StopAll = "background.stop_all" -> ();
}

/// Oldest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct List {
    pub session_id: SessionId,
}

/// Returns once the command has ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stop {
    pub session_id: SessionId,
    pub tool_call_id: ToolCallId,
}

/// Returns once all of a session's background commands have ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StopAll {
    pub session_id: SessionId,
}
