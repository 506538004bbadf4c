//! Serves an executor on another machine over its WebSocket. It is not trusted, so all that it sends is bounded.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::error::Error;
use std::sync::Arc;

use axum::extract::ws::{Message, WebSocket};
use bytes::Bytes;
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use sayso_core::dial::{Dial, HEARTBEAT, Lines, PIECE_BYTES, SILENCE};
use sayso_core::interaction::DecidedBy;
use sayso_core::outside::News;
use sayso_core::protocol::{FromExecutor, Hello, MAX_MESSAGE_BYTES, ToExecutor};
use sayso_core::session::Input;
use tokio::sync::Semaphore;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::timeout;

use super::executor::Link;
use super::{Fault, LOCAL, Runtime, Turned};
use crate::clock;
use crate::store::StoreError;

/// Room for some ten thousand running calls.
const MAX_HELLO_BYTES: usize = 1024 * 1024;
/// For what is passed on to everyone who reads the feed.
const MAX_DESCRIPTION_BYTES: usize = 16 * 1024;
const MAX_UNSENT_MESSAGES: usize = 65_536;
/// What a result or a question counts for at least, while it waits for its session.
const LEAST_WEIGHT: usize = MAX_MESSAGE_BYTES / 64;

/// Why a link ended.
type Broken = Box<dyn Error + Send + Sync>;

impl Runtime {
    /// Each starts as away, unless another node has it.
    pub async fn recall_executors(self: &Arc<Self>) -> Result<(), StoreError> {
        if let Some(cluster) = &self.cluster {
            return self.read_register(cluster).await;
        }
        for one in self.store.executors().await? {
            self.executors.enrol(&one.name, one.owner, Some(one.last_seen_at));
        }
        Ok(())
    }

    /// Promises nothing: a dial attaches only with its hello.
    pub async fn admit(self: &Arc<Self>, name: &str, dial: &Dial) -> Result<Result<(), Turned>, StoreError> {
        match &self.cluster {
            Some(cluster) => self.admit_to_cluster(cluster, name, dial).await,
            None => Ok(self.executors.admit(name, dial).await),
        }
    }

    /// Returns when the link breaks, when a later dial takes its place, or when `over` does.
    pub async fn serve_executor(self: Arc<Self>, name: String, dial: Dial, socket: WebSocket, over: impl Future) {
        let mut attached = None;
        let cause = tokio::select! {
            Err(cause) = self.converse(&name, &dial, socket, &mut attached) => cause,
            _ = over => "its token has lapsed, or the daemon is stopping".into(),
        };
        tracing::info!(executor = name, "the executor's link has ended: {cause}");
        if let Some(link) = attached {
            self.detach(&link);
            let _ = self.store.note_executor_seen(name, clock::now()).await;
        }
    }

    /// Its token must be revoked already. It stays listed until its sessions are closed, so a failure can be retried.
    pub async fn remove_executor(self: &Arc<Self>, name: &str, by: DecidedBy) -> Result<(), Fault> {
        self.executors.away(name).await;
        for session_id in self.store.open_sessions_on(name).await? {
            match self.submit(&session_id, Input::Close { by: by.clone() }, None).await {
                Err(fault) if fault.may_pass() || matches!(fault, Fault::Elsewhere(_)) => return Err(fault),
                Err(fault) => tracing::warn!(%session_id, "cannot close the session: {fault}"),
                Ok(_) => {}
            }
        }
        self.store.remove_executor(name.to_owned()).await?;
        let Some(cluster) = &self.cluster else {
            self.executors.forget(name);
            return Ok(());
        };
        if name == LOCAL {
            cluster.unbind_local().await?;
        }
        cluster.wake_all();
        Ok(self.read_register(cluster).await?)
    }

