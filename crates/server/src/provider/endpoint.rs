//! Finds a provider's server and key, from the settings, the stored keys and the daemon's environment.

use std::collections::HashMap;

use reqwest::Url;
use sayso_core::api::KeySource;

use super::{BUILT_IN, keys};
use crate::home::Home;
use crate::settings::{Api, Settings, check_url};

/// Names the workspace at Anthropic, for a key that belongs to none.
pub(super) const WORKSPACE_VARIABLE: &str = "ANTHROPIC_WORKSPACE_ID";

pub(super) type Environment = HashMap<String, String>;

/// A provider as it is set up now, usable or not. Has no `Debug`, so that it cannot be logged.
pub(super) struct Setup {
    pub api: Api,
    /// Or why there is none, with the way out.
    pub base_url: Result<Url, String>,
    /// `None` if the provider needs none. The error gives the way out.
    pub key: Result<Option<String>, String>,
    pub source: KeySource,
    anthropic_workspace: Option<String>,
}

impl Setup {
    pub fn find(name: &str, home: &Home, settings: &Settings, environment: &Environment) -> Option<Self> {
        let built_in = BUILT_IN.iter().find(|built_in| built_in.name == name);
        let own = settings.providers.get(name).cloned().unwrap_or_default();
        let stored = keys::read(home, name);

        // A stored key stays with the server that it was stored for, whichever shell starts the daemon.
        let stored_for = stored.as_ref().ok().and_then(|stored| stored.as_ref()?.base_url.as_ref());
        let moved_to = stored_for.or_else(|| environment.get(built_in?.base_url_variable));
        let base_url = own.base_url.as_ref().or(moved_to).map(String::as_str);
        let base_url = check_url(base_url.or(built_in.map(|built_in| built_in.base_url))?).map_err(|(cause, hint)| {
            let subject = built_in.map_or("the base URL", |built_in| built_in.base_url_variable);
            format!("{subject} {cause}; {hint}, and run `sayso restart`")
        });
        let api = own.api.or(built_in.map(|built_in| {
            let is_at_home = base_url.as_ref().is_ok_and(|url| shown(url) == built_in.base_url);
            if is_at_home { built_in.at_home.0 } else { built_in.elsewhere.0 }
        }))?;

        let variable = own.api_key_env.as_deref().or(built_in.map(|built_in| built_in.key_variable));
        let login = format!("run `sayso login {name}`");
        let (key, source) = match (stored, variable) {
            (Ok(Some(stored)), _) => (Ok(Some(stored.key)), KeySource::Stored),
            (Err(cause), _) => (Err(format!("cannot read the key of {name}: {cause}; {login}")), KeySource::Missing),
            (Ok(None), None) => (Ok(None), KeySource::NotNeeded),
            (Ok(None), Some(variable)) => match environment.get(variable) {
                Some(key) if keys::is_well_formed(key) => (Ok(Some(key.clone())), KeySource::Environment),
                Some(_) => (Err(format!("{variable} holds characters that no key has; {login}")), KeySource::Missing),
                None => {
                    let way_out = format!("{login}, or set {variable} and run `sayso restart`");
                    (Err(format!("there is no key for {name}; {way_out}")), KeySource::Missing)
                }
            },
        };
        let anthropic_workspace = environment.get(WORKSPACE_VARIABLE).filter(|_| name == "anthropic").cloned();
        Some(Self { api, base_url, key, source, anthropic_workspace })
    }
}

/// A provider that can be asked. Has no `Debug` either.
pub(super) struct Endpoint {
    pub api: Api,
    pub base_url: Url,
    pub key: Option<String>,
    pub anthropic_workspace: Option<String>,
}

impl TryFrom<Setup> for Endpoint {
    type Error = String;

    fn try_from(setup: Setup) -> Result<Self, String> {
        let Setup { api, base_url, key, anthropic_workspace, .. } = setup;
        Ok(Self { api, base_url: base_url?, key: key?, anthropic_workspace })
    }
}

/// What a base URL carries for a gateway's sign-in.
pub(super) fn credentials(url: &Url) -> impl Iterator<Item = String> {
    let is_credential = |name: &str| ["key", "token", "secret"].iter().any(|word| name.to_lowercase().contains(word));
    let in_query = url.query_pairs().filter(move |(name, _)| is_credential(name)).map(|(_, value)| value.into_owned());
    in_query.chain(url.password().map(str::to_owned))
}

/// Without the parts that may hold credentials.
pub(super) fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path().trim_end_matches('/'))
}
