//! Fans changes out to the readers of the all-sessions feed. One that falls behind is told so, and holds no queue.

use std::sync::Arc;

use sayso_core::api::FeedItem;
use tokio::sync::broadcast::{self, error::RecvError};

use crate::store::cluster::Cut;

const BACKLOG: usize = 2048;

#[derive(Debug)]
pub struct Change {
    /// Whose session it concerns, or nobody's in particular.
    pub owner: Option<String>,
    /// A `UsageChanged` holds only what was added. Each reader keeps its own total.
    pub item: FeedItem,
}

#[derive(Clone, Debug)]
enum Post {
    /// With the PostgreSQL transaction that made it, if one did.
    Change(Option<u64>, Arc<Change>),
    Gap,
}

#[derive(Clone, Debug)]
pub struct Feed(broadcast::Sender<Post>);

impl Feed {
    pub fn new() -> Self {
        Self(broadcast::Sender::new(BACKLOG))
    }

    pub fn subscribe(&self) -> Changes {
        Changes { posts: self.0.subscribe(), known: None }
    }

    pub fn publish(&self, change: Change) {
        self.post(Post::Change(None, Arc::new(change)));
    }

    pub fn publish_from(&self, transaction: u64, change: Change) {
        self.post(Post::Change(Some(transaction), Arc::new(change)));
    }

    /// Some changes have been missed, so every reader has fallen behind.
    pub fn break_off(&self) {
        self.post(Post::Gap);
    }

    fn post(&self, post: Post) {
        // An error only says that nobody listens.
        let _ = self.0.send(post);
    }
}

pub struct Changes {
    posts: broadcast::Receiver<Post>,
    known: Option<Cut>,
}

impl Changes {
    /// Leaves out the changes that a snapshot holds, which may reach this node later than the snapshot did.
    pub fn after(self, snapshot: Option<Cut>) -> Self {
        Self { known: snapshot, ..self }
    }

    pub async fn recv(&mut self) -> Result<Arc<Change>, RecvError> {
        loop {
            match self.posts.recv().await? {
                Post::Change(Some(made_by), _) if self.known.as_ref().is_some_and(|cut| cut.includes(made_by)) => {}
                Post::Change(_, change) => return Ok(change),
                Post::Gap => return Err(RecvError::Lagged(0)),
            }
        }
    }
}
