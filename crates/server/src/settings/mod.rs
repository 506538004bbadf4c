//! The settings file, `config.toml`. It is taken whole or not at all, and a fault names its line and the way out.

mod check;
mod error;
mod live;
mod parse;
mod table;
#[cfg(test)]
mod tests;
mod text;

use std::collections::BTreeMap;
use std::path::Path;

use sayso_core::policy::Rules;
use sayso_core::workspace::SandboxSettings;
use serde::Deserialize;
use serde_json::{Map, Value};

pub(crate) use self::check::{check_url, is_provider_name, split_model};
pub use self::error::SettingsError;
pub use self::live::Live;
use self::table::{table, tables};
pub use self::text::decode;
use crate::home::Home;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// `provider/model`, for sessions that name none.
    pub model: Option<String>,
    #[serde(deserialize_with = "table")]
    pub server: ServerSettings,
    #[serde(deserialize_with = "tables")]
    pub providers: BTreeMap<String, ProviderSettings>,
    /// By `provider/model`.
    #[serde(deserialize_with = "tables")]
    pub models: BTreeMap<String, ModelSettings>,
    #[serde(deserialize_with = "table")]
    pub turns: TurnSettings,
    #[serde(deserialize_with = "table")]
    pub shell: ShellSettings,
    #[serde(deserialize_with = "table")]
    pub policy: Rules,
    #[serde(deserialize_with = "table")]
    pub sandbox: SandboxSettings,
    #[serde(deserialize_with = "table")]
    pub workspaces: WorkspaceSettings,
    #[serde(deserialize_with = "table")]
    pub members: MemberSettings,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSettings {
    pub listen: Option<String>,
    pub public_url: Option<String>,
    pub allowed_hosts: Vec<String>,
}

/// Only a built-in provider may leave out `api` or `base_url`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProviderSettings {
    pub api: Option<Api>,
    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Api {
    Anthropic,
    OpenaiChat,
}

impl Api {
    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::OpenaiChat => "openai-chat",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    pub max_output_tokens: Option<u32>,
    pub thinking: Option<bool>,
    /// Sent as it is written, since each provider has levels of its own.
    pub effort: Option<String>,
    /// More fields for each request. They replace Sayso's own of the same name.
    pub extra_body: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TurnSettings {
    pub max_steps: u32,
    /// How long a provider may send nothing.
    pub stall_timeout_seconds: u64,
    pub max_retries: u32,
}

impl Default for TurnSettings {
    fn default() -> Self {
        Self { max_steps: 500, stall_timeout_seconds: 600, max_retries: 6 }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ShellSettings {
    /// Names of more variables that commands get.
    pub pass_env: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorkspaceSettings {
    /// Absolute folders under which members may work.
    pub roots: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MemberSettings {
    pub allow_full_access: bool,
}

impl Settings {
    /// With no file, the defaults.
    pub fn load(home: &Home) -> Result<Self, SettingsError> {
        let file = home.settings_file();
        Self::parse(&file, &text::read(&file)?)
    }

    /// `file` is only for naming in an error.
    pub fn parse(file: &Path, text: &str) -> Result<Self, SettingsError> {
        parse::parse(file, text, check::check)
    }
}

/// Reads a repository's `.sayso/config.toml`, which may hold `[policy]` only.
pub fn project_rules(text: &str) -> Result<Rules, String> {
    #[derive(Default, Deserialize)]
    #[serde(default, deny_unknown_fields)]
    struct Project {
        #[serde(deserialize_with = "table")]
        policy: Rules,
    }
    let project = parse::parse(Path::new(".sayso/config.toml"), text, |_: &Project| Ok(()));
    project.map(|project| project.policy).map_err(|error| error.with_hint())
}
