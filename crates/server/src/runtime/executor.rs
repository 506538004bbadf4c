//! The daemon's end of the executor protocol, whatever carries it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sayso_core::api::Problem;
use sayso_core::dial::Dial;
use sayso_core::id::ToolCallId;
use sayso_core::operation::Operation;
use sayso_core::protocol::{FromExecutor, Hello, Inspection, Place, ToExecutor};
use sayso_core::tool::Action;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use super::{Fault, Runtime};
use crate::store::{Fence, StoreError};

/// One connection. What was sent over it is lost with it, and is sent again over the next.
pub struct Link {
    /// The executor's.
    pub name: String,
    pub hello: Hello,
    /// In a cluster, the hold that came with it.
    pub fence: Option<Fence>,
    outbox: mpsc::UnboundedSender<ToExecutor>,
    open: Mutex<Open>,
}

#[derive(Default)]
struct Open {
    requests_made: u64,
    requests: HashMap<u64, oneshot::Sender<FromExecutor>>,
    calls: HashSet<ToolCallId>,
    background: u64,
    is_handed_over: bool,
}

impl Link {
    pub fn send(&self, message: ToExecutor) {
        if let ToExecutor::Start(start) = &message {
            self.open().calls.insert(start.call.tool_call_id.clone());
        }
        let _ = self.outbox.send(message);
    }

    pub(super) async fn closed(&self) {
        self.outbox.closed().await;
    }

    pub(super) async fn inspect(&self, place: Place, action: Action, paths: Vec<String>) -> Result<Inspection, Fault> {
        match self.request(|request| ToExecutor::Inspect { request, place: Box::new(place), action, paths }).await? {
            FromExecutor::Inspected { inspection, .. } => Ok(inspection),
            _ => Err(Fault::ExecutorAway),
        }
    }

    pub async fn operate<O: Operation>(&self, operation: O) -> Result<O::Output, Fault> {
        typed(operation, |body| self.operate_by_name(O::NAME, body)).await
    }

    pub async fn operate_by_name(&self, name: &str, body: Value) -> Result<Value, Fault> {
        match self.request(|request| ToExecutor::Operate { request, name: name.to_owned(), body }).await? {
            FromExecutor::Operated { reply, .. } => reply.map_err(Fault::Executor),
            _ => Err(Fault::ExecutorAway),
        }
    }

    /// What is cut short when it ends can be asked again of the next holder.
    pub(super) fn hand_over(&self) {
        self.open().is_handed_over = true;
    }

    async fn request(&self, make: impl FnOnce(u64) -> ToExecutor) -> Result<FromExecutor, Fault> {
        let (tell, told) = oneshot::channel();
        let number = {
            let mut open = self.open();
            open.requests_made += 1;
            let number = open.requests_made;
            // An executor that never answers must not pile up the requests that their callers gave up on.
            open.requests.retain(|_, waiting| !waiting.is_closed());
            open.requests.insert(number, tell);
            number
        };
        self.send(make(number));
        tokio::select! {
            reply = told => reply.map_err(|_| Fault::ExecutorAway),
            () = self.outbox.closed() => match self.open().is_handed_over {
                true => Err(Fault::Elsewhere(self.name.clone())),
                false => Err(Fault::ExecutorAway),
            },
        }
    }

    pub(super) fn running_calls(&self) -> usize {
        let open = self.open();
        open.calls.len().saturating_add(open.background as usize)
    }

    fn open(&self) -> MutexGuard<'_, Open> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn typed<O: Operation, F: Future<Output = Result<Value, Fault>>>(
    operation: O,
    carry: impl FnOnce(Value) -> F,
) -> Result<O::Output, Fault> {
    let garbled = |fault: serde_json::Error| Fault::Executor(Problem::new("internal", fault.to_string()));
    serde_json::from_value(carry(serde_json::to_value(operation).map_err(garbled)?).await?).map_err(garbled)
}

impl Runtime {
    /// Works on any node.
    pub async fn operate<O: Operation>(&self, executor: &str, operation: O) -> Result<O::Output, Fault> {
        match (self.executors.link(executor), &self.cluster) {
            (Some(link), _) => link.operate(operation).await,
            (None, Some(cluster)) => typed(operation, |body| cluster.operate(executor, O::NAME, body)).await,
            (None, None) => Err(Fault::ExecutorAway),
        }
    }

    /// Gives the link, and the messages to carry to the executor. Drop those, then call [`Self::detach`].
    pub(super) async fn attach(
        self: &Arc<Self>,
        name: &str,
        dial: Option<&Dial>,
        mut hello: Hello,
    ) -> Result<Option<(Arc<Link>, mpsc::UnboundedReceiver<ToExecutor>)>, StoreError> {
        // What a restored log says of an executor's memory no longer holds.
        if let Some(at) = self.store.restored_at {
            hello.incarnation = format!("{}-{}", hello.incarnation, at.millis()).into();
        }
        let claimed = match &self.cluster {
            Some(cluster) => match cluster.claim(name, dial, &hello).await? {
                None => return Ok(None),
                claimed => claimed,
            },
            None => None,
        };
        let (outbox, outgoing) = mpsc::unbounded_channel();
        let calls = hello.running.iter().map(|call| call.tool_call_id.clone()).collect();
        let background = hello.background;
        let link = Arc::new(Link {
            name: name.to_owned(),
            hello,
            fence: claimed.as_ref().map(|claimed| claimed.fence.clone()),
            outbox,
            open: Mutex::new(Open { calls, background, ..Open::default() }),
        });
        if !self.executors.plug(&link, dial) {
            return Ok(None);
        }
        drop(claimed);
        for call in &link.hello.running {
            self.call_runs(name, call.clone());
        }
        self.wake_sessions_on(&link.name);
        tokio::spawn(self.clone().sweep_workspaces(link.clone()));
        Ok(Some((link, outgoing)))
    }

    pub(super) fn detach(self: &Arc<Self>, link: &Arc<Link>) {
        self.executors.unplug(link);
        self.cluster.iter().for_each(|cluster| cluster.look_soon());
        self.wake_sessions_on(&link.name);
    }

    pub(super) fn receive(self: &Arc<Self>, link: &Link, message: FromExecutor) {
        match message {
            FromExecutor::Hello(_) => {}
            FromExecutor::Inspected { request, .. } | FromExecutor::Operated { request, .. } => {
                if let Some(tell) = link.open().requests.remove(&request) {
                    let _ = tell.send(message);
                }
            }
            FromExecutor::Background { running } => link.open().background = running,
            FromExecutor::SkillsChanged { workspace_path } => self.skills_changed(&link.name, workspace_path),
            FromExecutor::Question { call, key, questions } => self.call_asks(&link.name, call, key, questions),
            FromExecutor::Output { call, offset, text } => self.call_printed(&link.name, &call, offset, text),
            FromExecutor::Agent { run, news } => self.hear_agent(&link.name, run, news),
            FromExecutor::Finished { call, result } => {
                link.open().calls.remove(&call.tool_call_id);
                self.call_finished(&link.name, call, result);
            }
        }
    }
}
