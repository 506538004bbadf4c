//! What nodes say to each other over HTTP. It is no part of the API, and needs a node's key.

mod forward;
mod recording;

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, Path, Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::{StreamExt, stream};
use sayso_core::api::{Caller, Problem};
use sayso_core::id::SessionId;
use sayso_core::protocol::MAX_MESSAGE_BYTES;
use serde_json::Value;

pub use self::forward::{Elsewhere, forward};
use super::error::{ApiError, Result};
use super::{App, Shared};
use crate::runtime::Fault;
use crate::runtime::cluster::{KEY_HEADER, TO_HEADER};
use crate::runtime::live::Copied;

/// Whom the node that passes a request on has found its token to stand for.
const CALLER_HEADER: &str = "sayso-caller";

/// Marks a request from another node, which has checked its host and its token already.
#[derive(Clone, Copy)]
pub struct FromNode;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/cluster/sessions/{id}/live", get(live))
        .route("/cluster/sessions/{id}/judge", post(judge))
        .route("/cluster/executors/{name}/operations/{operation}", post(operate))
        .layer(DefaultBodyLimit::max(MAX_MESSAGE_BYTES))
        .route_layer(from_fn(nodes_only))
}

pub async fn recognise(State(app): Shared, request: Request, next: Next) -> Result<Response> {
    let (mut parts, body) = request.into_parts();
    let header = |name| parts.headers.get(name).map(|value| value.as_bytes());
    if let (Some(cluster), Some(key)) = (&app.runtime.cluster, header(KEY_HEADER)) {
        if !cluster.recognises(key, header(TO_HEADER).unwrap_or_default()) {
            return Err(misdirected());
        }
        if let Some(caller) = header(CALLER_HEADER) {
            parts.extensions.insert(serde_json::from_slice::<Caller>(caller).map_err(|_| misdirected())?);
        }
        parts.extensions.insert(FromNode);
    }
    Ok(next.run(Request::from_parts(parts, body)).await)
}

/// Nothing was done, and the sender is to look at the register again.
fn misdirected() -> ApiError {
    ApiError::new(StatusCode::MISDIRECTED_REQUEST, "misdirected", "this node is not the one for this request")
}

async fn nodes_only(request: Request, next: Next) -> Response {
    match request.extensions().get::<FromNode>() {
        Some(FromNode) => next.run(request).await,
        None => ApiError::no_route(&request).into_response(),
    }
}

/// One line for each change of the session's picture. A slow node gets fewer and larger ones.
async fn live(State(app): Shared, Path(session_id): Path<SessionId>) -> Body {
    let channel = app.runtime.hub.channel(&session_id);
    let mut picture = channel.subscribe();
    picture.mark_changed();
    let lines = stream::unfold((channel, picture, Copied::default()), async |(channel, mut picture, mut copied)| {
        picture.changed().await.ok()?;
        let mut line = serde_json::to_vec(&copied.catch_up(&picture.borrow_and_update())).ok()?;
        line.push(b'\n');
        Some((Ok::<_, Infallible>(line), (channel, picture, copied)))
    });
    Body::from_stream(lines.take_until(app.stopped()))
}

async fn judge(State(app): Shared, Path(session_id): Path<SessionId>) -> Result<()> {
    match app.runtime.judge_again(&session_id).await {
        Err(fault) if fault.may_pass() || matches!(fault, Fault::Elsewhere(_)) => Err(fault.into()),
        Ok(()) | Err(_) => Ok(()),
    }
}

async fn operate(
    State(app): Shared,
    Path((executor, operation)): Path<(String, String)>,
    Json(body): Json<Value>,
) -> Result<Json<std::result::Result<Value, Problem>>> {
    let link = app.runtime.executors.link(&executor).ok_or(Fault::ExecutorAway)?;
    match link.operate_by_name(&operation, body).await {
        Ok(output) => Ok(Json(Ok(output))),
        Err(Fault::Executor(problem)) => Ok(Json(Err(problem))),
        Err(fault) => Err(fault.into()),
    }
}
