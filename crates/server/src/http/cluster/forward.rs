//! Repeats a request on the node that holds its executor. No route knows of this: a handler only fails with
//! `Fault::Elsewhere`, before it has changed anything. Streams and archives never come this way.
//!
//! If the holder fails on the way, the request goes to the next one. A POST is given an `Idempotency-Key` first, so
//! it has its effect once however far the last holder came.

use std::error::Error;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use sayso_core::api::Caller;
use sayso_core::text::root_cause;
use tokio::time::{Instant, timeout};

use super::recording::Recording;
use super::{CALLER_HEADER, FromNode, misdirected};
use crate::chance;
use crate::http::Shared;
use crate::http::error::{ApiError, Result};
use crate::http::input::accepts;
use crate::runtime::cluster::{Cluster, Holder, KEY_HEADER, TO_HEADER};
use crate::store::cluster::Node;

/// Longer than any takeover.
const PATIENCE: Duration = Duration::from_secs(15);
const RETRY: Duration = Duration::from_millis(200);
/// They concern one connection, or have been checked here.
const NOT_PASSED_ON: [&str; 13] = [
    CALLER_HEADER,
    KEY_HEADER,
    TO_HEADER,
    "authorization",
    "connection",
    "content-length",
    "cookie",
    "expect",
    "host",
    "keep-alive",
    "transfer-encoding",
    "upgrade",
    "x-api-key",
];

type Broken = Box<dyn Error + Send + Sync>;

/// On a response: the request is for the holder of this executor.
#[derive(Clone, Debug)]
pub struct Elsewhere(pub String);

pub async fn forward(State(app): Shared, request: Request, next: Next) -> Result<Response> {
    let Some(cluster) = &app.runtime.cluster else { return Ok(next.run(request).await) };
    if request.extensions().get::<FromNode>().is_some() {
        let response = next.run(request).await;
        return if response.extensions().get::<Elsewhere>().is_some() { Err(misdirected()) } else { Ok(response) };
    }
    let (parts, body) = request.into_parts();
    let (recording, body) = Recording::of(body);
    let mut response = next.clone().run(Request::from_parts(parts.clone(), body)).await;
    if response.extensions().get::<Elsewhere>().is_none() {
        return Ok(response);
    }
    let Some(body) = recording.into_bytes() else { return Ok(response) };
    let mut errand = Errand { cluster, parts, body, gives_up_at: None };
    while let Some(Elsewhere(executor)) = response.extensions().get() {
        match errand.take_to_holder(executor).await? {
            // The repeat finds the first reply and opens the stream here, where it outlasts the holder.
            Some(reply) if reply.status().is_success() && errand.wants_stream() => {
                errand.bear(executor, "its reply is not stored")?;
            }
            Some(reply) => return Ok(reply),
            None => {}
        }
        response = next.clone().run(Request::from_parts(errand.parts.clone(), errand.body.clone().into())).await;
    }
    Ok(response)
}

struct Errand<'a> {
    cluster: &'a Cluster,
    parts: Parts,
    body: Bytes,
    gives_up_at: Option<Instant>,
}

impl Errand<'_> {
    /// Gives nothing if this node has become the holder.
    async fn take_to_holder(&mut self, executor: &str) -> Result<Option<Response>> {
        if self.needs_key()
            && let Ok(key) = HeaderValue::try_from(chance::ids().fresh::<String>())
        {
            self.parts.headers.entry("idempotency-key").or_insert(key);
        }
        loop {
            let holder = self.cluster.holder(executor);
            let cause = match &holder {
                Holder::Here { .. } => return self.bear(executor, "it keeps changing hands").map(|()| None),
                Holder::Nobody => "no node holds it".to_owned(),
                Holder::Peer { node, .. } => tokio::select! {
                    sent = self.send(node) => match sent {
                        Ok(response) => return Ok(Some(response)),
                        Err(cause) => format!("{}: {}", node.url, root_cause(&*cause)),
                    },
                    () = self.cluster.moved(executor, &holder) => format!("{} gave no answer", node.url),
                },
            };
            self.bear(executor, &cause)?;
            self.cluster.check_in_touch()?;
            self.cluster.look_soon();
            let _ = timeout(RETRY, self.cluster.moved(executor, &holder)).await;
        }
    }

    /// Fails once setbacks have gone on for too long.
    fn bear(&mut self, executor: &str, cause: &str) -> Result<()> {
        if Instant::now() < *self.gives_up_at.get_or_insert_with(|| Instant::now() + PATIENCE) {
            return Ok(());
        }
        tracing::warn!(executor, "the node that holds the executor is out of reach: {cause}");
        let message = format!("the node that holds the executor `{executor}` is out of reach");
        let error = ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "node_unreachable", message).retry_after(1);
        Err(error.hint("try again; if it lasts, this node's log has the cause, and SAYSO_NODE_URL may be the cure"))
    }

    /// An answer can be repeated as it is, and someone is waiting for it.
    fn needs_key(&self) -> bool {
        let is_answer = ["/resolve", "/approve"].iter().any(|end| self.parts.uri.path().ends_with(end));
        self.parts.method == Method::POST && !is_answer
    }

    fn wants_stream(&self) -> bool {
        self.parts.method == Method::POST
            && self.parts.uri.path().ends_with("/prompt")
            && accepts(&self.parts.headers, "text/event-stream")
    }

    async fn send(&self, node: &Node) -> std::result::Result<Response, Broken> {
        let mut headers = passed_on(&self.parts.headers);
        let caller = serde_json::to_vec(&self.parts.extensions.get::<Caller>())?;
        headers.insert(CALLER_HEADER, HeaderValue::from_bytes(&caller)?);
        if self.wants_stream() {
            headers.remove(header::ACCEPT);
        }
        let path = self.parts.uri.path_and_query().map_or("/", |path| path.as_str());
        let reply = self
            .cluster
            .call(node, self.parts.method.clone(), path)
            .headers(headers)
            .body(self.body.clone())
            .send()
            .await?;
        let (status, headers) = (reply.status(), passed_on(reply.headers()));
        if status == StatusCode::MISDIRECTED_REQUEST {
            return Err("it does not hold the executor, or is another node".into());
        }
        Ok((status, headers, reply.bytes().await?).into_response())
    }
}

fn passed_on(headers: &HeaderMap) -> HeaderMap {
    let passes = |name: &str| !NOT_PASSED_ON.contains(&name);
    headers
        .iter()
        .filter(|(name, _)| passes(name.as_str()))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}
