//! Where a repository keeps its parts, read from its own files. It runs no git.

use std::path::{Path, PathBuf};

use sayso_core::api::Problem;
use serde::{Deserialize, Serialize};

use super::Result;
use crate::files::{read_small, resolve};

const MAX_POINTER_BYTES: usize = 64 * 1024;
const MAX_CONFIG_BYTES: usize = 4 * 1024 * 1024;
/// The most stores of objects that are followed.
const MAX_ALTERNATES: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Repository {
    /// The top of the checkout. A bare repository has none.
    pub top: Option<PathBuf>,
    /// Holds the checkout's `HEAD` and index.
    pub own: PathBuf,
    /// Holds what all checkouts share: objects, branches, config.
    pub common: PathBuf,
}

impl Repository {
    pub fn holding(path: &Path) -> Option<Self> {
        let is_bare = ["HEAD", "objects", "refs", "config"].iter().all(|part| path.join(part).exists());
        if is_bare && !path.join(".git").exists() {
            return Some(Self { top: None, own: path.to_owned(), common: path.to_owned() });
        }
        path.ancestors().find_map(|top| {
            let dot_git = top.join(".git");
            if dot_git.join("HEAD").exists() {
                let own = dot_git.canonicalize().ok()?;
                return Some(Self { top: Some(top.to_owned()), common: own.clone(), own });
            }
            let own = follow(&dot_git, "gitdir: ").filter(|folder| folder.join("HEAD").exists())?;
            let common = follow(&own.join("commondir"), "").unwrap_or_else(|| own.clone());
            Some(Self { top: Some(top.to_owned()), own, common })
        })
    }

    /// For a linked worktree this is the main repository, if that points back at it: grants go by project, so a
    /// planted `.git` file must not be enough to join one.
    pub fn project(&self) -> Option<&Path> {
        let top = self.top.as_deref()?;
        let is_linked = self.own.parent() == Some(&self.common.join("worktrees"))
            && follow(&self.own.join("gitdir"), "") == Some(top.join(".git"));
        match (is_linked, self.common.ends_with(".git")) {
            (false, _) => Some(top),
            (true, true) => self.common.parent(),
            (true, false) => Some(&self.common),
        }
    }

    /// Every folder from which git would take files, commits or branches.
    pub fn draws_on(&self) -> Vec<PathBuf> {
        let mut stores = vec![resolve(&self.common.join("objects")).real];
        for next in 0..MAX_ALTERNATES {
            let Some(store) = stores.get(next).cloned() else { break };
            let alternates = read_small(&resolve(&store.join("info/alternates")).real, MAX_POINTER_BYTES);
            let lines = alternates.iter().flat_map(|text| text.lines()).filter(|line| !line.starts_with('#'));
            // Git would unquote a quoted line, which could then be anywhere.
            let folders =
                lines.filter(|line| !line.is_empty()).map(|line| if line.starts_with('"') { "/" } else { line });
            stores.extend(folders.map(|folder| resolve(&store.join(folder)).real));
        }
        let packs = stores.iter().map(|store| store.join("pack"));
        let parts = packs.chain(["refs", "packed-refs"].map(|part| self.common.join(part)));
        let parts: Vec<_> = parts.map(|part| resolve(&part).real).collect();
        self.top.iter().chain([&self.own, &self.common]).cloned().chain(stores).chain(parts).collect()
    }

    /// Git never puts a `commondir` in a main repository. With one, it would take its config from elsewhere.
    pub fn check_untampered(&self) -> Result<()> {
        let planted = self.common.join("commondir");
        if planted.symlink_metadata().is_err() {
            return Ok(());
        }
        let problem = Problem::new("conflict", format!("{} redirects git to another folder", planted.display()));
        Err(problem.hint("git does not make this file there: look at it, and remove it before you run git"))
    }

    /// An agent can point its clone at another repository's objects, which an unconfined git would then hand out.
    pub fn check_within(&self, clone: &Path) -> Result<()> {
        let Some(outside) = self.draws_on().into_iter().find(|folder| !folder.starts_with(clone)) else {
            return Ok(());
        };
        Err(Problem::new("conflict", format!("the clone has been linked to {}", outside.display())))
    }

    /// The branch that is checked out, unless the head is detached.
    pub fn branch(&self) -> Option<String> {
        let head = read_small(&self.own.join("HEAD"), MAX_POINTER_BYTES).ok()?;
        Some(head.strip_prefix("ref: refs/heads/")?.trim_end().to_owned())
    }

    pub fn config(&self) -> String {
        read_small(&resolve(&self.common.join("config")).real, MAX_CONFIG_BYTES).unwrap_or_default()
    }
}

/// Where one of git's one-line files points.
fn follow(file: &Path, prefix: &str) -> Option<PathBuf> {
    let line = read_small(file, MAX_POINTER_BYTES).ok()?;
    file.parent()?.join(line.strip_prefix(prefix)?.trim_end_matches(['\r', '\n'])).canonicalize().ok()
}
