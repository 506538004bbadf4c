//! Lists, marks and restores checkpoints.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use sayso_core::api::{Checkpoint, CheckpointList, NewCheckpoint, PageQuery, RestoreRequest, Session};
use sayso_core::event::{Event, Record, Restore};
use sayso_core::id::{CheckpointId, SessionId, SnapshotId, ToolCallId};
use sayso_core::operation::snapshot::Take;
use sayso_core::session::{Decided, History, Input, Refusal};

use crate::chance;
use crate::http::access::{Allowed, ToRead, ToWork};
use crate::http::error::{ApiError, Result};
use crate::http::input::{Query, page};
use crate::http::once::{Post, receipting};
use crate::http::{App, Shared};
use crate::runtime::Fault;
use crate::store::{Claim, Span};

const MAX_LABEL_CHARS: usize = 500;

/// Lists a session's checkpoints, oldest first.
///
/// There is one before and after each turn, one before each restore, and those that were asked for.
#[utoipa::path(get, path = "/sessions/{id}/checkpoints", params(PageQuery), responses((status = 200, description = "A page.", body = CheckpointList)))]
pub async fn list_checkpoints(
    State(app): Shared,
    allowed: Allowed<ToRead, Session>,
    Query(query): Query<PageQuery>,
) -> Result<Json<CheckpointList>> {
    let page = page(query.limit, query.cursor.as_deref())?;
    let history = app.history(&allowed.thing.session_id).await?;
    let skipped = page.after.map_or(0, |after| usize::try_from(after).unwrap_or(usize::MAX));
    let mut rest = history.checkpoints().skip(skipped);
    let checkpoints: Vec<Checkpoint> = rest.by_ref().take(page.limit as usize).collect();
    let next_cursor = rest.next().map(|_| (skipped + checkpoints.len()).to_string());
    Ok(Json(CheckpointList { checkpoints, next_cursor }))
}

/// Marks a checkpoint now.
#[utoipa::path(post, path = "/sessions/{id}/checkpoints", request_body = NewCheckpoint, responses((status = 201, description = "Made.", body = Checkpoint)))]
pub async fn create_checkpoint(
    State(app): Shared,
    allowed: Allowed<ToWork, Session>,
    Post(NewCheckpoint { label }, claim): Post<NewCheckpoint>,
) -> Result<(StatusCode, Json<Checkpoint>)> {
    if label.as_ref().is_some_and(|label| label.chars().count() > MAX_LABEL_CHARS) {
        return Err(ApiError::invalid(format!("`label` is longer than {MAX_LABEL_CHARS} characters")));
    }
    let made = |decided: &Decided| {
        decided.records.iter().find_map(|record| Checkpoint::requested(&decided.state.session_id, record))
    };
    let (runtime, session_id) = (&app.runtime, &allowed.thing.session_id);
    let create = async {
        let state = runtime.state(session_id).await?;
        state.check_takes_orders().map_err(Fault::from)?;
        let take = Take { place: runtime.place(&state.origin), session_id: session_id.clone() };
        let snapshot = runtime.operate(&state.origin.executor, take).await?;
        let decided =
            runtime.submit(session_id, Input::Checkpoint { label, snapshot }, receipting(claim.as_ref(), made)).await?;
        made(&decided).ok_or(Fault::DriverFailed.into())
    };
    Ok((StatusCode::CREATED, Json(app.once(claim.as_ref(), create).await?)))
}

