//! Everything that is kept, in SQLite. A write that returns `Ok` is on disk; one that fails has changed nothing.

mod append;
mod consents;
mod decisions;
mod events;
mod executors;
mod grants;
mod interactions;
mod open;
mod purge;
mod query;
mod receipts;
mod sessions;
mod snapshot;
mod tokens;
mod turns;
mod usage;
mod workspaces;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rusqlite::Connection;
use tokio::sync::Semaphore;

pub use self::events::Span;
pub use self::executors::{MAX_NAMES_PER_OWNER, Naming};
pub use self::query::{Listed, Page, Sight};
pub use self::receipts::{Claim, Receipt};
pub use self::usage::UsageFilter;
pub use self::workspaces::Leftover;
use self::writer::{Transaction, Writer};
use crate::feed::Feed;

const READERS: usize = 4;

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    /// It may work later: the disk is full, or the database is busy.
    #[error("the database cannot be used just now: {0}")]
    Unavailable(String),
    #[error("stored data cannot be read: {0}")]
    Unreadable(String),
    #[error("the log has moved on")]
    Conflict,
    #[error("another request with this Idempotency-Key came first")]
    Repeated,
    #[error("the database has format {found}, and this version of Sayso reads up to {known}")]
    TooNew { found: usize, known: usize },
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
        match error.sqlite_error_code() {
            Some(DatabaseCorrupt | NotADatabase) | None => Self::Unreadable(error.to_string()),
            Some(_) => Self::Unavailable(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

pub type Result<T> = std::result::Result<T, StoreError>;

pub struct Store {
    writer: Writer,
    readers: Arc<Readers>,
    reader_slots: Arc<Semaphore>,
}

struct Readers {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
}

impl Store {
    /// Opens the database, making or migrating it as needed. Committed changes go to `feed`, in commit order.
    pub fn open(path: &Path, feed: Feed) -> Result<Self> {
        Ok(Self {
            writer: Writer::start(open::for_writing(path)?, feed)?,
            readers: Arc::new(Readers { path: path.to_owned(), idle: Mutex::default() }),
            reader_slots: Arc::new(Semaphore::new(READERS)),
        })
    }

    /// Waits for the writes that have been asked for so far.
    pub async fn flush(&self) -> Result<()> {
        self.write(|_| Ok(())).await
    }

    async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Transaction<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.writer.submit(work).await
    }

    async fn read<T: Send + 'static>(&self, work: impl FnOnce(&Connection) -> Result<T> + Send + 'static) -> Result<T> {
        let slot = self.reader_slots.clone().acquire_owned().await;
        let readers = self.readers.clone();
        let read = tokio::task::spawn_blocking(move || {
            let _slot = slot;
            let idle = || readers.idle.lock().unwrap_or_else(PoisonError::into_inner);
            let connection = idle().pop();
            let connection = connection.map_or_else(|| open::for_reading(&readers.path), Ok)?;
            let outcome = work(&connection);
            idle().push(connection);
            outcome
        });
        read.await.map_err(|fault| StoreError::Unavailable(fault.to_string()))?
    }
}
