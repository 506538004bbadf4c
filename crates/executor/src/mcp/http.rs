//! Reaches a server over streamable HTTP.

use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{HeaderName, HeaderValue};
use reqwest::redirect::{Attempt, Policy};
use reqwest::{Client, StatusCode, Url};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::client_side_sse::FixedInterval;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig as Config;

use super::MAX_MESSAGE_BYTES;
use super::recipe::Recipe;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// A broken stream is picked up where it stopped, which repeats no call. After these attempts its call fails.
const RESUME_ATTEMPTS: usize = 5;
const RESUME_PAUSE: Duration = Duration::from_secs(1);
const MAX_REDIRECTS: usize = 5;
/// A call that a server answers in plain JSON takes one of these for as long as it runs.
const MAX_OPEN_REQUESTS: usize = 256;

pub fn transport(recipe: &Recipe, url: &str) -> Result<StreamableHttpClientTransport<Client>, String> {
    let url = Url::parse(url).map_err(|cause| format!("its `url` is not an address: {cause}"))?;
    let header = |(name, value): (&String, &String)| {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        header.ok_or_else(|| format!("`{}` is not an HTTP header on one plain line", name.escape_debug()))
    };
    let mut config = Config::with_uri(url.as_str())
        .custom_headers(recipe.server.headers.iter().map(header).collect::<Result<_, _>>()?)
        .max_concurrent_requests(MAX_OPEN_REQUESTS)
        .max_json_response_size(MAX_MESSAGE_BYTES)
        .max_sse_event_size(MAX_MESSAGE_BYTES)
        .max_error_response_size(1024);
    let mut resume = FixedInterval::default();
    (resume.max_times, resume.duration) = (Some(RESUME_ATTEMPTS), RESUME_PAUSE);
    config.retry_config = Arc::new(resume);
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // A kept connection may have been closed at the far end, and a call that fails on it cannot be sent again.
    let client = Client::builder().pool_max_idle_per_host(0).connect_timeout(CONNECT_TIMEOUT);
    let client = client.retry(reqwest::retry::never()).redirect(Policy::custom(follow));
    // Plain HTTP must work on a machine that has no root certificates.
    let client = if url.scheme() == "https" { client } else { client.tls_certs_only([]) };
    Ok(StreamableHttpClientTransport::with_client(client.build().map_err(|cause| cause.to_string())?, config))
}

/// The headers hold secrets, so they stay with the origin that they were given for.
fn follow(attempt: Attempt<'_>) -> reqwest::redirect::Action {
    let keeps_body = [StatusCode::TEMPORARY_REDIRECT, StatusCode::PERMANENT_REDIRECT].contains(&attempt.status());
    let stays = attempt.previous().iter().all(|url| url.origin() == attempt.url().origin());
    if keeps_body && stays && attempt.previous().len() <= MAX_REDIRECTS { attempt.follow() } else { attempt.stop() }
}
