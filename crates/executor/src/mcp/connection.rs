//! One running server, in either era of the protocol: with a handshake, or stateless. All that passes it is plain JSON.

use std::collections::{BTreeMap, HashSet};
use std::error::Error;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rmcp::model::{
    ClientRequest, ClientResult, CustomResult, ErrorCode, InitializeRequestParams, ProtocolVersion, RequestId,
    ServerNotification, ServerRequest, SubscriptionFilter,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, InboundStreamOrigin, NotificationContext, PeerRequestOptions,
    RequestContext, RequestHandle, RunningService, serve_client_with_lifecycle,
};
use rmcp::{ErrorData, RoleClient, Service, ServiceError};
use sayso_core::protocol::CallRef;
use sayso_core::text::head_and_tail;
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::{sleep, timeout};

use super::recipe::Recipe;
use super::stdio::Traces;
use super::{http, lock, questions, stdio};
use crate::service::Shared;

/// Progress that comes faster than it is passed on is dropped.
const PROGRESS_QUEUE: usize = 64;
const MAX_OPEN_ELICITATIONS: usize = 32;
const MAX_CAUSE_BYTES: usize = 4096;
/// How long a server that is about to be stopped is kept, to be told of a cancel.
const CANCEL_LIMIT: Duration = Duration::from_secs(2);
/// Before a subscription that has ended is made again. It doubles while they keep ending soon.
const FIRST_LISTEN_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_LISTEN_PAUSE: Duration = Duration::from_secs(60);

/// Dropping it stops the server.
pub struct Connection {
    service: RunningService<RoleClient, Listener>,
    traces: Traces,
    /// When its last list of tools runs out, if it said.
    stale_at: Mutex<Option<Instant>>,
}

pub enum Failure {
    /// The server answered with an error, and is still good.
    Refused(String),
    Broken(String),
}

/// Takes what the server says unasked.
struct Listener {
    shared: Arc<Shared>,
    name: String,
    /// By progress token.
    calls: Mutex<BTreeMap<String, Waiting>>,
    /// How many of the server's own requests wait for a person.
    asking: watch::Sender<usize>,
    tools_changed: Notify,
}

#[derive(Clone)]
struct Waiting {
    call: CallRef,
    id: RequestId,
    since: Instant,
    progress: mpsc::Sender<Value>,
    /// Whether it got its reply. It closes with the request.
    replied: watch::Receiver<bool>,
}

/// A request under way. Dropping it before its reply tells the server to stop.
struct Pending<'a> {
    connection: &'a Arc<Connection>,
    token: String,
    handle: Option<RequestHandle<RoleClient>>,
}

