//! Skills, MCP servers, and consent to a project's servers.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use sayso_core::api::{ExtensionQuery, McpCheck, McpConsent, McpServerList, McpServerStatus, Session, SkillList};
use sayso_core::event::Origin;
use sayso_core::operation::mcp::{Dismiss, Effort};
use std::collections::BTreeMap;

use super::sessions::check_options;
use crate::http::access::{Allowed, Named, ToRead, ToWork};
use crate::http::error::{ApiError, Result};
use crate::http::input::{JsonBody, Query};
use crate::http::{App, Shared};
use crate::runtime::mcp::{Offered, Offers, Standing, consent_subject};

/// A session, or what a new one would be in a folder.
struct Setting {
    origin: Origin,
    env: Option<BTreeMap<String, String>>,
}

/// Lists the skills of a session or a folder. The feed then sends `skills_changed` when they change.
#[utoipa::path(get, path = "/skills", params(ExtensionQuery), responses((status = 200, description = "All of them.", body = SkillList)))]
pub async fn list_skills(
    State(app): Shared,
    allowed: Allowed<ToRead>,
    Query(query): Query<ExtensionQuery>,
) -> Result<Json<SkillList>> {
    Ok(Json(app.runtime.list_skills(&Setting::find(&app, &allowed, query).await?.origin).await?))
}

/// Lists the MCP servers of a session or a folder, and starts none.
#[utoipa::path(get, path = "/mcp/servers", params(ExtensionQuery), responses((status = 200, description = "All of them.", body = McpServerList)))]
pub async fn list_mcp_servers(
    State(app): Shared,
    allowed: Allowed<ToRead>,
    Query(query): Query<ExtensionQuery>,
) -> Result<Json<McpServerList>> {
    let Setting { origin, env } = Setting::find(&app, &allowed, query).await?;
    let Offers { servers, mut warnings } = app.runtime.mcp_offers(&origin).await?;
    let reported = app.runtime.mcp_reports(&origin, env.as_ref(), servers, Effort::Look).await?;
    warnings.extend(reported.iter().flat_map(|(_, report)| report).flat_map(|report| report.warnings.clone()));
    let servers = reported.into_iter().map(|(offered, report)| offered.status(report)).collect();
    Ok(Json(McpServerList { servers, warnings }))
}

/// Starts an MCP server, if it may run, and waits up to 30 seconds for its tools.
#[utoipa::path(post, path = "/mcp/servers/{name}/check", params(("name" = String, Path), ExtensionQuery), request_body = McpCheck, responses((status = 200, description = "How it went.", body = McpServerStatus)))]
pub async fn check_mcp_server(
    State(app): Shared,
    allowed: Allowed<ToWork>,
    Path(name): Path<String>,
    Query(query): Query<ExtensionQuery>,
    JsonBody(McpCheck { env }): JsonBody<McpCheck>,
) -> Result<Json<McpServerStatus>> {
    let mut setting = Setting::find(&app, &allowed, query).await?;
    if setting.env.is_some() && env.is_some() {
        return Err(ApiError::invalid("`env` goes with `repo_path`: a session has its own"));
    }
    check_options(None, None, env.as_ref())?;
    setting.env.get_or_insert(env.unwrap_or_default());
    setting.status(&app, &name, Effort::Check).await
}

/// Consents to one entry of a project's `.mcp.json`, for the owner's sessions in that project, until it changes.
#[utoipa::path(put, path = "/mcp/servers/{name}/consent", params(("name" = String, Path), ExtensionQuery), request_body = McpConsent, responses((status = 200, description = "In force.", body = McpServerStatus)))]
pub async fn give_consent(
    State(app): Shared,
    allowed: Allowed<ToWork>,
    Path(name): Path<String>,
    Query(query): Query<ExtensionQuery>,
    JsonBody(McpConsent { hash }): JsonBody<McpConsent>,
) -> Result<Json<McpServerStatus>> {
    let setting = Setting::find(&app, &allowed, query).await?;
    let Offered { entry, standing, .. } = setting.offered(&app, &name).await?;
    let entry = entry.ok_or_else(|| ApiError::invalid(format!("`{name}` is in the settings, and needs no consent")))?;
    if let Standing::Unavailable(cause) = standing {
        return Err(ApiError::forbidden(format!("`{name}` cannot be used: {cause}")));
    }
    if entry.hash != hash {
        let message = format!("the entry of `{name}` is not the one that `hash` names");
        return Err(
            ApiError::new(StatusCode::CONFLICT, "entry_changed", message).hint("list the servers and read it again")
        );
    }
    app.runtime.store.consent(&setting.origin, consent_subject(&name), hash).await?;
    setting.status(&app, &name, Effort::Look).await
}

/// Withdraws consent. The server takes no more calls, and stops when those that run have ended.
#[utoipa::path(delete, path = "/mcp/servers/{name}/consent", params(("name" = String, Path), ExtensionQuery), responses((status = 204, description = "Withdrawn.")))]
pub async fn withdraw_consent(
    State(app): Shared,
    allowed: Allowed<ToWork>,
    Path(name): Path<String>,
    Query(query): Query<ExtensionQuery>,
) -> Result<StatusCode> {
    let Setting { origin, .. } = Setting::find(&app, &allowed, query).await?;
    if !app.runtime.store.withdraw_consent(&origin, consent_subject(&name)).await? {
        return Err(ApiError::not_found("consent to the MCP server", name));
    }
    let Origin { owner, executor, workspace, .. } = origin;
    // An executor that is away gets no more calls for it, and stops it once it is idle.
    let _ = app.runtime.operate(&executor, Dismiss { owner, project: workspace.project, name }).await;
    Ok(StatusCode::NO_CONTENT)
}

impl Setting {
    async fn find<R>(app: &App, allowed: &Allowed<R>, query: ExtensionQuery) -> Result<Self> {
        match query {
            ExtensionQuery { session_id: Some(id), repo_path: None, executor: None } => {
                let state = app.runtime.state(&Session::find(app, &allowed.sight(), &id).await?.session_id).await?;
                Ok(Self { origin: (*state.origin).clone(), env: Some(state.options.env.clone()) })
            }
            ExtensionQuery { session_id: None, repo_path: Some(path), executor } => {
                if !allowed.may::<ToWork>() {
                    return Err(ApiError::forbidden("this token may look into sessions, but not into folders"));
                }
                let origin = app.origin_in(&allowed.caller, executor.as_deref(), path).await?;
                Ok(Self { origin, env: None })
            }
            _ => Err(ApiError::invalid("give either `session_id`, or `repo_path` and perhaps `executor`")),
        }
    }

    async fn offered(&self, app: &App, name: &str) -> Result<Offered> {
        let offers = app.runtime.mcp_offers(&self.origin).await?;
        offers
            .servers
            .into_iter()
            .find(|offered| offered.name == name)
            .ok_or_else(|| ApiError::not_found("MCP server", name))
    }

    async fn status(&self, app: &App, name: &str, effort: Effort) -> Result<Json<McpServerStatus>> {
        let offered = vec![self.offered(app, name).await?];
        let reported = app.runtime.mcp_reports(&self.origin, self.env.as_ref(), offered, effort).await?.pop();
        let (offered, report) = reported.ok_or_else(|| ApiError::not_found("MCP server", name))?;
        Ok(Json(offered.status(report)))
    }
}
