//! Starts, cancels and reports turns. A turn belongs to the daemon: hanging up does nothing to it.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use sayso_core::api::{
    Cancel, Cancelled, Delivery, Prompt, Prompted, Session, SessionEvent, Turn, TurnList, TurnQuery, TurnStatus,
};
use sayso_core::event::Event;
use sayso_core::id::TurnId;
use sayso_core::image;
use sayso_core::message::Image;
use sayso_core::session::{Decided, Input, Said};

use crate::http::Shared;
use crate::http::access::{Allowed, ToRead, ToWork};
use crate::http::error::{ApiError, Result};
use crate::http::input::{Query, accepts, page, too_large};
use crate::http::once::{Post, receipting};
use crate::http::stream::{SessionReader, respond};
use crate::runtime::Fault;

const MAX_IMAGES: usize = 20;
const MAX_PROMPT_BYTES: usize = 4 * 1024 * 1024;

/// Starts a turn, or queues it behind the running one.
#[utoipa::path(post, path = "/sessions/{id}/prompt", request_body = Prompt, responses(
    (status = 202, description = "Stored.", body = Prompted),
    (status = 200, description = "With `Accept: text/event-stream`: the turn's events, to its end.", body = SessionEvent, content_type = "text/event-stream"),
))]
pub async fn prompt(
    State(app): Shared,
    allowed: Allowed<ToWork, Session>,
    headers: HeaderMap,
    Post(Prompt { prompt: text, images, delivery }, claim): Post<Prompt>,
) -> Result<Response> {
    if text.trim().is_empty() {
        return Err(ApiError::invalid("`prompt` is empty"));
    }
    if text.len() > MAX_PROMPT_BYTES {
        return Err(too_large("`prompt`", MAX_PROMPT_BYTES));
    }
    check_images(&images)?;
    let said = Said { text, images };
    let input = match delivery {
        Some(Delivery::Steer) => Input::Steer { said, by: allowed.person() },
        Some(Delivery::Queue) | None => Input::Prompt(said),
    };
    let session_id = allowed.thing.session_id;
    let submit = async {
        let decided = app.runtime.submit(&session_id, input, receipting(claim.as_ref(), prompted)).await?;
        prompted(&decided).ok_or(Fault::DriverFailed.into())
    };
    let prompted = app.once(claim.as_ref(), submit).await?;
    if !accepts(&headers, "text/event-stream") {
        return Ok((StatusCode::ACCEPTED, Json(prompted)).into_response());
    }
    let reader = SessionReader::open(app.runtime.clone(), session_id, prompted.seq - 1, Some(prompted.turn_id)).await?;
    let is_watched = allowed.caller.owner == allowed.thing.owner;
    Ok(respond(&app, allowed.caller, reader.watched(is_watched).frames()))
}

fn check_images(images: &[Image]) -> Result<()> {
    if images.len() > MAX_IMAGES {
        return Err(ApiError::invalid(format!("a prompt holds at most {MAX_IMAGES} images")));
    }
    images.iter().enumerate().try_for_each(|(index, picture)| {
        image::check(picture).map_err(|fault| ApiError::invalid(format!("images[{index}]: {fault}")).code("bad_image"))
    })
}

/// The prompt's own event is the first of these in its commit: an earlier turn may start in it only afterwards.
fn prompted(decided: &Decided) -> Option<Prompted> {
    let first = decided.records.iter().find(|record| {
        matches!(
            record.event,
            Event::TurnQueued { .. } | Event::TurnStarted | Event::SteerQueued { .. } | Event::UserMessage { .. }
        )
    })?;
    let turn_id = first.turn_id.clone()?;
    let status = if matches!(first.event, Event::TurnQueued { .. }) { TurnStatus::Queued } else { TurnStatus::Running };
    Some(Prompted { turn_id, status, seq: first.seq })
}

