//! Lists executors.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use sayso_core::api::{ExecutorList, PageQuery};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::http::access::{Allowed, ToRead};
use crate::http::input::Query;
use crate::http::{App, Shared};

pub fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(list_executors))
}

/// The executors, and the sandbox that each can give.
#[utoipa::path(get, path = "/executors", params(PageQuery), responses((status = 200, description = "All of them.", body = ExecutorList)))]
pub async fn list_executors(State(app): Shared, allowed: Allowed<ToRead>, _: Query<PageQuery>) -> Json<ExecutorList> {
    Json(ExecutorList { executors: app.runtime.executors.describe(&allowed.sight()), next_cursor: None })
}
