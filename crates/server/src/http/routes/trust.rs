//! Grants, the decision log, and verdicts in advance.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use sayso_core::api::{
    DecisionList, DecisionQuery, GrantList, GrantQuery, NewGrants, PolicyCheck, PolicyVerdict, Session, VerdictKind,
};
use sayso_core::event::Origin;
use sayso_core::interaction::Scope;
use sayso_core::policy::{self, ApprovalPolicy, Grant, Rule, Verdict};
use sayso_core::session::grantable;
use sayso_core::tool::Tool;

use crate::http::access::{Allowed, Named, ToRead, ToWork};
use crate::http::error::{ApiError, Result};
use crate::http::input::{JsonBody, Query, page};
use crate::http::once::Post;
use crate::http::{App, Shared};
use crate::runtime::Fault;
use crate::store::Claim;
use crate::{chance, clock};

const MAX_RULES: usize = 1000;

/// Lists the grants in force, oldest first.
#[utoipa::path(get, path = "/grants", params(GrantQuery), responses((status = 200, description = "A page.", body = GrantList)))]
pub async fn list_grants(
    State(app): Shared,
    allowed: Allowed<ToRead>,
    Query(query): Query<GrantQuery>,
) -> Result<Json<GrantList>> {
    let page = page(query.limit, query.cursor.as_deref())?;
    let listed = app.runtime.store.grants(&allowed.sight(), query, page).await?;
    Ok(Json(GrantList { next_cursor: listed.next_cursor(), grants: listed.items }))
}

/// Gives `always` grants ahead of any request.
#[utoipa::path(post, path = "/grants", request_body = NewGrants, responses((status = 201, description = "In force.", body = GrantList)))]
pub async fn create_grants(
    State(app): Shared,
    allowed: Allowed<ToWork>,
    Post(new, claim): Post<NewGrants>,
) -> Result<(StatusCode, Json<GrantList>)> {
    let grants = app.once(claim.as_ref(), grant(&app, &allowed, new, claim.clone())).await?;
    Ok((StatusCode::CREATED, Json(grants)))
}

async fn grant(app: &App, allowed: &Allowed<ToWork>, new: NewGrants, claim: Option<Claim>) -> Result<GrantList> {
    if new.rules.len() > MAX_RULES {
        return Err(ApiError::invalid(format!("`rules` holds {MAX_RULES} rules at most")));
    }
    let origin = origin_in(app, allowed, new.repo_path).await?;
    let mut ids = chance::ids();
    let grants = new.rules.iter().map(|text| {
        Ok(Grant {
            grant_id: ids.fresh(),
            rule: grantable(text, app.runtime.may_leave_sandbox(&origin)).map_err(Fault::from)?,
            scope: Scope::Always,
            owner: origin.owner.clone(),
            project: origin.workspace.project.clone(),
            session_id: None,
            interaction_id: None,
            granted_by: allowed.person(),
            created_at: clock::now(),
        })
    });
    let grants = grants.collect::<Result<_>>()?;
    let list = app.runtime.store.add_grants(grants, claim).await?;
    app.runtime.release_waiting();
    Ok(list)
}

/// Revokes a grant.
#[utoipa::path(delete, path = "/grants/{id}", responses((status = 200, description = "The grant that was.", body = Grant)))]
pub async fn revoke_grant(State(app): Shared, allowed: Allowed<ToWork, Grant>) -> Result<Json<Grant>> {
    app.runtime.store.revoke_grant(allowed.thing.grant_id.clone()).await?;
    Ok(Json(allowed.thing))
}

/// Lists what was allowed or refused, oldest first.
#[utoipa::path(get, path = "/decisions", params(DecisionQuery), responses((status = 200, description = "A page.", body = DecisionList)))]
pub async fn list_decisions(
    State(app): Shared,
    allowed: Allowed<ToRead>,
    Query(query): Query<DecisionQuery>,
) -> Result<Json<DecisionList>> {
    let page = page(query.limit, query.cursor.as_deref())?;
    let listed = app.runtime.store.decisions(&allowed.sight(), query, page).await?;
    Ok(Json(DecisionList { next_cursor: listed.next_cursor(), decisions: listed.items }))
}

/// Judges a call without running it.
#[utoipa::path(post, path = "/policy/check", request_body = PolicyCheck, responses((status = 200, description = "The verdict.", body = PolicyVerdict)))]
pub async fn check_policy(
    State(app): Shared,
    allowed: Allowed<ToWork>,
    JsonBody(check): JsonBody<PolicyCheck>,
) -> Result<Json<PolicyVerdict>> {
    let Tool::Action(action) = Tool::parse(&check.tool, &check.input).map_err(ApiError::invalid)? else {
        return Err(ApiError::invalid(format!("{} is not judged by rules", check.tool)));
    };
    let (origin, policy, plan_mode) = match (&check.session_id, check.repo_path) {
        (Some(id), None) => {
            let session = Session::find(&app, &allowed.sight(), id.as_str()).await?;
            ((*app.runtime.state(id).await?.origin).clone(), session.approval_policy, session.plan_mode)
        }
        (None, Some(path)) => (origin_in(&app, &allowed, path).await?, ApprovalPolicy::default(), false),
        (None, None) | (Some(_), Some(_)) => return Err(ApiError::invalid("give either `session_id` or `repo_path`")),
    };
    let (policy, plan_mode) = (check.approval_policy.unwrap_or(policy), check.plan_mode.unwrap_or(plan_mode));
    let evidence = app.runtime.evidence(&origin, check.session_id.map(|id| id.root()).as_ref(), &action).await?;
    let situation = evidence.situation(&origin, policy, plan_mode, app.runtime.may_leave_sandbox(&origin));
    let (verdict, reason, decided_by, suggested) = match policy::judge(&action, &evidence.inspection.paths, &situation)
    {
        Verdict::Allow { by, reason } => (VerdictKind::Allow, reason, Some(by), Vec::new()),
        Verdict::Ask { reason, suggested_rules } => (VerdictKind::Ask, reason, None, suggested_rules),
        Verdict::Deny { by, reason } => (VerdictKind::Deny, reason, Some(by), Vec::new()),
    };
    let is_untrusted = |rule: &&Rule| !evidence.grants.iter().any(|grant| grant.rule == **rule);
    let projects_own = evidence.project_rules.iter().flat_map(|rules| &rules.allow);
    Ok(Json(PolicyVerdict {
        verdict,
        reason,
        decided_by,
        suggested_rules: suggested.iter().map(Rule::to_string).collect(),
        approval_policy: policy,
        sandbox: situation.sandbox,
        untrusted_rules: projects_own.filter(is_untrusted).map(Rule::to_string).collect(),
    }))
}

/// The origin that a new session of the caller's would have in this folder.
async fn origin_in(app: &App, allowed: &Allowed<ToWork>, repo_path: String) -> Result<Origin> {
    app.origin_in(&allowed.caller, None, repo_path).await
}
