//! Holds an owner to a number of requests in a minute. The count is in the store, and each node draws on it in shares,
//! so the limit is the same behind any proxy and costs few writes.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::extract::{MatchedPath, Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::Response;
use sayso_core::api::Caller;
use sayso_core::time::Timestamp;

use super::cluster::FromNode;
use super::error::{ApiError, Result};
use super::{App, Shared, observe};
use crate::clock;

const WINDOW: Duration = Duration::from_secs(60);
const SHARES: u64 = 20;
/// Whatever an owner's scripts are doing, people can see and answer requests and stop turns, and machines stay attached.
const NEVER_LIMITED: [&str; 10] = [
    "/whoami",
    "/tokens/{id}",
    "/interactions",
    "/interactions/{id}",
    "/interactions/{id}/resolve",
    "/sessions/{id}/approve",
    "/sessions/{id}/cancel",
    "/events",
    "/executors/{name}/link",
    "/metrics",
];

/// By owner.
#[derive(Default)]
pub struct Rates(Mutex<HashMap<String, Arc<tokio::sync::Mutex<Share>>>>);

#[derive(Default)]
struct Share {
    left: u64,
    /// The owner's count on all nodes, as last seen.
    counted: u64,
    ends_at: Option<Timestamp>,
}

pub async fn check(State(app): Shared, request: Request, next: Next) -> Result<Response> {
    if let Some(caller) = request.extensions().get::<Caller>() {
        observe::note_caller(caller);
        let route = request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str);
        let limit = app.runtime.settings.current().limits.requests_per_minute(&caller.owner);
        // The node that passed it on has counted it.
        let counts = !NEVER_LIMITED.contains(&route) && request.extensions().get::<FromNode>().is_none();
        if let Some(limit) = limit.filter(|_| counts) {
            app.admit(&caller.owner, limit.into()).await?;
        }
    }
    Ok(next.run(request).await)
}

impl App {
    async fn admit(&self, owner: &str, limit: u64) -> Result<()> {
        let share = self.rates.share(owner);
        let mut share = share.lock().await;
        let now = clock::now();
        if share.ends_at.is_some_and(|end| end < now || end > now.plus(2 * WINDOW)) {
            *share = Share::default();
        }
        if share.left == 0 && share.counted < limit {
            let more = (limit / SHARES).clamp(1, limit - share.counted);
            match self.runtime.store.count_requests(owner.to_owned(), more, now, WINDOW).await {
                Ok((counted, ends_at)) => {
                    let left = more.saturating_sub(counted.saturating_sub(limit));
                    *share = Share { left, counted, ends_at: Some(ends_at) };
                }
                // While the store cannot be written, the node counts alone.
                Err(_) => {
                    *share = Share {
                        left: more,
                        counted: share.counted + more,
                        ends_at: share.ends_at.or(Some(now.plus(WINDOW))),
                    };
                }
            }
        }
        share.left =
            share.left.checked_sub(1).ok_or_else(|| too_many(limit, share.ends_at.unwrap_or(now).since(now)))?;
        Ok(())
    }
}

impl Rates {
    fn share(&self, owner: &str) -> Arc<tokio::sync::Mutex<Share>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(owner.to_owned()).or_default().clone()
    }
}

fn too_many(limit: u64, wait: Duration) -> ApiError {
    let seconds = (wait.as_secs() + 1).min(WINDOW.as_secs());
    ApiError::new(
        StatusCode::TOO_MANY_REQUESTS,
        "rate_limited",
        format!("this owner has made its {limit} requests for this minute"),
    )
    .hint(format!("try again in {seconds} s; an admin can raise `[limits] requests_per_minute`"))
    .retry_after(seconds)
}
