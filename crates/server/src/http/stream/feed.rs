//! One client's place in the feed: a snapshot, then every change after it. If it falls behind, it starts over.

use std::sync::Arc;

use futures_util::{Stream, stream};
use sayso_core::api::FeedItem;
use sayso_core::message::Usage;
use tokio::sync::broadcast::error::RecvError;

use super::Frames;
use crate::feed::Changes;
use crate::http::App;
use crate::http::error::Result;
use crate::store::Sight;

pub struct FeedReader {
    app: Arc<App>,
    sight: Sight,
    changes: Changes,
    /// Of all that this client may see.
    usage: Usage,
    unsent: Frames,
}

impl FeedReader {
    pub async fn open(app: Arc<App>, sight: Sight) -> Result<Self> {
        let (mut snapshot, changes) = app.runtime.store.watch(sight.clone()).await?;
        snapshot.executors = app.runtime.executors.describe(&sight);
        let usage = snapshot.usage;
        let mut unsent = Frames::default();
        unsent.push(None, &FeedItem::Snapshot(snapshot));
        Ok(Self { app, sight, changes, usage, unsent })
    }

    pub fn frames(self) -> impl Stream<Item = Frames> {
        stream::unfold(Some(self), async |reader| {
            let mut reader = reader?;
            Some(match reader.next().await {
                Ok(frames) => (frames?, Some(reader)),
                Err(error) => (Frames::failure(error), None),
            })
        })
    }

    fn pass_on(&mut self, item: &FeedItem) {
        if let FeedItem::UsageChanged { usage: added } = item {
            self.usage += *added;
            self.unsent.push(None, &FeedItem::UsageChanged { usage: self.usage });
        } else {
            self.unsent.push(None, item);
        }
    }

    async fn next(&mut self) -> Result<Option<Frames>> {
        while self.unsent.is_empty() {
            match self.changes.recv().await {
                Ok(change) if change.owner.as_ref().is_none_or(|owner| self.sight.covers(owner)) => {
                    self.pass_on(&change.item);
                }
                Ok(_) => {}
                Err(RecvError::Lagged(_)) => *self = Self::open(self.app.clone(), self.sight.clone()).await?,
                Err(RecvError::Closed) => return Ok(None),
            }
        }
        Ok(Some(std::mem::take(&mut self.unsent)))
    }
}
