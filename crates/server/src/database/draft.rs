//! A place in the home for a database file that is being made. There it is as private as the database itself.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::chance;
use crate::home::Home;
use crate::runtime::Runtime;
use crate::store::StoreError;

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

/// Gives a backup that has no name any more, and its size. They are made one at a time, since each needs the room.
pub(crate) async fn back_up(runtime: Arc<Runtime>, home: Home) -> Result<(File, u64), StoreError> {
    static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
    let turn = TURN.lock().await;
    // The draft must outlast the copying, which goes on even if the client leaves.
    let making = tokio::spawn(async move {
        let (_turn, draft) = (turn, Draft::new(&home)?);
        runtime.store.back_up(draft.file()).await?;
        Ok((File::open(draft.file())?, draft.file().metadata()?.len()))
    });
    making.await.map_err(|fault| StoreError::Unavailable(fault.to_string()))?
}
