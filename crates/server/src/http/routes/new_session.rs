//! Makes a session. Everything is checked first, so a refusal leaves nothing behind.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use sayso_core::api::{Caller, NewSession, Role, Session};
use sayso_core::event::Options;
use sayso_core::id::SessionId;
use sayso_core::outside::DEFAULT_MODEL;
use sayso_core::session;
use sayso_core::workspace::Isolation;

use super::sessions::check_options;
use super::source;
use crate::http::access::{Allowed, ToWork};
use crate::http::error::{ApiError, Result};
use crate::http::once::Post;
use crate::http::{App, Shared, observe};
use crate::store::Claim;
use crate::{chance, clock};

const MAX_TIMEOUT_SECONDS: u64 = 366 * 24 * 60 * 60;

/// Makes a session.
///
/// The reply comes once its workspace is ready, which a clone or a set-up command can make slow.
#[utoipa::path(post, path = "/sessions", request_body = NewSession, responses((status = 201, description = "Made.", body = Session)))]
pub async fn create_session(
    State(app): Shared,
    allowed: Allowed<ToWork>,
    Post(new, claim): Post<NewSession>,
) -> Result<(StatusCode, Json<Session>)> {
    let session = app.once(claim.as_ref(), create(&app, &allowed.caller, new, claim.clone())).await?;
    observe::note_session(&session.session_id);
    Ok((StatusCode::CREATED, Json(session)))
}

async fn create(app: &App, caller: &Caller, new: NewSession, claim: Option<Claim>) -> Result<Session> {
    let runtime = &app.runtime;
    let settings = runtime.settings.current();
    let isolation = new.isolation.unwrap_or_default();
    if isolation == Isolation::None && caller.role != Role::Admin && !settings.members.allow_full_access {
        let error = ApiError::forbidden("a member may not choose `isolation: none`");
        return Err(error.hint("an admin can allow it with `[members] allow_full_access`"));
    }
    let kind = source::check(&new)?;
    app.check_agent(caller, &new).await?;
    check_timeout(&new)?;
    check_options(new.title.as_deref(), new.max_steps, new.env.as_ref())?;
    let (model, budget_usd) = match new.outside_agent() {
        Some(_) => (new.model.clone().unwrap_or_else(|| DEFAULT_MODEL.to_owned()), new.budget_usd),
        None => (own_model(app, &new)?, new.budget_usd.or(settings.turns.budget_usd)),
    };
    app.check_model(new.outside_agent().is_some(), Some(&model))?;
    app.check_budget(new.outside_agent().is_some(), budget_usd, &model)?;
    let session_id: SessionId = chance::ids().fresh();
    let made = app.new_workspace(caller, &session_id, &new, kind).await?;
    let options = Options {
        title: new.title,
        model,
        approval_policy: new.approval_policy.unwrap_or_default(),
        plan_mode: new.plan_mode.unwrap_or_default(),
        approval_timeout_seconds: new.approval_timeout_seconds,
        max_steps: new.max_steps.unwrap_or(settings.turns.max_steps),
        budget_usd,
        sandbox: made.sandbox,
        env: new.env.unwrap_or_default(),
    };
    let created = session::create(session_id, made.origin.clone(), options, clock::now());
    let session = created.state.session();
    made.store(created, claim.map(|claim| claim.with_reply(&session))).await?;
    Ok(session)
}

fn own_model(app: &App, new: &NewSession) -> Result<String> {
    new.model.clone().or_else(|| app.runtime.models.default_model()).ok_or_else(|| {
        ApiError::invalid("no model is configured")
            .code("no_model")
            .hint("run `sayso login anthropic` or `sayso login openai`, set ANTHROPIC_API_KEY or OPENAI_API_KEY for the daemon, use an agent that you have (`sayso agents`), or try `sayso demo`")
    })
}

fn check_timeout(new: &NewSession) -> Result<()> {
    if new.approval_timeout_seconds.is_some_and(|seconds| !(1..=MAX_TIMEOUT_SECONDS).contains(&seconds)) {
        let fault = format!(
            "`approval_timeout_seconds` must be from 1 to {MAX_TIMEOUT_SECONDS}; leave it out to wait for ever"
        );
        return Err(ApiError::invalid(fault));
    }
    Ok(())
}
