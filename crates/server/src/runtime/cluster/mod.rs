//! One node among several on PostgreSQL.
//!
//! Each executor is *held* by one node, which alone drives its sessions: the node that has its link, or had it last.
//! What this node believes about that may be stale. It is safe all the same, because every write names its epoch.

mod membership;
mod mirror;
mod peers;
mod tail;
mod transfers;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use sayso_core::api::{self, Caller};
use sayso_core::id::{SessionId, sha256_hex};
use sayso_core::session::Decided;
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::Instant;

pub use self::membership::Joining;
pub use self::peers::{KEY_HEADER, TO_HEADER};
pub use self::tail::Tail;
use super::roster::Chosen;
use super::{Fault, Link, Runtime};
use crate::feed::Change;
use crate::store::cluster::{Holding, Node, Register};
use crate::store::{Fence, Store, StoreError};

/// How long after reading the register a node still acts on it. An executor waits longer before it leaves.
const TRUST: Duration = Duration::from_secs(4);
const MAX_REMEMBERED_TREES: usize = 100_000;

pub struct Cluster {
    me: Node,
    /// Proves to other nodes that a request is from this one. The database has only its hash.
    key: String,
    /// Names this home, if the local executor is its own.
    home: Option<String>,
    register: Register,
    /// Held from a statement about holders until `view` shows its outcome, so that the view never goes back.
    in_order: tokio::sync::Mutex<()>,
    view: watch::Sender<View>,
    look_soon: Notify,
    unstored: mpsc::Sender<Change>,
    executors_of_trees: Mutex<HashMap<SessionId, String>>,
    http: reqwest::Client,
}

struct View {
    nodes: HashMap<String, Node>,
    holdings: HashMap<String, Holding>,
    revoked_tokens: i64,
    read_at: Instant,
    is_draining: bool,
}

/// Who drives an executor's sessions, as far as this node knows.
#[derive(Clone, PartialEq)]
pub enum Holder {
    Here { epoch: i64 },
    Peer { node: Node, epoch: i64 },
    Nobody,
}

impl Cluster {
    pub fn holder(&self, executor: &str) -> Holder {
        self.holder_in(&self.view.borrow(), executor)
    }

    /// Returns once the holder is no longer `known`.
    pub async fn moved(&self, executor: &str, known: &Holder) {
        self.until(|view| self.holder_in(view, executor) != *known).await;
    }

    /// Leave to drive this executor's sessions.
    pub fn fence(&self, executor: &str) -> Result<Fence, Fault> {
        let Holder::Here { epoch } = self.holder(executor) else { return Err(Fault::Elsewhere(executor.to_owned())) };
        self.check_in_touch()?;
        Ok(Fence { executor: executor.to_owned(), epoch })
    }

    pub fn check_in_touch(&self) -> Result<(), StoreError> {
        let is_fresh = self.view.borrow().read_at.elapsed() < TRUST;
        is_fresh.then_some(()).ok_or_else(|| StoreError::Unavailable("this node is out of touch with it".to_owned()))
    }

    /// The living ones, by address.
    pub fn describe_nodes(&self) -> Vec<api::Node> {
        let view = self.view.borrow();
        let describe = |node: &Node| {
            let held = view.holdings.iter().filter(|(_, one)| one.is_listed && one.node.as_ref() == Some(&node.id));
            let mut executors: Vec<String> = held.map(|(name, _)| name.clone()).collect();
            executors.sort();
            api::Node {
                node_id: node.id.clone(),
                url: node.url.clone(),
                is_answering: node.id == self.me.id,
                executors,
            }
        };
        let mut nodes: Vec<api::Node> = view.nodes.values().filter(|node| node.is_alive).map(describe).collect();
        nodes.sort_by(|one, other| one.url.cmp(&other.url));
        nodes
    }

    /// Has the register read again without waiting for the timer.
    pub fn look_soon(&self) {
        self.look_soon.notify_one();
    }

    /// Has every node do so.
    pub fn wake_all(self: &Arc<Self>) {
        let cluster = self.clone();
        tokio::spawn(async move { cluster.register.wake_others().await });
    }

    /// Calls `tell` whenever any node has revoked a token.
    pub async fn watch_revocations(&self, tell: impl Fn()) {
        loop {
            let known = self.view.borrow().revoked_tokens;
            tell();
            self.until(|view| view.revoked_tokens != known).await;
        }
    }

    /// Whether a request is from a node of this cluster, and was meant for this one.
    pub fn recognises(&self, key: &[u8], to: &[u8]) -> bool {
        let hash = sha256_hex(key);
        to == self.me.id.as_bytes() && self.view.borrow().nodes.values().any(|node| node.key_sha256 == hash)
    }

