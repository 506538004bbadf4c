//! Tells what has been spent.

use axum::Json;
use axum::extract::State;
use jiff::civil::Date;
use sayso_core::api::{UsageList, UsageQuery};

use crate::http::Shared;
use crate::http::access::{Allowed, ToRead};
use crate::http::error::{ApiError, Result};
use crate::http::input::{Query, page};
use crate::store::UsageFilter;

/// Lists tokens and dollars by day, model and owner, newest first.
///
/// Purging a session leaves its spend here.
#[utoipa::path(get, path = "/usage", params(UsageQuery), responses((status = 200, description = "A page.", body = UsageList)))]
pub async fn list_usage(
    State(app): Shared,
    allowed: Allowed<ToRead>,
    Query(query): Query<UsageQuery>,
) -> Result<Json<UsageList>> {
    let page = page(query.limit, query.cursor.as_deref())?;
    let (since, until) = (day("since", query.since)?, day("until", query.until)?);
    let filter = UsageFilter { since, until, model: query.model, owner: query.owner };
    let (listed, total) = app.runtime.store.usage(allowed.sight(), filter, page).await?;
    Ok(Json(UsageList { next_cursor: listed.next_cursor(), usage: listed.items, total }))
}

fn day(name: &str, text: Option<String>) -> Result<Option<Date>> {
    let bad = |_| ApiError::invalid(format!("`{name}` must be a day such as 2027-01-31"));
    text.map(|text| Date::strptime("%Y-%m-%d", text).map_err(bad)).transpose()
}
