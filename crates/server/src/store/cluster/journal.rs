//! Reads the changes that any node has committed, each once.
//!
//! A write stores its changes under its transaction's id. Ids are not in commit order, so the reader's place is no id
//! but a [`Cut`]: each read takes the rows that this statement sees and the last one did not.

use std::str::FromStr;

use sayso_core::api::FeedItem;
use tokio_postgres::Statement;

use super::in_time;
use crate::feed::Change;
use crate::store::postgres::{Connected, Postgres};
use crate::store::sql::Transaction;
use crate::store::value::values;
use crate::store::{Result, StoreError};

/// A reader that is further behind does better to start over.
const MAX_BACKLOG: usize = 20_000;
const READ: &str = "SELECT 0 AS number, '', pg_current_snapshot()::text
    UNION ALL SELECT number, xid::text, body FROM changes WHERE xid >= $1::text::xid8 OR xid = ANY ($2::text[]::xid8[])
    ORDER BY number LIMIT $3";
const PRUNE: &str = "DELETE FROM changes
    WHERE at < now() - interval '1 minute' AND (SELECT pg_try_advisory_xact_lock(7298, 0))";

/// Which transactions had ended at some moment: a `pg_snapshot`.
#[derive(Clone, Debug, PartialEq)]
pub struct Cut {
    first_unborn: u64,
    running: Vec<u64>,
}

impl Cut {
    pub fn includes(&self, transaction: u64) -> bool {
        transaction < self.first_unborn && !self.running.contains(&transaction)
    }
}

impl FromStr for Cut {
    type Err = StoreError;

    fn from_str(text: &str) -> Result<Self> {
        let mut ids = text.split([':', ',']).skip(1).filter(|id| !id.is_empty()).map(transaction_id);
        Ok(Self { first_unborn: ids.next().unwrap_or(transaction_id(""))?, running: ids.collect::<Result<_>>()? })
    }
}

fn transaction_id(text: &str) -> Result<u64> {
    text.parse().map_err(|_| StoreError::Unreadable(format!("{text:?} is no transaction id")))
}

/// A reason to look sooner than the timer would. It may be lost.
#[derive(Clone, Copy, PartialEq)]
pub enum Signal {
    Changes,
    Register,
}

impl Signal {
    pub(super) fn statement(self) -> &'static str {
        match self {
            Self::Changes => "NOTIFY sayso, 'changes'",
            Self::Register => "NOTIFY sayso, 'register'",
        }
    }
}

/// Stores a transaction's changes with it.
pub fn record(transaction: &Transaction<'_>) -> Result<()> {
    if transaction.changes.is_empty() {
        return Ok(());
    }
    transaction.execute("INSERT INTO changes (body) VALUES (?1)", values![body_of(&transaction.changes)?])
}

fn body_of(changes: &[Change]) -> Result<String> {
    Ok(serde_json::to_string(&changes.iter().map(|change| (&change.owner, &change.item)).collect::<Vec<_>>())?)
}

/// It is of no more use after a failure: a crash of the server empties the table.
pub struct Journal {
    connected: Connected,
    read: Statement,
    cut: Cut,
}

impl Journal {
    /// Starts at the present.
    pub async fn open(postgres: &Postgres) -> Result<Self> {
        in_time(async {
            let connected = postgres.connect().await?;
            let client = &connected.client;
            client.batch_execute("LISTEN sayso").await?;
            let cut = client.query_one("SELECT pg_current_snapshot()::text", &[]).await?.get::<_, &str>(0).parse()?;
            Ok(Self { read: client.prepare(READ).await?, connected, cut })
        })
        .await
    }

    /// Waits for a signal, and takes all that have come. Gives the one that asks for most.
    pub async fn signal(&mut self) -> Result<Signal> {
        let closed = || StoreError::Unavailable("its connection has closed".to_owned());
        let first = self.connected.notifications.recv().await.ok_or_else(closed)?;
        let all = std::iter::once(first).chain(std::iter::from_fn(|| self.connected.notifications.try_recv().ok()));
        Ok(all.fold(Signal::Changes, |most, one| if one.payload() == "register" { Signal::Register } else { most }))
    }

    /// Apart from the writes: `NOTIFY` holds a lock of the whole server while its transaction is synced.
    pub async fn wake_others(&self) -> Result<()> {
        in_time(async { Ok(self.connected.client.batch_execute(Signal::Changes.statement()).await?) }).await
    }

    /// What has been committed since the last read, with its transaction. A session's changes are in their order.
    pub async fn read(&mut self) -> Result<Vec<(u64, Change)>> {
        let first_unborn = self.cut.first_unborn.to_string();
        let running: Vec<String> = self.cut.running.iter().map(u64::to_string).collect();
        let limit = MAX_BACKLOG as i64;
        let rows =
            in_time(async { Ok(self.connected.client.query(&self.read, &[&first_unborn, &running, &limit]).await?) })
                .await?;
        let (now, rows) = rows
            .split_first()
            .filter(|_| rows.len() < MAX_BACKLOG)
            .ok_or_else(|| StoreError::Unavailable("this node is too far behind".to_owned()))?;
        self.cut = now.get::<_, &str>(2).parse()?;
        let mut changes = Vec::new();
        for row in rows {
            let transaction = transaction_id(row.get(1))?;
            // A kind that only a newer node knows is left out.
            let items: Vec<(Option<String>, FeedItem)> = serde_json::from_str(row.get(2))?;
            let known = items.into_iter().filter(|(_, item)| !matches!(item, FeedItem::Unknown));
            changes.extend(known.map(|(owner, item)| (transaction, Change { owner, item })));
        }
        Ok(changes)
    }

    /// For a change that no write goes with.
    pub async fn add(&self, change: &Change) -> Result<()> {
        let body = body_of(std::slice::from_ref(change))?;
        in_time(async { Ok(self.connected.client.execute("INSERT INTO changes (body) VALUES ($1)", &[&body]).await?) })
            .await?;
        self.wake_others().await
    }

    /// Drops what is over a minute old.
    pub async fn prune(&self) -> Result<()> {
        in_time(async { Ok(self.connected.client.batch_execute(PRUNE).await?) }).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_leaves_out_what_was_running_though_later_ones_had_ended() {
        let cut: Cut = "10:14:10,12".parse().unwrap();
        let included: Vec<u64> = (9..16).filter(|id| cut.includes(*id)).collect();
        assert_eq!(included, [9, 11, 13]);
        assert!("7:7:".parse::<Cut>().is_ok_and(|cut| cut.includes(6) && !cut.includes(7)));
        assert!("".parse::<Cut>().is_err());
    }
}