/// Cancels one turn, or all of them.
#[utoipa::path(post, path = "/sessions/{id}/cancel", request_body = Cancel, responses((status = 202, description = "Stored.", body = Cancelled)))]
pub async fn cancel(
    State(app): Shared,
    allowed: Allowed<ToWork, Session>,
    Post(Cancel { turn_id }, claim): Post<Cancel>,
) -> Result<(StatusCode, Json<Cancelled>)> {
    let submit = async {
        let input = Input::Cancel { turn_id, by: allowed.person() };
        let decided =
            app.runtime.submit(&allowed.thing.session_id, input, receipting(claim.as_ref(), cancelled)).await?;
        Ok(cancelled(&decided))
    };
    Ok((StatusCode::ACCEPTED, Json(app.once(claim.as_ref(), submit).await?)))
}

fn cancelled(decided: &Decided) -> Cancelled {
    let ends = decided.records.iter().filter(|record| {
        matches!(record.event, Event::TurnCancelling { .. } | Event::TurnEnded { status: TurnStatus::Cancelled, .. })
    });
    let mut turn_ids: Vec<TurnId> = ends.filter_map(|record| record.turn_id.clone()).collect();
    turn_ids.dedup();
    Cancelled { turn_ids }
}

/// Has the conversation summarised, now or at the running turn's next step.
///
/// `compacted` or `compaction_failed` follows on the session's stream.
#[utoipa::path(post, path = "/sessions/{id}/compact", request_body = Nothing, responses((status = 202, description = "Stored.", body = Session)))]
pub async fn compact(
    State(app): Shared,
    allowed: Allowed<ToWork, Session>,
    Post(Nothing {}, claim): Post<Nothing>,
) -> Result<(StatusCode, Json<Session>)> {
    let session = |decided: &Decided| decided.state.session();
    let submit = async {
        Ok(session(
            &*app
                .runtime
                .submit(&allowed.thing.session_id, Input::Compact, receipting(claim.as_ref(), session))
                .await?,
        ))
    };
    Ok((StatusCode::ACCEPTED, Json(app.once(claim.as_ref(), submit).await?)))
}

#[derive(serde::Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}

/// Lists a session's turns, oldest first.
#[utoipa::path(get, path = "/sessions/{id}/turns", params(TurnQuery), responses((status = 200, description = "A page.", body = TurnList)))]
pub async fn list_turns(
    State(app): Shared,
    allowed: Allowed<ToRead, Session>,
    Query(query): Query<TurnQuery>,
) -> Result<Json<TurnList>> {
    let listed = app
        .runtime
        .store
        .turns(&allowed.thing.session_id, query.status, page(query.limit, query.cursor.as_deref())?)
        .await?;
    Ok(Json(TurnList { next_cursor: listed.next_cursor(), turns: listed.items }))
}

/// Gives a turn.
#[utoipa::path(get, path = "/sessions/{id}/turns/{turn_id}", responses((status = 200, description = "The turn.", body = Turn)))]
pub async fn get_turn(
    State(app): Shared,
    allowed: Allowed<ToRead, Session>,
    Path((_, turn_id)): Path<(String, String)>,
) -> Result<Json<Turn>> {
    let turn = app.runtime.store.turn(&allowed.thing.session_id, &turn_id.as_str().into()).await?;
    turn.map(Json).ok_or_else(|| ApiError::not_found("turn", turn_id))
}

/// Gives the session's last turn that was not withdrawn from the queue.
#[utoipa::path(get, path = "/sessions/{id}/result", responses((status = 200, description = "The turn.", body = Turn)))]
pub async fn get_result(State(app): Shared, allowed: Allowed<ToRead, Session>) -> Result<Json<Turn>> {
    let turn = app.runtime.store.last_turn(&allowed.thing.session_id).await?;
    turn.map(Json).ok_or_else(|| ApiError::new(StatusCode::NOT_FOUND, "no_turn", "the session has had no turn yet"))
}
