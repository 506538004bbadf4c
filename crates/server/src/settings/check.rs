//! Refuses values that have the right type but cannot work. No message repeats a value that could be a key.

use std::fmt::Display;

use reqwest::Url;
use reqwest::header::{HeaderName, HeaderValue};
use sayso_core::operation::mcp::McpServer;

use super::error::looks_secret;
use super::parse::{Fault, Step, suggest};
use super::{Api, ContainerSettings, ModelSettings, ProjectSettings, ProviderSettings, Settings};
use crate::provider::{BUILT_IN, keys};

/// A cause that goes on from the subject's name, and the way out.
pub(super) type Refusal = (String, String);

const MAX_MODEL_NAME: usize = 512;

pub(super) fn check(settings: &Settings) -> Result<(), Fault> {
    let model = |name: &str| split_model(name, settings).map(drop);
    one(&["model"], &settings.model, model)?;
    one(&["server", "listen"], &settings.server.listen, listen)?;
    one(&["server", "public_url"], &settings.server.public_url, |url| check_url(url).map(drop))?;
    each(&["server", "allowed_hosts"], &settings.server.allowed_hosts, |name| host(name))?;
    for (name, provider) in &settings.providers {
        check_provider(name, provider)?;
    }
    for (name, options) in &settings.models {
        at(&["models", name], model(name))?;
        check_model_options(name, options)?;
    }
    check_limits(settings)?;
    super::notify::check(settings)?;
    check_containers(&settings.containers)?;
    settings.projects.iter().try_for_each(|(path, project)| check_project(path, project))?;
    settings.mcp.iter().try_for_each(|(name, server)| check_mcp_server(name, server))?;
    settings.agents.iter().try_for_each(|(name, agent)| super::agents::check(name, agent))?;
    let key_variables = keys::variables(settings);
    each(&["shell", "pass_env"], &settings.shell.pass_env, |name| {
        let is_key = key_variables.iter().any(|(_, variable)| variable == name);
        require(!is_key, "names a provider's key, which commands never get", "remove it from the list")?;
        variable(name)
    })?;
    let sandbox = &settings.sandbox;
    for (key, paths) in [("readable", &sandbox.readable), ("writable", &sandbox.writable), ("hidden", &sandbox.hidden)]
    {
        each(&["sandbox", key], paths, |path| {
            let is_full = (path.starts_with('/') || path.starts_with("~/")) && !path.contains('\0');
            require(is_full, "must hold full paths", "start each with / or ~/")
        })?;
    }
    for (key, ports) in [("forward_in", &sandbox.forward_in), ("forward_out", &sandbox.forward_out)] {
        each(&["sandbox", key], ports, |&port| within(port, 1, 65_535))?;
    }
    each(&["workspaces", "roots"], &settings.workspaces.roots, |path| {
        require(path.starts_with('/') && !path.contains('\0'), "must hold absolute paths", "start each with /")
    })
}

fn check_limits(settings: &Settings) -> Result<(), Fault> {
    let Settings { turns, subagents, workspaces, containers, .. } = settings;
    for (keys, value, least, most) in [
        (["turns", "max_steps"], turns.max_steps.into(), 1, 1_000_000),
        (["turns", "stall_timeout_seconds"], turns.stall_timeout_seconds, 1, 86_400),
        (["turns", "max_retries"], turns.max_retries.into(), 0, 1000),
        (["subagents", "max_depth"], subagents.max_depth.into(), 0, 8),
        (["subagents", "max_at_once"], subagents.max_at_once.into(), 1, 256),
        (["subagents", "max_per_turn"], subagents.max_per_turn.into(), 1, 10_000),
        (["subagents", "max_steps"], subagents.max_steps.into(), 1, 1_000_000),
        (["workspaces", "max_per_owner"], workspaces.max_per_owner.into(), 1, 1_000_000),
        (["workspaces", "max_gigabytes"], workspaces.max_gigabytes.unwrap_or(1), 1, 1_000_000),
        (["workspaces", "keep_days"], workspaces.keep_days.into(), 0, 36_500),
        (["retention", "days"], settings.retention.days.into(), 0, 36_500),
        (["containers", "memory_megabytes"], containers.memory_megabytes, 16, 16_777_216),
        (["containers", "max_processes"], containers.max_processes.into(), 16, 4_194_304),
        (["containers", "idle_seconds"], containers.idle_seconds, 0, 86_400),
    ] {
        at(&keys, within(value, least, most))?;
    }
    for (table, budget) in [("turns", turns.budget_usd), ("subagents", subagents.budget_usd)] {
        at(&[table, "budget_usd"], budget.map_or(Ok(()), |dollars| within(dollars, 0.000_001, 1e6)))?;
    }
    Ok(())
}

