//! Which server a client talks to, and as whom. A token goes only to the server that it is for.

use sayso_core::web::is_loopback;
use std::fmt;

use reqwest::Url;
use sayso_server::home::Home;

use super::daemon::Daemon;
use super::environment::variable;
use super::remotes::{LOCAL, Remotes};
use crate::failure::{Failure, Result};
use crate::terminal::{output, words};

pub enum Server {
    /// With no `token`, as the owner of the home.
    Local { daemon: Daemon, token: Option<String> },
    /// `name` is that of a remote. Without one, the URL is `SAYSO_URL`.
    Remote { name: Option<String>, url: Url, token: Option<String> },
}

pub struct Address {
    /// With no slash at the end.
    pub url: String,
    pub token: Option<String>,
}

impl Server {
    /// `--remote`, or else `SAYSO_URL`, or else the remote in use, or else the local daemon.
    pub fn choose(home: &Home, remote: Option<&str>) -> Result<Self> {
        let token = variable("SAYSO_TOKEN").map(|token| token.trim().to_owned());
        let given_url = variable("SAYSO_URL");
        if let (None, Some(url)) = (remote, &given_url) {
            let url = parse_url(url).map_err(|fault| Failure::usage(format!("SAYSO_URL {fault}")))?;
            let is_own = home.daemon().is_some_and(|daemon| daemon.url == base(&url));
            let token = token.or_else(|| is_own.then(|| Daemon::at(home).token()).flatten());
            return Ok(Self::remote(None, url, token));
        }
        let remotes = if remote == Some(LOCAL) { Remotes::default() } else { Remotes::load(home)? };
        match remote.or(remotes.in_use.as_deref()) {
            None | Some(LOCAL) => {
                Ok(Self::Local { daemon: Daemon::at(home), token: token.filter(|_| given_url.is_none()) })
            }
            Some(name) => {
                let remote = remotes.get(name)?;
                let url =
                    parse_url(&remote.url).map_err(|fault| Failure::settings(format!("the URL of {name} {fault}")))?;
                Ok(Self::remote(Some(name.to_owned()), url, Some(remote.token.clone())))
            }
        }
    }

    pub fn remote(name: Option<String>, url: Url, token: Option<String>) -> Self {
        let has_token = token.is_some();
        let server = Self::Remote { name, url, token };
        if has_token && !server.uses_tls() && !server.is_on_this_machine() {
            output::warn(&format!(
                "the token goes to {server} without TLS, so anyone on the way can read it; use https:// or a tunnel"
            ));
        }
        server
    }

    /// `None` while the local daemon does not run. It is looked up each time, since it may come back on another port.
    pub fn address(&self) -> Option<Address> {
        Some(match self {
            Self::Local { daemon, token } => {
                Address { url: daemon.home().daemon()?.url, token: token.clone().or_else(|| daemon.token()) }
            }
            Self::Remote { url, token, .. } => Address { url: base(url), token: token.clone() },
        })
    }

    /// Starts the local daemon again if it crashed. One that was stopped on purpose stays stopped.
    pub async fn revive(&self) -> Result {
        match self {
            Self::Local { daemon, .. } => daemon.revive().await,
            Self::Remote { .. } => Ok(()),
        }
    }

    pub fn is_on_this_machine(&self) -> bool {
        let Self::Remote { url, .. } = self else { return true };
        is_loopback(url)
    }

    pub fn uses_tls(&self) -> bool {
        matches!(self, Self::Remote { url, .. } if url.scheme() == "https")
    }

    /// How a hint spells the program, so that the command reaches this server.
    pub fn program(&self) -> String {
        match self {
            Self::Remote { name: Some(name), .. } => format!("sayso --remote {name}"),
            Self::Remote { name: None, .. } | Self::Local { .. } => "sayso".to_owned(),
        }
    }

    pub(super) fn how_to_sign_in(&self) -> String {
        match self {
            Self::Local { token: None, .. } => {
                "run `sayso restart`, which makes a new local token if it is lost".to_owned()
            }
            Self::Local { .. } => "check SAYSO_TOKEN, or unset it to use the local token".to_owned(),
            Self::Remote { name: Some(name), url, .. } => {
                format!("store a valid token with `sayso remote add {name} {}`", base(url))
            }
            Self::Remote { name: None, .. } => {
                "set SAYSO_TOKEN to a token that `sayso token create` made on that server".to_owned()
            }
        }
    }

    pub(super) fn how_to_reach(&self) -> String {
        match self {
            Self::Local { daemon, .. } => {
                format!("see {}, or run `sayso restart`", words::path(daemon.home().daemon_log()))
            }
            Self::Remote { name: Some(_), .. } => {
                "check that the server runs; `sayso remote use local` goes back to this machine".to_owned()
            }
            Self::Remote { name: None, .. } => {
                "check that the server runs, or unset SAYSO_URL to use the local daemon".to_owned()
            }
        }
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local { .. } => f.write_str("the daemon"),
            Self::Remote { url, .. } => f.write_str(&base(url)),
        }
    }
}

/// The error is a clause about the URL. It does not repeat the URL, which may hold a password.
pub fn parse_url(text: &str) -> Result<Url, &'static str> {
    match Url::parse(text.trim()) {
        Ok(url) if !url.username().is_empty() || url.password().is_some() => Err("must not hold a user or a password"),
        Ok(url) if url.query().is_some() || url.fragment().is_some() => Err("must not have a `?` or `#` part"),
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => Err("is not a URL such as https://box.example.net or http://127.0.0.1:7297"),
    }
}

pub fn base(url: &Url) -> String {
    url.as_str().trim_end_matches('/').to_owned()
}
