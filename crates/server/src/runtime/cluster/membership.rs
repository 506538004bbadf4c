//! Keeps this node's lease, follows the register, and takes over executors: one that attaches here at once, and those
//! of a node whose lease has run out as away.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use sayso_core::dial::{Dial, SILENCE};
use sayso_core::id::sha256_hex;
use sayso_core::protocol::Hello;
use tokio::sync::{MutexGuard, mpsc, watch};
use tokio::time::{Instant, timeout, timeout_at};

use super::tail::Tail;
use super::{Cluster, Holder, TRUST, View, peers};
use crate::runtime::roster::TAKING_PATIENCE;
use crate::runtime::{LOCAL, Runtime, Turned};
use crate::store::cluster::{Census, Holding, Journal, Node, Presence, Register};
use crate::store::{Fence, Postgres, StoreError};
use crate::{chance, clock};

const RENEWAL: Duration = Duration::from_secs(1);
/// Longer than an executor takes to leave a silent node by itself.
const LEASE: Duration = Duration::from_secs(8);
/// How long the executors of a node that is known to have ended get to attach elsewhere, before they count as away.
const GRACE: Duration = Duration::from_secs(2);
const ADOPTED_AT_ONCE: usize = 100;
const MAX_UNSTORED: usize = 256;

/// What a node needs to know of itself.
pub struct Joining {
    pub listens_on: SocketAddr,
    /// Where other nodes reach it, if that is not where it listens.
    pub url: Option<String>,
    /// Names its home, if it would run the local executor.
    pub home: Option<String>,
}

/// An executor that has been claimed. It is driven from here once this is dropped, so plug its link first.
pub struct Claimed<'a> {
    cluster: &'a Arc<Cluster>,
    pub fence: Fence,
    holding: Holding,
    _in_order: MutexGuard<'a, ()>,
}

impl Drop for Claimed<'_> {
    fn drop(&mut self) {
        let holding = std::mem::take(&mut self.holding);
        self.cluster.view.send_modify(|view| drop(view.holdings.insert(self.fence.executor.clone(), holding)));
        self.cluster.wake_all();
    }
}

impl Cluster {
    pub async fn join(postgres: Postgres, joining: Joining) -> Result<(Arc<Self>, Tail), StoreError> {
        let register = Register::new(postgres.clone());
        register.connect().await?;
        let url = match joining.url {
            Some(url) => url,
            None => url_of(joining.listens_on, register.own_address().await?),
        };
        let key = chance::token();
        let me = Node { id: chance::ids().fresh(), url, key_sha256: sha256_hex(key.as_bytes()), is_alive: true };
        register.supplant(&me.url, GRACE).await?;
        register.renew(&me, LEASE, &HashMap::new()).await?;
        register.enrol_executors().await?;
        let home = match joining.home {
            Some(home) if register.bind_local(&home).await? => Some(home),
            Some(_) | None => None,
        };
        register.wake_others().await?;
        tracing::info!(node = me.id, "other nodes reach this one at {}", me.url);

        let (nodes, holdings) = Default::default();
        let view = View { nodes, holdings, revoked_tokens: 0, read_at: Instant::now(), is_draining: false };
        let (unstored, to_store) = mpsc::channel(MAX_UNSTORED);
        let tail = Tail::new(Journal::open(&postgres).await?, postgres, to_store);
        let cluster = Self {
            http: peers::client(&me.url).map_err(|fault| StoreError::Unavailable(fault.to_string()))?,
            me,
            key,
            home,
            register,
            in_order: Default::default(),
            view: watch::Sender::new(view),
            look_soon: Default::default(),
            unstored,
            executors_of_trees: Default::default(),
        };
        Ok((Arc::new(cluster), tail))
    }

    /// A cluster has one executor named `local`, since its sessions name folders on one machine.
    pub fn has_local_executor(&self) -> bool {
        self.home.is_some()
    }

    pub async fn unbind_local(&self) -> Result<(), StoreError> {
        self.register.unbind_local().await
    }

