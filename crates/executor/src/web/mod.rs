//! `web_fetch`. Each hop is checked against the call's limits, and connects only to addresses that were checked.

mod markdown;
mod page;

use std::error::Error;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{ACCEPT, CONTENT_ENCODING, CONTENT_TYPE, HeaderName, LOCATION};
use reqwest::{Client, Response, Url, redirect};
use sayso_core::policy::FetchLimits;
use sayso_core::protocol::Start;
use sayso_core::text::first_line;
use sayso_core::tool::{Outcome, ToolResult, WebFetch};
use sayso_core::web;

use self::page::{MAX_BODY_BYTES, Page};
use crate::tools;

const MAX_REDIRECTS: usize = 10;
const TIME_LIMIT: Duration = Duration::from_secs(60);
const ACCEPTED: &str = "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5";

pub async fn fetch(start: &Start, input: &WebFetch, cancel: impl Future<Output = ()>) -> ToolResult {
    let limits = start.limits.fetch.clone().unwrap_or_default();
    let page = tokio::select! {
        page = tokio::time::timeout(TIME_LIMIT, follow(input, &limits)) => page,
        () = cancel => return ToolResult::new(Outcome::Interrupted, "The fetch was stopped before it finished."),
    };
    let offset = input.offset.unwrap_or(0);
    match page.unwrap_or_else(|_| Err(format!("Gave up after {} seconds.", TIME_LIMIT.as_secs()))) {
        Ok(page) => {
            let shown = tokio::task::spawn_blocking(move || page.show(offset)).await;
            shown.unwrap_or_else(|panic| tools::crashed(&panic))
        }
        Err(problem) => ToolResult::new(Outcome::Error, problem),
    }
}

async fn follow(input: &WebFetch, limits: &FetchLimits) -> Result<Page, String> {
    let judged = input.address()?;
    let mut url = judged.clone();
    for _ in 0..=MAX_REDIRECTS {
        let failed = |fault: String| format!("Cannot fetch {url}: {fault}.");
        let response = get(&url, limits).await.map_err(failed)?;
        let Some(location) = header(&response, LOCATION).filter(|_| response.status().is_redirection()) else {
            return download(response, url != judged).await.map_err(failed);
        };
        let next =
            url.join(&location).map_err(|fault| fault.to_string()).and_then(|next| web::parse_url(next.as_str()));
        let next = next.map_err(|fault| failed(format!("its redirect cannot be followed: {fault}")))?;
        if !limits.may_follow(&judged, &next) {
            return Err(format!(
                "{url} redirects to <{next}>, which this call may not reach. To go on, call web_fetch with that URL."
            ));
        }
        url = next;
    }
    Err(format!("Cannot fetch {judged}: it redirects more than {MAX_REDIRECTS} times."))
}

async fn get(url: &Url, limits: &FetchLimits) -> Result<Response, String> {
    let addresses = look_up(url).await?;
    addresses.iter().try_for_each(|address| limits.check_address(url, *address))?;
    let has_tls = url.scheme() == "https";
    // Loading certificates reads many files.
    let client = tokio::task::spawn_blocking(move || client(Checked(addresses), has_tls));
    let client = client.await.map_err(|panic| panic.to_string())?.map_err(cause)?;
    client.get(url.clone()).header(ACCEPT, ACCEPTED).send().await.map_err(cause)
}

async fn look_up(url: &Url) -> Result<Vec<IpAddr>, String> {
    if let Some(address) = web::literal_address(url) {
        return Ok(vec![address]);
    }
    if web::is_localhost(url) {
        return Ok(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
    }
    let found = tokio::net::lookup_host((url.host_str().unwrap_or_default(), 0)).await;
    Ok(found.map_err(|cause| format!("its host was not found ({cause})"))?.map(|address| address.ip()).collect())
}

/// Answers every look-up with the same addresses, so that a name cannot lead elsewhere the second time.
struct Checked(Vec<IpAddr>);

impl Resolve for Checked {
    fn resolve(&self, _: Name) -> Resolving {
        let addresses = self.0.clone().into_iter().map(|address| SocketAddr::new(address, 0));
        Box::pin(std::future::ready(Ok(Box::new(addresses) as Addrs)))
    }
}

fn client(addresses: Checked, has_tls: bool) -> reqwest::Result<Client> {
    // This fails only if it is installed already.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = Client::builder()
        .user_agent(concat!("sayso/", env!("CARGO_PKG_VERSION")))
        .dns_resolver(addresses)
        // A proxy would look the name up again.
        .no_proxy()
        .redirect(redirect::Policy::none());
    if has_tls { builder } else { builder.tls_certs_only([]) }.build()
}

async fn download(mut response: Response, was_redirected: bool) -> Result<Page, String> {
    if let Some(encoding) = header(&response, CONTENT_ENCODING).filter(|name| !["", "identity"].contains(&&**name)) {
        return Err(format!("it came packed as `{}`, which was not asked for", first_line(&encoding, 40)));
    }
    let mut body = Vec::new();
    while body.len() <= MAX_BODY_BYTES
        && let Some(chunk) = response.chunk().await.map_err(cause)?
    {
        body.extend_from_slice(&chunk);
    }
    let content_type = header(&response, CONTENT_TYPE).unwrap_or_default().to_ascii_lowercase();
    Ok(Page { url: response.url().clone(), was_redirected, status: response.status(), content_type, body })
}

fn header(response: &Response, name: HeaderName) -> Option<String> {
    response.headers().get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
}

/// The outer errors only say that a request failed.
fn cause(error: reqwest::Error) -> String {
    let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
