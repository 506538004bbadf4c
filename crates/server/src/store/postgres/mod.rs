//! PostgreSQL, which several nodes may share. Each node has one connection that writes and a few that read.
//! A connection that breaks is dropped, and whoever needs one next makes another.

mod address;
mod codec;
mod fault;
mod link;
mod migrate;
mod tls;
mod transfer;
mod writer;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::{Notify, mpsc};
use tokio::task::AbortHandle;
use tokio::time::timeout;
use tokio_postgres::{AsyncMessage, Client, Notification};

pub use self::address::Address;
use self::link::Link;
use self::writer::Committer;
use super::sql::Sql;
use super::writer::Writer;
use super::{Result, StoreError};

pub const READERS: usize = 8;
/// After a server has kept silent, those who queued up meanwhile are not each made to wait for it again.
const REST_AFTER_SILENCE: Duration = Duration::from_millis(250);

/// A node that freezes inside a transaction loses its locks before others tire of waiting for them. Plans are kept, so
/// one made while a table was small must still use its index. A commit is on disk whatever the server's default.
/// The shared lock shows that the database is in use.
const SETTINGS: &str = "
    SET idle_in_transaction_session_timeout = '4s';
    SET lock_timeout = '8s';
    SET statement_timeout = '10s';
    SET default_transaction_isolation = 'read committed';
    SET enable_seqscan = off;
    SET jit = off;
    SELECT pg_advisory_lock_shared(hashtext(current_schema()), hashtext('in use'));
    SELECT set_config('synchronous_commit', 'on', FALSE) WHERE current_setting('synchronous_commit') = 'off'";

#[derive(Clone)]
pub struct Postgres(Arc<Shared>);

struct Shared {
    address: Address,
    tokio: Handle,
    idle: Mutex<Vec<Link>>,
    silent_at: Mutex<Option<Instant>>,
    committed: Notify,
}

/// Drives a connection. Dropping it closes the socket.
pub struct Task(AbortHandle);

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// A connection outside the pool. Its notifications end when it does.
pub struct Connected {
    pub client: Client,
    pub notifications: mpsc::UnboundedReceiver<Notification>,
    pub task: Task,
}

impl Postgres {
    /// Connects to nothing yet.
    pub fn at(address: Address) -> Self {
        Self(Arc::new(Shared {
            address,
            tokio: Handle::current(),
            idle: Mutex::default(),
            silent_at: Mutex::default(),
            committed: Notify::new(),
        }))
    }

    /// Makes or migrates the tables as needed. Also gives the server's version.
    pub async fn open(&self) -> Result<(Writer, String)> {
        let version = migrate::prepare(&mut self.connect().await?.client).await?;
        let mut committer = Committer { postgres: self.clone(), link: None };
        Ok((Writer::start(move |jobs| committer.commit(jobs.collect()))?, version))
    }

    /// Is told when this node has added to the journal.
    pub fn committed(&self) -> &Notify {
        &self.0.committed
    }

    pub async fn connect(&self) -> Result<Connected> {
        let Shared { address, silent_at, .. } = &*self.0;
        let silent_at = || silent_at.lock().unwrap_or_else(PoisonError::into_inner);
        let silent = || StoreError::Unavailable(format!("no answer for {} s", address.patience().as_secs()));
        if silent_at().is_some_and(|at| at.elapsed() < REST_AFTER_SILENCE) {
            return Err(silent());
        }
        timeout(address.patience(), connect(address)).await.unwrap_or_else(|_| {
            *silent_at() = Some(Instant::now());
            Err(silent())
        })
    }

    pub fn read<T>(&self, work: impl FnOnce(Sql<'_>) -> Result<T>) -> Result<T> {
        let idle = || self.0.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let link = std::iter::from_fn(|| idle().pop()).find(Link::is_usable);
        let link = link.map_or_else(|| self.link(), Ok)?;
        let outcome = work(Sql(&link));
        if link.has_begun() {
            link.roll_back();
        }
        // What ended this connection has most likely ended the others, and each would take its time to find out.
        if link.is_usable() {
            idle().push(link)
        } else {
            idle().clear()
        }
        outcome
    }

    fn link(&self) -> Result<Link> {
        let Connected { client, task, notifications } = self.0.tokio.block_on(self.connect())?;
        drop(notifications);
        Link::new(client, task, self.0.tokio.clone())
    }
}

async fn connect(address: &Address) -> Result<Connected> {
    let (client, mut connection) = address.config.connect(address.tls.clone()).await?;
    let (notify, notifications) = mpsc::unbounded_channel();
    let task = tokio::spawn(async move {
        while let Some(Ok(message)) = std::future::poll_fn(|context| connection.poll_message(context)).await {
            if let AsyncMessage::Notification(notification) = message {
                let _ = notify.send(notification);
            }
        }
    });
    let task = Task(task.abort_handle());
    client.batch_execute(SETTINGS).await?;
    Ok(Connected { client, notifications, task })
}
