//! The private network of each workspace in which commands run. A holder process keeps it, so that commands that run
//! at the same time share one loopback. It ends with the last of them.

use std::collections::HashMap;
use std::io;
use std::process::Stdio;
use std::sync::{Arc, Weak};

use sayso_core::protocol::Place;
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use crate::process::link::Link;
use crate::process::spare::Spare;

pub const SUBCOMMAND: &str = "__hold";

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Forwards {
    pub inward: Vec<u16>,
    pub outward: Vec<u16>,
}

/// A holder's one message: a sentence for each port that it could not forward, or why there is no network.
pub type Ready = Result<Vec<String>, String>;

#[derive(Default)]
pub struct Networks {
    in_use: Mutex<HashMap<(String, Forwards), Weak<Holder>>>,
    /// It forwards no port.
    unused: Spare<Holder>,
}

struct Holder {
    link: Link,
    pid: u32,
    forwards: Forwards,
    warnings: Vec<String>,
}

pub struct Lease(Arc<Holder>);

impl Networks {
    pub async fn lease(&self, place: &Place) -> io::Result<Lease> {
        let forwards =
            Forwards { inward: place.sandbox.forward_in.clone(), outward: place.sandbox.forward_out.clone() };
        let key = (place.workspace.path.clone(), forwards);
        let mut holders = self.in_use.lock().await;
        holders.retain(|_, holder| holder.strong_count() > 0);
        if let Some(holder) = holders.get(&key).and_then(Weak::upgrade) {
            return Ok(Lease(holder));
        }
        let mut unused = (key.1 == Forwards::default()).then(|| self.unused.take()).flatten();
        let holder = Arc::new(match unused.take_if(|holder| holder.link.is_alive()) {
            Some(holder) => holder,
            None => Holder::start(&key.1).await?,
        });
        holders.insert(key, Arc::downgrade(&holder));
        Ok(Lease(holder))
    }

    /// Like dropping the lease, but the machine's ports are free for the next command once this returns.
    pub async fn release(&self, lease: Lease) {
        let Some(Holder { mut link, forwards, .. }) = Arc::into_inner(lease.0) else { return };
        link.hang_up().await;
        let exit = tokio::spawn(async move { link.child.wait().await });
        if forwards == Forwards::default() {
            self.unused.refill(async move { Holder::start(&forwards).await });
        } else {
            let _ = exit.await;
        }
    }
}

impl Holder {
    async fn start(forwards: &Forwards) -> io::Result<Self> {
        let mut link = Link::spawn(SUBCOMMAND, Stdio::null(), Stdio::null())?;
        link.send(forwards).await?;
        let (Some(ready), Some(pid)) = (link.receive::<Ready>().await, link.child.id()) else {
            return Err(io::Error::other("the process that makes the sandbox's network died"));
        };
        Ok(Self { link, pid, forwards: forwards.clone(), warnings: ready.map_err(io::Error::other)? })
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
