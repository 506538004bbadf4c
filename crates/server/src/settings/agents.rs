//! `[agents.NAME]`: an outside agent, or changes to a preset.

use std::collections::{BTreeMap, BTreeSet};

use sayso_core::agent::{AgentSpec, BUILTIN, PRESETS, preset};
use serde::Deserialize;

use super::Settings;
use super::check::{Refusal, at, each, is_provider_name, one, require, variable, within};
use super::parse::{Fault, suggest};

const MAX_SECONDS: u64 = 30 * 24 * 60 * 60;

/// A list or a table adds to the preset's. Any other value takes the place of the preset's.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    /// By default, the one with the table's name.
    pub preset: Option<String>,
    pub command: Option<Vec<String>>,
    pub env: BTreeMap<String, String>,
    pub pass_env: Vec<String>,
    pub mode: Option<String>,
    pub plan_mode: Option<String>,
    pub state: Vec<String>,
    pub read_only: Vec<String>,
    pub unload_after_seconds: Option<u64>,
    pub silence_seconds: Option<u64>,
}

impl Settings {
    /// The outside agents, in order.
    pub fn agent_names(&self) -> Vec<&str> {
        let names: BTreeSet<&str> = self.agents.keys().map(String::as_str).chain(PRESETS).collect();
        names.into_iter().collect()
    }

    /// Its `pass_env` has no values yet.
    pub fn agent(&self, name: &str) -> Option<AgentSpec> {
        let Some(own) = self.agents.get(name).cloned() else { return preset(name) };
        let mut spec = preset(own.preset.as_deref().unwrap_or(name)).unwrap_or_else(|| AgentSpec::named(name));
        spec.name = name.to_owned();
        spec.command = own.command.unwrap_or(spec.command);
        spec.mode = own.mode.or(spec.mode);
        spec.plan_mode = own.plan_mode.or(spec.plan_mode);
        spec.unload_after_seconds = own.unload_after_seconds.unwrap_or(spec.unload_after_seconds);
        spec.silence_seconds = own.silence_seconds.unwrap_or(spec.silence_seconds);
        spec.env.extend(own.env);
        spec.pass_env.extend(own.pass_env);
        spec.state.extend(own.state);
        for path in own.read_only {
            if is_full(&path) { &mut spec.reserved } else { &mut spec.read_only }.push(path);
        }
        Some(spec)
    }

    /// The way out for a name that is no agent's.
    pub fn suggest_agent(&self, given: &str) -> String {
        suggest(given, &[vec![BUILTIN], self.agent_names()].concat())
    }
}

pub(super) fn check(name: &str, agent: &AgentSettings) -> Result<(), Fault> {
    let table = |holds, cause, hint: &str| at(&["agents", name], require(holds, cause, hint));
    table(is_provider_name(name), "is not an agent's name", "use up to 64 letters, digits, - and _")?;
    table(name != BUILTIN, "is the name of Sayso's own agent", "choose another")?;
    one(&["agents", name, "preset"], &agent.preset, |given| {
        require(PRESETS.contains(&given), "is not a preset", &suggest(given, &PRESETS))
    })?;
    let has_command = agent.command.is_some() || agent.preset.is_some() || PRESETS.contains(&name);
    let hint = format!("add one, as in `command = [\"an-agent\", \"--acp\"]`, or a `preset`: {}", PRESETS.join(", "));
    table(has_command, "has no `command`", &hint)?;
    at(&["agents", name, "command"], agent.command.as_deref().map_or(Ok(()), command))?;
    for (key, value) in &agent.env {
        let is_text = require(!value.contains('\0'), "holds a NUL", "remove it");
        at(&["agents", name, "env", key], variable(key).and(is_text))?;
    }
    each(&["agents", name, "pass_env"], &agent.pass_env, |passed| {
        variable(passed)?;
        require(!passed.starts_with("SAYSO_"), "names a variable of Sayso's, which no agent gets", "remove it")
    })?;
    for (key, mode) in [("mode", &agent.mode), ("plan_mode", &agent.plan_mode)] {
        one(&["agents", name, key], mode, |mode| {
            let is_id = !mode.trim().is_empty() && !mode.contains(char::is_control);
            require(is_id, "must be the id of one of the agent's modes", "write it as in \"default\"")
        })?;
    }
    each(&["agents", name, "state"], &agent.state, |path| {
        let rest = path.strip_prefix("~/").or(path.strip_prefix('/'));
        require(rest.is_some() && !path.contains('\0'), "must hold full paths", "start each with / or ~/")?;
        let is_own = rest.is_some_and(|rest| rest.split('/').any(|part| !["", "."].contains(&part)));
        require(is_own && !path.contains(".."), "must hold the agent's own folders", "write each as in \"~/.an-agent\"")
    })?;
    each(&["agents", name, "read_only"], &agent.read_only, |path| {
        let hint = "write each as in \"~/.an-agent/settings.json\", or relative to the workspace";
        require(!path.is_empty() && !path.contains('\0'), "must hold paths", hint)
    })?;
    at(&["agents", name, "unload_after_seconds"], within(agent.unload_after_seconds.unwrap_or(1), 1, MAX_SECONDS))?;
    at(&["agents", name, "silence_seconds"], within(agent.silence_seconds.unwrap_or(1), 1, MAX_SECONDS))
}

fn is_full(path: &str) -> bool {
    path.starts_with('/') || path.starts_with("~/")
}

fn command(words: &[String]) -> Result<(), Refusal> {
    let program = words.first().map_or("", String::as_str);
    let can_run = !program.is_empty() && !words.iter().any(|word| word.contains('\0'));
    require(can_run, "cannot be run", "list a program and its arguments")?;
    if is_full(program) {
        return Ok(());
    }
    let hint = "give each argument by itself, as in [\"an-agent\", \"--acp\"]";
    require(!program.contains(char::is_whitespace), "has a space in its program's name", hint)?;
    require(!program.contains('/'), "has a relative path", "give a name to find on PATH, or start with / or ~/")
}
