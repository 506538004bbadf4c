//! A device's push subscription, and how all notifications fare.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use futures_util::future::try_join_all;
use sayso_core::api::{
    Caller, NewNotifyTest, NotifyTargetList, NotifyTest, NotifyTestList, PushState, PushSubscription,
};

use crate::http::access::{Allowed, ToAdminister, ToRead};
use crate::http::error::{ApiError, Result};
use crate::http::input::JsonBody;
use crate::http::{App, Shared};
use crate::notify::{Recipient, push};
use crate::settings::check_url;
use crate::store::Sight;

const MAX_ENDPOINT_BYTES: usize = 2048;
const MAX_SUBSCRIPTIONS_PER_OWNER: usize = 50;

/// The key to subscribe with, and whether this token has.
#[utoipa::path(get, path = "/push", responses((status = 200, description = "The state.", body = PushState)))]
pub async fn get_push(State(app): Shared, allowed: Allowed<ToRead>) -> Result<Json<PushState>> {
    state(&app, &allowed.caller).await
}

async fn state(app: &App, caller: &Caller) -> Result<Json<PushState>> {
    let subscribed = app.notifier.device(&caller.token_id).await?.is_some();
    Ok(Json(PushState { public_key: app.notifier.identity().await?.public_key(), subscribed }))
}

/// Has notifications pushed to this browser, for as long as its token works.
#[utoipa::path(put, path = "/push/subscription", request_body = PushSubscription, responses((status = 200, description = "Subscribed.", body = PushState)))]
pub async fn subscribe_to_push(
    State(app): Shared,
    allowed: Allowed<ToRead>,
    JsonBody(subscription): JsonBody<PushSubscription>,
) -> Result<Json<PushState>> {
    let (store, caller) = (&app.runtime.store, &allowed.caller);
    check(&app, caller, &subscription)?;
    if store.token(&caller.token_id).await?.is_none() {
        let message = "the daemon's own tokens cannot be revoked, so they get no pushes";
        return Err(ApiError::new(StatusCode::CONFLICT, "not_paired", message).hint("sign in with `sayso pair`"));
    }
    let others = store.subscribers(Some(caller.owner.clone())).await?;
    if others.len() >= MAX_SUBSCRIPTIONS_PER_OWNER && !others.contains(&caller.token_id) {
        let message = format!("an owner may have {MAX_SUBSCRIPTIONS_PER_OWNER} devices that take pushes");
        return Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, "quota", message).hint("revoke some"));
    }
    store.subscribe(caller, matches!(allowed.sight(), Sight::Everyone), subscription).await?;
    state(&app, caller).await
}

fn check(app: &App, caller: &Caller, subscription: &PushSubscription) -> Result<()> {
    let endpoint = check_url(&subscription.endpoint).ok().filter(|_| subscription.endpoint.len() <= MAX_ENDPOINT_BYTES);
    let endpoint = endpoint.ok_or_else(|| {
        ApiError::invalid(format!("`endpoint` must be an HTTP address of at most {MAX_ENDPOINT_BYTES} bytes"))
    })?;
    if !push::are_sound(&subscription.keys) {
        return Err(ApiError::invalid("`keys` must hold a P-256 public key and a 16-byte secret, in base64url"));
    }
    if !push::may_post_to(&endpoint, caller.role, &app.runtime.settings.current().push) {
        let message = format!("{} is not a known push service", endpoint.origin().ascii_serialization());
        let error = ApiError::forbidden(message).code("push_host_not_allowed");
        return Err(error.hint("an admin can add it to `[push] hosts` in the daemon's config.toml"));
    }
    Ok(())
}

/// Stops the pushes to this browser.
#[utoipa::path(delete, path = "/push/subscription", responses((status = 200, description = "Unsubscribed.", body = PushState)))]
pub async fn unsubscribe_from_push(State(app): Shared, allowed: Allowed<ToRead>) -> Result<Json<PushState>> {
    app.runtime.store.unsubscribe(&allowed.caller.token_id).await?;
    state(&app, &allowed.caller).await
}

/// Pushes a test message to this browser.
#[utoipa::path(post, path = "/push/test", responses((status = 200, description = "How it went.", body = NotifyTest)))]
pub async fn test_push(State(app): Shared, allowed: Allowed<ToRead>) -> Result<Json<NotifyTest>> {
    let device = app.notifier.device(&allowed.caller.token_id).await?;
    let missing = || ApiError::invalid("this token has no push subscription").hint("turn notifications on first");
    Ok(Json(app.notifier.test(&device.ok_or_else(missing)?).await?))
}

/// Lists where notifications go, and how the last to each fared.
#[utoipa::path(get, path = "/notify/targets", responses((status = 200, description = "All of them.", body = NotifyTargetList)))]
pub async fn list_notify_targets(State(app): Shared, _: Allowed<ToAdminister>) -> Result<Json<NotifyTargetList>> {
    Ok(Json(NotifyTargetList { targets: app.notifier.report().await? }))
}

/// Sends a test message now, and says how it went.
#[utoipa::path(post, path = "/notify/test", request_body = NewNotifyTest, responses((status = 200, description = "How each went.", body = NotifyTestList)))]
pub async fn test_notify_targets(
    State(app): Shared,
    allowed: Allowed<ToAdminister>,
    JsonBody(NewNotifyTest { target }): JsonBody<NewNotifyTest>,
) -> Result<Json<NotifyTestList>> {
    let mut recipients = app.notifier.recipients().await?;
    recipients.retain(|recipient| match (&target, recipient) {
        (Some(name), _) => recipient.name() == *name,
        (None, Recipient::Device { token, .. }) => token.owner == allowed.caller.owner,
        (None, Recipient::Target(_)) => true,
    });
    if let Some(name) = target.filter(|_| recipients.is_empty()) {
        return Err(ApiError::not_found("notification target", name).hint("`sayso notify list` names them"));
    }
    let tests = try_join_all(recipients.iter().map(|recipient| app.notifier.test(recipient))).await?;
    Ok(Json(NotifyTestList { tests }))
}
