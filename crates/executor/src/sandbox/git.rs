//! Opens as much of a workspace's repository as a commit needs, and locks what git would later run unconfined.
//! A command can rewrite `.git`, so outside the workspace only the folders of the session's project count.

use std::fs::{self, OpenOptions};
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use sayso_core::protocol::Place;
use sayso_core::workspace::WorkspaceKind;

use super::layout::{Layout, View};

/// What a commit in a linked worktree writes in the main repository.
const SHARED: [&str; 6] = ["objects", "refs", "logs", "reftable", "lfs", "rr-cache"];
const OF_OTHER_CHECKOUTS: [&str; 5] = ["HEAD", "index", "info", "modules", "worktrees"];
const LOCKED: [&str; 5] = ["hooks", "config", "config.worktree", "commondir", "gitdir"];
/// The most folders that are searched for the repositories of submodules.
const MAX_MODULE_FOLDERS: usize = 1000;
const MAX_POINTER_BYTES: u64 = 64 * 1024;

/// The repository that the workspace belonged to when its session was made.
struct Project<'a> {
    path: &'a Path,
    /// Holds its objects and branches.
    repository: PathBuf,
}

/// The checkout that holds the workspace.
struct Checkout<'a> {
    top: &'a Path,
    /// Holds its `HEAD` and index.
    own: PathBuf,
    /// For a linked worktree: the repository that it shares.
    main: Option<PathBuf>,
}

/// `can_lock` is whether the mechanism honours locks.
pub fn open_repository(place: &Place, can_lock: bool, layout: &mut Layout) {
    let dot_git = Path::new(place.workspace.top()).join(".git");
    if dot_git.symlink_metadata().is_ok_and(|entry| entry.is_file()) {
        layout.lock(&dot_git);
    }
    let Some(Checkout { top, own, main }) = Checkout::of(place) else { return };
    layout.offer(top.to_owned(), View::ReadOnly);
    open_folder(&own, layout);
    if let Some(main) = main {
        open_main(&main, can_lock, layout);
    }
}

/// The real folders of the workspace's project and checkout.
pub fn folders(place: &Place) -> Vec<PathBuf> {
    let project = Project::of(place).into_iter().flat_map(|project| [project.path.to_owned(), project.repository]);
    project.chain(Checkout::of(place).map(|checkout| checkout.top.to_owned())).collect()
}

impl<'a> Project<'a> {
    fn of(place: &'a Place) -> Option<Self> {
        let (workspace, path) = (&place.workspace, Path::new(&place.workspace.project));
        // A repository of dotfiles would hand out the whole home folder.
        let is_too_wide = !place.is_trusted && Path::new(&workspace.user_home).starts_with(path);
        if !workspace.is_git || is_too_wide || path.canonicalize().ok()? != path {
            return None;
        }
        // As after `git init --separate-git-dir`. This workspace's commands cannot write the project's `.git`.
        let may_be_anywhere = place.is_trusted && workspace.kind == WorkspaceKind::Worktree;
        let repository = match git_folder(path) {
            Some(own) if own.starts_with(path) || may_be_anywhere || is_submodule(&own, path) => own,
            Some(_) => return None,
            None => resolve(path, ".git").filter(|_| may_be_anywhere).unwrap_or_else(|| path.to_owned()),
        };
        let is_repository = ["HEAD", "objects", "refs"].iter().all(|part| repository.join(part).exists());
        is_repository.then_some(Self { path, repository })
    }
}

impl<'a> Checkout<'a> {
    fn of(place: &'a Place) -> Option<Self> {
        let (workspace, start) = (&place.workspace, Path::new(place.workspace.top()));
        // A repository above a folder that Sayso made has nothing to do with it.
        let looks_up = workspace.is_git && !workspace.kind.is_kept();
        let mut tops = start.ancestors().take(if looks_up { usize::MAX } else { 1 });
        let top = tops.find(|top| top.join(".git").symlink_metadata().is_ok())?;
        let own = git_folder(top)?;
        if own.starts_with(start) {
            return Some(Self { top, own, main: None });
        }
        let project = Project::of(place)?;
        if top == project.path && own == project.repository {
            return Some(Self { top, own, main: None });
        }
        let is_linked = workspace.kind != WorkspaceKind::Clone
            && own.parent() == Some(&project.repository.join("worktrees"))
            && resolve(&own, &read(&own.join("gitdir"))?)? == top.join(".git");
        is_linked.then_some(Self { top, own, main: Some(project.repository) })
    }
}

/// Git removes a ref, even its own `CHERRY_PICK_HEAD`, only if it can make a lock file at the top of `main`.
fn open_main(main: &Path, can_lock: bool, layout: &mut Layout) {
    if can_lock {
        open_folder(main, layout);
        return OF_OTHER_CHECKOUTS.iter().for_each(|name| layout.lock(&main.join(name)));
    }
    layout.offer(main.to_owned(), View::ReadOnly);
    for shared in SHARED.map(|name| main.join(name)) {
        if shared.symlink_metadata().is_ok_and(|entry| entry.is_dir()) {
            layout.offer(shared, View::Writable);
        }
    }
}

fn open_folder(folder: &Path, layout: &mut Layout) {
    layout.offer(folder.to_owned(), View::Writable);
    let mut waiting = vec![folder.to_owned()];
    for _ in 0..MAX_MODULE_FOLDERS {
        let Some(folder) = waiting.pop() else { break };
        if !folder.join("HEAD").exists() {
            waiting.extend(subfolders(&folder));
            continue;
        }
        if folder.join("config").exists() && layout.view(&folder) == &View::Writable {
            // Only what exists can be locked.
            let _ = fs::create_dir(folder.join("hooks"));
        }
        LOCKED.iter().for_each(|name| layout.lock(&folder.join(name)));
        let modules = folder.join("modules");
        if modules.symlink_metadata().is_ok_and(|entry| entry.is_dir()) {
            waiting.push(modules);
        }
    }
}

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_MODULE_FOLDERS);
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).map(|entry| entry.path());
    folders.filter(|path| path.to_str().is_some())
}

/// The real folder that the `.git` in `top` is, or names. A link names none.
fn git_folder(top: &Path) -> Option<PathBuf> {
    let dot_git = top.join(".git");
    if dot_git.symlink_metadata().ok()?.is_dir() {
        return Some(dot_git);
    }
    resolve(top, read(&dot_git)?.strip_prefix("gitdir:")?)
}

/// Whether a checkout above `top` keeps `own` among its submodules, as the one for `top`.
fn is_submodule(own: &Path, top: &Path) -> bool {
    let is_kept_above = top.ancestors().skip(1).filter_map(git_folder).any(|it| own.starts_with(it.join("modules")));
    let config = read(&own.join("config")).unwrap_or_default();
    let mut worktrees = config.lines().filter_map(|line| line.trim().strip_prefix("worktree = "));
    is_kept_above && worktrees.any(|path| resolve(own, path.trim_matches('"')).is_some_and(|path| path == top))
}

fn resolve(base: &Path, pointer: &str) -> Option<PathBuf> {
    base.join(pointer.trim()).canonicalize().ok()
}

fn read(path: &Path) -> Option<String> {
    let file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOFOLLOW).open(path).ok()?;
    std::io::read_to_string(file.take(MAX_POINTER_BYTES)).ok()
}
