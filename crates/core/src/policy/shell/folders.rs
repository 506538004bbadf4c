//! The folders that a command may be in after the `cd`s before it, any of which may have failed.

use super::Word;
use crate::policy::path_pattern::tidy;

const MAX_FOLDERS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Folders {
    /// Absolute, starting with `~`, or relative to the workspace, which is the empty one.
    known: Vec<String>,
    /// Whether it may be somewhere else too.
    pub lost: bool,
}

impl Folders {
    pub fn workspace() -> Self {
        Self { known: vec![String::new()], lost: false }
    }

    pub fn lose(&self) -> Self {
        Self { lost: true, ..self.clone() }
    }

    pub fn add(&mut self, other: &Self) {
        self.lost |= other.lost;
        other.known.iter().for_each(|folder| self.insert(folder));
    }

    fn insert(&mut self, folder: &str) {
        if self.known.iter().any(|known| known == folder) {
            return;
        }
        if self.known.len() < MAX_FOLDERS && folder.len() <= super::arguments::MAX_PATH_BYTES {
            self.known.push(folder.to_owned());
        } else {
            self.lost = true;
        }
    }

    /// Where a `cd` to `target` leads, if it works.
    pub fn enter(&self, target: &Word) -> Self {
        let Some(path) = target.literal().filter(|path| *path != "-") else { return self.lose() };
        let mut entered = Self { known: Vec::new(), lost: self.lost && is_relative(path, target.from_home) };
        for folder in self.locate(path, target.from_home) {
            // `cd` takes `..` as undoing the last name, and falls back on following symlinks.
            if path.contains("..") {
                entered.insert(&tidy(&folder));
            }
            entered.insert(&folder);
        }
        if entered.known.is_empty() { self.lose() } else { entered }
    }

    /// What `path` may mean here.
    pub fn locate(&self, path: &str, from_home: bool) -> Vec<String> {
        if !is_relative(path, from_home) {
            return vec![path.to_owned()];
        }
        let within = |folder: &String| match (folder.as_str(), path) {
            ("", "") => ".".to_owned(),
            ("", _) if path.starts_with('~') => format!("./{path}"),
            ("", _) => path.to_owned(),
            _ => format!("{folder}/{path}"),
        };
        self.known.iter().map(within).collect()
    }
}

pub(super) fn is_relative(path: &str, from_home: bool) -> bool {
    !from_home && !path.starts_with('/')
}
