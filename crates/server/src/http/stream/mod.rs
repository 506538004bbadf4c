//! Server-sent events. A stream is read from its source only as fast as its client takes it.

mod feed;
mod session;

use std::convert::Infallible;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt, future, stream};
use sayso_core::api::Caller;
use serde::Serialize;
use tokio::time::timeout;

pub use self::feed::FeedReader;
pub use self::session::{SessionReader, check_cursor};
use super::App;
use super::error::ApiError;

const HEARTBEAT: Duration = Duration::from_secs(15);
const COMMENT: Bytes = Bytes::from_static(b":\n\n");

/// Whole events, to be written together.
#[derive(Default)]
pub struct Frames(Vec<u8>);

impl Frames {
    /// JSON holds no line break, so no text can end a frame or forge one.
    fn push(&mut self, id: Option<u64>, tagged: &impl Serialize) {
        let Ok(data) = serde_json::to_string(tagged) else { return };
        // Serde writes the tag first: `{"type":"…"`.
        let kind = data.split('"').nth(3).unwrap_or_default();
        let id = id.map(|seq| format!("id: {seq}\n")).unwrap_or_default();
        for part in ["event: ", kind, "\n", &id, "data: ", &data, "\n\n"] {
            self.0.extend_from_slice(part.as_bytes());
        }
    }

    /// Says why the stream is about to end. It has no id, so a client that reconnects loses nothing.
    fn failure(error: ApiError) -> Self {
        let problem = error.problem();
        let mut frames = Self::default();
        frames
            .push(None, &serde_json::json!({"type": "stream_error", "code": problem.code, "message": problem.message}));
        frames
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The stream ends when the daemon stops or the caller's token lapses.
pub fn respond(app: &Arc<App>, caller: Caller, frames: impl Stream<Item = Frames> + Send + 'static) -> Response {
    let over = future::select(Box::pin(app.clone().stopped()), Box::pin(app.clone().token_lapsed(caller)));
    let frames: Pin<Box<dyn Stream<Item = Frames> + Send>> = Box::pin(frames);
    let chunks = stream::unfold(frames, async |mut frames| match timeout(HEARTBEAT, frames.next()).await {
        Ok(next) => Some((Bytes::from(next?.0), frames)),
        Err(_) => Some((COMMENT, frames)),
    });
    // The opening comment makes proxies pass the headers on at once.
    let body = stream::iter([COMMENT]).chain(chunks).take_until(over).map(Ok::<_, Infallible>);
    let headers = [
        (header::CONTENT_TYPE.as_str(), "text/event-stream"),
        (header::CACHE_CONTROL.as_str(), "no-cache, no-transform"),
        ("x-accel-buffering", "no"),
    ];
    (headers, Body::from_stream(body)).into_response()
}
