//! Passes what any node commits on to this node's feed and streams. `NOTIFY` only makes that sooner.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use sayso_core::api::FeedItem;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};

use super::Cluster;
use crate::feed::{Change, Feed};
use crate::runtime::Runtime;
use crate::store::cluster::{Journal, Signal};
use crate::store::{Postgres, StoreError};

/// The longest that a lost `NOTIFY` delays anything.
const POLL: Duration = Duration::from_millis(500);
/// Under load, this much is gathered for each read.
const PACE: Duration = Duration::from_millis(10);
/// Well within the minute for which changes are kept.
const LONGEST_ABSENCE: Duration = Duration::from_secs(20);
const PRUNING: Duration = Duration::from_secs(10);
const CHECKED_AT_ONCE: usize = 8;

pub struct Tail {
    journal: Journal,
    postgres: Postgres,
    unstored: mpsc::Receiver<Change>,
}

impl Tail {
    pub(super) fn new(journal: Journal, postgres: Postgres, unstored: mpsc::Receiver<Change>) -> Self {
        Self { journal, postgres, unstored }
    }

    pub async fn run(mut self, runtime: Arc<Runtime>, cluster: Arc<Cluster>, feed: Feed) {
        loop {
            let Err(fault) = self.follow(&runtime, &cluster, &feed).await;
            tracing::warn!("streams stand still until this node has caught up: {fault}");
            while self.start_over(&runtime, &feed).await.is_err() {
                sleep(POLL).await;
            }
            cluster.look_soon();
        }
    }

    async fn follow(&mut self, runtime: &Runtime, cluster: &Cluster, feed: &Feed) -> Result<Infallible, StoreError> {
        let (mut read_at, mut pruned_at) = (Instant::now(), Instant::now());
        loop {
            tokio::select! {
                signal = self.journal.signal() => if signal? == Signal::Register {
                    cluster.look_soon();
                },
                () = self.postgres.committed().notified() => self.journal.wake_others().await?,
                Some(change) = self.unstored.recv() => self.journal.add(&change).await?,
                () = sleep_until(read_at + POLL) => {}
            }
            let last_read_at = std::mem::replace(&mut read_at, Instant::now());
            let changes = self.journal.read().await?;
            if last_read_at.elapsed() > LONGEST_ABSENCE {
                return Err(StoreError::Unavailable("this node has not read its changes for too long".to_owned()));
            }
            let is_busy = !changes.is_empty();
            for (transaction, change) in changes {
                wake_readers(runtime, &change.item);
                feed.publish_from(transaction, change);
            }
            if pruned_at.elapsed() > PRUNING {
                self.journal.prune().await?;
                pruned_at = Instant::now();
            }
            if is_busy {
                sleep_until(read_at + PACE).await;
            }
        }
    }

    /// What was missed is in the tables, so each reader is sent there.
    async fn start_over(&mut self, runtime: &Runtime, feed: &Feed) -> Result<(), StoreError> {
        self.journal = Journal::open(&self.postgres).await?;
        let channels = stream::iter(runtime.hub.all()).map(Ok);
        let checked = channels.try_for_each_concurrent(CHECKED_AT_ONCE, |channel| async move {
            match runtime.store.session(channel.session_id()).await {
                Ok(Some(session)) => channel.note_stored(session.last_seq),
                Ok(None) => channel.mark_purged(),
                Err(fault @ StoreError::Unavailable(_)) => return Err(fault),
                Err(fault) => tracing::error!(session_id = %channel.session_id(), "{fault}"),
            }
            Ok(())
        });
        checked.await?;
        feed.break_off();
        Ok(())
    }
}

fn wake_readers(runtime: &Runtime, item: &FeedItem) {
    match item {
        FeedItem::SessionChanged { session_id, seq, .. } => {
            runtime.hub.existing(session_id).inspect(|channel| channel.note_stored(*seq));
        }
        FeedItem::SessionRemoved { session_id, .. } => {
            runtime.hub.existing(session_id).inspect(|channel| channel.mark_purged());
        }
        _ => {}
    }
}
