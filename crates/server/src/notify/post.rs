//! Posts one notification over HTTP. A redirect is never followed, and no error repeats a URL, which may be a secret.

use std::time::Duration;

use reqwest::{RequestBuilder, StatusCode, Url};
use sayso_core::text::first_line;

use super::notice::plain;
use crate::outbound::{Clients, cause, retry_after};

/// Why a notification did not arrive.
#[derive(Debug, Default)]
pub struct Undelivered {
    pub cause: String,
    pub status: Option<StatusCode>,
    /// How long the receiver asks to be left alone.
    pub wait: Option<Duration>,
}

impl From<String> for Undelivered {
    fn from(cause: String) -> Self {
        Self { cause, ..Self::default() }
    }
}

pub async fn post(
    clients: &Clients,
    url: &str,
    fill: impl FnOnce(RequestBuilder) -> RequestBuilder,
) -> Result<(), Undelivered> {
    let url = Url::parse(url).map_err(|fault| format!("its address is not valid: {fault}"))?;
    let request = fill(clients.for_url(&url).await?.post(url));
    let mut response = request.send().await.map_err(|error| format!("it cannot be reached: {}", cause(error)))?;
    let status = response.status();
    if status.is_success() {
        return Ok(());
    }
    let wait = retry_after(response.headers(), jiff::Timestamp::now());
    let start = response.chunk().await.ok().flatten().unwrap_or_default();
    // An error page may quote the path that it was asked for.
    let said = String::from_utf8_lossy(&start);
    let said = if response.url().path() == "/" { said } else { said.replace(response.url().path(), "/…").into() };
    let said = if status.is_redirection() { "redirects are not followed".to_owned() } else { first_line(&said, 200) };
    let cause = format!("it answered {status}: {}", plain(&said, usize::MAX));
    Err(Undelivered { cause: cause.trim_end_matches([':', ' ']).to_owned(), status: Some(status), wait })
}
