//! The one thread that writes. Whatever queued up during a sync shares the next, so there is no timer to wait for.
//! Nobody hears of a write before it is on disk.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use rusqlite::{Connection, Params};
use tokio::sync::oneshot;

use super::{Result, StoreError};
use crate::feed::{Change, Changes, Feed};

const MAX_BATCH: usize = 256;

/// One write's part of a batch. If it fails, the others still commit.
pub struct Transaction<'a> {
    pub sql: &'a Connection,
    /// Published once committed.
    pub changes: Vec<Change>,
    /// Asks for freed pages to be given back to the file system.
    pub shrink: bool,
}

impl Transaction<'_> {
    pub fn execute(&self, statement: &str, values: impl Params) -> Result<usize> {
        Ok(self.sql.prepare_cached(statement)?.execute(values)?)
    }
}

type Job = Box<dyn FnOnce(Result<&mut Transaction<'_>>) -> Report + Send>;
/// Tells the caller how its write ended, given how the commit did.
type Report = Box<dyn FnOnce(&Result<()>)>;

pub struct Writer {
    jobs: mpsc::Sender<Job>,
    gate: Gate,
}

/// Shut from a commit until its changes are published.
#[derive(Clone)]
pub struct Gate(Arc<Mutex<Feed>>);

impl Gate {
    /// Runs `pin` between two commits. The changes are exactly those that it does not see.
    pub fn subscribe_after(&self, pin: impl FnOnce() -> Result<()>) -> Result<Changes> {
        let feed = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        pin().map(|()| feed.subscribe())
    }
}

impl Writer {
    pub fn start(sql: Connection, feed: Feed) -> Result<Self> {
        let (jobs, queue) = mpsc::channel::<Job>();
        let gate = Gate(Arc::new(Mutex::new(feed)));
        let writers_gate = gate.clone();
        let thread = std::thread::Builder::new().name("store".to_owned()).spawn(move || {
            while let Ok(first) = queue.recv() {
                commit(&sql, &writers_gate, std::iter::once(first).chain(queue.try_iter()).take(MAX_BATCH));
            }
        });
        thread.map_err(|cause| StoreError::Unavailable(cause.to_string()))?;
        Ok(Self { jobs, gate })
    }

    pub fn gate(&self) -> Gate {
        self.gate.clone()
    }

    pub async fn submit<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Transaction<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (tell, told) = oneshot::channel();
        let job: Job = Box::new(move |transaction| {
            let outcome = transaction.and_then(|transaction| all_or_nothing(transaction, work));
            Box::new(move |committed| drop(tell.send(outcome.and_then(|value| committed.clone().map(|()| value)))))
        });
        let stopped = || StoreError::Unavailable("its writer has stopped".to_owned());
        self.jobs.send(job).map_err(|_| stopped())?;
        told.await.map_err(|_| stopped())?
    }
}

fn all_or_nothing<T>(
    transaction: &mut Transaction<'_>,
    work: impl FnOnce(&mut Transaction<'_>) -> Result<T>,
) -> Result<T> {
    // After some faults, a full disk among them, SQLite has already given up the whole batch.
    if transaction.sql.is_autocommit() {
        return Err(StoreError::Unavailable("a write just before this one failed".to_owned()));
    }
    transaction.execute("SAVEPOINT job", [])?;
    let published = transaction.changes.len();
    let outcome = catch_unwind(AssertUnwindSafe(|| work(transaction)))
        .unwrap_or_else(|_| Err(StoreError::Unreadable("a write panicked".to_owned())));
    let undo = if outcome.is_ok() { Ok(0) } else { transaction.execute("ROLLBACK TO job", []) };
    if outcome.is_err() {
        transaction.changes.truncate(published);
    }
    if undo.and_then(|_| transaction.execute("RELEASE job", [])).is_err() {
        let _ = transaction.execute("ROLLBACK", []);
    }
    outcome
}

fn commit(sql: &Connection, gate: &Gate, jobs: impl Iterator<Item = Job>) {
    let mut transaction = Transaction { sql, changes: Vec::new(), shrink: false };
    let begun = transaction.execute("BEGIN IMMEDIATE", []);
    let reports: Vec<Report> = jobs.map(|job| job(begun.clone().map(|_| &mut transaction))).collect();

    let feed = gate.0.lock().unwrap_or_else(PoisonError::into_inner);
    let committed = begun.and_then(|_| transaction.execute("COMMIT", [])).map(drop);
    match &committed {
        Ok(()) => transaction.changes.drain(..).for_each(|change| feed.publish(change)),
        Err(fault) => {
            tracing::error!("a commit failed: {fault}");
            let _ = transaction.execute("ROLLBACK", []);
        }
    }
    drop(feed);

    if transaction.shrink
        && let Err(fault) = shrink(sql)
    {
        tracing::warn!("freed space stays in the database for now: {fault}");
    }
    reports.into_iter().for_each(|report| report(&committed));
}

fn shrink(sql: &Connection) -> rusqlite::Result<()> {
    // It frees one page for each row that is read.
    sql.prepare("PRAGMA incremental_vacuum")?.query_map([], |_| Ok(()))?.try_for_each(|row| row)?;
    sql.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))
}
