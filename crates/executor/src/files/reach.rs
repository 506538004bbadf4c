//! What no tool may touch, under any policy.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use sayso_core::protocol::Place;

use super::resolve::{Resolved, is_in_a_process, resolve};
use crate::sandbox;

/// How many of the state's entries are looked at to recognise a hard link. It has a few dozen.
const MAX_STATE_ENTRIES: usize = 1000;

/// Where Sayso keeps its own files on this machine, by their real paths.
#[derive(Clone)]
pub struct StateFolders {
    hidden: Arc<[PathBuf]>,
    executor: PathBuf,
    workspaces: PathBuf,
}

impl StateFolders {
    pub fn new(hide: &[PathBuf], executor: &Path, workspaces: &Path) -> Self {
        let mut hidden: Vec<PathBuf> = Vec::new();
        for path in hide.iter().map(PathBuf::as_path).chain([executor, workspaces]) {
            let real = resolve(path).real;
            if !hidden.iter().any(|folder| real.starts_with(folder)) {
                hidden.push(real);
            }
        }
        Self { hidden: hidden.into(), executor: resolve(executor).real, workspaces: resolve(workspaces).real }
    }

    pub fn hidden(&self) -> &[PathBuf] {
        &self.hidden
    }

    pub fn executor(&self) -> &Path {
        &self.executor
    }

    pub fn workspaces(&self) -> &Path {
        &self.workspaces
    }

    pub fn hold(&self, real: &Path) -> bool {
        self.hidden.iter().any(|folder| real.starts_with(folder))
    }

    /// The device and inode of each file in the state, apart from workspaces and the commands' temporary folders.
    fn files(&self) -> HashSet<(u64, u64)> {
        let mut files = HashSet::new();
        let mut found = self.hidden.to_vec();
        for next in 0..MAX_STATE_ENTRIES {
            let Some(path) = found.get(next) else { break };
            let Ok(metadata) = path.symlink_metadata() else { continue };
            if metadata.is_file() {
                files.insert((metadata.dev(), metadata.ino()));
            } else if metadata.is_dir() && *path != self.workspaces && path.parent() != Some(&self.executor) {
                let entries = fs::read_dir(path).into_iter().flatten().flatten();
                found.extend(entries.take(MAX_STATE_ENTRIES.saturating_sub(found.len())).map(|entry| entry.path()));
            }
        }
        files
    }
}

/// One call's view of the machine.
pub struct Reach<'a> {
    state: &'a StateFolders,
    pub place: &'a Place,
    state_files: OnceLock<HashSet<(u64, u64)>>,
}

impl<'a> Reach<'a> {
    pub fn new(state: &'a StateFolders, place: &'a Place) -> Self {
        Self { state, place, state_files: OnceLock::new() }
    }

    /// `given` is absolute, relative to the workspace, or starts with `~/`.
    pub fn resolve(&self, given: &str) -> Resolved {
        let workspace = &self.place.workspace;
        resolve(&match Path::new(given).strip_prefix("~") {
            Ok(rest) => Path::new(&workspace.user_home).join(rest),
            Err(_) => Path::new(&workspace.path).join(given),
        })
    }

    pub fn hides(&self, real: &Path) -> bool {
        self.hides_path(real) || real.symlink_metadata().is_ok_and(|metadata| self.hides_file(&metadata))
    }

    /// Whether it is Sayso's own, which is hidden even where the sandbox's covers do not count.
    pub fn is_state(&self, real: &Path) -> bool {
        self.state.hold(real) || real.symlink_metadata().is_ok_and(|metadata| self.hides_file(&metadata))
    }

    /// Goes by the path alone, and so misses hard links.
    pub fn hides_path(&self, real: &Path) -> bool {
        let workspace = &self.place.workspace;
        let is_own = workspace.kind.is_kept() && real.starts_with(workspace.top());
        (self.state.hold(real) && !is_own)
            || is_in_a_process(real)
            || real == Path::new("/proc/kcore")
            || sandbox::covers(self.place, real)
    }

    /// If `folder` is not hidden, all that [`Self::hides_path`] hides in it lies under one of these.
    pub fn guarded_below(&self, folder: &Path) -> Vec<PathBuf> {
        let all = sandbox::covered(self.place).into_iter().chain(self.state.hidden().iter().cloned());
        all.chain(["/proc".into()]).filter(|path| path.starts_with(folder)).collect()
    }

    /// Whether it is a hard link to a file of Sayso's state.
    pub fn hides_file(&self, metadata: &Metadata) -> bool {
        metadata.is_file()
            && metadata.nlink() > 1
            && self.state_files.get_or_init(|| self.state.files()).contains(&(metadata.dev(), metadata.ino()))
    }

    /// The name that the model and the person see: relative inside the workspace, else absolute.
    pub fn show(&self, real: &Path) -> String {
        match real.strip_prefix(&self.place.workspace.path) {
            Ok(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
            Ok(inside) => inside.to_string_lossy().into_owned(),
            Err(_) => real.to_string_lossy().into_owned(),
        }
    }
}
