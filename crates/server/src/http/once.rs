//! Gives a POST with an `Idempotency-Key` its effect once. The store decides which of two racing repeats is first.

use axum::extract::{FromRequest, Request};
use sayso_core::api::Caller;
use sayso_core::id::sha256_hex;
use sayso_core::session::Decided;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::App;
use super::error::{ApiError, Result};
use super::input;
use crate::clock;
use crate::runtime::Receipting;
use crate::store::{Claim, StoreError};

const MAX_KEY_BYTES: usize = 255;

/// A POST's JSON body, and its claim if it has a key.
pub struct Post<T>(pub T, pub Option<Claim>);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for Post<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let (parts, body) = request.into_parts();
        let body = input::read(body).await?;
        let (Some(key), Some(caller)) = (parts.headers.get("idempotency-key"), parts.extensions.get::<Caller>()) else {
            return Ok(Self(input::parse(&body)?, None));
        };
        if !(1..=MAX_KEY_BYTES).contains(&key.len()) {
            return Err(ApiError::invalid(format!("`Idempotency-Key` must be from 1 to {MAX_KEY_BYTES} bytes long")));
        }
        // The same body counts as the same however it is spaced or ordered.
        let mut value: serde_json::Value = input::parse(&body)?;
        let parsed = input::from_value(value.clone())?;
        value.sort_all_objects();
        let scope = format!("{}\n{}\n", caller.token_id, parts.uri.path());
        let claim = Claim {
            key: sha256_hex(&[scope.as_bytes(), key.as_bytes()].concat()),
            body_sha256: sha256_hex(value.to_string().as_bytes()),
            at: clock::now(),
        };
        Ok(Self(parsed, Some(claim)))
    }
}

impl App {
    /// Gives the first reply if the claim's key has been used, and otherwise runs `effect`, which must commit it.
    pub(super) async fn once<R: DeserializeOwned>(
        &self,
        claim: Option<&Claim>,
        effect: impl Future<Output = Result<R>>,
    ) -> Result<R> {
        let Some(claim) = claim else { return effect.await };
        if let Some(first) = self.first_reply(claim).await? {
            return Ok(first);
        }
        match effect.await {
            Err(error) if error.is_repeat() => self.first_reply(claim).await?.ok_or(error),
            outcome => outcome,
        }
    }

    async fn first_reply<R: DeserializeOwned>(&self, claim: &Claim) -> Result<Option<R>> {
        let Some(first) = self.runtime.store.receipt(claim).await? else { return Ok(None) };
        if first.claim.body_sha256 != claim.body_sha256 {
            let error = ApiError::invalid("this Idempotency-Key has been used with another body");
            return Err(error.code("idempotency_key_reused").hint("use a new key for each new request"));
        }
        Ok(Some(serde_json::from_str(&first.reply).map_err(StoreError::from)?))
    }
}

/// Has the reply to a decision committed with it.
pub fn receipting<R: Serialize>(
    claim: Option<&Claim>,
    reply: impl Fn(&Decided) -> R + Send + Sync + 'static,
) -> Option<Receipting> {
    let claim = claim?.clone();
    Some(Box::new(move |decided| claim.clone().with_reply(&reply(decided))))
}
