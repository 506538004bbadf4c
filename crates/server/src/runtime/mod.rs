//! Drives sessions: commits what the core decides, then starts what it wants. A session with nothing under way has
//! no driver, and so costs only its rows.

mod background;
mod calls;
mod driver;
mod effects;
mod executor;
mod inspect;
pub mod live;
mod local_executor;
mod provisions;
mod redact;
mod remote_executor;
mod roster;
mod sweep;

use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sayso_core::event::Origin;
use sayso_core::id::{SessionId, ToolCallId};
use sayso_core::session::{Decided, Input, Refusal, State};
use tokio::sync::{Notify, mpsc, oneshot};

use self::driver::Driver;
use self::live::Hub;
pub use self::local_executor::LocalExecutor;
pub use self::roster::{Executors, LOCAL, Turned};
use crate::feed::Feed;
use crate::provider::Models;
use crate::settings::Live;
use crate::store::{Receipt, Store, StoreError};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("there is no such session")]
    NoSession,
    #[error("the executor is away")]
    ExecutorAway,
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

/// Makes the receipt that is committed with a decision.
pub type Receipting = Box<dyn Fn(&Decided) -> Receipt + Send + Sync>;

enum Message {
    /// From a client, who is told how it went. It is tried once.
    Request { input: Input, receipt: Option<Receipting>, tell: oneshot::Sender<Result<Arc<Decided>, Fault>> },
    /// From the model, the executor or the clock. It is kept until it is committed.
    Report(Input),
    /// The executor runs this call, which the session may have given up on.
    StillRunning(ToolCallId),
}

pub struct Runtime {
    pub store: Store,
    pub settings: Arc<Live>,
    pub models: Models,
    pub executors: Executors,
    pub hub: Hub,
    drivers: Mutex<HashMap<SessionId, mpsc::UnboundedSender<Message>>>,
    deadline_set: Notify,
    grant_added: Notify,
    /// Counts new grants, so that a driver can tell that one came while it was judging.
    grants_added: AtomicU64,
}

impl Runtime {
    pub fn new(store: Store, feed: Feed, settings: Arc<Live>, models: Models) -> Arc<Self> {
        Arc::new(Self {
            store,
            settings,
            models,
            executors: Executors::new(feed),
            hub: Hub::default(),
            drivers: Mutex::default(),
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
        self.send(session_id, Message::Request { input, receipt, tell });
        told.await.map_err(|_| Fault::DriverFailed)?
    }

    pub async fn state(self: &Arc<Self>, session_id: &SessionId) -> Result<State, Fault> {
        Ok(self.submit(session_id, Input::Tick, None).await?.state.clone())
    }

    pub fn may_leave_sandbox(&self, origin: &Origin) -> bool {
        origin.by_admin || self.settings.current().members.allow_full_access
    }

    fn report(self: &Arc<Self>, session_id: &SessionId, input: Input) {
        self.send(session_id, Message::Report(input));
    }

    /// A driver leaves only under this lock and with an empty mailbox, so no message is lost.
    fn send(self: &Arc<Self>, session_id: &SessionId, message: Message) {
        let mut drivers = self.drivers();
        let unsent = match drivers.get(session_id) {
            Some(mailbox) => mailbox.send(message).err().map(|unsent| unsent.0),
            None => Some(message),
        };
        if let Some(first) = unsent {
            let (mailbox, messages) = mpsc::unbounded_channel();
            drivers.insert(session_id.clone(), mailbox);
            tokio::spawn(Driver::new(self.clone(), session_id.clone()).run(first, messages));
        }
    }

    fn drivers(&self) -> MutexGuard<'_, HashMap<SessionId, mpsc::UnboundedSender<Message>>> {
        self.drivers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
