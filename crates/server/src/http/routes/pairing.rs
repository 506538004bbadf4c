//! Signs a device in without showing anyone a token: whoever is signed in makes a code, and the device trades it in.

use std::net::SocketAddr;
use std::time::Duration;

use axum::Json;
use axum::extract::{ConnectInfo, State};
use axum::http::{HeaderMap, StatusCode, header};
use qrcode::{Color, EcLevel, QrCode};
use sayso_core::api::{Caller, NewPairing, Pair, Pairing, Role, Token};
use sayso_core::id::sha256_hex;

use super::tokens::check_name;
use crate::http::access::{Allowed, ToRead};
use crate::http::error::{ApiError, Result};
use crate::http::input::ShortJsonBody;
use crate::http::once::Post;
use crate::http::{App, Shared};
use crate::notify::ui_url;
use crate::store::{Claim, Invitation};
use crate::{chance, clock};

const CODE_LIFE: Duration = Duration::from_secs(10 * 60);
const MAX_ROUTE_BYTES: usize = 200;
const MAX_DEVICES_PER_OWNER: u64 = 1000;

/// Makes a code with which one device can sign in, within ten minutes.
///
/// The device gets the caller's owner and at most the caller's role. Its token ends with the caller's, or, if the
/// caller is a device, with the token that paired the first device.
#[utoipa::path(post, path = "/pairings", request_body = NewPairing, responses((status = 201, description = "Made.", body = Pairing)))]
pub async fn create_pairing(
    State(app): Shared,
    allowed: Allowed<ToRead>,
    headers: HeaderMap,
    Post(new, claim): Post<NewPairing>,
) -> Result<(StatusCode, Json<Pairing>)> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    let ui = ui_url(&app.runtime.settings.current(), &host.map_or(app.address.to_string(), str::to_owned));
    let pairing = app.once(claim.as_ref(), invite(&app, allowed.caller, new, &ui, claim.clone())).await?;
    Ok((StatusCode::CREATED, Json(pairing)))
}

async fn invite(app: &App, caller: Caller, new: NewPairing, ui: &str, claim: Option<Claim>) -> Result<Pairing> {
    let role = new.role.unwrap_or(caller.role);
    if matches!(role, Role::Executor | Role::Monitor) {
        return Err(ApiError::invalid("an executor or a monitor is not paired")
            .hint("make its token with `sayso token create`"));
    }
    if !caller.role.includes(role) {
        return Err(
            ApiError::forbidden("a device may not do more than the token that pairs it").hint("leave `role` out")
        );
    }
    check_name("name", new.name.as_deref())?;
    let next = new.next.as_deref().map(route_parameter).transpose()?.unwrap_or_default();
    check_room(app, &caller.owner).await?;

    let (code, now) = (chance::code(), clock::now());
    let url = format!("{ui}#pair={code}{next}");
    let kept = Pairing { code: None, url: None, qr: None, role, expires_at: now.plus(CODE_LIFE) };
    let receipt = claim.map(|claim| claim.with_reply(&kept));
    let invitation = Invitation { pairer: caller, role, name: new.name };
    app.runtime.store.add_pairing(hash(&code), invitation, now, kept.expires_at, receipt).await?;
    Ok(Pairing { code: Some(code), qr: qr_rows(&url), url: Some(url), ..kept })
}

async fn check_room(app: &App, owner: &str) -> Result<()> {
    if app.runtime.store.count_devices(owner).await? >= MAX_DEVICES_PER_OWNER {
        let message = format!("an owner may have {MAX_DEVICES_PER_OWNER} paired devices at most");
        return Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, "quota", message).hint("revoke some"));
    }
    Ok(())
}

fn route_parameter(route: &str) -> Result<String> {
    let route = route.strip_prefix('#').unwrap_or(route);
    if !route.starts_with('/') || route.len() > MAX_ROUTE_BYTES {
        return Err(ApiError::invalid(format!("`next` must start with / and be at most {MAX_ROUTE_BYTES} bytes long")));
    }
    Ok(format!("&next={}", url::form_urlencoded::byte_serialize(route.as_bytes()).collect::<String>()))
}

fn qr_rows(url: &str) -> Option<Vec<String>> {
    let code = QrCode::with_error_correction_level(url, EcLevel::L).ok()?;
    let row = |squares: &[Color]| squares.iter().map(|square| square.select('1', '0')).collect();
    Some(code.to_colors().chunks(code.width()).map(row).collect())
}

/// A code may have been typed, so case, spacing and the letters that look like digits make no difference.
fn hash(code: &str) -> String {
    let symbols = code.chars().filter(char::is_ascii_alphanumeric).map(|symbol| match symbol.to_ascii_uppercase() {
        'O' => '0',
        'I' | 'L' => '1',
        symbol => symbol,
    });
    sha256_hex(symbols.collect::<String>().as_bytes())
}

/// Trades a code for a token.
#[utoipa::path(post, path = "/pair", request_body = Pair, responses((status = 201, description = "Signed in.", body = Token)))]
pub async fn pair(
    State(app): Shared,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    ShortJsonBody(pair): ShortJsonBody<Pair>,
) -> Result<(StatusCode, Json<Token>)> {
    check_name("name", pair.name.as_deref())?;
    let (store, code, now) = (&app.runtime.store, hash(&pair.code), clock::now());
    app.tokens.guess_code(peer.ip())?;
    let Invitation { pairer, role, name } = store.pairing(&code, now).await?.ok_or_else(bad_code)?;
    app.tokens.code_was_right(peer.ip());
    // The daemon's own two tokens are not in the database.
    let stored = store.token(&pairer.token_id).await?;
    if pairer.expires_at.is_some_and(|at| at <= now) {
        return Err(bad_code());
    }
    // Any number of codes may have been made while there was room.
    check_room(&app, &pairer.owner).await?;
    let token = Token {
        token_id: chance::ids().fresh(),
        token: None,
        name: name.or(pair.name),
        owner: pairer.owner,
        role,
        created_at: now,
        expires_at: pairer.expires_at,
        revoked_at: None,
        serves_everyone: false,
        paired: true,
        paired_by: stored.and_then(|token| token.paired_by).or(Some(pairer.token_id.clone())),
    };
    let secret = chance::token();
    if !store.redeem(code, pairer.token_id, token.clone(), sha256_hex(secret.as_bytes())).await? {
        return Err(bad_code());
    }
    Ok((StatusCode::CREATED, Json(Token { token: Some(secret), ..token })))
}

fn bad_code() -> ApiError {
    ApiError::new(StatusCode::UNAUTHORIZED, "bad_code", "the code is wrong, has been used or has expired")
        .hint("`sayso pair` makes a new one")
}
