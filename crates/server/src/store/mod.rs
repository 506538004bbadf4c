//! Everything that is kept, in SQLite or PostgreSQL. A write that returns `Ok` is on disk; one that fails has changed
//! nothing, unless it says `Uncertain`.

mod append;
mod backup;
mod census;
pub mod cluster;
mod consents;
mod copy;
mod decisions;
mod events;
mod executors;
mod grants;
mod interactions;
mod limits;
mod outbox;
mod pairings;
mod postgres;
mod purge;
mod query;
mod receipts;
mod reset;
mod retention;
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

use sayso_core::api::{Database, DatabaseKind};
use sayso_core::time::Timestamp;
use tokio::sync::Semaphore;

pub use self::backup::DatabaseFile;
pub use self::census::Census;
pub use self::cluster::Fence;
pub use self::copy::Contents;
pub use self::events::Span;
pub use self::executors::{MAX_NAMES_PER_OWNER, Naming};
pub use self::outbox::{Addressee, DEVICE, Leased, Posting};
pub use self::pairings::Invitation;
pub use self::postgres::{Address, Postgres};
pub use self::query::{Listed, Page, Sight, word};
pub use self::receipts::{Claim, Receipt};
use self::sql::{Sql, Transaction};
use self::sqlite::Sqlite;
pub use self::usage::UsageFilter;
pub use self::workspaces::Leftover;
use self::writer::{Gate, Writer};
use crate::feed::Feed;

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    /// It may work later: the disk is full, or the database is busy or away.
    #[error("the database cannot be used just now: {0}")]
    Unavailable(String),
    /// The link broke around a commit, which may or may not have happened.
    #[error("the database did not say whether it stored a change: {0}")]
    Uncertain(String),
    #[error("Sayso cannot use this database: {0}")]
    Unfit(String),
    #[error("it is in use: {0}")]
    InUse(String),
    #[error("stored data cannot be read: {0}")]
    Unreadable(String),
    #[error("the log has moved on")]
    Conflict,
    #[error("another node has taken the executor over")]
    Fenced,
    #[error("another request with this Idempotency-Key came first")]
    Repeated,
    #[error("the database has format {found}, and this version of Sayso reads up to {known}")]
    TooNew { found: usize, known: usize },
}

impl StoreError {
    /// Whether trying again later may work.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Unavailable(_) | Self::Uncertain(_))
    }
}

impl From<std::io::Error> for StoreError {
    fn from(cause: std::io::Error) -> Self {
        Self::Unavailable(cause.to_string())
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
    gate: Gate,
    backend: Backend,
    reader_slots: Arc<Semaphore>,
    routing: OnceLock<outbox::Routing>,
    /// As a person is told of it.
    pub database: Database,
    /// When a backup was last restored into it.
    pub restored_at: Option<Timestamp>,
}

#[derive(Clone)]
enum Backend {
    Sqlite(Arc<Sqlite>),
    Postgres(Postgres),
}

impl Store {
    /// Opens the database, making or migrating it as needed. Committed changes go to `feed`, in commit order.
    pub fn open(path: &Path, feed: Feed) -> Result<Self> {
        let gate = Gate::new(feed);
        let (sqlite, writer) = Sqlite::open(path, gate.clone())?;
        let (location, version) = (path.display().to_string(), rusqlite::version().to_owned());
        Ok(Self {
            writer,
            gate,
            backend: Backend::Sqlite(Arc::new(sqlite)),
            reader_slots: Arc::new(Semaphore::new(sqlite::READERS)),
            routing: OnceLock::new(),
            restored_at: None,
            database: Database { kind: DatabaseKind::Sqlite, location, version },
        })
    }

    /// The same in PostgreSQL, where changes go to a [`cluster::Journal`] instead.
    pub async fn connect(address: Address, feed: Feed) -> Result<Self> {
        let (gate, location, postgres) = (Gate::new(feed), address.to_string(), Postgres::at(address));
        let (writer, version) = postgres.open().await?;
        Ok(Self {
            writer,
            gate,
            backend: Backend::Postgres(postgres),
            reader_slots: Arc::new(Semaphore::new(postgres::READERS)),
            routing: OnceLock::new(),
            restored_at: None,
            database: Database { kind: DatabaseKind::Postgres, location, version },
        })
    }

    pub fn postgres(&self) -> Option<Postgres> {
        match &self.backend {
            Backend::Sqlite(_) => None,
            Backend::Postgres(postgres) => Some(postgres.clone()),
        }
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
        let backend = self.backend.clone();
        let read = tokio::task::spawn_blocking(move || {
            let _slot = slot;
            match backend {
                Backend::Sqlite(sqlite) => sqlite.read(work),
                Backend::Postgres(postgres) => postgres.read(work),
            }
        });
        read.await.map_err(|fault| StoreError::Unavailable(fault.to_string()))?
    }
}
