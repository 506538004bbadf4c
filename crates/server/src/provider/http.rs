//! Makes one request to a provider.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use reqwest::Response;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, LOCATION};
use sayso_core::message::Reply;
use tokio::time::timeout;

use super::endpoint::{Endpoint, shown};
use super::fault::{Fault, Refusal};
use super::wire::{Draft, Request};
use super::{anthropic, body, chat, responses};
use crate::outbound::{Clients, cause, retry_after};
use crate::settings::Api;

const MAX_ERROR_BYTES: usize = 64 * 1024;
/// For the body of an error, and for the end of a stream after its last event.
const TAIL_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) async fn ask(
    clients: &Clients,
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
    let sending = clients
        .for_url(&url)
        .await
        .map_err(Fault::Unreachable)?
        .post(url)
        .headers(headers(endpoint))
        .body(payload)
        .send();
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

fn headers(endpoint: &Endpoint) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let (key_header, prefix) = match endpoint.api {
        Api::Anthropic => {
            let version = anthropic::version(endpoint.base_url.host_str().unwrap_or_default());
            headers.insert("anthropic-version", HeaderValue::from_static(version));
            if let Some(Ok(workspace)) = endpoint.anthropic_workspace.as_deref().map(HeaderValue::try_from) {
                headers.insert("anthropic-workspace-id", workspace);
            }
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
