//! `sayso login`: stores a provider's key where the daemon reads it at each use.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};

use sayso_core::api::Status;
use sayso_server::provider::keys;
use sayso_server::settings::Settings;
use serde_json::json;

use super::{Context, values};
use crate::client::Client;
use crate::client::daemon::Daemon;
use crate::client::environment::variable;
use crate::client::server::Server;
use crate::failure::{Failure, Result};
use crate::terminal::{output, typed, words};

#[derive(clap::Args)]
pub struct Args {
    /// `anthropic`, `openai`, or a name under [providers] in the settings
    provider: String,
    /// The server that the key is for [default: the one in force, in this shell or else in the daemon]
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Remove the stored key
    #[arg(long, conflicts_with = "base_url")]
    remove: bool,
}

impl Args {
    pub fn of(provider: String) -> Self {
        Self { provider, base_url: None, remove: false }
    }
}

pub async fn run(Args { provider, base_url, remove }: Args, context: &Context) -> Result {
    let daemon = context.daemon("login")?;
    let home = daemon.home();
    if remove {
        let removed = keys::remove(home, &provider)?;
        let sentence = if removed {
            format!("Removed the stored key of {provider}.")
        } else {
            format!("No key of {provider} is stored.")
        };
        return context.say(&json!({"provider": provider, "removed": removed}), sentence);
    }

    let settings = Settings::load(home)?;
    let variables = keys::variables(&settings);
    let known: BTreeSet<&str> =
        variables.iter().map(|(name, _)| name).chain(settings.providers.keys()).map(String::as_str).collect();
    if !known.contains(provider.as_str()) {
        let (names, file) = (Vec::from_iter(known).join(", "), words::path(home.settings_file()));
        return Err(Failure::usage("there is no provider of that name")
            .hint(format!("name one of {names}, or add it under [providers] in {file}")));
    }
    let variable_name = variables.iter().find(|(name, _)| *name == provider).map(|(_, variable)| variable.as_str());
    let key = read_secret(&format!("key for {provider}"), variable_name).await?;

    let set_url = settings.providers.get(&provider).and_then(|provider| provider.base_url.as_ref());
    if set_url.is_some() && base_url.is_some() {
        output::warn(&format!("the settings give {provider} a base_url, which comes before --base-url"));
    }
    let base_url = match base_url.or(set_url.cloned()).or_else(|| variable(keys::base_url_variable(&provider)?)) {
        None => daemons_url(&daemon, &provider).await?.or_else(|| keys::usual_base_url(&provider).map(str::to_owned)),
        given => given,
    };
    home.create()?;
    keys::store(home, &provider, &key, base_url.as_deref()).map_err(|cause| match cause.kind() {
        io::ErrorKind::InvalidInput => Failure::usage(cause.to_string()),
        _ => cause.into(),
    })?;
    let host = set_url
        .or(base_url.as_ref())
        .and_then(|url| Some(reqwest::Url::parse(url).ok()?.origin().ascii_serialization()));
    let place = host.map(|host| format!(" at {host}")).unwrap_or_default();
    let json = json!({"provider": provider, "key_fingerprint": keys::fingerprint(&key)});
    context.say(&json, format!("Stored the key for {provider}{place}. It takes effect at once."))
}

/// `None` if no daemon runs. None is started, since it would only have this shell's environment.
async fn daemons_url(daemon: &Daemon, name: &str) -> Result<Option<String>> {
    if daemon.home().daemon().is_none() {
        return Ok(None);
    }
    let status: Status = Client::new(Server::Local { daemon: daemon.clone(), token: None })?.get("/status").await?;
    Ok(status.providers.into_iter().find(|provider| provider.name == name).map(|provider| provider.base_url))
}

/// From a pipe, or typed without echo, or else from the variable. Never from an argument, which others can see.
pub async fn read_secret(what: &str, variable_name: Option<&str>) -> Result<String> {
    let offered = variable_name.and_then(|name| Some((name, variable(name)?)));
    let given = if io::stdin().is_terminal() {
        let or_variable =
            offered.as_ref().map(|(name, _)| format!(", or press Enter to use {name}")).unwrap_or_default();
        typed::secret(&format!("Paste the {what}{or_variable}:")).await?.unwrap_or_default()
    } else {
        values::text(io::stdin(), "standard input", 1)?
    };
    let secret = Some(given).filter(|given| !given.trim().is_empty()).or(offered.map(|(_, value)| value));
    let or_variable = variable_name.map(|name| format!(", or set {name}")).unwrap_or_default();
    let missing = || {
        Failure::usage(format!("no {what} was given"))
            .hint(format!("type it on a terminal, or pipe it in{or_variable}"))
    };
    secret.map(|secret| secret.trim().to_owned()).ok_or_else(missing)
}
