//! Lists and pins the workspaces that Sayso keeps, lists projects, and publishes a session's work.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use futures_util::{StreamExt, stream};
use sayso_core::api::{
    KeptWorkspace, PageQuery, ProjectList, Publish, Published, Session, SessionStatus, WorkspaceList, WorkspacePatch,
    WorkspaceQuery,
};
use sayso_core::operation::workspace::{Measure, Push, Unsaved};
use sayso_core::session::Refusal;

use super::source::check_ref;
use crate::http::access::{Allowed, ToRead, ToWork};
use crate::http::error::{ApiError, Result};
use crate::http::input::{JsonBody, Query, page};
use crate::http::once::Post;
use crate::http::{App, Shared};
use crate::runtime::{ASKED_AT_ONCE, Fault};

const MAX_MESSAGE_BYTES: usize = 60_000;

/// Lists the workspaces that Sayso made, newest first.
#[utoipa::path(get, path = "/workspaces", params(WorkspaceQuery), responses((status = 200, description = "A page.", body = WorkspaceList)))]
pub async fn list_workspaces(
    State(app): Shared,
    allowed: Allowed<ToRead>,
    Query(query): Query<WorkspaceQuery>,
) -> Result<Json<WorkspaceList>> {
    let page = page(query.limit, query.cursor.as_deref())?;
    let listed = app.runtime.store.workspaces(allowed.sight(), query, page).await?;
    let next_cursor = listed.next_cursor();
    let described = stream::iter(listed.items).map(|(session, pinned)| describe(&app, session, pinned));
    Ok(Json(WorkspaceList { workspaces: described.buffered(ASKED_AT_ONCE).collect().await, next_cursor }))
}

/// Pins a session's workspace, so that clean-up leaves it alone, or unpins it.
#[utoipa::path(patch, path = "/workspaces/{id}", request_body = WorkspacePatch, responses((status = 200, description = "Changed.", body = KeptWorkspace)))]
pub async fn pin_workspace(
    State(app): Shared,
    allowed: Allowed<ToWork, Session>,
    JsonBody(WorkspacePatch { pinned }): JsonBody<WorkspacePatch>,
) -> Result<Json<KeptWorkspace>> {
    if !app.runtime.store.pin(allowed.thing.session_id.clone(), pinned).await? {
        let error = ApiError::invalid("Sayso keeps no workspace for this session");
        return Err(error.hint("a folder of your own needs no pin: it is never removed"));
    }
    Ok(Json(describe(&app, allowed.thing, pinned).await))
}

/// Lists the repositories and folders that sessions have worked on.
#[utoipa::path(get, path = "/projects", params(PageQuery), responses((status = 200, description = "A page.", body = ProjectList)))]
pub async fn list_projects(
    State(app): Shared,
    allowed: Allowed<ToRead>,
    Query(query): Query<PageQuery>,
) -> Result<Json<ProjectList>> {
    let listed = app.runtime.store.projects(allowed.sight(), page(query.limit, query.cursor.as_deref())?).await?;
    Ok(Json(ProjectList { next_cursor: listed.next_cursor(), projects: listed.items }))
}

/// Commits what is uncommitted and pushes it as a branch.
///
/// The push is never forced. With `mode: pr`, a pull request is opened through `gh`.
#[utoipa::path(post, path = "/sessions/{id}/publish", request_body = Publish, responses((status = 200, description = "Pushed.", body = Published)))]
pub async fn publish(
    State(app): Shared,
    allowed: Allowed<ToWork, Session>,
    Post(publish, claim): Post<Publish>,
) -> Result<Json<Published>> {
    let effect = async {
        let published = push(&app, &allowed, publish).await?;
        if let Some(claim) = claim.clone() {
            app.runtime.store.keep_receipt(claim.with_reply(&published)).await?;
        }
        Ok(published)
    };
    Ok(Json(app.once(claim.as_ref(), effect).await?))
}

async fn push(app: &App, allowed: &Allowed<ToWork, Session>, publish: Publish) -> Result<Published> {
    publish.branch_name.iter().try_for_each(|name| check_ref("branch_name", name))?;
    let is_message = |text: &str| !text.trim().is_empty() && text.len() <= MAX_MESSAGE_BYTES && !text.contains('\0');
    if publish.message.as_deref().is_some_and(|message| !is_message(message)) {
        return Err(ApiError::invalid(format!("`message` must be text of 1 to {MAX_MESSAGE_BYTES} bytes")));
    }
    let state = app.runtime.state(&allowed.thing.session_id.root()).await?;
    let Session { session_id, title, status, executor, .. } = state.session();
    match status {
        SessionStatus::Idle => {}
        SessionStatus::Closed => return Err(Fault::from(Refusal::Closed).into()),
        SessionStatus::Running | SessionStatus::NeedsInput => {
            let error = ApiError::new(StatusCode::CONFLICT, "conflict", "a turn is still using the workspace");
            return Err(error.hint("wait for it to end, or cancel it"));
        }
    }
    let machine = app.machine(&allowed.caller, Some(&executor)).await?;
    let message = publish.message.or(title.filter(|title| is_message(title)));
    let push = Push {
        message: message.unwrap_or_else(|| format!("Work of session {}", session_id.short())).trim().to_owned(),
        session_id,
        branch_name: publish.branch_name,
        mode: publish.mode.unwrap_or_default(),
        is_trusted: machine.is_trusted,
        env: state.options.env.clone(),
    };
    Ok(machine.link.operate(push).await?)
}

async fn describe(app: &App, session: Session, pinned: bool) -> KeptWorkspace {
    let (runtime, session_id) = (&app.runtime, || session.session_id.clone());
    let (size, unsaved) = tokio::join!(
        runtime.operate(&session.executor, Measure { session_id: session_id() }),
        runtime.operate(&session.executor, Unsaved { session_id: session_id() }),
    );
    KeptWorkspace {
        session_id: session.session_id,
        owner: session.owner,
        title: session.title,
        status: session.status,
        kind: session.workspace,
        path: session.workspace_path,
        project: session.project,
        executor: session.executor,
        branch: session.branch,
        size_bytes: size.ok(),
        unsaved: unsaved.ok().map(|work| work.is_some()),
        pinned,
        created_at: session.created_at,
        last_used_at: session.updated_at,
    }
}
