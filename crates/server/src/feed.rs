//! Fans changes out to the readers of the all-sessions feed. One that falls behind is told so, and holds no queue.

use std::sync::Arc;

use sayso_core::api::FeedItem;
use tokio::sync::broadcast;

const BACKLOG: usize = 2048;

#[derive(Debug)]
pub struct Change {
    /// Whose session it concerns, or nobody's in particular.
    pub owner: Option<String>,
    /// A `UsageChanged` holds only what was added. Each reader keeps its own total.
    pub item: FeedItem,
}

pub type Changes = broadcast::Receiver<Arc<Change>>;

#[derive(Clone, Debug)]
pub struct Feed(broadcast::Sender<Arc<Change>>);

impl Feed {
    pub fn new() -> Self {
        Self(broadcast::Sender::new(BACKLOG))
    }

    pub fn subscribe(&self) -> Changes {
        self.0.subscribe()
    }

    pub fn publish(&self, change: Change) {
        // An error only says that nobody listens.
        let _ = self.0.send(Arc::new(change));
    }
}
