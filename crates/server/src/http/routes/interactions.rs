//! Lists and resolves requests. The first answer wins; later ones are told who won.

use axum::Json;
use axum::extract::State;
use sayso_core::api::{InteractionList, InteractionQuery, Role, Session};
use sayso_core::event::Event;
use sayso_core::id::{InteractionId, SessionId};
use sayso_core::interaction::{Answer, Interaction, Scope};
use sayso_core::policy::ApprovalPolicy;
use sayso_core::session::{Decided, Input, Refusal};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::http::access::{Allowed, Named, ToAnswer, ToRead};
use crate::http::error::{ApiError, Result};
use crate::http::input::{Query, from_value, page};
use crate::http::once::{Post, receipting};
use crate::http::{App, Shared};
use crate::runtime::Fault;
use crate::store::Claim;

/// Lists requests, oldest first.
#[utoipa::path(get, path = "/interactions", params(InteractionQuery), responses((status = 200, description = "A page.", body = InteractionList)))]
pub async fn list_interactions(
    State(app): Shared,
    allowed: Allowed<ToRead>,
    Query(query): Query<InteractionQuery>,
) -> Result<Json<InteractionList>> {
    let page = page(query.limit, query.cursor.as_deref())?;
    let listed = app.runtime.store.interactions(allowed.sight(), query, page).await?;
    Ok(Json(InteractionList { next_cursor: listed.next_cursor(), interactions: listed.items }))
}

/// Gives a request.
#[utoipa::path(get, path = "/interactions/{id}", responses((status = 200, description = "The request.", body = Interaction)))]
pub async fn get_interaction(allowed: Allowed<ToRead, Interaction>) -> Json<Interaction> {
    Json(allowed.thing)
}

/// Answers a request.
///
/// An answer that comes too late gets 409 `already_resolved`, with the winning record.
#[utoipa::path(post, path = "/interactions/{id}/resolve", request_body = Answer, responses((status = 200, description = "This answer won.", body = Interaction)))]
pub async fn resolve(
    State(app): Shared,
    allowed: Allowed<ToAnswer, Interaction>,
    Post(answer, claim): Post<Answer>,
) -> Result<Json<Interaction>> {
    app.once(claim.as_ref(), give(&app, &allowed, &allowed.thing, answer, claim.as_ref())).await.map(Json)
}

/// An answer, with the request that it is for.
#[derive(Deserialize, ToSchema)]
pub struct Approval {
    request_id: InteractionId,
    /// The fields of an `Answer`.
    #[serde(flatten)]
    answer: std::collections::BTreeMap<String, serde_json::Value>,
}

/// Answers a request of a session or of one of its subagents.
#[utoipa::path(post, path = "/sessions/{id}/approve", request_body = Approval, responses((status = 200, description = "This answer won.", body = Interaction)))]
pub async fn approve(
    State(app): Shared,
    allowed: Allowed<ToAnswer, Session>,
    Post(Approval { request_id, answer }, claim): Post<Approval>,
) -> Result<Json<Interaction>> {
    let asked = Interaction::find(&app, &allowed.sight(), request_id.as_str()).await?;
    if !app.is_in_line(&asked.session_id, &allowed.thing.session_id).await? {
        return Err(ApiError::not_found("request", request_id));
    }
    let answer = from_value(answer.into_iter().collect())?;
    app.once(claim.as_ref(), give(&app, &allowed, &asked, answer, claim.as_ref())).await.map(Json)
}

impl App {
    /// Whether a session is `ancestor` itself, or one of its subagents at any depth.
    async fn is_in_line(&self, session_id: &SessionId, ancestor: &SessionId) -> Result<bool> {
        let mut next = Some(session_id.clone());
        while let Some(id) = next.take_if(|id| id != ancestor) {
            next = self.runtime.store.session(&id).await?.and_then(|session| session.parent_id);
        }
        Ok(next.is_some())
    }
}

async fn give<T: Sync>(
    app: &App,
    allowed: &Allowed<ToAnswer, T>,
    asked: &Interaction,
    answer: Answer,
    claim: Option<&Claim>,
) -> Result<Interaction> {
    if allowed.caller.role == Role::Approver {
        check_approver(&answer)?;
    }
    let (id, by) = (asked.interaction_id.clone(), allowed.person());
    let input = Input::Answer { interaction_id: id.clone(), answer: answer.clone(), by: by.clone() };
    let receipt = receipting(claim, move |decided| resolution(decided, &id));
    match app.runtime.submit(&asked.session_id, input, receipt).await {
        Ok(decided) => resolution(&decided, &asked.interaction_id).ok_or(Fault::DriverFailed.into()),
        Err(Fault::Refused(Refusal::NotPending)) => {
            let winner = Interaction::find(app, &allowed.sight(), asked.interaction_id.as_str()).await?;
            let is_repeat = winner.resolved_by == Some(by) && winner.response == Some(answer);
            if is_repeat { Ok(winner) } else { Err(ApiError::already_resolved(winner)) }
        }
        Err(fault) => Err(fault.into()),
    }
}

/// An approver says yes or no to what was asked, and can make nothing else happen.
fn check_approver(answer: &Answer) -> Result<()> {
    let beyond = [
        ("edit `input`", answer.input.is_some()),
        ("name `rules`", answer.rules.is_some()),
        ("use the scope `always`", answer.scope == Some(Scope::Always)),
        ("choose the policy `yolo`", answer.approval_policy == Some(ApprovalPolicy::Yolo)),
    ];
    match beyond.iter().find(|(_, tried)| *tried) {
        Some((deed, _)) => Err(ApiError::forbidden(format!("a token with the role `approver` may not {deed}"))),
        None => Ok(()),
    }
}

fn resolution(decided: &Decided, id: &InteractionId) -> Option<Interaction> {
    decided.records.iter().find_map(|record| match &record.event {
        Event::InteractionResolved { interaction, .. } if interaction.interaction_id == *id => {
            Some((**interaction).clone())
        }
        _ => None,
    })
}
