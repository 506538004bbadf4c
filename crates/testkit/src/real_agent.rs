//! The real outside agents that `scripts/tools.sh` installs, pointed at the scripted model. Use them [`offline`].
//!
//! [`offline`]: crate::offline

use std::env;

use serde_json::json;

use crate::{Api, ModelRequest, Script, Step, World, calls, says};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RealAgent {
    Claude,
    Codex,
    Opencode,
}

const CODEX_SETTINGS: &str = r#"model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
features = { apps = false, plugins = false }
[model_providers.scripted]
name = "scripted"
env_key = "OPENAI_API_KEY"
"#;

impl RealAgent {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Opencode];

    /// Its preset's.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Opencode => "opencode",
        }
    }

    /// A running world in which it is installed and set up. `settings` go into its table.
    pub fn world(self, settings: &str) -> World {
        let (api, passed) = match self {
            Self::Claude => (Api::Anthropic, "'ANTHROPIC_API_KEY', 'ANTHROPIC_BASE_URL'"),
            Self::Codex | Self::Opencode => (Api::OpenAi, "'OPENAI_API_KEY'"),
        };
        let env: Vec<_> = self.switches().map(|name| format!("{name} = '1'")).collect();
        let table = format!("[agents.{}]\npass_env = [{passed}]\nenv = {{ {} }}", self.name(), env.join(", "));
        let world = World::builder([]).api(api).settings(&format!("{table}\n{settings}")).env("PATH", path()).start();
        world.model.accept_any_shape();
        let url = world.model.base_url(api);
        match self {
            Self::Claude => {}
            Self::Codex => world.write("../home/.codex/config.toml", format!("{CODEX_SETTINGS}base_url = '{url}'")),
            Self::Opencode => world.write("../home/.config/opencode/opencode.json", opencode_settings(&url)),
        }
        world
    }

    /// The variables which, set to 1, keep it from calling home.
    pub fn switches(self) -> impl Iterator<Item = &'static str> {
        let own = match self {
            Self::Claude => "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_ERROR_REPORTING",
            Self::Codex => "",
            Self::Opencode => "OPENCODE_DISABLE_MODELS_FETCH OPENCODE_DISABLE_DEFAULT_PLUGINS OPENCODE_PURE",
        };
        own.split_whitespace().chain(["DO_NOT_TRACK"])
    }

    /// A new session of its, with these fields too.
    #[track_caller]
    pub fn session(self, world: &World, mut fields: serde_json::Value) -> crate::Session {
        fields["agent"] = self.name().into();
        fields["env"] = json!({"PATH": path()});
        world.new_session(fields)
    }

    /// Leaves the choice to a function, except for what the agent asks on the side, such as a title.
    pub fn script(self, choose: impl Fn(&ModelRequest) -> Step + Send + Sync + 'static) -> Script {
        let shell = format!("\"name\":\"{}\"", self.shell_tool());
        Script::by(
            move |asked| if asked.body["tools"].to_string().contains(&shell) { choose(asked) } else { says("Title") },
        )
    }

    pub fn runs(self, command: &str) -> Step {
        let input = match self {
            Self::Claude | Self::Opencode => json!({"command": command, "description": "Do the work"}),
            Self::Codex => json!({
                "cmd": command, "login": false, "yield_time_ms": 30_000,
                "sandbox_permissions": "require_escalated", "justification": "Do the work",
            }),
        };
        calls(self.shell_tool(), input)
    }

    /// The path is absolute.
    pub fn reads(self, path: &str) -> Step {
        match self {
            Self::Claude => calls("Read", json!({"file_path": path})),
            Self::Opencode => calls("read", json!({"filePath": path})),
            Self::Codex => self.runs(&format!("cat {path}")),
        }
    }

    /// Makes a file of one line. The path is absolute.
    pub fn writes(self, path: &str, line: &str) -> Step {
        match self {
            Self::Claude => calls("Write", json!({"file_path": path, "content": format!("{line}\n")})),
            Self::Opencode => calls("write", json!({"filePath": path, "content": format!("{line}\n")})),
            Self::Codex => {
                let patch = format!("*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch");
                calls("exec_command", json!({"cmd": format!("apply_patch <<'END'\n{patch}\nEND")}))
            }
        }
    }

    fn shell_tool(self) -> &'static str {
        match self {
            Self::Claude => "Bash",
            Self::Codex => "exec_command",
            Self::Opencode => "bash",
        }
    }
}

fn path() -> String {
    let agents = env::var("SAYSO_TEST_AGENTS").expect("the real agents are missing: source scripts/tools.sh");
    format!("{agents}:{}", env::var("PATH").unwrap_or_default())
}

fn opencode_settings(url: &str) -> String {
    let provider = json!({
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": url, "apiKey": "{env:OPENAI_API_KEY}"},
        "models": {"scripted": {"tool_call": true, "limit": {"context": 200_000, "output": 32_000}}},
    });
    let settings = json!({
        "model": "scripted/scripted", "small_model": "scripted/scripted",
        "provider": {"scripted": provider}, "enabled_providers": ["scripted"],
        "autoupdate": false, "share": "disabled", "lsp": false, "formatter": false,
    });
    settings.to_string()
}
