//! The settings file, `config.toml`. A fault names its line and the way out. The file is taken whole or not at
//! all, except that a broken MCP server is only left out.

mod agents;
mod check;
mod error;
mod live;
mod notify;
mod operating;
mod parse;
mod table;
#[cfg(test)]
mod tests;
mod text;

use std::collections::BTreeMap;
use std::path::Path;

use sayso_core::operation::mcp::McpServer;
use sayso_core::policy::Rules;
use sayso_core::workspace::SandboxSettings;
use serde::Deserialize;
use serde_json::{Map, Value};

pub use self::agents::AgentSettings;
pub(crate) use self::check::{check_url, is_provider_name, split_model};
pub use self::error::SettingsError;
pub use self::live::Live;
pub use self::notify::{Occasion, PushSettings, Target, TargetKind};
pub use self::operating::{LimitSettings, LogFormat, LogSettings};
use self::parse::Document;
use self::table::{some_table, table, tables};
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
    pub retention: RetentionSettings,
    #[serde(deserialize_with = "table")]
    pub members: MemberSettings,
    /// By the project's absolute path.
    #[serde(deserialize_with = "tables")]
    pub projects: BTreeMap<String, ProjectSettings>,
    #[serde(deserialize_with = "table")]
    pub containers: ContainerSettings,
    #[serde(deserialize_with = "tables")]
    pub mcp: BTreeMap<String, McpServer>,
    #[serde(deserialize_with = "table")]
    pub subagents: SubagentSettings,
    #[serde(deserialize_with = "tables")]
    pub agents: BTreeMap<String, AgentSettings>,
    #[serde(deserialize_with = "notify::targets")]
    pub notify: Vec<Target>,
    #[serde(deserialize_with = "table")]
    pub push: PushSettings,
    #[serde(deserialize_with = "table")]
    pub limits: LimitSettings,
    #[serde(deserialize_with = "table")]
    pub log: LogSettings,
    /// What was left out, each with its line and the way out.
    #[serde(skip)]
    pub warnings: Vec<String>,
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
    OpenaiResponses,
}

impl Api {
    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::OpenaiChat => "openai-chat",
            Self::OpenaiResponses => "openai-responses",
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
    /// In tokens, input and output together.
    pub context_window: Option<u64>,
    /// Whether the model edits files with `apply_patch`.
    pub apply_patch: Option<bool>,
    #[serde(deserialize_with = "some_table")]
    pub price: Option<PriceSettings>,
}

/// US dollars for a million tokens. A cache price that is left out equals `input`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PriceSettings {
    pub input: f64,
    pub output: f64,
    pub cache_read: Option<f64>,
    pub cache_write: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TurnSettings {
    pub max_steps: u32,
    /// How long a provider may send nothing.
    pub stall_timeout_seconds: u64,
    pub max_retries: u32,
    /// For new sessions that name none.
    pub budget_usd: Option<f64>,
}

impl Default for TurnSettings {
    fn default() -> Self {
        Self { max_steps: 500, stall_timeout_seconds: 600, max_retries: 6, budget_usd: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ShellSettings {
    /// Names of more variables that commands get.
    pub pass_env: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorkspaceSettings {
    /// Absolute folders under which members may work.
    pub roots: Vec<String>,
    pub max_per_owner: u32,
    pub max_gigabytes: Option<u64>,
    pub keep_days: u32,
}

impl Default for WorkspaceSettings {
    fn default() -> Self {
        Self { roots: Vec::new(), max_per_owner: 10_000, max_gigabytes: None, keep_days: 30 }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RetentionSettings {
    /// 0 erases nothing.
    pub days: u32,
}

/// How a new workspace of a project is made ready.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectSettings {
    /// A shell command.
    pub setup: Option<String>,
    /// Paths inside the project that git does not bring along.
    pub copy: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ContainerSettings {
    pub engine: Option<String>,
    /// The first is the default.
    pub images: Vec<String>,
    pub cpus: f64,
    pub memory_megabytes: u64,
    pub max_processes: u32,
    pub idle_seconds: u64,
}

impl Default for ContainerSettings {
    fn default() -> Self {
        Self {
            engine: None,
            images: Vec::new(),
            cpus: 2.0,
            memory_megabytes: 4096,
            max_processes: 1024,
            idle_seconds: 300,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SubagentSettings {
    /// With 0 there are no subagents.
    pub max_depth: u32,
    pub max_at_once: u32,
    pub max_per_turn: u32,
    pub max_steps: u32,
    pub budget_usd: Option<f64>,
}

impl Default for SubagentSettings {
    fn default() -> Self {
        Self { max_depth: 2, max_at_once: 8, max_per_turn: 50, max_steps: 200, budget_usd: None }
    }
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
        let mut document = Document::parse(file, text)?;
        let servers = document.split_off("mcp");
        let mut settings = document.read(check::check)?;
        for server in servers {
            match server.read(check::check) {
                Ok(alone) => settings.mcp.extend(alone.mcp),
                Err(error) => settings.warnings.push(format!("an MCP server is left out: {}", error.with_hint())),
            }
        }
        Ok(settings)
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
    let project =
        Document::parse(Path::new(".sayso/config.toml"), text).and_then(|file| file.read(|_: &Project| Ok(())));
    project.map(|project| project.policy).map_err(|error| error.with_hint())
}