    /// Tells every node's feed of something that is not stored, unless too much of that is waiting.
    pub(super) fn announce(&self, change: Change) {
        let _ = self.unstored.try_send(change);
    }

    /// What a write's refusal by the fence means for whoever asked for it.
    pub(super) fn fenced(&self, fence: &Fence) -> Fault {
        let is_stale = |holding: &&mut Holding| holding.epoch == fence.epoch;
        self.view.send_if_modified(|view| {
            view.holdings.get_mut(&fence.executor).filter(is_stale).and_then(|holding| holding.node.take()).is_some()
        });
        self.look_soon();
        Fault::Elsewhere(fence.executor.clone())
    }

    pub(super) async fn check_settled(&self, root: &SessionId) -> Result<(), StoreError> {
        self.register.check_settled(root).await
    }

    /// A tree's executor never changes, so it is looked up once.
    pub(super) async fn executor_of(&self, store: &Store, root: &SessionId) -> Result<String, Fault> {
        if let Some(known) = self.executors_of_trees().get(root) {
            return Ok(known.clone());
        }
        let executor = store.session(root).await?.ok_or(Fault::NoSession)?.executor;
        let mut known = self.executors_of_trees();
        if known.len() >= MAX_REMEMBERED_TREES {
            known.clear();
        }
        known.insert(root.clone(), executor.clone());
        Ok(executor)
    }

    fn holder_in(&self, view: &View, executor: &str) -> Holder {
        let Some(&Holding { node: Some(ref id), epoch, .. }) = view.holdings.get(executor) else {
            return Holder::Nobody;
        };
        match view.nodes.get(id) {
            _ if *id == self.me.id && view.is_draining => Holder::Nobody,
            _ if *id == self.me.id => Holder::Here { epoch },
            Some(node) if node.is_alive => Holder::Peer { node: node.clone(), epoch },
            Some(_) | None => Holder::Nobody,
        }
    }

    async fn until(&self, holds: impl FnMut(&View) -> bool) {
        let _ = self.view.subscribe().wait_for(holds).await;
    }

    fn executors_of_trees(&self) -> MutexGuard<'_, HashMap<SessionId, String>> {
        self.executors_of_trees.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Runtime {
    /// Fails with [`Fault::Elsewhere`] unless this node is the one to act for the executor.
    pub fn check_held(&self, executor: &str) -> Result<(), Fault> {
        self.cluster.as_ref().map_or(Ok(()), |cluster| cluster.fence(executor).map(drop))
    }

    pub(super) fn holds(&self, fence: &Fence) -> bool {
        self.cluster.as_ref().is_some_and(|cluster| cluster.fence(&fence.executor).is_ok_and(|now| now == *fence))
    }

    /// A refusal, or a decision that changes nothing, has passed no fence and may rest on a stale log.
    pub(super) async fn vouch_for(
        &self,
        outcome: Result<Arc<Decided>, Fault>,
        fence: Option<&Fence>,
    ) -> Result<Arc<Decided>, Fault> {
        let wrote_nothing = match &outcome {
            Ok(decided) => decided.records.is_empty() && decided.relatives.is_empty(),
            Err(fault) => matches!(fault, Fault::Refused(_)),
        };
        match self.cluster.as_ref().zip(fence) {
            Some((cluster, fence)) if wrote_nothing && !cluster.register.is_current(fence).await? => {
                Err(cluster.fenced(fence))
            }
            Some(_) | None => outcome,
        }
    }

    /// One that is not known here may have just attached to another node.
    pub async fn choose_executor(self: &Arc<Self>, caller: &Caller, name: Option<&str>) -> Result<Chosen, Fault> {
        match (self.executors.choose(caller, name), &self.cluster) {
            (Err(_), Some(cluster)) => {
                self.read_register(cluster).await?;
                self.executors.choose(caller, name)
            }
            (chosen, _) => chosen,
        }
    }

    /// Waits while the executor is away, unless it is another node's, or becomes so.
    pub async fn attached(&self, executor: &str) -> Result<Arc<Link>, Fault> {
        let attached = async { self.executors.attached(executor).await.ok_or(Fault::ExecutorAway) };
        let Some(cluster) = &self.cluster else { return attached.await };
        let here = Holder::Here { epoch: cluster.fence(executor)?.epoch };
        tokio::select! {
            link = attached => link,
            () = cluster.moved(executor, &here) => Err(Fault::Elsewhere(executor.to_owned())),
        }
    }
}
