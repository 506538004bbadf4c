//! Calls models. A conversation takes a provider's form only here, and keys go no further than here.

mod anthropic;
mod ask;
mod body;
mod catalog;
mod chat;
mod choices;
mod endpoint;
mod facts;
mod fault;
mod http;
mod images;
pub mod keys;
mod responses;
mod retry;
#[cfg(test)]
mod tests;
mod wire;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use sayso_core::api::{self, Problem};

use self::endpoint::{Environment, Setup};
pub use self::facts::Facts;
use self::wire::Concessions;
use crate::home::Home;
use crate::outbound::Clients;
use crate::settings::{Api, Live, Settings, split_model};

/// The [`Failure::code`] for an input that the provider finds too long.
pub const CONTEXT_FULL: &str = "context_full";

/// A provider that needs no settings.
pub(crate) struct BuiltIn {
    pub name: &'static str,
    base_url: &'static str,
    base_url_variable: &'static str,
    key_variable: &'static str,
    /// The API and the default model on the provider's own server.
    at_home: (Api, &'static str),
    /// The same for any other server, which may know only an older API.
    elsewhere: (Api, &'static str),
}

/// In the order of preference for a default model.
pub(crate) const BUILT_IN: [BuiltIn; 2] = [
    BuiltIn {
        name: "anthropic",
        base_url: "https://api.anthropic.com",
        base_url_variable: "ANTHROPIC_BASE_URL",
        key_variable: "ANTHROPIC_API_KEY",
        at_home: (Api::Anthropic, "claude-sonnet-5-6"),
        elsewhere: (Api::Anthropic, "claude-sonnet-5-6"),
    },
    BuiltIn {
        name: "openai",
        base_url: "https://api.openai.com/v1",
        base_url_variable: "OPENAI_BASE_URL",
        key_variable: "OPENAI_API_KEY",
        at_home: (Api::OpenaiResponses, "gpt-6.2-sol"),
        // Later models take tools on Chat Completions only with reasoning off, or not at all.
        elsewhere: (Api::OpenaiChat, "gpt-5.5"),
    },
];

/// What happens while a reply is awaited.
#[derive(Clone, Debug, PartialEq)]
pub enum Progress<'a> {
    /// A request is about to go. Any earlier draft is void.
    Attempt,
    /// An attempt's pieces add up to exactly the reply's text.
    Text(&'a str),
    Thinking(&'a str),
    Waiting(api::Waiting),
}

/// Why there is no reply. The message names the cause and the way out, and holds no key.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub code: String,
    pub message: String,
}

pub struct Models {
    home: Home,
    settings: Arc<Live>,
    environment: Environment,
    clients: Clients,
    /// By model, so that a request which was refused once is not sent at every step.
    learned: Mutex<HashMap<String, Concessions>>,
}

impl Models {
    pub fn new(home: Home, settings: Arc<Live>) -> Self {
        let environment = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.to_string_lossy().trim().to_owned())))
            .filter(|(_, value)| !value.is_empty());
        Self {
            home,
            settings,
            environment: environment.collect(),
            clients: Clients::default(),
            learned: Mutex::default(),
        }
    }

    /// The setting, or else a model of the first built-in provider that has a key.
    pub fn default_model(&self) -> Option<String> {
        let settings = self.settings.current();
        settings.model.clone().or_else(|| {
            BUILT_IN.iter().find_map(|built_in| {
                let api = self.setup(built_in.name, &settings).filter(|setup| setup.key.is_ok())?.api;
                let (_, name) = if api == built_in.at_home.0 { built_in.at_home } else { built_in.elsewhere };
                Some(format!("{}/{name}", built_in.name))
            })
        })
    }

    /// A missing key is no error: a turn waits for it.
    pub fn check_model(&self, model: &str) -> Result<(), Problem> {
        split_model(model, &self.settings.current()).map(drop).map_err(|(cause, hint)| Problem {
            code: "invalid_model".to_owned(),
            message: format!("the model {cause}"),
            hint: Some(hint),
        })
    }

    pub fn providers(&self) -> Vec<api::Provider> {
        let describe = |(name, setup): (String, Setup)| api::Provider {
            name,
            api: setup.api.name().to_owned(),
            base_url: setup.base_url.as_ref().map_or_else(|_| "(not valid)".to_owned(), endpoint::shown),
            key: setup.source,
            key_fingerprint: setup.key.ok().flatten().as_deref().map(keys::fingerprint),
        };
        self.setups(&self.settings.current()).into_iter().map(describe).collect()
    }

    /// The key that a provider would be sent now.
    pub fn key(&self, provider: &str) -> Option<String> {
        self.setup(provider, &self.settings.current())?.key.ok()?
    }

    /// Every key that is known now, in use or not, longest first. A placeholder such as `ollama` is left out,
    /// since hiding it would garble ordinary text.
    pub fn secrets(&self) -> Vec<String> {
        const SHORTEST: usize = 8;
        let settings = self.settings.current();
        let chosen = settings.providers.values().filter_map(|provider| provider.api_key_env.as_deref());
        let variables = chosen.chain(BUILT_IN.iter().map(|built_in| built_in.key_variable));
        let mut secrets: Vec<String> = variables.filter_map(|name| self.environment.get(name).cloned()).collect();
        for (_, setup) in self.setups(&settings) {
            secrets.extend(setup.key.ok().flatten());
            secrets.extend(setup.base_url.iter().flat_map(endpoint::credentials));
        }
        secrets.retain(|secret| secret.len() >= SHORTEST);
        secrets.sort_unstable_by(|a, b| (b.len(), b).cmp(&(a.len(), a)));
        secrets.dedup();
        secrets
    }

    fn setup(&self, name: &str, settings: &Settings) -> Option<Setup> {
        Setup::find(name, &self.home, settings, &self.environment)
    }

    fn setups(&self, settings: &Settings) -> Vec<(String, Setup)> {
        let built_in = BUILT_IN.map(|built_in| built_in.name);
        let added = settings.providers.keys().map(String::as_str).filter(|name| !built_in.contains(name));
        let names = built_in.into_iter().chain(added);
        names.filter_map(|name| Some((name.to_owned(), self.setup(name, settings)?))).collect()
    }
}
