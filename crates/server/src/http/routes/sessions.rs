//! Lists, changes and closes sessions.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use sayso_core::api::{CloseQuery, Role, Session, SessionList, SessionPatch, SessionQuery, SessionStatus};
use sayso_core::operation::workspace::Unsaved;
use sayso_core::session::{Input, Refusal};
use sayso_core::text::first_line;
use tokio::time::timeout;

use super::agents::check_plan_mode;
use crate::http::access::{Allowed, ToRead, ToWork};
use crate::http::error::{ApiError, Result};
use crate::http::input::{JsonBody, Query, page};
use crate::http::{App, Shared};
use crate::runtime::Fault;
use crate::store::Leftover;

const MAX_TITLE_CHARS: usize = 500;
const MAX_STEPS: u32 = 100_000;
const MAX_ENV_BYTES: usize = 120 * 1024;
/// Longer than a cancel waits for the executor.
const CLOSE_PATIENCE: Duration = Duration::from_secs(30);
const CHECK_PATIENCE: Duration = Duration::from_secs(60);
const REMOVAL_PATIENCE: Duration = Duration::from_secs(15);
const JUDGING_PATIENCE: Duration = Duration::from_secs(10);

/// Lists sessions, newest first.
#[utoipa::path(get, path = "/sessions", params(SessionQuery), responses((status = 200, description = "A page.", body = SessionList)))]
pub async fn list_sessions(
    State(app): Shared,
    allowed: Allowed<ToRead>,
    Query(query): Query<SessionQuery>,
) -> Result<Json<SessionList>> {
    let page = page(query.limit, query.cursor.as_deref())?;
    let listed = app.runtime.store.sessions(allowed.sight(), query, page).await?;
    Ok(Json(SessionList { next_cursor: listed.next_cursor(), sessions: listed.items }))
}

/// Gives a session.
#[utoipa::path(get, path = "/sessions/{id}", responses((status = 200, description = "The session.", body = Session)))]
pub async fn get_session(allowed: Allowed<ToRead, Session>) -> Json<Session> {
    Json(allowed.thing)
}

/// Changes a session.
///
/// A new policy or plan mode applies to the requests that wait, too.
#[utoipa::path(patch, path = "/sessions/{id}", request_body = SessionPatch, responses((status = 200, description = "Changed.", body = Session)))]
pub async fn update_session(
    State(app): Shared,
    allowed: Allowed<ToWork, Session>,
    JsonBody(patch): JsonBody<SessionPatch>,
) -> Result<Json<Session>> {
    check_options(patch.title.as_deref(), patch.max_steps, patch.env.as_ref())?;
    app.check_model(allowed.thing.is_outside(), patch.model.as_deref())?;
    app.check_budget(
        allowed.thing.is_outside(),
        patch.budget_usd.or(allowed.thing.budget_usd),
        patch.model.as_ref().unwrap_or(&allowed.thing.model),
    )?;
    let (runtime, id) = (&app.runtime, &allowed.thing.session_id);
    if let Some(spec) = runtime.settings.current().agent(&allowed.thing.agent) {
        check_plan_mode(&spec, patch.plan_mode)?;
    }
    let changes_verdicts = patch.approval_policy.is_some() || patch.plan_mode.is_some();
    let session = runtime.submit(id, Input::Update(patch), None).await?.state.session();
    // Without an executor the requests simply go on waiting for a person.
    if changes_verdicts
        && session.pending > 0
        && matches!(timeout(JUDGING_PATIENCE, runtime.judge_again(id)).await, Ok(Ok(())))
    {
        return Ok(Json(runtime.store.session(id).await?.unwrap_or(session)));
    }
    Ok(Json(session))
}