/// Goes back to a checkpoint.
///
/// Only what the session has changed since is taken back. A file that someone else has changed too gives 409
/// `conflict`, and a turn that is using the workspace 409 `in_use`.
#[utoipa::path(post, path = "/sessions/{id}/checkpoints/{checkpoint_id}/restore", request_body = RestoreRequest, responses((status = 200, description = "Done.", body = Session)))]
pub async fn restore(
    State(app): Shared,
    allowed: Allowed<ToWork, Session>,
    Path((_, checkpoint_id)): Path<(String, String)>,
    Post(request, claim): Post<RestoreRequest>,
) -> Result<Json<Session>> {
    let session_id = &allowed.thing.session_id;
    let begun =
        app.once(claim.as_ref(), begin(&app, session_id, checkpoint_id.into(), request, claim.as_ref())).await?;
    let channel = app.runtime.hub.channel(session_id);
    let (mut picture, mut seq) = (channel.subscribe(), begun);
    loop {
        for Record { seq: read, event, .. } in app.runtime.store.records(session_id, Span::after(seq)).await?.0 {
            match event {
                Event::Restored { .. } => return Ok(Json(app.runtime.state(session_id).await?.session())),
                Event::RestoreFailed { problem } => return Err(Fault::Executor(problem).into()),
                _ => seq = read,
            }
        }
        if picture
            .wait_for(|picture| picture.last_seq() > seq || picture.purged)
            .await
            .is_ok_and(|picture| picture.purged)
        {
            return Err(Fault::NoSession.into());
        }
    }
}

/// Gives the `seq` after which the outcome will come.
async fn begin(
    app: &App,
    id: &SessionId,
    checkpoint_id: CheckpointId,
    request: RestoreRequest,
    claim: Option<&Claim>,
) -> Result<u64> {
    let state = app.runtime.state(id).await?;
    let (files, history) = (request.files.unwrap_or(true), request.history.unwrap_or(!state.is_outside()));
    if history && state.is_outside() {
        let error = ApiError::invalid("an outside agent keeps its own history, which cannot be taken back");
        return Err(error.hint("restore the files alone, or fork the session at that checkpoint"));
    }
    if !files && !history {
        return Err(ApiError::invalid("with `files` and `history` both false there is nothing to restore"));
    }
    state.check_takes_orders().map_err(Fault::from)?;
    let point = app.point(id, &checkpoint_id).await?;
    let origin = &state.origin;
    if state.turn_id().is_some()
        || files && app.runtime.store.is_in_use(&origin.executor, &origin.workspace.path).await?
    {
        return Err(Fault::from(Refusal::Busy).into());
    }
    let changes = if files { point.changes } else { Vec::new() };
    let (change_id, force) = (chance::ids().fresh(), request.force.unwrap_or_default());
    let restore = Restore { checkpoint_id, to_seq: point.seq, files, history, force, change_id, changes };
    // A refusal that can be foreseen leaves no trace in the log.
    if !restore.changes.is_empty() {
        app.runtime.operate(&origin.executor, app.runtime.revert(&state, &restore, true)).await?;
    }
    let seen_seq = point.last_seq;
    app.runtime.submit(id, Input::Restore { restore, seen_seq }, receipting(claim, move |_| seen_seq)).await?;
    Ok(seen_seq)
}

/// A checkpoint, and all that its session's tree has done to the files since.
pub struct Point {
    pub seq: u64,
    pub snapshot: Option<SnapshotId>,
    pub changes: Vec<ToolCallId>,
    last_seq: u64,
}

impl App {
    pub(super) async fn point(&self, session_id: &SessionId, checkpoint_id: &CheckpointId) -> Result<Point> {
        let history = self.history(session_id).await?;
        let (seq, snapshot) =
            history.find(checkpoint_id).ok_or_else(|| ApiError::not_found("checkpoint", checkpoint_id))?;
        let mut changes: Vec<ToolCallId> = history.changes_after(seq).collect();
        let mut descendants: Vec<SessionId> = history.children_after(seq).collect();
        while let Some(child) = descendants.pop() {
            let history = self.history(&child).await?;
            changes.extend(history.changes_after(0));
            descendants.extend(history.children_after(0));
        }
        Ok(Point { seq, snapshot, changes, last_seq: history.last_seq() })
    }

    async fn history(&self, session_id: &SessionId) -> Result<History> {
        let mut history = History::new(session_id.clone());
        self.runtime.store.read_log(session_id, |record| history.apply(record)).await?;
        Ok(history)
    }
}
