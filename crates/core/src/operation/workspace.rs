//! Makes, copies, lists and removes workspaces, and publishes their work. Each goes by its session's id.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::snapshot::AsOf;
use crate::api::{Problem, PublishMode, Published};
use crate::id::SessionId;
use crate::protocol::Place;
use crate::workspace::{Isolation, SandboxSettings, Workspace};

super::operations! {
    Find = "workspace.find" -> Found;
    Make = "workspace.make" -> Made;
    SetUp = "workspace.set_up" -> ();
    List = "workspace.list" -> Vec<SessionId>;
    Measure = "workspace.measure" -> u64;
    Unsaved = "workspace.unsaved" -> Option<String>;
    Remove = "workspace.remove" -> ();
    Push = "workspace.push" -> Published;
}

/// Looks at a folder, and changes nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Find {
    pub path: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Found {
    /// The folder as a `direct` workspace.
    pub workspace: Workspace,
    /// Every folder that a worktree or a clone of it would draw on.
    pub draws_on: Vec<String>,
}

/// Makes a workspace. A failure leaves nothing behind.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Make {
    pub session_id: SessionId,
    pub source: Source,
    pub isolation: Isolation,
    pub sandbox: SandboxSettings,
    /// Whether git may act for this session with the credentials of the executor's user.
    pub is_trusted: bool,
    /// The session's.
    pub env: BTreeMap<String, String>,
    /// A fork takes that of the workspace that it copies, if Sayso made that one.
    pub recipe: Recipe,
}

/// Paths are as [`Find`] gave them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Nothing,
    /// The folder itself. Only its remote is noted, before an agent can change it.
    Direct {
        path: String,
    },
    Worktree {
        path: String,
        base_ref: Option<String>,
    },
    Clone {
        path: String,
        base_ref: Option<String>,
    },
    Url {
        url: String,
        base_ref: Option<String>,
    },
    Fork {
        from: Box<Place>,
        session_id: SessionId,
        files: AsOf,
    },
}

/// How a new workspace is made ready.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Recipe {
    pub copy: Vec<String>,
    pub setup: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Made {
    pub workspace: Workspace,
    pub warnings: Vec<Problem>,
}

/// Runs a new workspace's set-up command, if it has one. Until then the workspace counts as half made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SetUp {
    pub session_id: SessionId,
    pub place: Place,
    pub env: BTreeMap<String, String>,
}

/// Gives the workspaces that the executor has a record of.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct List {}

/// Gives the bytes that a workspace takes on disk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measure {
    pub session_id: SessionId,
}

/// Names the work that exists only in a workspace, if there is any.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unsaved {
    pub session_id: SessionId,
}

/// Removes what was made for a session, never a person's own folder. It fails with `unsaved_work` unless forced.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remove {
    pub session_id: SessionId,
    /// The session's `workspace_path`, if its checkpoints are to go even where no folder does.
    pub purge: Option<String>,
    pub force: bool,
}

/// Commits what is uncommitted and pushes it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Push {
    pub session_id: SessionId,
    pub branch_name: Option<String>,
    pub mode: PublishMode,
    pub message: String,
    /// Whether the one who asks may use the credentials of the executor's user.
    pub is_trusted: bool,
    /// The session's.
    pub env: BTreeMap<String, String>,
}
