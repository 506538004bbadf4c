//! The HTTP clients with which the daemon calls out. They follow no redirect, and use no proxy for this machine.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{Client, Url, redirect};
use tokio::sync::OnceCell;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// Each is built at its first use, since loading certificates takes longer than the daemon's whole start.
#[derive(Default)]
pub struct Clients {
    by_tls_and_loopback: [[OnceCell<Client>; 2]; 2],
}

impl Clients {
    pub async fn for_url(&self, url: &Url) -> Result<&Client, String> {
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
        cell.get_or_try_init(build).await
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

pub fn retry_after(headers: &HeaderMap, now: jiff::Timestamp) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number =
        |name, per_second: f64| Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? / per_second).ok();
    number("retry-after-ms", 1000.0).or_else(|| number(RETRY_AFTER.as_str(), 1.0)).or_else(|| {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header(RETRY_AFTER.as_str())?).ok()?;
        date.duration_since(now).try_into().ok()
    })
}

/// The innermost cause, which says the most and holds no URL.
pub fn cause(error: reqwest::Error) -> String {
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
