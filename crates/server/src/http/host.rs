//! Refuses requests that a browser was led to send here under another name or from another site.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::header;
use axum::middleware::Next;
use axum::response::Response;
use reqwest::Url;

use super::cluster::FromNode;
use super::error::{ApiError, Result};
use super::{App, Shared};

pub async fn check(State(app): Shared, request: Request, next: Next) -> Result<Response> {
    if request.extensions().get::<FromNode>().is_some() {
        return Ok(next.run(request).await);
    }
    let headers = request.headers();
    let header = |name| headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
    if let Some(host) = header(header::HOST)
        && !app.answers_to(&format!("http://{host}"), true)
    {
        return Err(refusal("host", &host));
    }
    if let Some(origin) = header(header::ORIGIN) {
        let is_own_page = header(header::HOST).is_some_and(|host| origin == format!("http://{host}"));
        if !is_own_page && !app.answers_to(&origin, false) {
            return Err(refusal("origin", &origin));
        }
    }
    Ok(next.run(request).await)
}

fn refusal(what: &str, value: &str) -> ApiError {
    let value = sayso_core::text::first_line(value, 200);
    let message = format!("the {what} `{value}` is not local, and is in neither `public_url` nor `allowed_hosts`");
    ApiError::forbidden(message)
        .code(&format!("{what}_not_allowed"))
        .hint("if it is yours, add it under [server] in the daemon's config.toml")
}

impl App {
    /// A daemon that listens on every address is reached by any of the machine's, and an address cannot be rebound
    /// as a name can. That holds for a host only: a page may come from anyone's address.
    fn answers_to(&self, url: &str, is_host: bool) -> bool {
        let Some(host) = host_of(url) else { return false };
        let is_local = match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(ip) => ip.is_loopback() || ip == self.address.ip() || is_host && self.address.ip().is_unspecified(),
            Err(_) => host == "localhost",
        };
        is_local || {
            let server = &self.runtime.settings.current().server;
            let allowed = server.allowed_hosts.iter().map(|allowed| format!("http://{allowed}"));
            allowed.chain(server.public_url.clone()).any(|url| host_of(&url).as_ref() == Some(&host))
        }
    }
}

fn host_of(url: &str) -> Option<String> {
    let url = Url::parse(url).ok().filter(|url| url.username().is_empty())?;
    Some(url.host_str()?.trim_end_matches('.').to_owned())
}