fn check_containers(containers: &ContainerSettings) -> Result<(), Fault> {
    let is_argument = |text: &str| !text.is_empty() && !text.starts_with('-') && !text.contains(char::is_control);
    at(&["containers", "cpus"], within(containers.cpus, 0.01, 4096.0))?;
    one(&["containers", "engine"], &containers.engine, |engine| {
        require(is_argument(engine), "must name a program", "write \"podman\", \"docker\" or a full path")
    })?;
    each(&["containers", "images"], &containers.images, |image| {
        let is_name = is_argument(image) && !image.contains(char::is_whitespace);
        require(is_name, "must hold names of images", "write each as in \"debian:stable\"")
    })
}

fn check_project(path: &str, project: &ProjectSettings) -> Result<(), Fault> {
    let is_absolute = path.starts_with('/') && !path.contains('\0');
    let hint = "write it as in [projects.\"/home/me/app\"]";
    at(&["projects", path], require(is_absolute, "must be named by an absolute path", hint))?;
    one(&["projects", path, "setup"], &project.setup, |command| {
        require(!command.trim().is_empty() && !command.contains('\0'), "must be a command", "write one, or remove it")
    })?;
    each(&["projects", path, "copy"], &project.copy, |file| {
        let leaves = file.starts_with('/') || file.starts_with("~/") || file.split('/').any(|part| part == "..");
        let is_inside = !file.is_empty() && !leaves && !file.contains('\0');
        require(is_inside, "must hold paths inside the project", "write each as in \".env\", with no .. in it")
    })
}

fn check_mcp_server(name: &str, server: &McpServer) -> Result<(), Fault> {
    let table = |holds, cause, hint| at(&["mcp", name], require(holds, cause, hint));
    // Two underscores part a server's name from its tools' names.
    let is_name = is_provider_name(name) && name.split('_').all(|part| !part.is_empty());
    table(is_name, "is not a server's name", "use up to 64 letters, digits and -, with single _ between them")?;
    let (runs, is_called) = (!server.command.is_empty(), server.url.is_some());
    table(runs || is_called, "has no `command` or `url`", "add one, as in `command = [\"npx\", \"a-server\"]`")?;
    table(!(runs && is_called), "has both a `command` and a `url`", "remove one")?;
    table(runs || server.env.is_empty(), "has `env` but no `command`", "give a server at a `url` its `headers`")?;
    table(is_called || server.headers.is_empty(), "has `headers` but no `url`", "give a `command` its `env`")?;
    let can_run = server.command.first().is_none_or(|program| !program.is_empty())
        && !server.command.iter().any(|word| word.contains('\0'));
    at(&["mcp", name, "command"], require(can_run, "cannot be run", "list a program and its arguments"))?;
    one(&["mcp", name, "url"], &server.url, |url| check_url(url).map(drop))?;
    for (key, value) in &server.env {
        at(&["mcp", name, "env", key], variable(key).and(require(!value.contains('\0'), "holds a NUL", "remove it")))?;
    }
    for (key, value) in &server.headers {
        let is_header = HeaderName::try_from(key).is_ok() && HeaderValue::try_from(value).is_ok();
        at(&["mcp", name, "headers", key], require(is_header, "is not an HTTP header", "keep it to one plain line"))?;
    }
    at(&["mcp", name, "timeout_seconds"], within(server.timeout_seconds.unwrap_or(1), 1, 86_400))
}

fn check_provider(name: &str, provider: &ProviderSettings) -> Result<(), Fault> {
    let table = ["providers", name];
    at(&table, require(is_provider_name(name), "is not a provider's name", "use up to 64 letters, digits, - and _"))?;
    if !BUILT_IN.iter().any(|built_in| built_in.name == name) {
        let hint = "add `api = \"openai-chat\"`, or \"openai-responses\" or \"anthropic\"";
        at(&table, require(provider.api.is_some(), "has no `api`", hint))?;
        let hint = "add one, as in `base_url = \"http://127.0.0.1:8080/v1\"`";
        at(&table, require(provider.base_url.is_some(), "has no `base_url`", hint))?;
    }
    one(&["providers", name, "base_url"], &provider.base_url, |url| {
        let url = check_url(url)?;
        let path = url.path().trim_end_matches('/');
        let ends: &[&str] = match provider.api {
            Some(Api::OpenaiChat) => &["/chat/completions"],
            Some(Api::OpenaiResponses) => &["/responses"],
            Some(Api::Anthropic) => &["/v1/messages", "/v1"],
            None => &["/chat/completions", "/responses", "/v1/messages"],
        };
        let surplus = ends.iter().find(|end| path.ends_with(**end));
        surplus.map_or(Ok(()), |end| require(false, "is too long", &format!("remove {end} from its end")))
    })?;
    one(&["providers", name, "api_key_env"], &provider.api_key_env, variable)
}

