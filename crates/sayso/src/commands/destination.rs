//! The folder that a session's work goes home to. The person chooses it, by standing in it or naming it; never the server.

use std::path::{Path, PathBuf};

use sayso_core::api::Session;
use sayso_core::workspace::WorkspaceKind;
use tempfile::TempDir;

use super::Context;
use super::sessions::is_busy;
use crate::client::Client;
use crate::failure::{Failure, Result};
use crate::terminal::output;

/// The folder that the session's files came from, if this is in it or in the same repository. Or else the top of this
/// repository, for a copy of one. Or else this folder.
pub fn choose(given: Option<&Path>, session: &Session, client: &Client) -> Result<PathBuf> {
    if let Some(path) = given {
        return Ok(path.canonicalize().or_else(|_| std::path::absolute(path))?);
    }
    let here = std::env::current_dir()?;
    let top = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
    let is_in_place = session.workspace == WorkspaceKind::Direct && client.shares_disk(Some(&session.executor));
    let start = client.start_of(&session.session_id).filter(|start| start.is_source).map(|start| start.folder);
    let source = start.or_else(|| is_in_place.then(|| PathBuf::from(&session.workspace_path)));
    Ok(match (source, session.workspace) {
        (Some(source), _) if here.starts_with(&source) || source.starts_with(top) => source,
        (_, WorkspaceKind::Worktree | WorkspaceKind::Clone) => within(top, session.subfolder.as_deref())?,
        (_, WorkspaceKind::Direct | WorkspaceKind::Empty) => here,
    })
}

/// The name is the server's word, so it must lead to a plain folder of this repository.
fn within(top: &Path, subfolder: Option<&str>) -> Result<PathBuf> {
    let Some(name) = subfolder else { return Ok(top.to_owned()) };
    let (folder, is_plain) = (top.join(name), |part: &str| !["", ".", "..", ".git"].contains(&&*part.to_lowercase()));
    if name.split('/').all(is_plain) && folder.canonicalize().is_ok_and(|real| real == folder) {
        return Ok(folder);
    }
    let message = format!("the session works in the subfolder {name}, which {} does not have", top.display());
    Err(Failure::failed(message).advise("name the folder with --into"))
}

/// In Sayso's home, which is private and, unlike `/tmp`, not in memory.
pub fn staging(context: &Context) -> Result<TempDir> {
    let home = context.home()?;
    home.create()?;
    let made = tempfile::Builder::new().prefix("staging-").tempdir_in(home.data());
    made.map_err(|cause| Failure::failed(format!("cannot make a folder in {}: {cause}", home.data().display())))
}

pub fn warn_if_busy(session: &Session) {
    if is_busy(session) {
        output::warn("the session is still at work, so this is what it has done so far");
    }
}
