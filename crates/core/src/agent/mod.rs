//! An outside agent: a program that speaks ACP on its standard streams, and all that it takes to start one.

mod presets;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::presets::{PRESETS, preset};
use crate::api::Problem;
use crate::workspace::SandboxLevel;

/// The name of Sayso's own agent, which no outside one may take.
pub const BUILTIN: &str = "builtin";
const DEFAULT_SECONDS: u64 = 600;
/// An agent is of no use without its provider, so it gets these unasked.
const PROXIES: [&str; 6] = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"];

/// It is made afresh for each start and never stored, since `env` may hold keys.
///
/// A path is absolute or starts with `~/`, and may hold `${NAME:-default}` for a variable of the agent's.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentSpec {
    pub name: String,
    /// What people call it.
    pub title: String,
    /// The preset that it starts from, and whose habits it therefore has.
    pub preset: Option<String>,
    pub command: Vec<String>,
    /// Set over the session's `env`.
    pub env: BTreeMap<String, String>,
    /// The person's variables that it gets. The daemon puts their values into `env`.
    pub pass_env: Vec<String>,
    /// The mode in which it asks. It is set after every new, load and resume.
    pub mode: Option<String>,
    /// The mode in which it only plans, or `OPTION=VALUE` if that is a setting beside its mode.
    pub plan_mode: Option<String>,
    /// The `_meta` of every new, load and resume.
    pub session_meta: Option<Value>,
    /// The folders that it may write besides the workspace.
    pub state: Vec<String>,
    /// What it may read and never change: whatever would run code or waive a question when the person next starts it.
    /// A relative path is in the workspace.
    pub read_only: Vec<String>,
    /// The same, and made empty if it is missing, since only what exists can be locked. A folder's name ends in `/`.
    pub reserved: Vec<String>,
    /// Folders that it must write, and through which it could reach the person's other runs of it. It gets others in
    /// their place.
    pub private: Vec<String>,
    /// How long it may be idle, or wait for a person, before its process is ended.
    pub unload_after_seconds: u64,
    /// How long it may print nothing, with no call or request open, before it is stopped.
    pub silence_seconds: u64,
    /// The command that installs it.
    pub install: Option<String>,
    /// How to sign in to it.
    pub sign_in: Option<String>,
}

impl AgentSpec {
    /// An agent of which nothing but the name is known.
    pub fn named(name: &str) -> Self {
        let (name, title) = (name.to_owned(), name.to_owned());
        Self { name, title, unload_after_seconds: DEFAULT_SECONDS, silence_seconds: DEFAULT_SECONDS, ..Self::default() }
    }

    pub fn program(&self) -> &str {
        self.command.first().map_or("", String::as_str)
    }

    /// The names of all the person's variables that it gets.
    pub fn passed(&self) -> impl Iterator<Item = &str> {
        self.pass_env.iter().map(String::as_str).chain(PROXIES)
    }

    /// What to say when its program is not found.
    pub fn missing(&self) -> Problem {
        let setting = format!("give its full path as `command` under [agents.{}]", self.name);
        let install = self.install.as_ref().map_or("install it".to_owned(), |install| format!("run `{install}`"));
        Problem::new("agent_missing", format!("{} is not installed: `{}` was not found", self.title, self.program()))
            .hint(format!("{install}, or {setting}"))
    }

    /// The way out when it says that nobody is signed in.
    pub fn sign_in_hint(&self) -> String {
        self.sign_in.clone().unwrap_or_else(|| {
            format!(
                "sign in with its own command, or name its key's variable in `pass_env` under [agents.{}]",
                self.name
            )
        })
    }
}

/// What a person must know before an outside agent runs in a lesser sandbox.
pub fn confinement_gap(level: SandboxLevel) -> Option<&'static str> {
    match level {
        SandboxLevel::Strict => None,
        SandboxLevel::Partial => Some(
            "in the partial sandbox an outside agent can change its own settings and hooks, and git's, which later \
             run outside it",
        ),
        SandboxLevel::None => Some(
            "with no sandbox an outside agent can do whatever this user can, and so read Sayso's keys and answer its \
             own requests",
        ),
    }
}

/// Shows no value of a variable, so that no log can hold a key.
impl fmt::Debug for AgentSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AgentSpec").field("name", &self.name).finish_non_exhaustive()
    }
}
