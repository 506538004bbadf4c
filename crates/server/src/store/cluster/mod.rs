//! What nodes on one PostgreSQL share beside the data: who drives what, and the changes that each commits.
//! Both have a connection of their own, so that a busy pool delays neither.

mod journal;
mod register;

use std::time::Duration;

pub(super) use self::journal::record;
pub use self::journal::{Cut, Journal, Signal};
pub use self::register::{Census, Holding, Node, Presence, Register};
use super::sql::Transaction;
use super::value::values;
use super::{Result, StoreError};

/// A server that is cut off says nothing, so silence has to count as failure.
const PATIENCE: Duration = Duration::from_secs(5);

/// Leave to write for an executor's sessions, for as long as no other node has taken it over.
#[derive(Clone, Debug, PartialEq)]
pub struct Fence {
    pub executor: String,
    pub epoch: i64,
}

impl Fence {
    /// Comes first in a write, whose commit a takeover then waits for.
    pub(super) fn check(&self, transaction: &Transaction<'_>) -> Result<()> {
        transaction.require("SELECT 1 WHERE holds(?1, ?2)", values![self.executor, self.epoch], StoreError::Fenced)
    }
}

async fn in_time<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let silent = |_| StoreError::Unavailable("it does not answer".to_owned());
    tokio::time::timeout(PATIENCE, work).await.map_err(silent)?
}
