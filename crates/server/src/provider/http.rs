//! Makes one request to a provider.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, LOCATION, RETRY_AFTER};
use reqwest::{Client, Response, Url, redirect};
use sayso_core::message::Reply;
use tokio::sync::OnceCell;
use tokio::time::timeout;

use super::endpoint::{Endpoint, shown};
use super::fault::{Fault, Refusal};
use super::wire::{Draft, Request};
use super::{anthropic, body, chat, responses};
use crate::settings::Api;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_ERROR_BYTES: usize = 64 * 1024;
/// For the body of an error, and for the end of a stream after its last event.
const TAIL_TIMEOUT: Duration = Duration::from_secs(5);

/// Each is built at its first use, since loading certificates takes longer than the daemon's whole start.
#[derive(Default)]
pub(super) struct Clients {
    by_tls_and_loopback: [[OnceCell<Client>; 2]; 2],
}

impl Clients {
    pub async fn ask(
        &self,
        endpoint: &Endpoint,
        request: &Request<'_>,
        stall: Duration,
        draft: &mut Draft<'_>,
    ) -> Result<Reply, Fault> {
        let (path, payload) = match endpoint.api {
            Api::Anthropic => ("v1/messages", anthropic::encode(request)),
            Api::OpenaiChat => ("chat/completions", chat::encode(request)),
            Api::OpenaiResponses => ("responses", responses::encode(request)),
        };
        let payload = payload.expect("a request holds only JSON values");
        let mut url = endpoint.base_url.clone();
        url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
        let sending = self.client(&url).await?.post(url).headers(headers(endpoint)).body(payload).send();
        let response = timeout(stall, sending).await.map_err(|_| Fault::Stalled(stall))?.map_err(|error| {
            if error.is_connect() { Fault::Unreachable(cause(error)) } else { Fault::Dropped(cause(error)) }
        })?;
        if !response.status().is_success() {
            return Err(refusal(response).await);
        }
        let mut chunks = response.bytes_stream().map_err(|error| Fault::BrokeOff(cause(error))).fuse().boxed();
        let reply = match endpoint.api {
            Api::Anthropic => body::read::<anthropic::MessageDecoder>(&mut chunks, stall, request.origin, draft).await,
            Api::OpenaiChat => body::read::<chat::ChatDecoder>(&mut chunks, stall, request.origin, draft).await,
            Api::OpenaiResponses => {
                body::read::<responses::ResponseDecoder>(&mut chunks, stall, request.origin, draft).await
            }
        }?;
        // A connection is used again only if its body was read to the end.
        tokio::spawn(timeout(TAIL_TIMEOUT, chunks.try_for_each(|_| async { Ok(()) })));
        Ok(reply)
    }

    async fn client(&self, url: &Url) -> Result<&Client, Fault> {
        let (tls, loopback) = (url.scheme() == "https", is_loopback(url));
        let build = || async {
            let built = if tls {
                tokio::task::spawn_blocking(move || build(tls, loopback)).await
            } else {
                Ok(build(tls, loopback))
            };
            built.map_err(|error| error.to_string())?.map_err(cause)
        };
        let cell = &self.by_tls_and_loopback[usize::from(tls)][usize::from(loopback)];
        cell.get_or_try_init(build).await.map_err(Fault::Unreachable)
    }
}

fn build(tls: bool, loopback: bool) -> reqwest::Result<Client> {
    // This fails only if it is installed already.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder()
        .user_agent(concat!("sayso/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .tcp_nodelay(true);
    if !tls {
        builder = builder.tls_certs_only([]);
    }
    if loopback {
        builder = builder.no_proxy();
    }
    builder.build()
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>().map(|address| address.to_canonical());
    host == "localhost"
        || host.ends_with(".localhost")
        || address.is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}

fn headers(endpoint: &Endpoint) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let (key_header, prefix) = match endpoint.api {
        Api::Anthropic => {
            let version = anthropic::version(endpoint.base_url.host_str().unwrap_or_default());
            headers.insert("anthropic-version", HeaderValue::from_static(version));
            (HeaderName::from_static("x-api-key"), "")
        }
        Api::OpenaiChat | Api::OpenaiResponses => (AUTHORIZATION, "Bearer "),
    };
    if let Some(Ok(mut key)) = endpoint.key.as_ref().map(|key| HeaderValue::try_from(format!("{prefix}{key}"))) {
        key.set_sensitive(true);
        headers.insert(key_header, key);
    }
    headers
}

async fn refusal(mut response: Response) -> Fault {
    let status = response.status();
    if status.is_redirection() {
        let location = response.headers().get(LOCATION).and_then(|location| location.to_str().ok());
        let target = location.and_then(|location| response.url().join(location).ok());
        return Fault::Redirected(target.as_ref().map_or("another address".to_owned(), shown));
    }
    let retry_after = retry_after(response.headers(), jiff::Timestamp::now());
    let mut body = Vec::new();
    // The status says enough if the body is slow, broken or endless.
    let _ = timeout(TAIL_TIMEOUT, async {
        while body.len() < MAX_ERROR_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend_from_slice(&chunk);
        }
    })
    .await;
    body.truncate(MAX_ERROR_BYTES);
    Fault::Refused(Refusal::new(Some(status.as_u16()), &String::from_utf8_lossy(&body), retry_after))
}

fn retry_after(headers: &HeaderMap, now: jiff::Timestamp) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number =
        |name, per_second: f64| Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? / per_second).ok();
    number("retry-after-ms", 1000.0).or_else(|| number(RETRY_AFTER.as_str(), 1.0)).or_else(|| {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header(RETRY_AFTER.as_str())?).ok()?;
        date.duration_since(now).try_into().ok()
    })
}

/// The innermost cause, which says the most and holds no URL.
fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let innermost = std::iter::successors(Some(&error as &dyn Error), |&error| error.source()).last();
    innermost.map(ToString::to_string).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_comes_as_milliseconds_seconds_or_a_date() {
        let wait = |pairs: &[(&'static str, &'static str)]| {
            let headers = pairs.iter().map(|&(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
            retry_after(&headers.collect(), "2026-12-25T10:00:00Z".parse().unwrap()).map(|wait| wait.as_millis())
        };
        assert_eq!(wait(&[("retry-after", "2"), ("retry-after-ms", "1500")]), Some(1500));
        assert_eq!(wait(&[("retry-after", "0.25")]), Some(250));
        assert_eq!(wait(&[("retry-after", "Fri, 25 Dec 2026 10:00:07 GMT")]), Some(7000));
        for nonsense in ["-1", "NaN", "1e99", "soon", "Fri, 25 Dec 2026 09:00:00 GMT"] {
            assert_eq!(wait(&[("retry-after", nonsense)]), None);
        }
    }

    #[test]
    fn only_this_machine_counts_as_loopback() {
        let is = |host| is_loopback(&format!("http://{host}:1/").parse().unwrap());
        assert!(["localhost", "a.localhost", "127.0.0.2", "[::1]", "0.0.0.0"].into_iter().all(is));
        assert!(!["localhost.example", "127.0.0.1.example", "192.0.2.1"].into_iter().any(is));
    }
}
