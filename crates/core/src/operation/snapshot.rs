//! A workspace's files over time. The executor notes them around every call that may change them, under the call's id.

use serde::{Deserialize, Serialize};

use crate::id::{SessionId, SnapshotId, ToolCallId};
use crate::protocol::Place;

super::operations! {
    Begin = "snapshot.begin" -> ();
    Take = "snapshot.take" -> SnapshotId;
    Revert = "snapshot.revert" -> Vec<String>;
}

/// Notes the files as they are at a session's start, which its diff and manifest compare with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Begin {
    pub place: Place,
    pub session_id: SessionId,
}

/// Notes the files as they are, for as long as the session is kept.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Take {
    pub place: Place,
    pub session_id: SessionId,
}

/// Takes back what these changes did and nothing else, and gives the paths. If anyone else has changed one of those
/// files since, it fails with the code `conflict` and does nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Revert {
    pub place: Place,
    pub session_id: SessionId,
    /// The id under which this is noted as a change of its own. A repeat finishes it, or gives its result again.
    pub change_id: ToolCallId,
    /// Calls and earlier reverts, in no order. One that never started is skipped.
    pub changes: Vec<ToolCallId>,
    pub force: bool,
    /// Only find out whether it would work.
    pub dry_run: bool,
}

/// A state of a workspace's files.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AsOf {
    Snapshot(SnapshotId),
    /// As they are now, less these changes.
    Without(Vec<ToolCallId>),
}
