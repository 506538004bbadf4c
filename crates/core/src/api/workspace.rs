//! The workspaces that Sayso keeps, the projects that they come from, and publishing their work.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::SessionStatus;
use crate::id::SessionId;
use crate::time::Timestamp;
use crate::workspace::WorkspaceKind;

/// A workspace that Sayso made. It goes by its session's id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct KeptWorkspace {
    pub session_id: SessionId,
    pub owner: String,
    /// The session's.
    pub title: Option<String>,
    /// The session's.
    pub status: SessionStatus,
    pub kind: WorkspaceKind,
    pub path: String,
    pub project: String,
    pub executor: String,
    pub branch: Option<String>,
    /// Null while its executor is away.
    pub size_bytes: Option<u64>,
    /// Whether it holds work that exists nowhere else. Null while its executor is away.
    pub unsaved: Option<bool>,
    /// Clean-up by age leaves it alone.
    pub pinned: bool,
    pub created_at: Timestamp,
    pub last_used_at: Timestamp,
}

/// Newest first.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct WorkspaceList {
    pub workspaces: Vec<KeptWorkspace>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct WorkspaceQuery {
    pub project: Option<String>,
    pub executor: Option<String>,
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkspacePatch {
    pub pinned: bool,
}

/// A repository or folder that sessions work on, themselves or in its worktrees and clones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Project {
    /// A path on the executor's machine, or a repository's URL.
    pub project: String,
    pub executor: String,
    pub sessions: u64,
    pub open_sessions: u64,
    pub last_used_at: Timestamp,
}

/// The one with the newest session first.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ProjectList {
    pub projects: Vec<Project>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Publish {
    /// The branch on the remote. By default, the session's own.
    pub branch_name: Option<String>,
    pub mode: Option<PublishMode>,
    /// For the commit of what is uncommitted. Its first line is also the pull request's title, and the rest its
    /// description. By default, the session's title.
    pub message: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PublishMode {
    #[default]
    Branch,
    /// Also open a pull request.
    Pr,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Published {
    pub branch_name: String,
    pub commit: String,
    /// The remote's URL, less any password.
    pub remote: String,
    pub pr_url: Option<String>,
}
