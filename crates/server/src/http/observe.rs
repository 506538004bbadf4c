//! Gives each request an id, counts it and logs it. Only its route's pattern is told, never its path, query, headers
//! or body, since any of those may hold a secret.

use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderValue, Method};
use axum::middleware::Next;
use axum::response::Response;
use sayso_core::api::Caller;
use sayso_core::id::SessionId;
use tracing::field::Empty;
use tracing::{Instrument, Span};

use super::Shared;
use super::cluster::FromNode;
use super::tokens::presented;
use crate::{ACTIVITY, chance};

const REQUEST_ID: &str = "x-request-id";
const MAX_ID_BYTES: usize = 128;
const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
/// Machines ask for these all day, so they are logged only if they fail.
const PROBES: [&str; 3] = ["/healthz", "/readyz", "/metrics"];

pub async fn request(State(app): Shared, mut request: Request, next: Next) -> Response {
    let request_id = given_id(&request).unwrap_or_else(|| chance::ids().fresh());
    let header = HeaderValue::try_from(&request_id).expect("an id is printable ASCII");
    // For the node that the request may be passed on to.
    request.headers_mut().insert(REQUEST_ID, header.clone());
    let (method, pattern) = (method(request.method()), request.extensions().get::<MatchedPath>().cloned());
    let route = pattern.as_ref().map_or("other", MatchedPath::as_str);
    let from_node = request.extensions().get::<FromNode>().map(|_| true);

    // At the highest level, so that a line of any level has the ids.
    let span = tracing::error_span!("request", request_id, owner = Empty, token_id = Empty, session_id = Empty);
    let began = Instant::now();
    let mut response = next.run(request).instrument(span.clone()).await;
    let (status, took) = (response.status().as_u16(), began.elapsed());
    if from_node.is_none() {
        app.runtime.metrics.request(method, route, status, took);
    }
    if status >= 400 || !PROBES.contains(&route) {
        let duration_ms = took.as_micros() as f64 / 1000.0;
        span.in_scope(|| tracing::info!(target: ACTIVITY, method, route, status, duration_ms, from_node, "request"));
    }
    response.headers_mut().insert(REQUEST_ID, header);
    response
}

fn given_id(request: &Request) -> Option<String> {
    let id = request.headers().get(REQUEST_ID)?.to_str().ok()?;
    let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:=+/".contains(&byte));
    let is_secret = id.contains(chance::TOKEN_PREFIX) || presented(request.headers()) == Some(id.as_bytes());
    (is_plain && !is_secret && (1..=MAX_ID_BYTES).contains(&id.len())).then(|| id.to_owned())
}

fn method(method: &Method) -> &'static str {
    METHODS.into_iter().find(|known| *known == method.as_str()).unwrap_or("other")
}

/// Names the caller in this request's lines.
pub fn note_caller(caller: &Caller) {
    Span::current().record("owner", &caller.owner).record("token_id", caller.token_id.as_str());
}

/// Names the session in this request's lines, once it is known to exist.
pub fn note_session(session_id: &SessionId) {
    Span::current().record("session_id", session_id.as_str());
}