    async fn converse(
        self: &Arc<Self>,
        name: &str,
        dial: &Dial,
        socket: WebSocket,
        attached: &mut Option<Arc<Link>>,
    ) -> Result<Infallible, Broken> {
        let (sink, stream) = socket.split();
        let mut reader = Reader { stream, lines: Lines::default(), ready: VecDeque::new() };
        let hello = timeout(SILENCE, reader.hello()).await.map_err(|_| "it sent no hello")??;
        let (link, outgoing) = self.attach(name, Some(dial), hello).await?.ok_or("a newer link came first")?;
        tracing::info!(executor = name, running = link.hello.running.len(), "executor attached");
        let link = attached.insert(link);
        let _ = self.store.note_executor_seen(name.to_owned(), clock::now()).await;
        tokio::select! {
            broken = self.listen(link, reader) => broken,
            broken = write(sink, outgoing) => broken,
            () = self.executors.superseded(link) => Err("a newer link or another node takes its place".into()),
        }
    }

    /// Reads no further while a message's worth of what was read still waits for its sessions.
    async fn listen(self: &Arc<Self>, link: &Link, mut reader: Reader) -> Result<Infallible, Broken> {
        let room = Arc::new(Semaphore::new(MAX_MESSAGE_BYTES));
        loop {
            let line = reader.line().await?;
            let message = parse(&line)?;
            if matches!(message, FromExecutor::SkillsChanged { .. }) && line.len() > MAX_DESCRIPTION_BYTES {
                continue;
            }
            let session_id = match &message {
                FromExecutor::Finished { call, .. } | FromExecutor::Question { call, .. } => call.session_id.clone(),
                FromExecutor::Agent { run, news: News::Frames { .. } | News::Forgotten } => run.session_id.clone(),
                _ => {
                    self.receive(link, message);
                    continue;
                }
            };
            let runtime = self.clone();
            let weight = room.clone().acquire_many_owned(line.len().max(LEAST_WEIGHT) as u32).await?;
            self.receive(link, message);
            tokio::spawn(async move {
                // A session takes its messages in order.
                let _ = runtime.state(&session_id).await;
                drop(weight);
            });
        }
    }
}

/// The parser's own words are left out: they quote the message.
fn parse(line: &[u8]) -> Result<FromExecutor, Broken> {
    serde_json::from_slice(line).map_err(|_| "it sent a message that this version does not understand".into())
}

struct Reader {
    stream: SplitStream<WebSocket>,
    lines: Lines,
    ready: VecDeque<Vec<u8>>,
}

impl Reader {
    async fn hello(&mut self) -> Result<Hello, Broken> {
        let line = Some(self.line().await?).filter(|line| line.len() <= MAX_HELLO_BYTES);
        let FromExecutor::Hello(hello) = parse(&line.ok_or("its hello is too long")?)? else {
            return Err("it did not begin with a hello".into());
        };
        if serde_json::to_vec(&(&hello.version, &hello.incarnation, &hello.sandbox))?.len() > MAX_DESCRIPTION_BYTES {
            return Err("its hello is too long".into());
        }
        Ok(hello)
    }

    async fn line(&mut self) -> Result<Vec<u8>, Broken> {
        loop {
            if let Some(line) = self.ready.pop_front() {
                return Ok(line);
            }
            match timeout(SILENCE, self.stream.next()).await.map_err(|_| "it has gone silent")?.transpose()? {
                Some(Message::Binary(piece)) => self.ready.extend(self.lines.push(&piece)?),
                Some(Message::Ping(_) | Message::Pong(_)) => {}
                Some(Message::Text(_)) => return Err("it sent a text message".into()),
                Some(Message::Close(_)) | None => return Err("it hung up".into()),
            }
        }
    }
}

async fn write(
    mut sink: SplitSink<WebSocket, Message>,
    mut outgoing: UnboundedReceiver<ToExecutor>,
) -> Result<Infallible, Broken> {
    loop {
        let Ok(message) = timeout(HEARTBEAT, outgoing.recv()).await else {
            sink.send(Message::Ping(Bytes::new())).await?;
            continue;
        };
        let mut line = serde_json::to_vec(&message.ok_or("the link was dropped")?)?;
        line.push(b'\n');
        for piece in line.chunks(PIECE_BYTES) {
            let mut sending = sink.send(Message::Binary(Bytes::copy_from_slice(piece)));
            while timeout(HEARTBEAT, &mut sending).await.ok().transpose()?.is_none() {
                if outgoing.len() > MAX_UNSENT_MESSAGES {
                    return Err("it does not read what it is sent".into());
                }
            }
        }
    }
}
