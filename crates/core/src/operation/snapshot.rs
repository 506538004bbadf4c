//! A workspace's files over time. The executor notes them around every call that may change them, under the call's id.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::api::{Problem, Uploaded};
use crate::id::{SessionId, SnapshotId, ToolCallId, TransferId};
use crate::protocol::Place;

super::operations! {
    Begin = "snapshot.begin" -> ();
    Take = "snapshot.take" -> SnapshotId;
    MarkSaved = "snapshot.mark_saved" -> ();
    Revert = "snapshot.revert" -> Vec<String>;
    OpenDownload = "snapshot.open_download" -> ();
    ReadDownload = "snapshot.read_download" -> Chunk;
    CloseDownload = "snapshot.close_download" -> ();
    WriteUpload = "snapshot.write_upload" -> ();
    FinishUpload = "snapshot.finish_upload" -> Uploaded;
    DropUpload = "snapshot.drop_upload" -> ();
}

/// About the most that a transfer has on the link at once, so that other messages get their turn.
pub const CHUNK_BYTES: usize = 256 * 1024;

/// Notes the files as they are at a session's start, which its diff and manifest compare with. If it fails, the
/// session can work all the same.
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

/// Has a snapshot's files count as saved, in place of any that did before.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MarkSaved {
    pub place: Place,
    pub session_id: SessionId,
    pub snapshot_id: SnapshotId,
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

/// Starts to make something that may be larger than a message.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenDownload {
    pub place: Place,
    pub session_id: SessionId,
    pub transfer_id: TransferId,
    /// Without it, the files as they are now.
    pub snapshot_id: Option<SnapshotId>,
    pub subject: Subject,
    /// Whether its files count as saved once it has been read to its end.
    pub saves: bool,
}

/// The body of the route of that name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Diff,
    Patch,
    Manifest,
    Archive,
    File(String),
}

/// Gives the next chunk, or the last one again. An empty one is the end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadDownload {
    pub transfer_id: TransferId,
    /// Counted from 0.
    pub number: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CloseDownload {
    pub transfer_id: TransferId,
}

/// Adds to an archive that is on its way. Offset 0 starts one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WriteUpload {
    pub transfer_id: TransferId,
    pub offset: u64,
    pub chunk: Chunk,
}

/// Checks the archive, replaces the workspace's files, and makes them the session's start. Either way the archive is
/// then gone, so a repeat fails and changes nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FinishUpload {
    pub place: Place,
    pub session_id: SessionId,
    pub transfer_id: TransferId,
    /// Replace unsaved work too.
    pub force: bool,
}

impl FinishUpload {
    pub fn not_into_a_direct_workspace() -> Problem {
        Problem::new("invalid", "an upload never replaces the files of a `direct` workspace")
            .hint("upload to a session whose `workspace` is `empty`")
    }

    pub fn not_during_a_turn() -> Problem {
        Problem::new("conflict", "a turn is using the workspace").hint("wait for it to end, or cancel it")
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DropUpload {
    pub transfer_id: TransferId,
}

/// Bytes, in base64.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Chunk(String);

impl Chunk {
    pub fn of(bytes: &[u8]) -> Self {
        Self(BASE64_STANDARD.encode(bytes))
    }

    pub fn bytes(&self) -> Result<Vec<u8>, Problem> {
        BASE64_STANDARD
            .decode(&self.0)
            .map_err(|fault| Problem::new("internal", format!("a chunk is garbled: {fault}")))
    }
}
