//! Everything that is kept, in SQLite. A write that returns `Ok` is on disk; one that fails has changed nothing.

mod append;
mod consents;
mod decisions;
mod events;
mod executors;
mod grants;
mod interactions;
mod outbox;
mod pairings;
mod purge;
mod query;
mod receipts;
mod sessions;
mod snapshot;
mod sql;
mod sqlite;
mod subscriptions;
mod tokens;
mod turns;
mod usage;
mod value;
mod workspaces;
mod writer;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use tokio::sync::Semaphore;

pub use self::events::Span;
pub use self::executors::{MAX_NAMES_PER_OWNER, Naming};
pub use self::outbox::{Addressee, DEVICE, Leased, Posting};
pub use self::pairings::Invitation;
pub use self::query::{Listed, Page, Sight};
pub use self::receipts::{Claim, Receipt};
use self::sql::{Sql, Transaction};
use self::sqlite::Sqlite;
pub use self::usage::UsageFilter;
pub use self::workspaces::Leftover;
use self::writer::{Gate, Writer};
use crate::feed::Feed;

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

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

pub type Result<T> = std::result::Result<T, StoreError>;

pub struct Store {
    writer: Writer,
    gate: Gate,
    database: Arc<Sqlite>,
    reader_slots: Arc<Semaphore>,
    routing: OnceLock<outbox::Routing>,
}

impl Store {
    /// Opens the database, making or migrating it as needed. Committed changes go to `feed`, in commit order.
    pub fn open(path: &Path, feed: Feed) -> Result<Self> {
        let gate = Gate::new(feed);
        let (database, writer) = Sqlite::open(path, gate.clone())?;
        Ok(Self {
            writer,
            gate,
            database: Arc::new(database),
            reader_slots: Arc::new(Semaphore::new(sqlite::READERS)),
            routing: OnceLock::new(),
        })
    }

    /// Waits for the writes that have been asked for so far.
    pub async fn flush(&self) -> Result<()> {
        self.write(|_| Ok(())).await
    }

    /// `work` may be rolled back and run again, so it must have no other effect.
    async fn write<T: Send + 'static>(
        &self,
        work: impl Fn(&mut Transaction<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.writer.submit(work).await
    }

    async fn read<T: Send + 'static>(&self, work: impl FnOnce(Sql<'_>) -> Result<T> + Send + 'static) -> Result<T> {
        let slot = self.reader_slots.clone().acquire_owned().await;
        let database = self.database.clone();
        let read = tokio::task::spawn_blocking(move || {
            let _slot = slot;
            database.read(work)
        });
        read.await.map_err(|fault| StoreError::Unavailable(fault.to_string()))?
    }
}