    /// Gives nothing if the dial has been overtaken, or this node is on its way out.
    pub(in crate::runtime) async fn claim(
        self: &Arc<Self>,
        executor: &str,
        dial: Option<&Dial>,
        hello: &Hello,
    ) -> Result<Option<Claimed<'_>>, StoreError> {
        let in_order = self.in_order.lock().await;
        if self.view.borrow().is_draining {
            return Ok(None);
        }
        let mut holding = Holding {
            node: Some(self.me.id.clone()),
            process: dial.map_or(self.home.clone(), |dial| Some(dial.process.to_string())),
            attempt: dial.map_or(0, attempt),
            presence: Some(Presence::of(hello)),
            changed_at: Some(clock::now()),
            is_listed: true,
            ..Holding::default()
        };
        let Some(epoch) = self.register.attach(executor, &holding).await? else { return Ok(None) };
        holding.epoch = epoch;
        let fence = Fence { executor: executor.to_owned(), epoch };
        Ok(Some(Claimed { cluster: self, fence, holding, _in_order: in_order }))
    }
}

fn url_of(mut address: SocketAddr, seen_as: Option<IpAddr>) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(seen_as.unwrap_or(Ipv4Addr::LOCALHOST.into()));
    }
    format!("http://{address}")
}

fn attempt(dial: &Dial) -> i64 {
    i64::try_from(dial.attempt).unwrap_or(i64::MAX)
}

impl View {
    fn admits(&self, executor: &str, dial: &Dial) -> Result<(), Turned> {
        let Some(holding) = self.holdings.get(executor) else { return Ok(()) };
        match holding.process == Some(dial.process.to_string()) {
            true if holding.attempt >= attempt(dial) => Err(Turned::Late),
            false if holding.presence.is_some() && self.has_holder(holding) => Err(Turned::InUse),
            true | false => Ok(()),
        }
    }

    fn has_holder(&self, holding: &Holding) -> bool {
        holding.node.as_ref().and_then(|id| self.nodes.get(id)).is_some_and(|node| node.is_alive)
    }
}

impl Runtime {
    pub(in crate::runtime) async fn admit_to_cluster(
        self: &Arc<Self>,
        cluster: &Cluster,
        executor: &str,
        dial: &Dial,
    ) -> Result<Result<(), Turned>, StoreError> {
        cluster.register.enrol_executors().await?;
        self.read_register(cluster).await?;
        let _ = timeout(TAKING_PATIENCE, cluster.until(|view| view.admits(executor, dial) != Err(Turned::InUse))).await;
        cluster.check_in_touch()?;
        Ok(cluster.view.borrow().admits(executor, dial))
    }

    pub(in crate::runtime) async fn keep_membership(self: Arc<Self>, cluster: Arc<Cluster>) {
        let (mut renew_at, mut adopts_from, mut is_failing) = (Instant::now(), Instant::now(), false);
        loop {
            // After an outage every lease has run out, and the others get time to renew theirs.
            if cluster.view.borrow().read_at.elapsed() > TRUST {
                adopts_from = Instant::now() + LEASE;
            }
            let renews = renew_at <= Instant::now();
            if renews {
                renew_at = Instant::now() + RENEWAL;
            }
            let outcome = self.attend(&cluster, renews, adopts_from <= Instant::now()).await;
            match (&outcome, std::mem::replace(&mut is_failing, outcome.is_err())) {
                (Err(fault), false) => tracing::error!("this node cannot renew its lease: {fault}"),
                (Ok(()), true) => tracing::info!("the database is back"),
                (Err(_), true) | (Ok(()), false) => {}
            }
            // It may be this node alone that is cut off.
            if is_failing && cluster.view.borrow().read_at.elapsed() > SILENCE {
                self.executors.links().iter().filter(|link| link.name != LOCAL).for_each(|link| self.detach(link));
            }
            let _ = timeout_at(renew_at, cluster.look_soon.notified()).await;
        }
    }

    async fn attend(self: &Arc<Self>, cluster: &Cluster, renews: bool, adopts: bool) -> Result<(), StoreError> {
        let (register, me) = (&cluster.register, &cluster.me);
        register.connect().await?;
        let _in_order = cluster.in_order.lock().await;
        let is_staying = !cluster.view.borrow().is_draining;
        if is_staying && (renews || cluster.check_in_touch().is_err()) {
            let calls = self.executors.links().into_iter().map(|link| (link.name.clone(), link.running_calls() as u64));
            register.renew(me, LEASE, &calls.filter(|(_, count)| *count > 0).collect()).await?;
        }
        self.take_census(cluster).await?;
        let named = |is_meant: &dyn Fn(&View, &str, &Holding) -> bool| -> Vec<String> {
            let view = cluster.view.borrow();
            let meant = view.holdings.iter().filter(|(name, holding)| is_staying && is_meant(&view, name, holding));
            meant.map(|(name, _)| name.clone()).collect()
        };
        let gone = named(&|_, name, holding| {
            holding.node.as_ref() == Some(&me.id) && holding.presence.is_some() && self.executors.link(name).is_none()
        });
        let orphans = named(&|view, _, holding| adopts && !view.has_holder(holding));
        if gone.is_empty() && orphans.is_empty() {
            return Ok(());
        }
        for executor in gone {
            register.note_away(&executor, &me.id, clock::now()).await?;
        }
        for executor in orphans.iter().take(ADOPTED_AT_ONCE) {
            register.adopt(executor, &me.id, clock::now()).await?;
        }
        self.take_census(cluster).await?;
        register.wake_others().await
    }

