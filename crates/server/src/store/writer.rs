//! The one thread of this process that writes. Whatever queued up during a commit shares the next, so there is no
//! timer to wait for. Nobody hears of a write before it is on disk.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use tokio::sync::oneshot;

use super::cluster::Cut;
use super::sql::Transaction;
use super::{Result, StoreError};
use crate::feed::{Change, Changes, Feed};

const MAX_BATCH: usize = 256;

/// A write that someone waits for.
pub trait Job: Send {
    /// May be called again after a rollback.
    fn run(&mut self, transaction: &mut Transaction<'_>) -> Result<()>;

    fn report(self: Box<Self>, outcome: Result<()>);
}

struct Asked<T, F> {
    work: F,
    value: Option<T>,
    tell: oneshot::Sender<Result<T>>,
}

impl<T: Send, F: Fn(&mut Transaction<'_>) -> Result<T> + Send> Job for Asked<T, F> {
    fn run(&mut self, transaction: &mut Transaction<'_>) -> Result<()> {
        let outcome = catch_unwind(AssertUnwindSafe(|| (self.work)(transaction)));
        self.value = Some(outcome.map_err(|_| StoreError::Unreadable("a write panicked".to_owned()))??);
        Ok(())
    }

    fn report(self: Box<Self>, outcome: Result<()>) {
        let Self { value, tell, .. } = *self;
        let _ = tell.send(outcome.and_then(|()| value.ok_or_else(stopped)));
    }
}

fn stopped() -> StoreError {
    StoreError::Unavailable("its writer has stopped".to_owned())
}

/// The writes that wait. It does not block, and may yield some that came while the first were being run.
pub type Jobs<'a> = &'a mut dyn Iterator<Item = Box<dyn Job>>;

pub struct Writer(mpsc::Sender<Box<dyn Job>>);

impl Writer {
    pub fn start(mut commit: impl FnMut(Jobs<'_>) + Send + 'static) -> Result<Self> {
        let (jobs, queue) = mpsc::channel();
        let thread = std::thread::Builder::new().name("store".to_owned()).spawn(move || {
            while let Ok(first) = queue.recv() {
                commit(&mut std::iter::once(first).chain(queue.try_iter()).take(MAX_BATCH));
            }
        });
        thread.map_err(|cause| StoreError::Unavailable(cause.to_string()))?;
        Ok(Self(jobs))
    }

    pub async fn submit<T: Send + 'static>(
        &self,
        work: impl Fn(&mut Transaction<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (tell, told) = oneshot::channel();
        self.0.send(Box::new(Asked { work, value: None, tell })).map_err(|_| stopped())?;
        told.await.map_err(|_| stopped())?
    }
}

/// Shut from a commit until its changes are published.
#[derive(Clone)]
pub struct Gate(Arc<Mutex<Feed>>);

impl Gate {
    pub fn new(feed: Feed) -> Self {
        Self(Arc::new(Mutex::new(feed)))
    }

    pub fn publish_after(&self, changes: Vec<Change>, commit: impl FnOnce() -> Result<()>) -> Result<()> {
        let feed = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        commit().map(|()| changes.into_iter().for_each(|change| feed.publish(change)))
    }

    /// Runs `pin` between two commits. The changes are exactly those that it does not see.
    /// On PostgreSQL no gate holds other nodes back, so `pin` says which transactions it sees.
    pub fn subscribe_after(&self, pin: impl FnOnce() -> Result<Option<Cut>>) -> Result<Changes> {
        let feed = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let changes = feed.subscribe();
        Ok(changes.after(pin()?))
    }
}
