//! A place in the home for a database file that is being made. There it is as private as the database itself.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use crate::chance;
use crate::home::Home;

/// Removed when dropped.
pub struct Draft(PathBuf);

impl Draft {
    pub fn new(home: &Home) -> io::Result<Self> {
        let folder = drafts(home).join(chance::ids().fresh::<String>());
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).map(|()| Self(folder))
    }

    /// Removes what a crash has left. Only for whoever holds the home's lock.
    pub fn clear(home: &Home) {
        let _ = fs::remove_dir_all(drafts(home));
    }

    pub fn file(&self) -> PathBuf {
        self.0.join("sayso.db")
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

fn drafts(home: &Home) -> PathBuf {
    home.data().join("drafts")
}
