//! The private network of each workspace in which commands run. A holder process keeps it, so that commands that run
//! at the same time share one loopback. It rests for a while after the last of them, since making it costs more than
//! all the rest of a sandbox.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::process::Stdio;
use std::sync::{Arc, Weak};

use sayso_core::protocol::Place;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};

use crate::process::link::Link;
use crate::process::spare::KEPT;

pub const SUBCOMMAND: &str = "__hold";
const MAX_RESTING: usize = 16;

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Forwards {
    pub inward: Vec<u16>,
    pub outward: Vec<u16>,
}

/// A holder's one message: a sentence for each port that it could not forward, or why there is no network.
pub type Ready = Result<Vec<String>, String>;

#[derive(Default)]
pub struct Networks(Arc<Mutex<Holders>>);

#[derive(Default)]
struct Holders {
    in_use: HashMap<Key, Weak<Holder>>,
    /// Newest first. They forward no port.
    resting: VecDeque<(Holder, Instant)>,
}

/// With the workspace's path.
type Key = (String, Forwards);

struct Holder {
    link: Link,
    pid: u32,
    key: Key,
    warnings: Vec<String>,
}

pub struct Lease(Arc<Holder>);

impl Networks {
    pub async fn lease(&self, place: &Place) -> io::Result<Lease> {
        let forwards =
            Forwards { inward: place.sandbox.forward_in.clone(), outward: place.sandbox.forward_out.clone() };
        let key = (place.workspace.path.clone(), forwards);
        let mut holders = self.0.lock().await;
        holders.in_use.retain(|_, holder| holder.strong_count() > 0);
        if let Some(holder) = holders.in_use.get(&key).and_then(Weak::upgrade) {
            return Ok(Lease(holder));
        }
        holders.resting.retain_mut(|(holder, _)| holder.link.is_alive());
        let rested = holders.resting.iter().position(|(holder, _)| holder.key == key);
        let holder = Arc::new(match rested.and_then(|place| holders.resting.remove(place)) {
            Some((holder, _)) => holder,
            None => Holder::start(key.clone()).await?,
        });
        holders.in_use.insert(key, Arc::downgrade(&holder));
        Ok(Lease(holder))
    }

    /// Like dropping the lease, but the machine's ports are free for the next command once this returns.
    pub async fn release(&self, lease: Lease) {
        let mut holders = self.0.lock().await;
        let Some(mut holder) = Arc::into_inner(lease.0) else { return };
        if holder.key.1 != Forwards::default() {
            drop(holders);
            holder.link.hang_up().await;
            let _ = holder.link.child.wait().await;
            return;
        }
        holders.resting.truncate(MAX_RESTING - 1);
        holders.resting.push_front((holder, Instant::now()));
        let holders = Arc::clone(&self.0);
        tokio::spawn(async move {
            sleep(KEPT).await;
            holders.lock().await.resting.retain(|(_, since)| since.elapsed() < KEPT);
        });
    }
}

impl Holder {
    async fn start(key: Key) -> io::Result<Self> {
        let mut link = Link::spawn(SUBCOMMAND, Stdio::null(), Stdio::null())?;
        link.send(&key.1).await?;
        let (Some(ready), Some(pid)) = (link.receive::<Ready>().await, link.child.id()) else {
            return Err(io::Error::other("the process that makes the sandbox's network died"));
        };
        Ok(Self { link, pid, key, warnings: ready.map_err(io::Error::other)? })
    }
}

impl Lease {
    pub fn holder(&self) -> u32 {
        self.0.pid
    }

    pub fn warnings(&self) -> &[String] {
        &self.0.warnings
    }
}
