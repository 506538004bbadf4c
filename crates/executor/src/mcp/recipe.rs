//! All that it takes to start one server. Sessions whose recipes are equal share it.

use std::collections::BTreeMap;
use std::time::Duration;

use sayso_core::operation::mcp::{McpServer, Permitted};
use sayso_core::protocol::Place;
use sayso_core::tool::DEFAULT_TIMEOUT_SECONDS;

use crate::process::environment::is_secret;

/// What a server gets of the session's `env` without naming it. The rest may be secrets meant for another.
const PASSED: &str = "PATH LANG LC_ALL TZ HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy \
    SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS CARGO_HOME RUSTUP_HOME GOPATH GOROOT JAVA_HOME VIRTUAL_ENV \
    PYENV_ROOT NVM_DIR VOLTA_HOME";

#[derive(PartialEq)]
pub struct Recipe {
    pub permitted: Permitted,
    pub place: Place,
    /// With its variables filled in, and its whole environment.
    pub server: McpServer,
    secrets: Vec<String>,
}

impl Recipe {
    pub fn new(permitted: &Permitted, place: &Place, session: &BTreeMap<String, String>) -> Result<Self, String> {
        let from_session = |name: &str| session.get(name).filter(|_| permitted.heeds_session).cloned();
        let mut used = Vec::new();
        let look_up = |name: &str| {
            let value = match name {
                "HOME" => place.workspace.user_home.clone(),
                "workspaceFolder" => place.workspace.path.clone(),
                _ => from_session(name).or_else(|| permitted.variables.get(name).cloned())?,
            };
            used.push((name.to_owned(), value.clone()));
            Some(value)
        };
        let mut server = permitted.server.fill(look_up).map_err(|name| {
            format!("it needs `${{{name}}}`: set that variable, list it in `[shell] pass_env`, and start a new session")
        })?;
        let named = used.into_iter().chain(server.env.clone()).chain(server.headers.clone());
        let secrets = named.filter(|(name, value)| is_secret(name, value)).map(|(_, value)| value).collect();
        for (name, value) in PASSED.split(' ').filter_map(|name| Some((name, from_session(name)?))) {
            server.env.entry(name.to_owned()).or_insert(value);
        }
        Ok(Self { permitted: permitted.clone(), place: place.clone(), server, secrets })
    }

    pub fn name(&self) -> &str {
        &self.permitted.name
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.server.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS))
    }

    /// Takes the server's secrets out of something that it said.
    pub fn mask(&self, text: String) -> String {
        self.secrets.iter().fold(text, |text, secret| text.replace(secret, "[redacted]"))
    }
}
