//! `sayso executor`: lends this machine to a daemon, in the foreground.

use reqwest::Url;
use sayso_core::dial::check_name;
use sayso_executor::remote::{self, Notice, Options};

use super::{Context, block_on};
use crate::client::server::{Server, parse_url};
use crate::failure::{Failure, Result};
use crate::terminal::output;

#[derive(clap::Args)]
pub struct Args {
    /// The daemon's address; give several, and they are tried in order
    #[arg(long, required = true)]
    url: Vec<String>,
    /// What sessions call this machine
    #[arg(long)]
    name: String,
}

pub fn run(Args { url, name }: Args, context: &Context) -> Result {
    // SAFETY: no thread has been started yet.
    let token = unsafe { remote::take_token() };
    check_name(&name).map_err(Failure::usage)?;
    let urls = url.iter().map(|url| http_url(url)).collect::<Result<Vec<Url>>>()?;
    let token = token.ok_or_else(|| {
        Failure::usage("SAYSO_TOKEN is not set").advise("make a token with `sayso token create --role executor`")
    })?;
    for url in &urls {
        // It warns of a token that would travel in the clear.
        Server::remote(None, url.clone(), Some(token.clone()));
    }
    let home = context.home()?;
    let folder = home.data().join("executors").join(&name);
    let hide = vec![home.data().to_owned(), home.config().to_owned()];
    let (json, known_as) = (context.json, name.clone());
    let tell = move |notice: Notice| match notice {
        _ if json => drop(output::print_json(&notice)),
        Notice::Attached { url } => output::note(&format!("attached to {url} as {known_as}")),
        Notice::Away { url, cause } => output::warn(&format!("no link to {url}: {cause}; trying again")),
    };
    block_on(async { Ok(remote::run(Options { urls, name, token, folder, hide }, tell).await?) })
}

/// `ws` and `wss` mean the same as `http` and `https`.
fn http_url(text: &str) -> Result<Url> {
    let text = text.strip_prefix("ws").map_or_else(|| text.to_owned(), |rest| format!("http{rest}"));
    parse_url(&text).map_err(|fault| Failure::usage(format!("--url {fault}")))
}
