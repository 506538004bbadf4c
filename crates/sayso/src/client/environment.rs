//! What of this shell's environment a session's commands get: enough to find the person's tools, and no secret.

use std::collections::BTreeMap;

use sayso_core::agent::AgentSpec;
use sayso_core::api::{KeySource, Provider};
use sayso_server::provider::keys;
use sayso_server::settings::Settings;

/// Listed one by one, since the same prefixes also name tokens, such as `CARGO_REGISTRY_TOKEN`.
const PASSED: &str = "PATH LANG LANGUAGE TZ \
    CARGO_HOME CARGO_TARGET_DIR CARGO_BUILD_JOBS CARGO_BUILD_TARGET RUSTUP_HOME RUSTUP_TOOLCHAIN RUSTFLAGS RUSTDOCFLAGS \
    GOPATH GOROOT GOBIN GOFLAGS GOCACHE GOMODCACHE GOTOOLCHAIN \
    NODE_PATH NODE_OPTIONS NVM_DIR NVM_BIN PNPM_HOME VOLTA_HOME FNM_DIR BUN_INSTALL DENO_DIR COREPACK_HOME \
    VIRTUAL_ENV PYTHONPATH PYTHONHOME PYENV_ROOT PYENV_VERSION CONDA_PREFIX CONDA_DEFAULT_ENV UV_PYTHON \
    JAVA_HOME GRADLE_USER_HOME MAVEN_HOME SDKMAN_DIR ANDROID_HOME DOTNET_ROOT \
    GEM_HOME GEM_PATH BUNDLE_PATH RBENV_ROOT RBENV_VERSION ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR \
    CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH \
    NIX_CFLAGS_COMPILE NIX_LDFLAGS SDKROOT DEVELOPER_DIR HOMEBREW_PREFIX \
    SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE \
    GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL";
const SECRET: [&str; 5] =
    ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "SAYSO_TOKEN", "SAYSO_ADMIN_TOKEN", "SAYSO_DATABASE_URL"];

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

pub fn for_session(settings: &Settings) -> BTreeMap<String, String> {
    for_agent(settings, None)
}

/// An outside agent also gets what its `pass_env` names. A provider's key among those comes from the daemon.
pub fn for_agent(settings: &Settings, agent: Option<&str>) -> BTreeMap<String, String> {
    let agent = agent.and_then(|name| settings.agent(name));
    let key_variables = keys::variables(settings);
    let is_secret = |name: &str| SECRET.contains(&name) || key_variables.iter().any(|(_, variable)| variable == name);
    let is_wanted = |name: &str| {
        name.starts_with("LC_")
            || agent.iter().flat_map(AgentSpec::passed).any(|passed| passed == name)
            || PASSED.split(' ').chain(settings.shell.pass_env.iter().map(String::as_str)).any(|passed| passed == name)
    };
    let variables =
        std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    variables.filter(|(name, _)| is_wanted(name) && !is_secret(name)).collect()
}

pub fn is_key_passed(settings: &Settings, agent: &str, provider: &Provider) -> bool {
    let passed = settings.agent(agent).unwrap_or_default().pass_env;
    keys::variables(settings).iter().any(|(name, variable)| *name == provider.name && passed.contains(variable))
}

/// Says so if this shell holds a key for the provider that the daemon does not use.
pub fn key_mismatch(settings: &Settings, provider: &Provider) -> Option<String> {
    let (name, variable_name) = keys::variables(settings).into_iter().find(|(name, _)| *name == provider.name)?;
    let own = keys::fingerprint(&variable(&variable_name)?);
    let theirs = match provider.key {
        _ if provider.key_fingerprint.as_ref() == Some(&own) => return None,
        KeySource::NotNeeded => return None,
        KeySource::Missing => "has no key",
        KeySource::Stored => "uses a different key, stored by `sayso login`",
        KeySource::Environment => "uses a different key, from the shell that started it",
    };
    Some(format!("this shell has {variable_name}, but the daemon {theirs}; `sayso login {name}` gives it this one"))
}
