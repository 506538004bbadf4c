//! Shows and stops a session's background commands. Only its executor knows of them.

use axum::Json;
use axum::extract::{Path, State};
use sayso_core::api::{BackgroundCommand, CommandList, PageQuery, Session};
use sayso_core::operation::background::{List, Stop};
use serde::Deserialize;

use crate::http::Shared;
use crate::http::access::{Allowed, ToRead, ToWork};
use crate::http::error::Result;
use crate::http::input::Query;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoQuery {}

/// The background commands that run or lately ended, oldest first, subagents' included.
#[utoipa::path(get, path = "/sessions/{id}/commands", params(PageQuery), responses((status = 200, description = "All of them.", body = CommandList)))]
pub async fn list_commands(
    State(app): Shared,
    allowed: Allowed<ToRead, Session>,
    _: Query<PageQuery>,
) -> Result<Json<CommandList>> {
    let Session { session_id, executor, .. } = allowed.thing;
    let mut commands = app.runtime.operate(&executor, List { session_id }).await?;
    commands.iter_mut().for_each(|command| app.runtime.redact(&mut command.output));
    Ok(Json(CommandList { commands, next_cursor: None }))
}

/// Stops a background command and all that it started. Harmless if it has ended.
#[utoipa::path(delete, path = "/sessions/{id}/commands/{tool_call_id}", responses((status = 200, description = "It has ended.", body = BackgroundCommand)))]
pub async fn stop_command(
    State(app): Shared,
    allowed: Allowed<ToWork, Session>,
    Path((_, tool_call_id)): Path<(String, String)>,
    _: Query<NoQuery>,
) -> Result<Json<BackgroundCommand>> {
    let Session { session_id, executor, .. } = allowed.thing;
    let mut command = app.runtime.operate(&executor, Stop { session_id, tool_call_id: tool_call_id.into() }).await?;
    app.runtime.redact(&mut command.output);
    Ok(Json(command))
}
