//! The agents that need no settings: how each is started, made to ask, and where it keeps its state.

use serde_json::json;

use super::AgentSpec;

pub const PRESETS: [&str; 5] = ["claude", "codex", "gemini", "qwen", "opencode"];

pub fn preset(name: &str) -> Option<AgentSpec> {
    let spec = match name {
        "claude" => claude(),
        "codex" => codex(),
        "gemini" => gemini(),
        "qwen" => qwen(),
        "opencode" => opencode(),
        _ => return None,
    };
    Some(AgentSpec { name: name.to_owned(), preset: Some(name.to_owned()), ..spec })
}

fn claude() -> AgentSpec {
    const STATE: &str = "${CLAUDE_CONFIG_DIR:-~/.claude}";
    let own = "settings.json CLAUDE.md hooks/ agents/ commands/ skills/ rules/ output-styles/ plugins/";
    let others = "${CLAUDE_CONFIG_DIR:-~}/.claude.json .claude/settings.json .claude/settings.local.json .claude/hooks \
        .mcp.json";
    // These outrank the person's own `allow` rules. Its own sandbox cannot start inside ours.
    let settings = json!({
        "permissions": {"ask": ["Bash", "Read(./**)", "Edit(./**)", "WebFetch"]},
        "sandbox": {"enabled": false},
        "useAutoModeDuringPlan": false,
    });
    AgentSpec {
        pass_env: words("CLAUDE_CONFIG_DIR"),
        mode: Some("default".to_owned()),
        plan_mode: Some("plan".to_owned()),
        session_meta: Some(json!({"claudeCode": {"options": {"settings": settings, "promptSuggestions": false}}})),
        state: words(STATE),
        read_only: [within(STATE, "settings.local.json .config.json local"), words(others)].concat(),
        reserved: within(STATE, own),
        private: within(STATE, "shell-snapshots session-env sessions ide backups"),
        sign_in: Some(signs_in("claude-agent-acp --cli auth login", "claude", "ANTHROPIC_API_KEY")),
        ..from_npm("Claude Code", "claude-agent-acp", "@agentclientprotocol/claude-agent-acp")
    }
}

fn codex() -> AgentSpec {
    const STATE: &str = "${CODEX_HOME:-~/.codex}";
    const ESCALATE: &str = "You run under Sayso, which judges and confines each command. Your own sandbox cannot \
        start here, so give every command, reads included, `sandbox_permissions: \"require_escalated\"` and a short \
        `justification`. That is expected, and Sayso troubles the user only when it must.";
    let own = "config.toml hooks.json AGENTS.md AGENTS.override.md .env rules/ prompts/ skills/ agents/ plugins/";
    AgentSpec {
        env: [("CODEX_CONFIG".to_owned(), json!({"developer_instructions": ESCALATE}).to_string())].into(),
        pass_env: words("CODEX_HOME"),
        mode: Some("read-only".to_owned()),
        plan_mode: Some("collaboration_mode=plan".to_owned()),
        state: words(STATE),
        read_only: [within(STATE, "packages"), words(".codex")].concat(),
        reserved: within(STATE, own),
        private: within(STATE, "shell_snapshots tmp app-server-control"),
        sign_in: Some("run `codex-acp cli login`, with `--with-api-key` for a key".to_owned()),
        ..from_npm("Codex", "codex-acp", "@agentclientprotocol/codex-acp")
    }
}

fn gemini() -> AgentSpec {
    const STATE: &str = "${GEMINI_CLI_HOME:-~}/.gemini";
    let own = "settings.json trustedFolders.json GEMINI.md commands/ extensions/ policies/ skills/ agents/ hooks/";
    AgentSpec {
        pass_env: words("GEMINI_CLI_HOME"),
        mode: Some("default".to_owned()),
        plan_mode: Some("plan".to_owned()),
        state: words(STATE),
        // An empty `.env` would hide the one in the home folder.
        read_only: [within(STATE, ".env"), words(".gemini")].concat(),
        reserved: within(STATE, own),
        private: within(STATE, "tmp/bin"),
        sign_in: Some(signs_in("gemini", "gemini", "GEMINI_API_KEY")),
        ..from_npm("Gemini CLI", "gemini --acp", "@google/gemini-cli")
    }
}

fn qwen() -> AgentSpec {
    const STATE: &str = "${QWEN_HOME:-~/.qwen}";
    let own = "settings.json trustedFolders.json QWEN.md commands/ extensions/ skills/ agents/ hooks/";
    AgentSpec {
        pass_env: words("QWEN_HOME"),
        mode: Some("default".to_owned()),
        plan_mode: Some("plan".to_owned()),
        state: words(STATE),
        read_only: [within(STATE, ".env"), words(".qwen")].concat(),
        reserved: within(STATE, own),
        sign_in: Some("run `qwen` and choose a provider".to_owned()),
        ..from_npm("Qwen Code", "qwen --acp", "@qwen-code/qwen-code")
    }
}

fn opencode() -> AgentSpec {
    // It has no mode that asks. Each call is judged with its path, so a question about the folder would be a second
    // one. It keeps long output in its state folder, which no rule would let it read.
    let asks = json!({
        // The last match wins. This one is for MCP servers' tools.
        "*_*": "ask", "plan_enter": "deny", "plan_exit": "deny",
        // Its subagents' requests never reach a client, so they would wait for ever.
        "task": "deny",
        "bash": "ask", "edit": "ask", "webfetch": "ask", "glob": "ask", "grep": "ask",
        "read": {"*": "ask", "*/opencode/tool-output/*": "allow"},
        "external_directory": "allow",
    });
    let project = "opencode.json opencode.jsonc plugin plugins tool tools agent agents";
    AgentSpec {
        env: [("OPENCODE_PERMISSION".to_owned(), asks.to_string())].into(),
        pass_env: words("XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME OPENCODE_CONFIG"),
        mode: Some("build".to_owned()),
        plan_mode: Some("plan".to_owned()),
        state: words("${XDG_DATA_HOME:-~/.local/share}/opencode ${XDG_STATE_HOME:-~/.local/state}/opencode"),
        read_only: [words("opencode.json opencode.jsonc"), within(".opencode", project)].concat(),
        // It exits if it can neither find nor write that file.
        reserved: within("${XDG_CONFIG_HOME:-~/.config}", "opencode/ opencode/.gitignore"),
        private: words("${XDG_CACHE_HOME:-~/.cache}/opencode"),
        sign_in: Some("run `opencode auth login`".to_owned()),
        ..from_npm("opencode", "opencode acp", "opencode-ai")
    }
}

fn signs_in(command: &str, name: &str, key: &str) -> String {
    format!("run `{command}` and sign in, or put `pass_env = [\"{key}\"]` under [agents.{name}]")
}

fn from_npm(title: &str, command: &str, package: &str) -> AgentSpec {
    AgentSpec { command: words(command), install: Some(format!("npm install -g {package}")), ..AgentSpec::named(title) }
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

fn within(folder: &str, names: &str) -> Vec<String> {
    names.split_whitespace().map(|name| format!("{folder}/{name}")).collect()
}
