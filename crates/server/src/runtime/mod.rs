//! Drives sessions: commits what the core decides, then starts what it wants. A session with nothing under way has
//! no driver, and so costs only its rows.

mod activity;
mod agents;
mod asking;
mod background;
mod calls;
mod capacity;
pub mod cluster;
mod containers;
mod driver;
mod effects;
mod executor;
mod inspect;
mod kept;
pub mod live;
mod loaded;
mod local_executor;
mod look_ahead;
pub mod mcp;
mod outside;
mod pace;
mod provisions;
mod redact;
mod remote_executor;
mod retention;
mod roster;
mod skills;
mod sweep;

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sayso_core::event::{Origin, Restore};
use sayso_core::id::SessionId;
use sayso_core::operation::snapshot::Revert;
use sayso_core::protocol::CallRef;
use sayso_core::session::{Decided, Input, Refusal, State, SubagentLimits};
use tokio::runtime::Handle;
use tokio::sync::{Notify, mpsc, oneshot};

use self::cluster::Cluster;
use self::driver::Driver;
pub use self::executor::Link;
pub use self::kept::{ASKED_AT_ONCE, Reservation};
use self::live::Hub;
use self::loaded::Shelf;
pub use self::loaded::transcript_at;
pub use self::local_executor::LocalExecutor;
pub use self::roster::{Executors, LOCAL, Turned};
use crate::feed::Feed;
use crate::metrics::Metrics;
use crate::provider::Models;
use crate::settings::{Live, SubagentSettings};
use crate::store::{Fence, Receipt, Store, StoreError};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("there is no such session")]
    NoSession,
    #[error("the executor is away")]
    ExecutorAway,
    /// Another node drives this executor's sessions, or is about to.
    #[error("the executor `{0}` is passing to another node")]
    Elsewhere(String),
    /// The executor refused an operation, or failed at it.
    #[error("{}", .0.message)]
    Executor(sayso_core::api::Problem),
    #[error("the session's driver failed")]
    DriverFailed,
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Fault {
    /// Whether the same may well work here a little later.
    pub fn may_pass(&self) -> bool {
        matches!(self, Self::ExecutorAway) || matches!(self, Self::Store(fault) if fault.is_passing())
    }
}

/// Makes the receipt that is committed with a decision.
pub type Receipting = Box<dyn Fn(&Decided) -> Receipt + Send + Sync>;

enum Message {
    /// From a client, who is told how it went. It is tried once.
    Request {
        session_id: SessionId,
        input: Input,
        receipt: Option<Receipting>,
        tell: oneshot::Sender<Result<Arc<Decided>, Fault>>,
    },
    Report(Report),
    /// The executor runs this call, which the session may have given up on.
    StillRunning {
        executor: String,
        call: CallRef,
    },
}

/// From the model, an executor or the clock. It is kept until it is committed.
struct Report {
    session_id: SessionId,
    input: Input,
    from_executor: Option<String>,
}

#[derive(Default)]
struct Drivers {
    /// By the root of the tree.
    mailboxes: HashMap<SessionId, mpsc::UnboundedSender<Message>>,
    shelf: Shelf,
}

pub struct Runtime {
    pub store: Store,
    pub settings: Arc<Live>,
    pub models: Models,
    pub executors: Executors,
    pub hub: Hub,
    pub feed: Feed,
    /// None on SQLite.
    pub cluster: Option<Arc<Cluster>>,
    pub metrics: Metrics,
    model_threads: Handle,
    lines: capacity::Lines,
    drivers: Mutex<Drivers>,
    reservations: kept::Reservations,
    skill_watchers: skills::SkillWatchers,
    listeners: outside::Listeners,
    deadline_set: Notify,
    grant_added: Notify,
    /// Counts new grants, so that a driver can tell that one came while it was judging.
    grants_added: AtomicU64,
}

