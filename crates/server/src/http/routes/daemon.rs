//! The daemon's own state.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use sayso_core::api::{Health, SessionStatus, Status};
use tokio::time::timeout;

use crate::http::Shared;
use crate::http::access::{Allowed, ToAdminister};
use crate::http::error::{ApiError, Result};
use crate::http::openapi::document;
use crate::runtime::{Fault, LOCAL};
use crate::store::{Sight, StoreError};

const STORE_PATIENCE: Duration = Duration::from_secs(3);
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Whether the daemon runs.
#[utoipa::path(get, path = "/healthz", responses((status = 200, description = "It runs.", body = Health)))]
pub async fn healthz() -> Json<Health> {
    Json(Health { status: "ok".to_owned(), version: VERSION.to_owned() })
}

/// Whether the daemon can take work.
///
/// It can if it is not stopping, its database takes a write within three seconds, and its own executor, if it should
/// have one, is attached.
#[utoipa::path(get, path = "/readyz", responses((status = 200, description = "It can.", body = Health)))]
pub async fn readyz(State(app): Shared) -> Result<Json<Health>> {
    if *app.stopping.borrow() {
        return Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "stopping", "the daemon is stopping"));
    }
    app.runtime.cluster.iter().try_for_each(|cluster| cluster.check_in_touch())?;
    let flushed = timeout(STORE_PATIENCE, app.runtime.store.flush()).await;
    flushed.unwrap_or_else(|_| Err(StoreError::Unavailable("it does not answer".to_owned())))?;
    if app.has_executor && app.runtime.executors.link(LOCAL).is_none() {
        return Err(Fault::ExecutorAway.into());
    }
    Ok(healthz().await)
}

/// This document.
#[utoipa::path(get, path = "/openapi.json", responses((status = 200, description = "OpenAPI 3.1.", body = Object)))]
pub async fn openapi() -> Json<serde_json::Value> {
    Json(document())
}

/// What runs, and with which providers.
#[utoipa::path(get, path = "/status", responses((status = 200, description = "The daemon's state.", body = Status)))]
pub async fn status(State(app): Shared, _: Allowed<ToAdminister>) -> Result<Json<Status>> {
    let runtime = &app.runtime;
    Ok(Json(Status {
        version: VERSION.to_owned(),
        pid: std::process::id(),
        started_at: app.started_at,
        database: runtime.store.database.clone(),
        nodes: runtime.cluster.iter().flat_map(|cluster| cluster.describe_nodes()).collect(),
        default_model: runtime.models.default_model(),
        providers: runtime.models.providers(),
        executors: runtime.executors.describe(&Sight::Everyone),
        running_sessions: runtime.store.count_sessions(SessionStatus::Running).await?,
        pending_interactions: runtime.store.count_pending().await?,
        settings_error: runtime.settings.error(),
    }))
}
