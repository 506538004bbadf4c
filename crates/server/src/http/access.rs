//! The one check that guards every route. A handler gets a caller or a session only through it: first whose thing it
//! is (404), then what the role allows (403). The body is read after both.

use std::marker::PhantomData;
use std::sync::Arc;

use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::StatusCode;
use axum::http::request::Parts;
use sayso_core::api::{Caller, Role, Session};
use sayso_core::id::SessionId;
use sayso_core::interaction::{DecidedBy, Interaction};
use sayso_core::policy::Grant;

use super::error::{ApiError, Result};
use super::{App, observe};
use crate::store::{Sight, word};

/// Something that only some roles may do.
pub trait Right: Send {
    const ROLES: &[Role];
    const DEED: &str;
}

macro_rules! rights {
    ($($name:ident: $deed:literal, [$($role:ident),+];)+) => {$(
        pub enum $name {}

        impl Right for $name {
            const ROLES: &[Role] = &[$(Role::$role),+];
            const DEED: &str = $deed;
        }
    )+};
}

rights! {
    ToRead: "read this", [Admin, Member, Approver, Viewer];
    ToAnswer: "answer requests", [Admin, Member, Approver];
    ToWork: "start or change anything", [Admin, Member];
    ToAttach: "attach an executor", [Executor];
    ToMonitor: "read the metrics", [Admin, Monitor];
    ToAdminister: "administer the daemon", [Admin];
}

/// A caller with the right `R`, and the thing named by the route's `{id}`, if there is one, which it may see.
pub struct Allowed<R, T = ()> {
    pub caller: Caller,
    pub thing: T,
    right: PhantomData<fn() -> R>,
}

/// What a route's `{id}` can name.
pub trait Named: Sized + Send {
    fn find(app: &App, sight: &Sight, id: &str) -> impl Future<Output = Result<Self>> + Send;
}

impl Named for () {
    async fn find(_: &App, _: &Sight, _: &str) -> Result<Self> {
        Ok(())
    }
}

impl Named for Session {
    async fn find(app: &App, sight: &Sight, id: &str) -> Result<Self> {
        let session = app.runtime.store.session(&SessionId::from(id)).await?;
        let session = session.filter(|session| sight.covers(&session.owner));
        session
            .inspect(|found| observe::note_session(&found.session_id))
            .ok_or_else(|| ApiError::not_found("session", id))
    }
}

impl Named for Interaction {
    async fn find(app: &App, sight: &Sight, id: &str) -> Result<Self> {
        let interaction = app.runtime.store.interaction(sight, &id.into()).await?;
        interaction
            .inspect(|found| observe::note_session(&found.session_id))
            .ok_or_else(|| ApiError::not_found("request", id))
    }
}

impl Named for Grant {
    async fn find(app: &App, sight: &Sight, id: &str) -> Result<Self> {
        app.runtime.store.grant(sight, &id.into()).await?.ok_or_else(|| ApiError::not_found("grant", id))
    }
}

impl<R: Right, T: Named> FromRequestParts<Arc<App>> for Allowed<R, T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        let caller = parts.extensions.get::<Caller>().cloned();
        let caller = caller
            .ok_or_else(|| ApiError::new(StatusCode::UNAUTHORIZED, "unauthorized", "this route needs a token"))?;
        let params = RawPathParams::from_request_parts(parts, app).await;
        let params = params.map_err(|_| ApiError::not_found("route", parts.uri.path()))?;
        let id = params.iter().find_map(|(name, value)| (name == "id").then_some(value)).unwrap_or_default();
        let thing = T::find(app, &sight(&caller), id).await?;
        if !R::ROLES.contains(&caller.role) {
            let role = word(caller.role);
            return Err(ApiError::forbidden(format!("a token with the role `{role}` may not {}", R::DEED)));
        }
        Ok(Self { caller, thing, right: PhantomData })
    }
}

impl<R, T> Allowed<R, T> {
    pub fn sight(&self) -> Sight {
        sight(&self.caller)
    }

    pub fn may<Other: Right>(&self) -> bool {
        Other::ROLES.contains(&self.caller.role)
    }

    pub fn person(&self) -> DecidedBy {
        DecidedBy::person(&self.caller.owner, &self.caller.token_id)
    }
}

fn sight(caller: &Caller) -> Sight {
    match caller.role {
        Role::Admin | Role::Approver => Sight::Everyone,
        Role::Member | Role::Viewer | Role::Executor | Role::Monitor => Sight::Owner(caller.owner.clone()),
    }
}
