//! Which executors there are, whom each serves, and the link to each that is attached.

use std::collections::BTreeMap;
use std::sync::Arc;

use sayso_core::api::{Caller, Executor, ExecutorStatus, FeedItem, Problem};
use sayso_core::protocol::ToExecutor;
use sayso_core::text::first_line;
use sayso_core::time::Timestamp;
use tokio::sync::watch;

use super::Fault;
use super::executor::Link;
use crate::clock;
use crate::feed::{Change, Feed};
use crate::store::Sight;

/// The name of the executor that runs beside the daemon.
pub const LOCAL: &str = "local";

pub struct Executors {
    known: watch::Sender<BTreeMap<String, Known>>,
    feed: Feed,
}

struct Known {
    /// None if it serves everyone.
    owner: Option<String>,
    last_seen_at: Option<Timestamp>,
    link: Option<Arc<Link>>,
}

/// An executor that a caller may use. It may be away.
#[derive(Clone, Debug)]
pub struct Chosen {
    pub name: String,
    /// Whether the caller lent this machine, and so may use all of it.
    pub is_own: bool,
}

impl Executors {
    pub(super) fn new(feed: Feed) -> Self {
        Self { known: watch::Sender::default(), feed }
    }

    /// Makes it known, as away, unless it already is.
    pub fn enrol(&self, name: &str, owner: Option<String>, last_seen_at: Option<Timestamp>) {
        self.known.send_modify(|known| {
            known.entry(name.to_owned()).or_insert(Known { owner, last_seen_at, link: None });
        });
    }

    pub fn link(&self, name: &str) -> Option<Arc<Link>> {
        self.known.borrow().get(name)?.link.clone()
    }

    /// Waits while it is away. Gives `None` if there is no such executor.
    pub async fn attached(&self, name: &str) -> Option<Arc<Link>> {
        let mut changes = self.known.subscribe();
        let known = changes.wait_for(|known| known.get(name).is_none_or(|one| one.link.is_some())).await.ok()?;
        known.get(name)?.link.clone()
    }

    /// For what may be lost: the executor brings up every open call again when it next attaches.
    pub fn send(&self, name: &str, message: ToExecutor) {
        if let Some(link) = self.link(name) {
            link.send(message);
        }
    }

    /// The local one comes first.
    pub fn describe(&self, sight: &Sight) -> Vec<Executor> {
        let known = self.known.borrow();
        let seen = known.iter().filter(|(_, one)| one.owner.as_ref().is_none_or(|owner| sight.covers(owner)));
        let mut executors: Vec<Executor> = seen.map(|(name, one)| one.describe(name)).collect();
        executors.sort_by_key(|executor| executor.name != LOCAL);
        executors
    }

    /// The local one by default. Not even an admin gets the machine that a member lent for their own work.
    pub fn choose(&self, caller: &Caller, name: Option<&str>) -> Result<Chosen, Fault> {
        let known = self.known.borrow();
        let serves = |one: &Known| one.owner.as_ref().is_none_or(|owner| *owner == caller.owner);
        let wanted = name.unwrap_or(LOCAL);
        if let Some(one) = known.get(wanted).filter(|one| serves(one)) {
            return Ok(Chosen { name: wanted.to_owned(), is_own: one.owner.is_some() });
        }
        let choices: Vec<&str> = known.iter().filter(|(_, one)| serves(one)).map(|(name, _)| name.as_str()).collect();
        let hint = match choices.as_slice() {
            [] if name.is_none() => return Err(Fault::ExecutorAway),
            [] => "lend a machine with `sayso executor`".to_owned(),
            choices => format!("choose one of these: {}", choices.join(", ")),
        };
        let message = format!("`executor`: no executor named `{}` serves you", first_line(wanted, 80));
        Err(Fault::Executor(Problem::new("invalid", message).hint(hint)))
    }

    pub(super) fn plug(&self, link: &Arc<Link>) {
        self.change(&link.name, |slot| {
            *slot = Some(link.clone());
            true
        });
    }

    /// Does nothing if a newer link has taken its place.
    pub(super) fn unplug(&self, link: &Arc<Link>) {
        self.change(&link.name, |slot| slot.take_if(|current| Arc::ptr_eq(current, link)).is_some());
    }

    /// The feed is told under the lock, so that it hears of changes in their order.
    fn change(&self, name: &str, change: impl FnOnce(&mut Option<Arc<Link>>) -> bool) {
        self.known.send_if_modified(|known| {
            let Some(one) = known.get_mut(name) else { return false };
            if !change(&mut one.link) {
                return false;
            }
            one.last_seen_at = Some(clock::now());
            let item = FeedItem::ExecutorChanged { executor: one.describe(name) };
            self.feed.publish(Change { owner: one.owner.clone(), item });
            true
        });
    }
}

impl Known {
    fn describe(&self, name: &str) -> Executor {
        let hello = self.link.as_ref().map(|link| &link.hello);
        Executor {
            name: name.to_owned(),
            status: if hello.is_some() { ExecutorStatus::Online } else { ExecutorStatus::Away },
            owner: self.owner.clone(),
            last_seen_at: self.last_seen_at,
            pid: hello.map(|hello| hello.pid),
            version: hello.map(|hello| hello.version.clone()),
            sandbox: hello.map(|hello| hello.sandbox.clone()),
            running_calls: self.link.as_ref().map_or(0, |link| link.running_calls() as u64),
        }
    }
}
