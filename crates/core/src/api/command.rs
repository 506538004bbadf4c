//! Commands that run on after their call has returned.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::id::{SessionId, ToolCallId};
use crate::time::Timestamp;
use crate::tool::Access;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BackgroundCommand {
    /// The call that started it.
    pub tool_call_id: ToolCallId,
    pub session_id: SessionId,
    pub command: String,
    pub access: Access,
    pub status: CommandStatus,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// The last 16 KiB of what it printed. A failure ends with its cause, such as `[exit code 1]`.
    pub output: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CommandStatus {
    Running,
    Succeeded,
    Failed,
    Stopped,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CommandList {
    pub commands: Vec<BackgroundCommand>,
    pub next_cursor: Option<String>,
}
