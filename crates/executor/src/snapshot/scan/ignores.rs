//! Git's ignore rules, folder by folder. A `.gitignore` counts in a plain folder too, and a repository inside another
//! starts afresh.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};

use super::repository::{Repository, read_text};
use crate::snapshot::node::{Hash, hash_of};

const MAX_MATCHERS: usize = 1024;

static USERS_EXCLUDES: LazyLock<Option<PathBuf>> = LazyLock::new(|| gitconfig_excludes_path()?.canonicalize().ok());

/// Compiled ignore files, by their text. Compiling one takes longer than walking a small repository.
#[derive(Default)]
pub struct Matchers(Mutex<HashMap<Hash, Arc<Gitignore>>>);

impl Matchers {
    fn of(&self, file: &Path) -> Option<Arc<Gitignore>> {
        let text = read_text(file)?;
        let (key, all) = (hash_of(&text), || self.0.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(known) = all().get(&key) {
            return Some(Arc::clone(known));
        }
        let mut builder = GitignoreBuilder::new(".");
        for line in String::from_utf8_lossy(&text).trim_start_matches('\u{feff}').lines() {
            // As in git, a line that is no pattern matches nothing.
            let _ = builder.add_line(None, line);
        }
        let matcher = Arc::new(builder.build().ok()?);
        let mut all = all();
        if all.len() >= MAX_MATCHERS {
            all.clear();
        }
        all.insert(key, Arc::clone(&matcher));
        Some(matcher)
    }
}

/// The rules in force in one folder. Paths are absolute.
#[derive(Clone, Default)]
pub struct Rules {
    /// Each with the length of its folder's path. The last that matches decides.
    layers: Vec<(usize, Arc<Gitignore>)>,
    repository: Option<Arc<Repository>>,
}

impl Rules {
    /// What a repository that holds `root` brings to it. If it ignores `root` itself, it has no say there.
    pub fn above(root: &Path, matchers: &Matchers) -> Self {
        let Some(repository) = root.parent().and_then(Repository::around) else { return Self::default() };
        let folders: Vec<_> = root.ancestors().take_while(|folder| folder.starts_with(&repository.top)).collect();
        let mut rules = Self::of(repository, matchers);
        for pair in folders.windows(2).rev() {
            rules.add_folder(pair[1], matchers);
            if rules.ignore(pair[0].as_os_str().as_bytes(), true) {
                return Self::default();
            }
        }
        rules
    }

    pub fn of(repository: Repository, matchers: &Matchers) -> Self {
        let mut rules = Self::default();
        for file in USERS_EXCLUDES.iter().chain([&repository.excludes()]) {
            rules.add(&repository.top, file, matchers);
        }
        Self { repository: Some(Arc::new(repository)), ..rules }
    }

    pub fn add_folder(&mut self, folder: &Path, matchers: &Matchers) {
        self.add(folder, &folder.join(".gitignore"), matchers);
    }

    fn add(&mut self, folder: &Path, file: &Path, matchers: &Matchers) {
        let matcher = matchers.of(file).filter(|matcher| !matcher.is_empty());
        self.layers.extend(matcher.map(|matcher| (prefix_length(folder), matcher)));
    }

    pub fn ignore(&self, path: &[u8], is_folder: bool) -> bool {
        let verdicts = self.layers.iter().rev();
        verdicts
            .map(|(prefix, matcher)| matcher.matched(OsStr::from_bytes(&path[*prefix..]), is_folder))
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore())
    }

    pub fn track(&self, path: &[u8]) -> bool {
        self.repository.as_ref().is_some_and(|found| found.tracked().holds(&path[prefix_length(&found.top)..]))
    }
}

/// With the slash that follows it.
pub fn prefix_length(folder: &Path) -> usize {
    folder.as_os_str().len() + usize::from(folder.parent().is_some())
}