impl Connection {
    pub async fn open(shared: &Arc<Shared>, recipe: &Recipe, traces: &mut Traces) -> Result<Self, String> {
        let legacy = ProtocolVersion::LATEST_WITH_INITIALIZE;
        let either = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::LATEST],
            legacy_version: Some(legacy),
        };
        if let Ok(connection) = Self::attempt(shared, recipe, traces, either).await {
            return Ok(connection);
        }
        // Some older servers exit, or fail the request, if anything comes before `initialize`.
        *traces = Traces::default();
        Self::attempt(shared, recipe, traces, ClientLifecycleMode::Initialize).await
    }

    async fn attempt(
        shared: &Arc<Shared>,
        recipe: &Recipe,
        traces: &Traces,
        mode: ClientLifecycleMode,
    ) -> Result<Self, String> {
        let listener = Listener {
            shared: Arc::clone(shared),
            name: recipe.name().to_owned(),
            calls: Mutex::default(),
            asking: watch::Sender::default(),
            tools_changed: Notify::new(),
        };
        let service = match &recipe.server.url {
            Some(url) => serve_client_with_lifecycle(listener, http::transport(recipe, url)?, mode).await,
            None => serve_client_with_lifecycle(listener, stdio::start(shared, recipe, traces).await?, mode).await,
        };
        let service = service.map_err(|fault| match &fault {
            _ if fault.is_authorization_required() => "it wants a token; give one in its `headers`".to_owned(),
            ClientInitializeError::TransportError { error, .. } => root_cause(&*error.error),
            _ => traces.ending().unwrap_or_else(|| root_cause(&fault)),
        })?;
        Ok(Self { service, traces: traces.clone(), stale_at: Mutex::default() })
    }

    pub fn traces(&self) -> &Traces {
        &self.traces
    }

    pub fn is_closed(&self) -> bool {
        self.service.is_transport_closed() || self.traces.ending().is_some()
    }

    pub fn asking(&self) -> watch::Receiver<usize> {
        self.service.service().asking.subscribe()
    }

    pub async fn tools_changed(&self) {
        self.service.service().tools_changed.notified().await;
    }

    /// Makes [`Self::tools_changed`] return.
    pub fn doubt_tools(&self) {
        self.service.service().tools_changed.notify_one();
    }

    pub fn stale_at(&self) -> Option<tokio::time::Instant> {
        lock(&self.stale_at).map(Into::into)
    }

    /// A stateless server tells of changes only to those who subscribe. Returns if it has no need or will not.
    pub async fn subscribe(&self) {
        let is_offered = self.service.peer_info().is_some_and(|server| {
            !server.protocol_version.has_initialize() && json!(server.capabilities)["tools"]["listChanged"] == true
        });
        let mut pause = FIRST_LISTEN_PAUSE;
        while is_offered && !self.is_closed() {
            let since = Instant::now();
            match self.service.listen(SubscriptionFilter::builder().tools_list_changed().build()).await {
                Ok(mut changes) => {
                    // Nobody heard of a change before now.
                    self.doubt_tools();
                    while let Ok(Some(_)) = changes.next().await {
                        self.doubt_tools();
                    }
                }
                Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => return,
                Err(_) => {}
            }
            if since.elapsed() > LONGEST_LISTEN_PAUSE {
                pause = FIRST_LISTEN_PAUSE;
            }
            sleep(pause).await;
            pause = LONGEST_LISTEN_PAUSE.min(pause * 2);
        }
    }

    /// Gives each name once, and stops a little past `limit`.
    pub async fn list_tools(&self, limit: usize) -> Result<Vec<Value>, String> {
        let (mut tools, mut names, mut params, mut stale_at) = (Vec::new(), HashSet::new(), json!({}), None);
        for _ in 0..limit {
            let mut page = match self.service.send_request(request("tools/list", &params)?).await {
                Ok(page) => json!(page),
                Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => break,
                // An empty cursor is a cursor, but some servers mean "no more" by it. They refuse it, or start over.
                Err(ServiceError::McpError(_)) if params["cursor"] == "" => break,
                Err(fault) => match self.failure(&fault) {
                    Failure::Refused(cause) | Failure::Broken(cause) => return Err(cause),
                },
            };
            let runs_out =
                page["ttlMs"].as_u64().and_then(|ttl| Instant::now().checked_add(Duration::from_millis(ttl)));
            stale_at = [stale_at, runs_out].into_iter().flatten().min();
            let listed = page.get_mut("tools").and_then(Value::as_array_mut).ok_or("it gave no list of tools")?;
            let (was_empty, known) = (listed.is_empty(), tools.len());
            tools.extend(listed.drain(..).filter(|tool| names.insert(tool["name"].to_string())));
            let cursor = &page["nextCursor"];
            let goes_round = if was_empty { *cursor == params["cursor"] } else { tools.len() == known };
            if !cursor.is_string() || goes_round || tools.len() > limit {
                break;
            }
            params = json!({"cursor": cursor});
        }
        *lock(&self.stale_at) = stale_at;
        Ok(tools)
    }

    /// Sends one `tools/call`. `on_progress` is given the parameters of each progress notification.
    pub async fn call(
        self: &Arc<Self>,
        call: &CallRef,
        params: &Value,
        mut on_progress: impl FnMut(&Value),
    ) -> Result<Value, Failure> {
        let request = request("tools/call", params).map_err(Failure::Refused)?;
        let sent = self.service.send_cancellable_request(request, PeerRequestOptions::no_options()).await;
        let handle = sent.map_err(|fault| self.failure(&fault))?;
        let ((progress, mut progressed), (tell, replied)) = (mpsc::channel(PROGRESS_QUEUE), watch::channel(false));
        let (listener, token) = (self.service.service(), json!(handle.progress_token).to_string());
        let waiting = Waiting { call: call.clone(), id: handle.id.clone(), since: Instant::now(), progress, replied };
        lock(&listener.calls).insert(token.clone(), waiting);
        let mut pending = Pending { connection: self, token, handle: None };
        let handle = pending.handle.insert(handle);
        let reply = loop {
            tokio::select! {
                biased;
                reply = &mut handle.rx => break reply.unwrap_or(Err(ServiceError::TransportClosed)),
                Some(params) = progressed.recv() => on_progress(&params),
            }
        };
        pending.handle = None;
        tell.send_replace(true);
        // The headers follow from the tool's schema, so that has changed.
        if matches!(&reply, Err(ServiceError::McpError(error)) if error.code == ErrorCode::HEADER_MISMATCH) {
            self.doubt_tools();
        }
        reply.map(|result| json!(result)).map_err(|fault| self.failure(&fault))
    }

    fn failure(&self, fault: &ServiceError) -> Failure {
        match fault {
            ServiceError::McpError(error) => Failure::Refused(head_and_tail(&error.message, MAX_CAUSE_BYTES).into()),
            ServiceError::TransportSend(error) => Failure::Broken(root_cause(&*error.error)),
            _ => Failure::Broken(self.traces.ending().unwrap_or_else(|| "the connection broke".to_owned())),
        }
    }
}

