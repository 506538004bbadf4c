//! Reads bodies and queries. Whatever is wrong with one is named, with its field.

use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use futures_util::StreamExt;
use sayso_core::nesting::{MAX_DEPTH, is_too_deep};
use sayso_core::text::first_line;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use super::error::{ApiError, Result};
use crate::store::{Listed, Page};

pub const MAX_BODY_BYTES: usize = 24 * 1024 * 1024;
/// Parsed, a value of two bytes takes over thirty times as much.
const MAX_VALUES: usize = 100_000;
const MAX_SHORT_BODY_BYTES: usize = 4096;
/// How much more is read and thrown away, so that a client that is still sending gets to see the refusal.
const MAX_DRAINED_BYTES: usize = 256 * 1024 * 1024;
const BODY_PATIENCE: Duration = Duration::from_secs(120);
const DEFAULT_PAGE: u32 = 100;
const MAX_PAGE: u32 = 1000;

/// A JSON body. No body at all stands for `{}`.
pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        parse(&read(request.into_body()).await?).map(Self)
    }
}

/// The same where no token is needed, so that a stranger cannot have much read.
pub struct ShortJsonBody<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for ShortJsonBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let body = timeout(BODY_PATIENCE, axum::body::to_bytes(request.into_body(), MAX_SHORT_BODY_BYTES)).await;
        let refusal = || too_large("the body", MAX_SHORT_BODY_BYTES).hint("send only the fields that the route takes");
        parse(&body.ok().and_then(|read| read.ok()).ok_or_else(refusal)?).map(Self)
    }
}

pub async fn read(body: Body) -> Result<Bytes> {
    let gather = async {
        let (mut chunks, mut bytes, mut size) = (body.into_data_stream(), Vec::new(), 0);
        while size <= MAX_DRAINED_BYTES
            && let Some(chunk) = chunks.next().await
        {
            let chunk = chunk.map_err(|fault| malformed(format!("the body broke off: {fault}")))?;
            size += chunk.len();
            if size <= MAX_BODY_BYTES {
                bytes.extend_from_slice(&chunk);
            }
        }
        if size > MAX_BODY_BYTES {
            return Err(too_large("the body", MAX_BODY_BYTES));
        }
        Ok(bytes.into())
    };
    timeout(BODY_PATIENCE, gather)
        .await
        .map_err(|_| malformed("the body did not arrive within two minutes".to_owned()))?
}

pub fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii();
    if body.len() > MAX_VALUES && count_values(body) > MAX_VALUES {
        let message = format!("the body's arrays and objects hold more than the limit of {MAX_VALUES} values");
        return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message).hint("send fewer at a time"));
    }
    let value: serde_json::Value = serde_json::from_slice(if body.is_empty() { b"{}" } else { body })
        .map_err(|fault| malformed(format!("the body is not valid JSON: {fault}")))?;
    if !value.is_object() {
        return Err(ApiError::invalid("the body must be a JSON object"));
    }
    if is_too_deep(&value) {
        return Err(ApiError::invalid(format!("the body is nested more than {MAX_DEPTH} levels deep")));
    }
    from_value(value)
}

/// The items and fields at every depth, counted without making them.
fn count_values(json: &[u8]) -> usize {
    let (mut count, mut is_due, mut is_in_string, mut is_escaped) = (0, false, false, false);
    for &byte in json {
        if is_in_string {
            is_in_string = is_escaped || byte != b'"';
            is_escaped = !is_escaped && byte == b'\\';
        } else if byte > b' ' {
            count += usize::from(is_due && !matches!(byte, b']' | b'}'));
            is_due = matches!(byte, b'[' | b'{' | b',');
            is_in_string = byte == b'"';
        }
    }
    count
}

pub fn from_value<T: DeserializeOwned>(value: serde_json::Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|fault| ApiError::invalid(first_line(&fault.to_string(), 600)))
}

fn malformed(message: String) -> ApiError {
    ApiError::new(StatusCode::BAD_REQUEST, "malformed", message)
}

pub fn too_large(what: &str, limit: usize) -> ApiError {
    ApiError::new(
        StatusCode::PAYLOAD_TOO_LARGE,
        "too_large",
        format!("{what} is larger than the limit of {limit} bytes"),
    )
    .hint("put long text in a file in the workspace, and name the file")
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        match axum::extract::Query::try_from_uri(&parts.uri) {
            Ok(axum::extract::Query(query)) => Ok(Self(query)),
            Err(fault) => {
                let text = fault.body_text();
                let cause = text.split_once(": ").map_or(&*text, |(_, cause)| cause);
                Err(ApiError::invalid(format!("in the query: {}", first_line(cause, 600))))
            }
        }
    }
}

/// A larger limit than a page holds gives a full page.
pub fn page(limit: Option<u32>, cursor: Option<&str>) -> Result<Page> {
    if limit == Some(0) {
        return Err(ApiError::invalid("`limit` must be at least 1"));
    }
    let bad = |_| ApiError::invalid("`cursor` must be a `next_cursor` that this list gave");
    let after = cursor.map(str::parse).transpose().map_err(bad)?;
    Ok(Page { limit: limit.unwrap_or(DEFAULT_PAGE).min(MAX_PAGE), after })
}

impl<T> Listed<T> {
    pub(super) fn next_cursor(&self) -> Option<String> {
        self.next.map(|position| position.to_string())
    }
}

pub fn accepts(headers: &HeaderMap, media_type: &str) -> bool {
    let accepted = headers.get_all(header::ACCEPT).iter().filter_map(|value| value.to_str().ok());
    accepted.flat_map(|value| value.split([',', ';'])).any(|accepted| accepted.trim().eq_ignore_ascii_case(media_type))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_outside_a_string_counts_as_a_value() {
        for (json, count) in [
            ("{ }", 0),
            (r#"{"a": [ ], "b": [1, {}, [null]]}"#, 6),
            (r#"{"a,[{": "1,2,[3]"}"#, 1),
            (r#"["\",1,2", "\\", 3]"#, 3),
        ] {
            assert_eq!(count_values(json.as_bytes()), count, "{json}");
        }
    }
}
