//! Makes, copies, lists and removes workspaces, and publishes their work.

use serde::{Deserialize, Serialize};

use super::snapshot::AsOf;
use crate::id::SessionId;
use crate::protocol::Place;
use crate::workspace::Workspace;

super::operations! {
    Fork = "workspace.fork" -> Workspace;
}

/// Makes a workspace for a new session, holding a copy of another's files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fork {
    pub from: Place,
    pub session_id: SessionId,
    pub files: AsOf,
}
