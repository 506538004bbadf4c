//! Sends the event itself, signed as the Standard Webhooks scheme says.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use reqwest::RequestBuilder;
use reqwest::header::CONTENT_TYPE;
use ring::hmac;

use super::notice::Notice;
use crate::clock;

pub fn key(secret: &str) -> Result<hmac::Key, String> {
    let encoded = secret.strip_prefix("whsec_").unwrap_or(secret).trim_end_matches('=');
    let key = STANDARD_NO_PAD.decode(encoded).ok().filter(|key| !key.is_empty());
    let fault = "its secret is not `whsec_` and base64; make one with `echo whsec_$(openssl rand -base64 32)`";
    Ok(hmac::Key::new(hmac::HMAC_SHA256, &key.ok_or(fault)?))
}

pub fn fill(request: RequestBuilder, notice: &Notice, key: Option<hmac::Key>) -> RequestBuilder {
    let (body, seconds) = (notice.event.to_string(), clock::now().millis() / 1000);
    let mut request = request.header("webhook-id", &notice.id).header("webhook-timestamp", seconds);
    if let Some(key) = key {
        let signature = hmac::sign(&key, format!("{}.{seconds}.{body}", notice.id).as_bytes());
        request = request.header("webhook-signature", format!("v1,{}", STANDARD.encode(signature)));
    }
    request.header(CONTENT_TYPE, "application/json").body(body)
}
