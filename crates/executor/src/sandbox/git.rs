//! Opens as much of a workspace's repository as a commit needs, and locks what git would later run unconfined.
//! A command can rewrite `.git`, so a folder that it names counts only if that folder points back.

use std::fs::{self, OpenOptions};
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use sayso_core::workspace::Workspace;

use super::layout::{Layout, View};

/// What a commit in a linked worktree writes in the main repository.
const SHARED: [&str; 6] = ["objects", "refs", "logs", "reftable", "lfs", "rr-cache"];
const OF_OTHER_CHECKOUTS: [&str; 5] = ["HEAD", "index", "info", "modules", "worktrees"];
const LOCKED: [&str; 5] = ["hooks", "config", "config.worktree", "commondir", "gitdir"];
/// The most folders that are searched for the repositories of submodules.
const MAX_MODULE_FOLDERS: usize = 1000;
const MAX_POINTER_BYTES: u64 = 64 * 1024;

/// `can_lock` is whether the mechanism honours locks.
pub fn open_repository(workspace: &Workspace, can_lock: bool, layout: &mut Layout) {
    // A repository above a folder that Sayso made has nothing to do with it.
    let looks_up = workspace.is_git && !workspace.kind.is_kept();
    let mut tops = Path::new(workspace.top()).ancestors().take(if looks_up { usize::MAX } else { 1 });
    let Some((top, entry)) = tops.find_map(|top| Some((top, top.join(".git").symlink_metadata().ok()?))) else {
        return;
    };
    let dot_git = top.join(".git");
    layout.offer(top.to_owned(), View::ReadOnly);
    if entry.is_dir() {
        return open_folder(&dot_git, layout);
    }
    if entry.is_file() {
        layout.lock(&dot_git);
    }
    let Some(own) = read(&dot_git).and_then(|text| resolve(top, text.strip_prefix("gitdir:")?)) else { return };
    if own.starts_with(top) || is_submodule_of(&own, top) {
        open_folder(&own, layout);
    } else if let Some(main) = main_repository(&own, &dot_git) {
        open_folder(&own, layout);
        open_main(main, can_lock, layout);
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

/// The repository that has `own` as the folder of the linked worktree at `dot_git`.
fn main_repository<'a>(own: &'a Path, dot_git: &Path) -> Option<&'a Path> {
    let worktrees = own.parent().filter(|parent| parent.ends_with("worktrees"))?;
    let points_back = resolve(own, &read(&own.join("gitdir"))?)? == dot_git;
    worktrees.parent().filter(|_| points_back)
}

fn is_submodule_of(own: &Path, top: &Path) -> bool {
    let config = read(&own.join("config")).unwrap_or_default();
    let mut worktrees = config.lines().filter_map(|line| line.trim().strip_prefix("worktree = "));
    worktrees.any(|path| resolve(own, path.trim_matches('"')).is_some_and(|path| path == top))
}

fn resolve(base: &Path, pointer: &str) -> Option<PathBuf> {
    base.join(pointer.trim()).canonicalize().ok()
}

fn read(path: &Path) -> Option<String> {
    let file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOFOLLOW).open(path).ok()?;
    std::io::read_to_string(file.take(MAX_POINTER_BYTES)).ok()
}
