//! Fills a workspace from an archive, which is passed to the executor in chunks as it arrives.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use futures_util::StreamExt;
use sayso_core::api::{Session, SessionStatus, UploadQuery, Uploaded};
use sayso_core::id::{SessionId, TransferId};
use sayso_core::operation::snapshot::{CHUNK_BYTES, Chunk, DropUpload, FinishUpload, WriteUpload};
use sayso_core::protocol::Place;
use sayso_core::session::Refusal;
use sayso_core::workspace::WorkspaceKind;
use tokio::time::timeout;

use super::review::RawBytes;
use crate::chance;
use crate::http::access::{Allowed, ToWork};
use crate::http::error::{ApiError, Result};
use crate::http::{Shared, input};
use crate::runtime::{Fault, Runtime};

const SILENCE_PATIENCE: Duration = Duration::from_secs(120);

/// Replaces the session's files, and makes the new ones its start.
///
/// The archive is checked whole before anything is touched. The workspace must not be `direct`, and no turn may run.
#[utoipa::path(
    put,
    path = "/sessions/{id}/workspace/archive",
    params(UploadQuery),
    request_body(description = "A `.tar.gz` with no top folder.", content = inline(RawBytes), content_type = "application/gzip"),
    responses((status = 200, description = "Unpacked.", body = Uploaded)),
)]
pub async fn put_archive(
    State(app): Shared,
    allowed: Allowed<ToWork, Session>,
    input::Query(query): input::Query<UploadQuery>,
    body: Body,
) -> Result<Json<Uploaded>> {
    let (runtime, session_id) = (Arc::clone(&app.runtime), allowed.thing.session_id.root());
    if let Err(refusal) = place_to_fill(&runtime, &session_id).await {
        // A client that is still sending would not see the refusal.
        drop(input::read(body).await);
        return Err(refusal);
    }
    let (executor, transfer_id) = (allowed.thing.executor, chance::ids().fresh::<TransferId>());
    let force = query.force.unwrap_or_default();
    // In a task of its own, so that a client that hangs up leaves nothing behind.
    let upload = tokio::spawn(async move {
        let sent = send(&runtime, &executor, &transfer_id, body).await;
        match sent.and(place_to_fill(&runtime, &session_id).await) {
            Ok(place) => Ok(runtime.operate(&executor, FinishUpload { place, session_id, transfer_id, force }).await?),
            Err(refusal) => {
                drop(runtime.operate(&executor, DropUpload { transfer_id }).await);
                Err(refusal)
            }
        }
    });
    upload.await.map_err(|_| Fault::DriverFailed)?.map(Json)
}

async fn place_to_fill(runtime: &Arc<Runtime>, session_id: &SessionId) -> Result<Place> {
    let state = runtime.glance(session_id).await?;
    if state.origin.workspace.kind == WorkspaceKind::Direct {
        return Err(Fault::Executor(FinishUpload::not_into_a_direct_workspace()).into());
    }
    match state.session().status {
        SessionStatus::Idle => Ok(runtime.place(&state.origin)),
        SessionStatus::Closed => Err(Fault::Refused(Refusal::Closed).into()),
        SessionStatus::Running | SessionStatus::NeedsInput => {
            Err(Fault::Executor(FinishUpload::not_during_a_turn()).into())
        }
    }
}

async fn send(runtime: &Runtime, executor: &str, id: &TransferId, body: Body) -> Result<()> {
    let broken = |why: String| {
        let message = format!("the upload broke off: {why}");
        ApiError::new(StatusCode::BAD_REQUEST, "malformed", message).hint("nothing was changed; send it again")
    };
    let (mut pieces, mut pending, mut offset) = (body.into_data_stream(), Vec::new(), 0);
    loop {
        let piece = timeout(SILENCE_PATIENCE, pieces.next()).await;
        let piece = piece.map_err(|_| broken("nothing came for two minutes".to_owned()))?;
        let piece = piece.transpose().map_err(|fault| broken(fault.to_string()))?;
        pending.extend_from_slice(piece.as_deref().unwrap_or_default());
        if pending.len() >= CHUNK_BYTES || piece.is_none() {
            let part = WriteUpload { transfer_id: id.clone(), offset, chunk: Chunk::of(&pending) };
            runtime.operate_through_takeover(executor, part).await?;
            offset += pending.len() as u64;
            pending.clear();
        }
        if piece.is_none() {
            return Ok(());
        }
    }
}