fn request(method: &str, params: &Value) -> Result<ClientRequest, String> {
    serde_json::from_value(json!({"method": method, "params": params})).map_err(|fault| fault.to_string())
}

/// The outer causes name types and whole addresses, which may hold a secret.
fn root_cause(fault: &(dyn Error + 'static)) -> String {
    use rmcp::transport::streamable_http_client::StreamableHttpError;
    match (fault.downcast_ref::<StreamableHttpError<reqwest::Error>>(), fault.source()) {
        (Some(StreamableHttpError::Client(inner)), _) => root_cause(inner),
        (_, Some(inner)) => root_cause(inner),
        (_, None) => {
            let text = fault.to_string();
            head_and_tail(text.split(" for url (").next().unwrap_or_default(), MAX_CAUSE_BYTES).into()
        }
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        lock(&self.connection.service.service().calls).remove(&self.token);
        if let Some(handle) = self.handle.take() {
            let connection = Arc::clone(self.connection);
            tokio::spawn(async move {
                let _ = timeout(CANCEL_LIMIT, handle.cancel(None)).await;
                drop(connection);
            });
        }
    }
}

impl Listener {
    /// Over stdio, a server with a handshake does not say which call it asks for. The newest is tried first, and if
    /// that one gets its reply in the meantime, the question was another's.
    async fn elicit(&self, params: &Value, origin: Option<&InboundStreamOrigin>) -> Result<Value, String> {
        let mut candidates: Vec<Waiting> = lock(&self.calls).values().cloned().collect();
        if let Some(InboundStreamOrigin::OutboundRequest(id)) = origin {
            candidates.retain(|waiting| waiting.id == *id);
        }
        candidates.sort_by_key(|waiting| waiting.since);
        while let Some(Waiting { call, mut replied, .. }) = candidates.pop() {
            tokio::select! {
                biased;
                ended = replied.wait_for(|replied| *replied) => if ended.is_err() { break },
                result = questions::elicit(&self.shared, &call, &self.name, params) => return result,
            }
        }
        Ok(json!({"action": "cancel"}))
    }
}

impl Service<RoleClient> for Listener {
    async fn handle_request(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        let request = json!(request);
        let result = match request["method"].as_str() {
            Some("ping") => Ok(json!({})),
            Some("elicitation/create") if *self.asking.borrow() < MAX_OPEN_ELICITATIONS => {
                self.asking.send_modify(|asking| *asking += 1);
                let result =
                    context.ct.run_until_cancelled(self.elicit(&request["params"], context.extensions.get())).await;
                self.asking.send_modify(|asking| *asking -= 1);
                result.unwrap_or_else(|| Ok(json!({"action": "cancel"})))
            }
            Some("elicitation/create") => Err(format!("{MAX_OPEN_ELICITATIONS} questions are open already")),
            _ => return Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "this client does not offer that", None)),
        };
        let result = result.map_err(|cause| ErrorData::invalid_params(cause, None))?;
        Ok(ClientResult::CustomResult(CustomResult::new(result)))
    }

    async fn handle_notification(
        &self,
        notification: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        match notification {
            ServerNotification::ToolListChangedNotification(_) => self.tools_changed.notify_one(),
            ServerNotification::ProgressNotification(progress) => {
                let params = json!(progress.params);
                if let Some(waiting) = lock(&self.calls).get(&params["progressToken"].to_string()) {
                    let _ = waiting.progress.try_send(params);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn get_info(&self) -> InitializeRequestParams {
        let info = json!({
            "protocolVersion": ProtocolVersion::LATEST_WITH_INITIALIZE,
            "capabilities": {"elicitation": {"form": {}}},
            "clientInfo": {"name": "sayso", "version": env!("CARGO_PKG_VERSION")},
        });
        serde_json::from_value(info).expect("the handshake is well-formed")
    }
}