/// Closes a session.
///
/// Its turns are cancelled, and the reply comes once their commands have stopped. A workspace that Sayso made
/// goes with it; if that holds unsaved work, the reply is 409 `unsaved_work` and nothing is changed.
#[utoipa::path(delete, path = "/sessions/{id}", params(CloseQuery), responses((status = 200, description = "Closed.", body = Session)))]
pub async fn close_session(
    State(app): Shared,
    allowed: Allowed<ToWork, Session>,
    Query(query): Query<CloseQuery>,
) -> Result<Json<Session>> {
    let (runtime, id) = (&app.runtime, &allowed.thing.session_id);
    if allowed.thing.parent_id.is_some() {
        return Err(Fault::from(Refusal::Subagent).into());
    }
    runtime.check_held(&allowed.thing.executor)?;
    let (purge, force) = (query.purge == Some(true), query.force == Some(true));
    if allowed.thing.workspace.is_kept() && !force {
        check_saved(&app, &allowed.thing, purge).await?;
    }
    let channel = runtime.hub.channel(id);
    let mut picture = channel.subscribe();
    let close = async {
        let mut session = allowed.thing.clone();
        if session.status != SessionStatus::Closed {
            session = runtime.submit(id, Input::Close { by: allowed.person() }, None).await?.state.session();
        }
        while session.status != SessionStatus::Closed {
            drop(picture.wait_for(|picture| picture.last_seq() > session.last_seq).await);
            session = runtime.store.session(id).await?.ok_or(Fault::NoSession)?;
        }
        Ok::<_, ApiError>(session)
    };
    let session = timeout(CLOSE_PATIENCE, close).await.map_err(|_| {
        ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "still_closing", "the session has not closed yet").retry_after(1)
    })??;
    let (executor, path) = (session.executor.clone(), purge.then(|| session.workspace_path.clone()));
    let (releasing, leftover) = (runtime.clone(), Leftover { session_id: id.clone(), executor, purge: path, force });
    // A slow removal goes on after the reply.
    let release = tokio::spawn(async move { releasing.release_workspace(leftover).await });
    if let Ok(Ok(released)) = timeout(REMOVAL_PATIENCE, release).await {
        released?;
    }
    if purge {
        // Nobody wipes their own tracks from the decision log.
        runtime.store.purge(id.clone(), allowed.caller.role == Role::Admin).await?;
        channel.mark_purged();
    }
    Ok(Json(session))
}

/// With its executor away a session may close, since its workspace stays listed until it is known to be saved.
async fn check_saved(app: &App, session: &Session, purge: bool) -> Result<()> {
    let unsaved = app.runtime.operate(&session.executor, Unsaved { session_id: session.session_id.clone() });
    match timeout(CHECK_PATIENCE, unsaved).await.unwrap_or(Err(Fault::ExecutorAway)) {
        Ok(Some(work)) => {
            let error = ApiError::new(StatusCode::CONFLICT, "unsaved_work", format!("the workspace holds {work}"));
            Err(error.hint("keep it with `sayso apply`, `publish` or `download`, or give it up with `force`"))
        }
        Ok(None) => Ok(()),
        Err(Fault::ExecutorAway) if !purge => Ok(()),
        Err(fault) => Err(fault.into()),
    }
}

/// Checks what can be given both when a session is made and later.
pub fn check_options(
    title: Option<&str>,
    max_steps: Option<u32>,
    env: Option<&BTreeMap<String, String>>,
) -> Result<()> {
    if title.is_some_and(|title| title.chars().count() > MAX_TITLE_CHARS) {
        return Err(ApiError::invalid(format!("`title` is longer than {MAX_TITLE_CHARS} characters")));
    }
    if max_steps.is_some_and(|steps| !(1..=MAX_STEPS).contains(&steps)) {
        return Err(ApiError::invalid(format!("`max_steps` must be from 1 to {MAX_STEPS}")));
    }
    let variables = || env.into_iter().flatten();
    if let Some((name, _)) =
        variables().find(|(name, value)| name.is_empty() || name.contains(['=', '\0']) || value.contains('\0'))
    {
        let name = first_line(name, 80);
        return Err(ApiError::invalid(format!("`env`: {name:?} must be a name with no `=`, and hold no NUL")));
    }
    if variables().map(|(name, value)| name.len() + value.len() + 2).sum::<usize>() > MAX_ENV_BYTES {
        return Err(ApiError::invalid(format!("`env` is larger than {MAX_ENV_BYTES} bytes")));
    }
    Ok(())
}