    pub async fn read_register(self: &Arc<Self>, cluster: &Cluster) -> Result<(), StoreError> {
        let _in_order = cluster.in_order.lock().await;
        self.take_census(cluster).await
    }

    async fn take_census(self: &Arc<Self>, cluster: &Cluster) -> Result<(), StoreError> {
        let read_at = Instant::now();
        let Census { nodes, holdings, running_calls, revoked_tokens } = cluster.register.census().await?;
        let before = cluster.held();
        cluster.view.send_if_modified(|view| {
            let is_news = (&view.nodes, &view.holdings, view.revoked_tokens) != (&nodes, &holdings, revoked_tokens);
            *view = View { nodes, holdings: holdings.clone(), revoked_tokens, read_at, is_draining: view.is_draining };
            is_news
        });
        for (name, mut holding) in holdings {
            holding.presence.take_if(|_| !matches!(cluster.holder(&name), Holder::Peer { .. }));
            self.executors.learn(&name, holding, running_calls.get(&name).copied().unwrap_or(0));
        }
        self.follow_holdings(cluster, &before);
        Ok(())
    }

    /// Lets go of the executors that this node has lost, and wakes the sessions of those that it has gained.
    fn follow_holdings(self: &Arc<Self>, cluster: &Cluster, before: &HashMap<String, i64>) {
        let held = cluster.held();
        for link in self.executors.links() {
            if link.fence.as_ref().map(|fence| &fence.epoch) != held.get(&link.name) {
                link.hand_over();
                self.executors.unplug(&link);
            }
        }
        if held == *before {
            return;
        }
        self.wake_drivers();
        for (executor, epoch) in held.iter().filter(|(name, epoch)| before.get(*name) != Some(epoch)) {
            tracing::debug!(executor, epoch, "this node now holds the executor");
            self.wake_sessions_on(executor);
        }
    }

    /// Stops driving at once, and sends the executors on. The future tells the other nodes.
    pub fn drain(self: &Arc<Self>) -> impl Future<Output = ()> + use<> {
        if let Some(cluster) = &self.cluster {
            let before = cluster.held();
            cluster.view.send_modify(|view| view.is_draining = true);
            self.follow_holdings(cluster, &before);
        }
        let cluster = self.cluster.clone();
        async move {
            let Some(cluster) = cluster else { return };
            let _in_order = cluster.in_order.lock().await;
            if let Err(fault) = cluster.register.resign(&cluster.me.id, GRACE).await {
                tracing::warn!("other nodes take over only once this one's lease has run out: {fault}");
            }
            let _ = cluster.register.wake_others().await;
        }
    }
}

impl Cluster {
    /// The epoch of each executor that is held here.
    fn held(&self) -> HashMap<String, i64> {
        let view = self.view.borrow();
        let mine = view.holdings.iter().filter(|(_, one)| !view.is_draining && one.node.as_ref() == Some(&self.me.id));
        mine.map(|(name, one)| (name.clone(), one.epoch)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_that_listens_everywhere_goes_by_the_address_that_the_database_sees() {
        let url =
            |listen: &str, seen: Option<&str>| url_of(listen.parse().unwrap(), seen.map(|ip| ip.parse().unwrap()));
        assert_eq!(url("0.0.0.0:7297", Some("10.0.0.5")), "http://10.0.0.5:7297");
        assert_eq!(url("[::]:7297", Some("fd00::5")), "http://[fd00::5]:7297");
        assert_eq!(url("0.0.0.0:7297", None), "http://127.0.0.1:7297");
        assert_eq!(url("10.1.0.9:80", Some("10.0.0.5")), "http://10.1.0.9:80");
    }
}
