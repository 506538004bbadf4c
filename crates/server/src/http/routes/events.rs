//! A session's events, as a stream or in pages, and the feed of all sessions.

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use sayso_core::api::{EventList, EventQuery, FeedItem, Session, SessionEvent};

use crate::http::access::{Allowed, ToRead};
use crate::http::error::{ApiError, Result};
use crate::http::input::{Query, accepts, page};
use crate::http::stream::{FeedReader, SessionReader, check_cursor, respond};
use crate::http::{App, Shared};
use crate::store::Span;

const DEFAULT_PAGE: u32 = 1000;
const PAGE_BYTES: usize = 16 * 1024 * 1024;

/// A session's history, then its live events.
#[utoipa::path(
    get,
    path = "/sessions/{id}/events",
    params(EventQuery, ("Last-Event-ID" = Option<u64>, Header, description = "The last `seq` that the client has.")),
    responses((status = 200, description = "A stream, or with `Accept: application/json` a page.", content(
        (SessionEvent = "text/event-stream"),
        (EventList = "application/json"),
    ))),
)]
pub async fn session_events(
    State(app): Shared,
    allowed: Allowed<ToRead, Session>,
    headers: HeaderMap,
    Query(mut query): Query<EventQuery>,
) -> Result<Response> {
    // A browser that reconnects repeats its first URL, so the header is the newer of the two.
    if let Some(last) = headers.get("last-event-id").filter(|last| !last.is_empty()) {
        let seq = last.to_str().ok().and_then(|seq| seq.trim().parse().ok());
        query.after = Some(seq.ok_or_else(|| ApiError::invalid("`Last-Event-ID` must be the `seq` of an event"))?);
    }
    if accepts(&headers, "application/json") && !accepts(&headers, "text/event-stream") {
        return Ok(Json(event_page(&app, &allowed.thing, query).await?).into_response());
    }
    if query.before.is_some() || query.limit.is_some() || query.cursor.is_some() {
        let error = ApiError::invalid("`before`, `limit` and `cursor` are for pages, not for the stream");
        return Err(error.hint("send `Accept: application/json`"));
    }
    let is_watched = allowed.caller.owner == allowed.thing.owner && query.watching != Some(false);
    let reader =
        SessionReader::open(app.runtime.clone(), allowed.thing.session_id, query.after.unwrap_or(0), None).await?;
    Ok(respond(&app, allowed.caller, reader.watched(is_watched).frames()))
}

/// With `before` alone, pages run backwards from there.
async fn event_page(app: &App, session: &Session, query: EventQuery) -> Result<EventList> {
    let page = page(query.limit.or(Some(DEFAULT_PAGE)), query.cursor.as_deref())?;
    let cursor = page.after.map(i64::unsigned_abs);
    let from_end = query.before.is_some() && query.after.is_none();
    let (after, before) =
        if from_end { (None, cursor.or(query.before)) } else { (cursor.or(query.after), query.before) };
    let (after, before) = (after.unwrap_or(0), before.unwrap_or(u64::MAX));
    check_cursor(after, session.last_seq)?;

    let span = Span { after, before, from_end, count: page.limit as usize, bytes: PAGE_BYTES };
    let (records, more) = app.runtime.store.records(&session.session_id, span).await?;
    let edge = if from_end { records.first() } else { records.last() };
    let next_cursor = edge.filter(|_| more).map(|record| record.seq.to_string());
    let events = records.into_iter().map(|record| SessionEvent::stored(&session.session_id, record)).collect();
    Ok(EventList { events, next_cursor })
}

/// A snapshot of all that the caller may see, then every change to it.
#[utoipa::path(get, path = "/events", responses((status = 200, description = "A stream.", body = FeedItem, content_type = "text/event-stream")))]
pub async fn feed(State(app): Shared, allowed: Allowed<ToRead>) -> Result<Response> {
    let reader = FeedReader::open(app.clone(), allowed.sight()).await?;
    Ok(respond(&app, allowed.caller, reader.frames()))
}
