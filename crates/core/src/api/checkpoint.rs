//! Points in a session that its files and its history can go back to, or that a new session can start from.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::id::{CheckpointId, SessionId, TurnId};
use crate::time::Timestamp;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Checkpoint {
    pub checkpoint_id: CheckpointId,
    pub session_id: SessionId,
    pub kind: CheckpointKind,
    /// As it was given, or else the start of its turn's prompt.
    pub label: Option<String>,
    pub turn_id: Option<TurnId>,
    /// The last event that it includes.
    pub seq: u64,
    pub created_at: Timestamp,
    /// Whether a restore has taken it out of the history. It can still be restored.
    pub undone: bool,
    /// The same for the files.
    pub files_undone: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckpointKind {
    BeforeTurn,
    AfterTurn,
    /// Restoring it undoes that restore.
    BeforeRestore,
    Requested,
}

/// Oldest first.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CheckpointList {
    pub checkpoints: Vec<Checkpoint>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCheckpoint {
    pub label: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RestoreRequest {
    /// Take back what the session has done to the files since. True by default.
    pub files: Option<bool>,
    /// Make the model forget what has been said since. True by default, but for an outside agent.
    pub history: Option<bool>,
    /// Overwrite files that someone else has changed since.
    pub force: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ForkRequest {
    /// The present by default.
    pub checkpoint_id: Option<CheckpointId>,
    pub title: Option<String>,
}
