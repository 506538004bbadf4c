//! Gives the pictures of an event. Events only describe theirs, so that streams stay small.

use axum::Json;
use axum::extract::State;
use sayso_core::api::Session;
use sayso_core::event::Event;
use sayso_core::message::Image;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::http::Shared;
use crate::http::access::{Allowed, ToRead};
use crate::http::error::{ApiError, Result};
use crate::http::input::Query;
use crate::store::Span;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ImageQuery {
    /// The `seq` of an event.
    seq: u64,
}

#[derive(Serialize, ToSchema)]
pub struct ImageList {
    images: Vec<Image>,
}

/// Gives the images of a `user_message` or a `tool_result`.
#[utoipa::path(get, path = "/sessions/{id}/images", params(ImageQuery), responses((status = 200, description = "In the event's order.", body = ImageList)))]
pub async fn list_images(
    State(app): Shared,
    allowed: Allowed<ToRead, Session>,
    Query(ImageQuery { seq }): Query<ImageQuery>,
) -> Result<Json<ImageList>> {
    if !(1..=allowed.thing.last_seq).contains(&seq) {
        return Err(ApiError::not_found("event", seq));
    }
    let span = Span { before: seq + 1, ..Span::after(seq - 1) };
    let (mut records, _) = app.runtime.store.records(&allowed.thing.session_id, span).await?;
    let images = match records.pop().map(|record| record.event) {
        Some(Event::UserMessage { images, .. }) => images,
        Some(Event::ToolResult { result, .. }) => result.images,
        _ => Vec::new(),
    };
    Ok(Json(ImageList { images }))
}