impl Runtime {
    pub fn new(
        store: Store,
        feed: Feed,
        settings: Arc<Live>,
        models: Models,
        model_threads: Handle,
        cluster: Option<Arc<Cluster>>,
    ) -> Arc<Self> {
        Arc::new(Self {
            store,
            settings,
            models,
            model_threads,
            skill_watchers: skills::SkillWatchers::new(feed.clone()),
            executors: Executors::new(feed.clone()),
            feed,
            hub: Hub::default(),
            cluster,
            metrics: Metrics::new(crate::clock::now()),
            lines: Default::default(),
            drivers: Mutex::default(),
            reservations: Default::default(),
            listeners: Default::default(),
            deadline_set: Notify::new(),
            grant_added: Notify::new(),
            grants_added: AtomicU64::new(0),
        })
    }

    /// Decides on an input and commits it. That goes on even if the caller stops waiting.
    pub async fn submit(
        self: &Arc<Self>,
        session_id: &SessionId,
        input: Input,
        receipt: Option<Receipting>,
    ) -> Result<Arc<Decided>, Fault> {
        let (tell, told) = oneshot::channel();
        self.send(&session_id.root(), Message::Request { session_id: session_id.clone(), input, receipt, tell });
        told.await.map_err(|_| Fault::DriverFailed)?
    }

    pub async fn state(self: &Arc<Self>, session_id: &SessionId) -> Result<State, Fault> {
        Ok(self.submit(session_id, Input::Tick, None).await?.state.clone())
    }

    /// With a fence, it commits only if this node still holds the executor.
    pub async fn append(
        &self,
        decided: Arc<Decided>,
        receipt: Option<Receipt>,
        fence: Option<&Fence>,
    ) -> Result<(), Fault> {
        match (self.store.append(decided, receipt, fence.cloned()).await, self.cluster.as_ref().zip(fence)) {
            (Err(StoreError::Fenced), Some((cluster, fence))) => Err(cluster.fenced(fence)),
            (outcome, _) => Ok(outcome?),
        }
    }

    pub fn may_leave_sandbox(&self, origin: &Origin) -> bool {
        origin.by_admin || self.settings.current().members.allow_full_access
    }

    /// Tells the session's people of something that is amiss.
    pub async fn warn(
        self: &Arc<Self>,
        session_id: &SessionId,
        code: &str,
        message: String,
    ) -> Result<Arc<Decided>, Fault> {
        self.submit(session_id, Input::Warn { code: code.to_owned(), message }, None).await
    }

    pub fn revert(&self, state: &State, restore: &Restore, dry_run: bool) -> Revert {
        let Restore { change_id, changes, force, .. } = restore.clone();
        Revert {
            place: self.place(&state.origin),
            session_id: state.session_id.clone(),
            change_id,
            changes,
            force,
            dry_run,
        }
    }

    fn subagent_limits(&self) -> SubagentLimits {
        let SubagentSettings { max_depth, max_at_once, max_per_turn, max_steps, budget_usd } =
            self.settings.current().subagents;
        SubagentLimits { max_depth, max_at_once, max_per_turn, max_steps, budget_usd }
    }

    fn report(self: &Arc<Self>, session_id: &SessionId, input: Input) {
        let report = Report { session_id: session_id.clone(), input, from_executor: None };
        self.send(&session_id.root(), Message::Report(report));
    }

    /// A driver leaves only under this lock and with an empty mailbox, so no message is lost.
    fn send(self: &Arc<Self>, root: &SessionId, message: Message) {
        let mut drivers = self.drivers();
        let unsent = match drivers.mailboxes.get(root) {
            Some(mailbox) => mailbox.send(message).err().map(|unsent| unsent.0),
            None => Some(message),
        };
        if let Some(first) = unsent {
            let (mailbox, messages) = mpsc::unbounded_channel();
            drivers.mailboxes.insert(root.clone(), mailbox);
            tokio::spawn(Driver::new(self.clone(), root.clone(), drivers.shelf.take(root)).run(first, messages));
        }
    }

    fn drivers(&self) -> MutexGuard<'_, Drivers> {
        self.drivers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
