//! Branches a session: a new one with its conversation and its own copy of the files. Grants and spend stay behind.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use sayso_core::api::{Caller, ForkRequest, Session};
use sayso_core::event::Options;
use sayso_core::id::SessionId;
use sayso_core::operation::snapshot::AsOf;
use sayso_core::session::{self, Refusal};

use super::sessions::check_options;
use crate::http::access::{Allowed, ToWork};
use crate::http::error::Result;
use crate::http::once::Post;
use crate::http::{App, Shared};
use crate::runtime::{Fault, transcript_at};
use crate::store::Claim;
use crate::{chance, clock};

/// Starts a new session from this one, as it is now or was at a checkpoint.
#[utoipa::path(post, path = "/sessions/{id}/fork", request_body = ForkRequest, responses((status = 201, description = "Made.", body = Session)))]
pub async fn fork(
    State(app): Shared,
    allowed: Allowed<ToWork, Session>,
    Post(request, claim): Post<ForkRequest>,
) -> Result<(StatusCode, Json<Session>)> {
    let made = create(&app, &allowed.caller, &allowed.thing, request, claim.clone());
    Ok((StatusCode::CREATED, Json(app.once(claim.as_ref(), made).await?)))
}

async fn create(
    app: &App,
    caller: &Caller,
    from: &Session,
    request: ForkRequest,
    claim: Option<Claim>,
) -> Result<Session> {
    check_options(request.title.as_deref(), None, None)?;
    if from.parent_id.is_some() {
        return Err(Fault::from(Refusal::Subagent).into());
    }
    let source = app.runtime.state(&from.session_id).await?;
    let (to_seq, files) = match &request.checkpoint_id {
        Some(checkpoint_id) => {
            let point = app.point(&from.session_id, checkpoint_id).await?;
            (point.seq, point.snapshot.map_or(AsOf::Without(point.changes), AsOf::Snapshot))
        }
        None => (source.seq, AsOf::Without(Vec::new())),
    };
    let messages = transcript_at(&app.runtime.store, &source, to_seq).await?.into_messages();

    let session_id: SessionId = chance::ids().fresh();
    let made = app.fork_workspace(caller, &source, &session_id, files).await?;
    let title = request.title.or_else(|| from.title.clone());
    let options = Options { title, sandbox: made.sandbox, ..(*source.options).clone() };
    let created = session::create(session_id, made.origin.clone(), options, clock::now());
    let forked = session::fork(created, from.session_id.clone(), to_seq, messages);
    let session = forked.state.session();
    made.store(forked, claim.map(|claim| claim.with_reply(&session))).await?;
    Ok(session)
}
