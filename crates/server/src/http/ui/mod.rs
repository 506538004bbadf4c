//! Serves the web UI. It needs no token, since it holds nothing but the program. Every address that it gives is
//! relative, so it works under any path prefix that a proxy takes off.

mod files;

use axum::Router;
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;

use super::error::{ApiError, Result};

/// A page holds a token that can run commands, and shows text that a model wrote. So it runs and loads only its own
/// files, talks only to this daemon, and cannot be framed under someone else's button.
const GUARDS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; font-src 'self'; \
         connect-src 'self'; manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; \
         frame-ancestors 'none'",
    ),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("permissions-policy", "geolocation=(), microphone=(), payment=(), usb=()"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let lead_there = || get(async || Redirect::temporary("ui/"));
    Router::new()
        .route("/", lead_there())
        .route("/ui", lead_there())
        .route("/ui/", get(file))
        .route("/ui/{*name}", get(file))
}

async fn file(request: Request) -> Result<Response> {
    let name = request.uri().path().strip_prefix("/ui/").filter(|name| !name.is_empty()).unwrap_or("index.html");
    let file = files::find(name).ok_or_else(|| ApiError::not_found("file of the web UI named", name))?;
    let asked = request.headers();
    let is_known = listed(asked, header::IF_NONE_MATCH).any(|tag| tag.trim_start_matches("W/") == file.etag);
    let mut response = match file.gzipped.filter(|_| takes_gzip(asked)) {
        _ if is_known => StatusCode::NOT_MODIFIED.into_response(),
        Some(gzipped) => {
            ([(header::CONTENT_TYPE, file.media_type), (header::CONTENT_ENCODING, "gzip")], gzipped).into_response()
        }
        None => ([(header::CONTENT_TYPE, file.media_type)], file.plain).into_response(),
    };
    // Names stay the same from one version to the next, so a browser must ask each time whether its copy still holds.
    let caching = [("cache-control", "no-cache"), ("vary", "accept-encoding")];
    for (name, value) in GUARDS.into_iter().chain(caching) {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    // It is weak because it stands for both encodings.
    Ok(([(header::ETAG, format!("W/{}", file.etag))], response).into_response())
}

fn listed(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    let values = headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
    values.flat_map(|value| value.split(',')).map(str::trim)
}

fn takes_gzip(headers: &HeaderMap) -> bool {
    listed(headers, header::ACCEPT_ENCODING).any(|offer| {
        let (coding, weight) = offer.split_once(';').unwrap_or((offer, ""));
        let is_refused = weight.trim().strip_prefix("q=").is_some_and(|weight| weight.parse() == Ok(0.0));
        coding.trim().eq_ignore_ascii_case("gzip") && !is_refused
    })
}
