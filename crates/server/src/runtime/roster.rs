//! Which executors there are, whom each serves, and the link to each that is attached.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use sayso_core::api::{Caller, Executor, ExecutorStatus, FeedItem, Problem};
use sayso_core::dial::Dial;
use sayso_core::protocol::ToExecutor;
use sayso_core::text::first_line;
use sayso_core::time::Timestamp;
use tokio::sync::watch;
use tokio::time::timeout;

use super::Fault;
use super::executor::Link;
use crate::clock;
use crate::feed::{Change, Feed};
use crate::store::Sight;
use crate::store::cluster::{Holding, Presence};

/// The name of the executor that runs beside the daemon.
pub const LOCAL: &str = "local";

/// Longer than it takes to notice that a link, or the node that had it, has gone silent.
pub(super) const TAKING_PATIENCE: Duration = Duration::from_secs(10);

pub struct Executors {
    known: watch::Sender<BTreeMap<String, Known>>,
    feed: Feed,
}

#[derive(Default)]
struct Known {
    /// None if it serves everyone.
    owner: Option<String>,
    last_seen_at: Option<Timestamp>,
    link: Option<Arc<Link>>,
    /// The dial that attached last. The local executor has none.
    admitted: Option<Dial>,
    /// While it is attached to another node.
    afar: Option<Presence>,
    calls_afar: u64,
}

/// Why a dial is turned away.
#[derive(PartialEq)]
pub enum Turned {
    Late,
    InUse,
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
            known.entry(name.to_owned()).or_insert(Known { owner, last_seen_at, ..Known::default() });
        });
    }

    /// Takes in what the register of a cluster says.
    pub(super) fn learn(&self, name: &str, holding: Holding, running_calls: u64) {
        if !holding.is_listed {
            return self.forget(name);
        }
        self.known.send_if_modified(|known| {
            let one = known.entry(name.to_owned()).or_default();
            let is_news = one.afar != holding.presence && one.link.is_none();
            (one.owner, one.last_seen_at) = (holding.owner, holding.changed_at);
            (one.afar, one.calls_afar) = (holding.presence, running_calls);
            if is_news {
                self.announce(name, one);
            }
            is_news
        });
    }

    pub(super) fn links(&self) -> Vec<Arc<Link>> {
        self.known.borrow().values().filter_map(|one| one.link.clone()).collect()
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

    /// Whether it is a member's own, and so serves nobody else.
    pub fn is_lent(&self, name: &str) -> bool {
        self.known.borrow().get(name).is_some_and(|one| one.owner.is_some())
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

    /// Whether this dial could attach now. Another process's link has to end by itself first, as that of a machine
    /// that has restarted soon does: two processes would each lose the other's calls.
    pub(super) async fn admit(&self, name: &str, dial: &Dial) -> Result<(), Turned> {
        let _ = timeout(TAKING_PATIENCE, self.until(name, |one| one.admits(dial) != Err(Turned::InUse))).await;
        self.known.borrow().get(name).map_or(Err(Turned::InUse), |one| one.admits(dial))
    }

    pub(super) async fn superseded(&self, link: &Arc<Link>) {
        self.until(&link.name, |one| !one.link.as_ref().is_some_and(|current| Arc::ptr_eq(current, link))).await;
    }

    pub(super) async fn away(&self, name: &str) {
        self.until(name, |one| one.link.is_none()).await;
    }

    /// Takes the place of any earlier link, or gives false if this dial can no longer attach.
    pub(super) fn plug(&self, link: &Arc<Link>, dial: Option<&Dial>) -> bool {
        self.change(&link.name, |one| {
            let is_admitted = dial.is_none_or(|dial| one.admits(dial).is_ok());
            if is_admitted {
                (one.link, one.admitted, one.afar) = (Some(link.clone()), dial.cloned(), None);
            }
            is_admitted
        })
    }

    /// Does nothing if a newer link has taken its place.
    pub(super) fn unplug(&self, link: &Arc<Link>) {
        self.change(&link.name, |one| one.link.take_if(|current| Arc::ptr_eq(current, link)).is_some());
    }

    pub(super) fn forget(&self, name: &str) {
        self.known.send_modify(|known| {
            if let Some(Known { owner, .. }) = known.remove(name) {
                self.feed.publish(Change { owner, item: FeedItem::ExecutorRemoved { name: name.to_owned() } });
            }
        });
    }

    /// Also returns if there is no such executor.
    async fn until(&self, name: &str, holds: impl Fn(&Known) -> bool) {
        let _ = self.known.subscribe().wait_for(|known| known.get(name).is_none_or(&holds)).await;
    }

    /// The feed is told under the lock, so that it hears of changes in their order.
    fn change(&self, name: &str, change: impl FnOnce(&mut Known) -> bool) -> bool {
        self.known.send_if_modified(|known| {
            let Some(one) = known.get_mut(name) else { return false };
            if !change(one) {
                return false;
            }
            one.last_seen_at = Some(clock::now());
            self.announce(name, one);
            true
        })
    }

    fn announce(&self, name: &str, one: &Known) {
        let item = FeedItem::ExecutorChanged { executor: one.describe(name) };
        self.feed.publish(Change { owner: one.owner.clone(), item });
    }
}

impl Known {
    fn admits(&self, dial: &Dial) -> Result<(), Turned> {
        match self.admitted.as_ref().filter(|last| last.process == dial.process) {
            Some(last) if last.attempt >= dial.attempt => Err(Turned::Late),
            None if self.link.is_some() => Err(Turned::InUse),
            Some(_) | None => Ok(()),
        }
    }

    fn describe(&self, name: &str) -> Executor {
        let hello = self.link.as_ref().map(|link| Presence::of(&link.hello)).or_else(|| self.afar.clone());
        let hello = hello.as_ref();
        Executor {
            name: name.to_owned(),
            status: if hello.is_some() { ExecutorStatus::Online } else { ExecutorStatus::Away },
            owner: self.owner.clone(),
            last_seen_at: self.last_seen_at,
            pid: hello.map(|hello| hello.pid),
            version: hello.map(|hello| hello.version.clone()),
            sandbox: hello.map(|hello| hello.sandbox.clone()),
            running_calls: self
                .link
                .as_ref()
                .map_or(hello.map_or(0, |_| self.calls_afar), |link| link.running_calls() as u64),
        }
    }
}
