//! Lists executors, lets those on other machines attach, and removes them.

use axum::Json;
use axum::extract::ws::WebSocketUpgrade;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Response;
use futures_util::future::select;
use sayso_core::api::{Caller, Executor, ExecutorList, ExecutorStatus, PageQuery};
use sayso_core::dial::{Dial, PIECE_BYTES, check_name};
use sayso_core::protocol;

use crate::clock;
use crate::http::access::{Allowed, ToAdminister, ToAttach, ToRead};
use crate::http::error::{ApiError, Result};
use crate::http::input::Query;
use crate::http::{App, Shared};
use crate::runtime::{LOCAL, Turned};
use crate::store::{MAX_NAMES_PER_OWNER, Naming};

/// The executors, and the sandbox that each can give.
#[utoipa::path(get, path = "/executors", params(PageQuery), responses((status = 200, description = "Those that may serve the caller; for an admin or an approver, all.", body = ExecutorList)))]
pub async fn list_executors(State(app): Shared, allowed: Allowed<ToRead>, _: Query<PageQuery>) -> Json<ExecutorList> {
    Json(ExecutorList { executors: app.runtime.executors.describe(&allowed.sight()), next_cursor: None })
}

/// Removes an executor that will not come back.
///
/// Its token is revoked and its sessions are closed. A call that had started there ends as `unknown`.
#[utoipa::path(delete, path = "/executors/{name}", responses((status = 200, description = "Removed.", body = Executor)))]
pub async fn remove_executor(
    State(app): Shared,
    allowed: Allowed<ToAdminister>,
    Path(name): Path<String>,
) -> Result<Json<Executor>> {
    let listed = app.runtime.executors.describe(&allowed.sight()).into_iter().find(|one| one.name == name);
    let executor = listed.ok_or_else(|| ApiError::not_found("executor", &name))?;
    if name == LOCAL && (app.runtime.cluster.is_none() || executor.status == ExecutorStatus::Online) {
        let error = ApiError::invalid("the daemon's own executor cannot be removed");
        return Err(error.hint("start the daemon with --no-executor to do without it"));
    }
    app.runtime.check_held(&name)?;
    app.runtime.store.revoke_executor_token(name.clone(), clock::now()).await?;
    app.announce_revocation();
    app.runtime.remove_executor(&name, allowed.person()).await?;
    Ok(Json(Executor {
        status: ExecutorStatus::Away,
        pid: None,
        version: None,
        sandbox: None,
        running_calls: 0,
        ..executor
    }))
}

/// The WebSocket that `sayso executor` dials. What it carries is not part of this API.
#[utoipa::path(get, path = "/executors/{name}/link", params(Dial), responses((status = 101, description = "Attached.")))]
pub async fn attach_executor(
    State(app): Shared,
    Allowed { caller, .. }: Allowed<ToAttach>,
    Path(name): Path<String>,
    upgrade: std::result::Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
    dial: Result<Query<Dial>>,
) -> Result<Response> {
    let upgrade = upgrade.map_err(|_| {
        ApiError::invalid("this route is a WebSocket, and the request does not ask for one")
            .hint("a proxy in front of the daemon must pass on the headers `Upgrade` and `Connection`")
    })?;
    let Query(dial) = dial?;
    check_protocol(dial.protocol)?;
    check_name(&name).map_err(ApiError::invalid)?;
    claim_name(&app, &caller, &name).await?;
    app.runtime.admit(&name, &dial).await?.map_err(|turned| match turned {
        Turned::Late => conflict("late_attach", "a later attempt of this executor has arrived first".to_owned()),
        Turned::InUse => conflict("name_in_use", format!("another process is attached as `{name}` with this token"))
            .hint("stop that one, or give this one a name and a token of its own"),
    })?;
    let over = select(Box::pin(app.clone().stopped()), Box::pin(app.clone().token_lapsed(caller)));
    let upgrade = upgrade.max_message_size(PIECE_BYTES).max_frame_size(PIECE_BYTES);
    Ok(upgrade.on_upgrade(move |socket| app.runtime.clone().serve_executor(name, dial, socket, over)))
}

fn check_protocol(theirs: u32) -> Result<()> {
    if theirs == protocol::VERSION {
        return Ok(());
    }
    let message = format!("the executor speaks protocol {theirs}, and the daemon {}", protocol::VERSION);
    let hint = format!("run the daemon's version of Sayso, {}, as the executor", env!("CARGO_PKG_VERSION"));
    Err(conflict("protocol_mismatch", message).hint(hint))
}

async fn claim_name(app: &App, caller: &Caller, name: &str) -> Result<()> {
    let store = &app.runtime.store;
    let token = store.token(&caller.token_id).await?.ok_or_else(|| ApiError::not_found("token", &caller.token_id))?;
    let owner = token.serves().map(str::to_owned);
    let refusal = match store.claim_executor_name(name.to_owned(), token, clock::now()).await? {
        Naming::Granted => {
            app.runtime.executors.enrol(name, owner, None);
            return Ok(());
        }
        Naming::TokenHas(own) => conflict("token_has_name", format!("this token belongs to the executor `{own}`"))
            .hint(format!("say `--name {own}`, or make another token with `sayso token create --role executor`")),
        Naming::Taken => conflict("name_taken", format!("the name `{name}` is taken"))
            .hint("choose another name; if this one is yours, revoke the token that holds it first"),
        Naming::TooMany => conflict("too_many_names", format!("an owner may use {MAX_NAMES_PER_OWNER} names at most"))
            .hint("use the name of an executor that you no longer run, once its token is revoked"),
    };
    Err(refusal)
}

fn conflict(code: &str, message: String) -> ApiError {
    ApiError::new(StatusCode::CONFLICT, code, message)
}
