//! Serves the metrics.

use std::time::Duration;

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use tokio::time::timeout;

use crate::clock;
use crate::http::Shared;
use crate::http::access::{Allowed, ToMonitor};
use crate::store::Sight;

/// Within Prometheus's default of 10 seconds for a scrape.
const STORE_PATIENCE: Duration = Duration::from_secs(5);

/// Gives this node's metrics, and those of the database that all nodes share.
#[utoipa::path(get, path = "/metrics", responses(
    (status = 200, description = "Prometheus's text format.", body = String, content_type = "text/plain"),
))]
pub async fn metrics(State(app): Shared, _: Allowed<ToMonitor>) -> impl IntoResponse {
    let runtime = &app.runtime;
    let census = timeout(STORE_PATIENCE, runtime.store.census()).await.ok();
    let census =
        census.and_then(|read| read.inspect_err(|fault| tracing::warn!("some metrics are left out: {fault}")).ok());
    let text = runtime.metrics.render(census.as_ref(), &runtime.executors.describe(&Sight::Everyone), clock::now());
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}
