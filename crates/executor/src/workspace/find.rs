//! Looks at a folder that a person names. It runs no git.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use sayso_core::api::Problem;
use sayso_core::operation::workspace::Found;
use sayso_core::workspace::{Workspace, WorkspaceKind};

use super::Result;
use super::repository::Repository;
use crate::files::{StateFolders, resolve};

pub fn find(state: &StateFolders, given: &str) -> Result<Found> {
    let path = existing_folder(state, given).map_err(|fault| Problem::new("bad_folder", fault))?;
    let mut workspace = describe(WorkspaceKind::Direct, &path)?;
    let repository = Repository::holding(&path);
    if let Some(project) = repository.as_ref().and_then(Repository::project) {
        (workspace.project, workspace.is_git) = (text(project)?, true);
    }
    let draws_on = repository.iter().flat_map(Repository::draws_on).map(|path| path.to_string_lossy().into_owned());
    Ok(Found { workspace, draws_on: draws_on.collect() })
}

/// A folder on this machine, as its own project and with no repository.
pub fn describe(kind: WorkspaceKind, path: &Path) -> Result<Workspace> {
    let user_home = std::env::home_dir().filter(|home| home.is_absolute()).unwrap_or_else(|| "/".into());
    Ok(Workspace {
        kind,
        path: text(path)?,
        project: text(path)?,
        is_git: false,
        branch: None,
        within: None,
        os: std::env::consts::OS.to_owned(),
        user_home: text(&resolve(&user_home).real)?,
    })
}

pub fn text(path: &Path) -> Result<String> {
    let not_text = || Problem::new("bad_folder", format!("the name of {} is not UTF-8; rename it", path.display()));
    Ok(path.to_str().ok_or_else(not_text)?.to_owned())
}

fn existing_folder(state: &StateFolders, given: &str) -> std::result::Result<PathBuf, String> {
    if !Path::new(given).is_absolute() {
        return Err(format!("`{given}` is not an absolute path; give the folder's whole path, starting with /"));
    }
    let path = fs::canonicalize(given).map_err(|cause| match cause.kind() {
        ErrorKind::NotFound => format!("the folder {given} does not exist"),
        _ => format!("cannot open the folder {given}: {cause}"),
    })?;
    if state.hold(&path) {
        return Err(format!("{given} is inside Sayso's own state, which no session may reach; choose another folder"));
    }
    if !path.is_dir() {
        return Err(format!("{given} is not a folder"));
    }
    Ok(path)
}