fn check_model_options(name: &str, options: &ModelSettings) -> Result<(), Fault> {
    let tokens = options.max_output_tokens.map_or(Ok(()), |tokens| within(tokens, 1, 10_000_000));
    at(&["models", name, "max_output_tokens"], tokens)?;
    let window = options.context_window.map_or(Ok(()), |tokens| within(tokens, 1024, 1_000_000_000));
    at(&["models", name, "context_window"], window)?;
    if let Some(price) = options.price {
        let prices = [Some(price.input), Some(price.output), price.cache_read, price.cache_write];
        for (key, dollars) in ["input", "output", "cache_read", "cache_write"].into_iter().zip(prices) {
            at(&["models", name, "price", key], within(dollars.unwrap_or(0.0), 0.0, 1e6))?;
        }
    }
    one(&["models", name, "effort"], &options.effort, |effort| {
        let is_word = !effort.is_empty() && effort.bytes().all(|byte| byte.is_ascii_lowercase());
        require(is_word, "must be one word in lower case", "write a level such as \"low\", \"medium\" or \"high\"")
    })?;
    for key in ["model", "messages", "input", "system", "instructions", "tools", "stream", "n"] {
        let is_free = !options.extra_body.contains_key(key);
        at(&["models", name, "extra_body", key], require(is_free, "is Sayso's to set", "remove it"))?;
    }
    Ok(())
}

/// The provider and the model's own name, if the provider is known.
pub(crate) fn split_model<'a>(model: &'a str, settings: &Settings) -> Result<(&'a str, &'a str), Refusal> {
    let mut known: Vec<&str> = BUILT_IN.iter().map(|built_in| built_in.name).collect();
    known.extend(settings.providers.keys().map(String::as_str));
    known.sort_unstable();
    known.dedup();
    let (provider, name) = model.split_once('/').unwrap_or_default();
    let is_plain = model.len() <= MAX_MODEL_NAME && !model.contains(char::is_control) && name.trim() == name;
    let hint = format!("start it with a provider and a slash; the providers are `{}`", known.join("`, `"));
    require(is_plain && is_provider_name(provider) && !name.is_empty(), "must be provider/model", &hint)?;
    if !known.contains(&provider) {
        let hint = format!("add [providers.{provider}] to the settings; or {}", suggest(provider, &known));
        return Err((format!("names an unknown provider, `{provider}`"), hint));
    }
    Ok((provider, name))
}

pub(crate) fn is_provider_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

pub(crate) fn check_url(text: &str) -> Result<Url, Refusal> {
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()) && text.contains("://"));
    let hint = "write it in full, starting with http:// or https://";
    url.ok_or_else(|| ("is not an HTTP address".to_owned(), hint.to_owned()))
}

fn listen(address: &str) -> Result<(), Refusal> {
    let has_port = address.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    require(has_port && host(address).is_ok(), "must be an address and a port", "write it as in \"127.0.0.1:7297\"")
}

pub(super) fn host(name: &str) -> Result<(), Refusal> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:[]".contains(&byte));
    let hint = "write each as in \"box.lan\", with no scheme, path or wildcard";
    require(is_plain && Url::parse(&format!("http://{name}")).is_ok(), "must hold host names", hint)
}

pub(super) fn variable(name: &str) -> Result<(), Refusal> {
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let hint = "write a name such as \"MY_KEY\", not its value; `sayso login PROVIDER` stores a key";
    require(is_name && !looks_secret(name), "must name an environment variable", hint)
}

pub(super) fn within<T: PartialOrd + Copy + Display>(value: T, least: T, most: T) -> Result<(), Refusal> {
    require((least..=most).contains(&value), &format!("cannot be {value}"), &format!("use {least} to {most}"))
}

pub(super) fn require(holds: bool, cause: &str, hint: &str) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err((cause.to_owned(), hint.to_owned())) }
}

pub(super) fn at(keys: &[&str], outcome: Result<(), Refusal>) -> Result<(), Fault> {
    outcome.map_err(|(cause, hint)| Fault {
        path: keys.iter().map(|&key| Step::Key(key.into())).collect(),
        cause,
        hint,
    })
}

pub(super) fn one(
    keys: &[&str],
    value: &Option<String>,
    check: impl Fn(&str) -> Result<(), Refusal>,
) -> Result<(), Fault> {
    at(keys, value.as_deref().map_or(Ok(()), check))
}

pub(super) fn each<T>(keys: &[&str], items: &[T], check: impl Fn(&T) -> Result<(), Refusal>) -> Result<(), Fault> {
    items.iter().enumerate().try_for_each(|(index, item)| {
        at(keys, check(item)).map_err(|mut fault| {
            fault.path.push(Step::Item(index));
            fault
        })
    })
}
