//! Makes, lists and revokes tokens. A secret is shown once and kept nowhere.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use sayso_core::api::{Caller, NewToken, Role, Token, TokenList, TokenQuery};
use sayso_core::id::{TokenId, sha256_hex};

use crate::http::access::{Allowed, ToAdminister};
use crate::http::error::{ApiError, Result};
use crate::http::input::{Query, page};
use crate::http::once::Post;
use crate::http::tokens::owner_label;
use crate::http::{App, Shared};
use crate::store::Claim;
use crate::{chance, clock};

const MAX_NAME_CHARS: usize = 200;

/// Says whose token this is.
#[utoipa::path(get, path = "/whoami", responses((status = 200, description = "The caller.", body = Caller)))]
pub async fn whoami(Extension(caller): Extension<Caller>) -> Json<Caller> {
    Json(caller)
}

/// Lists the tokens that have not been revoked.
#[utoipa::path(get, path = "/tokens", params(TokenQuery), responses((status = 200, description = "A page.", body = TokenList)))]
pub async fn list_tokens(
    State(app): Shared,
    _: Allowed<ToAdminister>,
    Query(query): Query<TokenQuery>,
) -> Result<Json<TokenList>> {
    let listed = app.runtime.store.tokens(query.id_prefix, page(query.limit, query.cursor.as_deref())?).await?;
    Ok(Json(TokenList { next_cursor: listed.next_cursor(), tokens: listed.items }))
}

/// Makes a token.
#[utoipa::path(post, path = "/tokens", request_body = NewToken, responses((status = 201, description = "Made.", body = Token)))]
pub async fn create_token(
    State(app): Shared,
    _: Allowed<ToAdminister>,
    Post(new, claim): Post<NewToken>,
) -> Result<(StatusCode, Json<Token>)> {
    Ok((StatusCode::CREATED, Json(app.once(claim.as_ref(), create(&app, new, claim.clone())).await?)))
}

async fn create(app: &App, new: NewToken, claim: Option<Claim>) -> Result<Token> {
    for (field, name) in [("owner", &new.owner), ("name", &new.name)] {
        let is_unfit = |name: &String| {
            name.trim() != name
                || name.contains(char::is_control)
                || !(1..=MAX_NAME_CHARS).contains(&name.chars().count())
        };
        if name.as_ref().is_some_and(is_unfit) {
            return Err(ApiError::invalid(format!(
                "`{field}` must be one line of 1 to {MAX_NAME_CHARS} characters, with no space at its ends"
            )));
        }
    }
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
    };
    app.runtime.store.add_token(token.clone(), hash, claim).await?;
    Ok(Token { token: Some(secret), ..token })
}

/// Revokes a token, and ends its streams.
#[utoipa::path(delete, path = "/tokens/{id}", responses((status = 200, description = "Revoked.", body = Token)))]
pub async fn revoke_token(State(app): Shared, _: Allowed<ToAdminister>, Path(id): Path<String>) -> Result<Json<Token>> {
    let id = TokenId::from(id);
    app.runtime.store.revoke_token(id.clone(), clock::now()).await?;
    app.tokens.announce_revocation();
    app.runtime.store.token(&id).await?.map(Json).ok_or_else(|| ApiError::not_found("token", id))
}
