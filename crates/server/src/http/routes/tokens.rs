//! Makes, lists and revokes tokens. A secret is shown once and kept nowhere.
//! A member has a say only over the tokens of their own executors and devices.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use sayso_core::api::{Caller, NewToken, Role, Token, TokenList, TokenQuery};
use sayso_core::id::{TokenId, sha256_hex};

use crate::http::access::{Allowed, ToWork};
use crate::http::error::{ApiError, Result};
use crate::http::input::{Query, page};
use crate::http::once::Post;
use crate::http::tokens::owner_label;
use crate::http::{App, Shared};
use crate::store::{Claim, Page};
use crate::{chance, clock};

const MAX_NAME_CHARS: usize = 200;
const MAX_TOKENS_PER_MEMBER: u32 = 1000;

/// Says whose token this is.
#[utoipa::path(get, path = "/whoami", responses((status = 200, description = "The caller.", body = Caller)))]
pub async fn whoami(Extension(caller): Extension<Caller>) -> Json<Caller> {
    Json(caller)
}

/// Lists the tokens that have not been revoked: for a member, those of their own executors and devices.
#[utoipa::path(get, path = "/tokens", params(TokenQuery), responses((status = 200, description = "A page.", body = TokenList)))]
pub async fn list_tokens(
    State(app): Shared,
    allowed: Allowed<ToWork>,
    Query(query): Query<TokenQuery>,
) -> Result<Json<TokenList>> {
    let page = page(query.limit, query.cursor.as_deref())?;
    let listed = app.runtime.store.tokens(member(&allowed.caller), query.id_prefix, page).await?;
    Ok(Json(TokenList { next_cursor: listed.next_cursor(), tokens: listed.items }))
}

/// Makes a token.
#[utoipa::path(post, path = "/tokens", request_body = NewToken, responses((status = 201, description = "Made.", body = Token)))]
pub async fn create_token(
    State(app): Shared,
    allowed: Allowed<ToWork>,
    Post(new, claim): Post<NewToken>,
) -> Result<(StatusCode, Json<Token>)> {
    Ok((StatusCode::CREATED, Json(app.once(claim.as_ref(), create(&app, &allowed.caller, new, claim.clone())).await?)))
}

/// The caller's owner, unless the caller is an admin.
fn member(caller: &Caller) -> Option<String> {
    (caller.role != Role::Admin).then(|| caller.owner.clone())
}

/// What a member makes is their own, and expires no later than the token that made it.
async fn within_members_rights(app: &App, caller: &Caller, new: NewToken) -> Result<NewToken> {
    if new.role != Some(Role::Executor) || new.owner.as_ref().is_some_and(|owner| *owner != caller.owner) {
        let error = ApiError::forbidden("a member may make only `executor` tokens, for their own owner");
        return Err(error.hint("ask an admin for any other"));
    }
    let page = Page { limit: MAX_TOKENS_PER_MEMBER - 1, after: None };
    if app.runtime.store.tokens(member(caller), None, page).await?.next.is_some() {
        let message = format!("a member may have {MAX_TOKENS_PER_MEMBER} tokens at most");
        return Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, "quota", message).hint("revoke some"));
    }
    let expires_at = new.expires_at.into_iter().chain(caller.expires_at).min();
    Ok(NewToken { owner: Some(caller.owner.clone()), expires_at, ..new })
}

pub fn check_name(field: &str, name: Option<&str>) -> Result<()> {
    let is_fit = |name: &str| {
        name.trim() == name && !name.contains(char::is_control) && (1..=MAX_NAME_CHARS).contains(&name.chars().count())
    };
    name.is_none_or(is_fit).then_some(()).ok_or_else(|| {
        ApiError::invalid(format!(
            "`{field}` must be one line of 1 to {MAX_NAME_CHARS} characters, with no space at its ends"
        ))
    })
}

async fn create(app: &App, caller: &Caller, new: NewToken, claim: Option<Claim>) -> Result<Token> {
    let by_admin = caller.role == Role::Admin;
    let new = if by_admin { new } else { within_members_rights(app, caller, new).await? };
    check_name("owner", new.owner.as_deref())?;
    check_name("name", new.name.as_deref())?;
    let now = clock::now();
    if new.expires_at.is_some_and(|at| at <= now) {
        return Err(ApiError::invalid(format!("`expires_at` is in the past: it is now {now}")));
    }
    let secret = chance::token();
    let hash = sha256_hex(secret.as_bytes());
    let token = Token {
        token_id: chance::ids().fresh(),
        token: None,
        name: new.name,
        owner: new.owner.unwrap_or_else(|| owner_label(&hash)),
        role: new.role.unwrap_or(Role::Member),
        created_at: now,
        expires_at: new.expires_at,
        revoked_at: None,
        serves_everyone: by_admin && new.role == Some(Role::Executor),
        paired: false,
        paired_by: None,
    };
    app.runtime.store.add_token(token.clone(), hash, claim).await?;
    Ok(Token { token: Some(secret), ..token })
}

/// Revokes a token and the devices paired by it, and ends their streams or its executor's link.
///
/// A paired device of any role may revoke its own token, which signs it out.
#[utoipa::path(delete, path = "/tokens/{id}", responses((status = 200, description = "Revoked.", body = Token)))]
pub async fn revoke_token(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    allowed: Result<Allowed<ToWork>>,
    Path(id): Path<String>,
) -> Result<Json<Token>> {
    let id = TokenId::from(id);
    let token = app.runtime.store.token(&id).await?;
    let signs_out = id == caller.token_id && token.as_ref().is_some_and(|token| token.paired);
    if !signs_out && let Some(owner) = member(&allowed?.caller) {
        let is_theirs = |token: &Token| match token.role {
            Role::Executor => token.serves() == Some(&owner),
            role => token.paired && token.owner == owner && Role::Member.includes(role),
        };
        token.clone().filter(is_theirs).ok_or_else(|| ApiError::not_found("token", &id))?;
    }
    // The daemon's own two tokens are in no row, and naming one must not sign its devices out.
    token.ok_or_else(|| ApiError::not_found("token", &id))?;
    app.runtime.store.revoke_token(id.clone(), clock::now()).await?;
    app.announce_revocation();
    app.runtime.store.token(&id).await?.map(Json).ok_or_else(|| ApiError::not_found("token", id))
}
