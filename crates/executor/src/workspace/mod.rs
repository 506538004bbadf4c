//! Finds, makes and removes the folders that sessions work in. It reads `.git` itself and never runs git.

use std::fs::{self, DirBuilder, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use sayso_core::id::SessionId;
use sayso_core::workspace::{Workspace, WorkspaceKind};

use crate::files::{StateFolders, read_small, resolve};

const MAX_POINTER_BYTES: usize = 8192;

pub fn open(state: &StateFolders, session: &SessionId, repo_path: Option<&str>) -> Result<Workspace, String> {
    let (kind, path, project) = match repo_path {
        Some(given) => {
            let path = existing_folder(state, given)?;
            let project = repository(&path);
            (WorkspaceKind::Direct, path, project)
        }
        None => {
            let path = own_folder(state, session)?;
            let made = DirBuilder::new().recursive(true).mode(0o700).create(&path);
            made.map_err(|cause| format!("cannot make the workspace {}: {cause}", path.display()))?;
            (WorkspaceKind::Empty, path, None)
        }
    };
    let user_home = std::env::home_dir().filter(|home| home.is_absolute()).unwrap_or_else(|| "/".into());
    Ok(Workspace {
        kind,
        path: text(&path)?,
        project: text(project.as_ref().unwrap_or(&path))?,
        is_git: project.is_some(),
        branch: None,
        within: None,
        os: std::env::consts::OS.to_owned(),
        user_home: text(&resolve(&user_home).real)?,
    })
}

pub fn discard(state: &StateFolders, session: &SessionId) -> Result<(), String> {
    let folder = own_folder(state, session)?;
    let removed = fs::remove_dir_all(&folder).or_else(|_| {
        make_removable(&folder);
        fs::remove_dir_all(&folder)
    });
    match removed {
        Err(cause) if cause.kind() != ErrorKind::NotFound => {
            Err(format!("cannot remove {}: {cause}", folder.display()))
        }
        Ok(()) | Err(_) => Ok(()),
    }
}

/// The error is written for the model.
pub fn check_present(workspace: &Workspace) -> Result<(), String> {
    let path = Path::new(&workspace.path);
    if path.is_dir() && resolve(path).real == path {
        return Ok(());
    }
    Err(format!(
        "The working directory {} has been removed or moved. Tell the user: no tool works until it is back.",
        workspace.path
    ))
}

fn existing_folder(state: &StateFolders, given: &str) -> Result<PathBuf, String> {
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

fn own_folder(state: &StateFolders, session: &SessionId) -> Result<PathBuf, String> {
    let name = session.as_str();
    if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
        return Err(format!("{name:?} is not a session id"));
    }
    Ok(state.workspaces().join(name))
}

fn text(path: &Path) -> Result<String, String> {
    let text = path.to_str().ok_or_else(|| format!("the name of {} is not UTF-8; rename it", path.display()))?;
    Ok(text.to_owned())
}

/// The top folder of the repository that holds `path`.
fn repository(path: &Path) -> Option<PathBuf> {
    path.ancestors().find_map(|top| {
        let dot_git = top.join(".git");
        if dot_git.join("HEAD").exists() {
            return Some(top.to_owned());
        }
        let git_folder = follow(&dot_git, "gitdir: ").filter(|folder| folder.join("HEAD").exists())?;
        Some(main_repository(&git_folder, &dot_git).unwrap_or_else(|| top.to_owned()))
    })
}

/// For a linked worktree. The repository must point back at it: grants go by project, so a planted `.git` file must
/// not be enough to join one.
fn main_repository(git_folder: &Path, dot_git: &Path) -> Option<PathBuf> {
    let common = follow(&git_folder.join("commondir"), "")?;
    if git_folder.parent()? != common.join("worktrees") || follow(&git_folder.join("gitdir"), "")? != dot_git {
        return None;
    }
    if common.ends_with(".git") { common.parent().map(Path::to_owned) } else { Some(common) }
}

/// Where one of git's one-line files points.
fn follow(file: &Path, prefix: &str) -> Option<PathBuf> {
    let line = read_small(file, MAX_POINTER_BYTES).ok()?;
    file.parent()?.join(line.strip_prefix(prefix)?.trim_end_matches(['\r', '\n'])).canonicalize().ok()
}

/// Some tools leave read-only folders, as Go does in its module cache.
fn make_removable(top: &Path) {
    let mut ahead = vec![top.to_owned()];
    while let Some(path) = ahead.pop() {
        if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            let _ = fs::set_permissions(&path, Permissions::from_mode(0o700));
            ahead.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
        }
    }
}
pub async fn serve(
    _shared: std::sync::Arc<crate::service::Shared>,
    name: &str,
    _body: serde_json::Value,
) -> crate::operations::Replied {
    Err(crate::operations::unknown(name))
}
