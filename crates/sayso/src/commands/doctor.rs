//! `sayso doctor`: tries each thing that a turn needs, and names the cure for what is missing.

use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use sayso_core::api::{
    Agent, AgentList, AgentSource, AgentStatus, Caller, Executor, ExecutorList, ExecutorStatus, KeySource,
    McpServerList, NotifyTarget, NotifyTargetList, Role, SkillList, Status,
};
use sayso_core::text::first_line;
use sayso_core::workspace::SandboxLevel;
use sayso_server::LOCAL;
use sayso_server::home::Home;
use sayso_server::settings::Settings;
use serde::Serialize;
use serde_json::json;

use super::{Context, agents, mcp, skills, status};
use crate::client::server::Server;
use crate::client::{Client, environment};
use crate::failure::{Exit, Failure, Result};
use crate::terminal::line::{Line, Tone};
use crate::terminal::words;

/// A daemon that has just started is given this long to find its executor.
const EXECUTOR_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: Health,
    message: String,
    details: Vec<String>,
    hint: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Health {
    Ok,
    Warning,
    Error,
}

pub async fn run(context: &Context) -> Result {
    let (home, server) = (context.home()?, context.server()?);
    let mut checks = Vec::new();
    let mut settings = Ok(Settings::default());
    if matches!(server, Server::Local { .. }) {
        settings = Settings::load(&home).map_err(Failure::from);
        let file = home.settings_file();
        checks.push(match &settings {
            Ok(_) => Check::ok(
                "settings",
                format!("{}{}", words::path(&file), if file.exists() { "" } else { " (none yet)" }),
            ),
            Err(failure) => Check::failed("settings", failure),
        });
        let warnings = settings.iter().flat_map(|settings| &settings.warnings);
        checks.extend(warnings.map(|warning| Check::new("settings", Health::Warning, warning)));
        checks.extend([privacy(&home), program("bash", Health::Error), program("git", Health::Warning)]);
    }
    let exit = if settings.is_ok() { Exit::Failed } else { Exit::Usage };
    // With broken settings no daemon can start, and that has been said.
    if (settings.is_ok() || server.address().is_some())
        && let Err(failure) = ask_server(server, &settings.unwrap_or_default(), &mut checks).await
    {
        checks.push(Check::failed("daemon", &failure));
    }
    let is_well = checks.iter().all(|check| check.status != Health::Error);
    context.print(&json!({"ok": is_well, "checks": checks}), |width| {
        checks.iter().flat_map(move |check| check.lines(width))
    })?;
    if is_well { Ok(()) } else { Err(Failure::silent(exit)) }
}

fn privacy(home: &Home) -> Check {
    let is_open = |path: &std::path::Path| path.metadata().is_ok_and(|found| found.mode() & 0o077 != 0);
    match [home.token_file(), home.data().to_owned()].into_iter().find(|path| is_open(path)) {
        None => Check::ok("home", words::path(home.data())),
        Some(path) => Check::new("home", Health::Warning, format!("other users can reach {}", words::path(&path)))
            .hint(format!("chmod -R go-rwx '{}'", home.data().display())),
    }
}

fn program(name: &'static str, if_missing: Health) -> Check {
    match Command::new(name).arg("--version").stdin(Stdio::null()).output() {
        Ok(ran) if ran.status.success() => {
            Check::ok(name, String::from_utf8_lossy(&ran.stdout).lines().next().unwrap_or_default())
        }
        Ok(ran) => Check::new(name, if_missing, first_line(&String::from_utf8_lossy(&ran.stderr), 200))
            .hint(format!("reinstall {name}")),
        Err(cause) => Check::new(name, if_missing, format!("cannot run it: {cause}"))
            .hint(format!("install {name}, or put it on PATH")),
    }
}

async fn ask_server(server: Server, settings: &Settings, checks: &mut Vec<Check>) -> Result {
    let client = Client::connect(server).await?;
    let caller: Caller = client.get("/whoami").await?;
    let url = client.server().address().map(|address| address.url).unwrap_or_default();
    checks.push(Check::ok("daemon", format!("{url}, as {} ({})", caller.owner, words::name(caller.role))));
    let executors = executors(&client).await?;
    let is_here = |executor: &Executor| executor.name == LOCAL && executor.status == ExecutorStatus::Online;
    let agents = if executors.iter().any(is_here) { agents::list(&client, None).await.ok() } else { None };
    if caller.role == Role::Admin {
        let status: Status = client.get("/status").await?;
        if status.version != env!("CARGO_PKG_VERSION") {
            let message =
                format!("the daemon is {}, and this program is {}", status.version, env!("CARGO_PKG_VERSION"));
            checks.push(
                Check::new("version", Health::Warning, message)
                    .hint("`sayso restart` replaces the daemon and loses nothing"),
            );
        }
        checks.push(Check::ok("database", status.database.to_string()));
        let has_other = agents.iter().flat_map(|list| &list.agents).any(|agent| agent.program.is_some());
        checks.extend(models(&status, settings, has_other));
        checks.extend(notifications(&client, settings).await);
    }
    if executors.is_empty() {
        checks
            .push(Check::new("executor", Health::Error, "there is none").hint("run the daemon without --no-executor"));
    }
    checks.extend(executors.iter().flat_map(executor));
    checks.extend(agents.into_iter().flat_map(outside_agents));
    let said: Vec<String> = checks.iter().map(|check| check.message.clone()).collect();
    checks.extend(extensions(&client).await.into_iter().filter(|check| !said.contains(&check.message)));
    Ok(())
}

/// The MCP servers and the skills of this folder. No server is started.
async fn extensions(client: &Client) -> Vec<Check> {
    let Some(query) = skills::Subject::here(client).await else { return Vec::new() };
    let mut checks = Vec::new();
    if let Ok(McpServerList { servers, warnings }) = client.query("/mcp/servers", &query).await {
        checks.extend(warnings.iter().map(|warning| Check::new("mcp", Health::Warning, warning)));
        let health = |server| if mcp::is_usable(server) { Health::Ok } else { Health::Warning };
        checks.extend(servers.iter().map(|server| Check::new("mcp", health(server), mcp::described(server))));
    }
    if let Ok(SkillList { warnings, .. }) = client.query("/skills", &query).await {
        checks.extend(warnings.iter().map(|warning| Check::new("skills", Health::Warning, warning)));
    }
    checks
}

/// A preset that is not installed is no fault. An agent that the settings name is wanted.
fn outside_agents(AgentList { agents, warning }: AgentList) -> Vec<Check> {
    let (mut checks, mut others) = (Vec::new(), Vec::new());
    for Agent { name, source, status, program, reason, hint, .. } in agents {
        match (source, status) {
            (AgentSource::Builtin, _) | (_, AgentStatus::Unavailable) => {}
            (_, AgentStatus::Ready) => {
                checks.push(Check::ok("agent", format!("{name}: {}", words::path(program.unwrap_or_default()))));
            }
            (AgentSource::Preset, AgentStatus::Missing) => others.push(name),
            (AgentSource::Settings, AgentStatus::Missing) => {
                checks.push(Check { hint, ..Check::new("agent", Health::Warning, reason.unwrap_or_default()) });
            }
        }
    }
    checks.extend(warning.filter(|_| !checks.is_empty()).map(|gap| Check::new("agent", Health::Warning, gap)));
    if !others.is_empty() {
        checks.push(Check::ok(
            "agents",
            format!("optional: {}; `sayso agents` says how to install them", others.join(", ")),
        ));
    }
    checks
}

/// Nothing is sent.
async fn notifications(client: &Client, settings: &Settings) -> Vec<Check> {
    let Ok(NotifyTargetList { targets }) = client.get("/notify/targets").await else { return Vec::new() };
    let leaves_here = targets.iter().any(|target| ["ntfy", "slack"].contains(&target.kind.as_str()));
    let dead_links = (leaves_here && client.is_own_daemon() && settings.server.public_url.is_none()).then(|| {
        Check::new("notify", Health::Warning, "links in notifications lead to the address that the daemon listens on")
            .hint("for a phone, set `[server] public_url`; `sayso pair` says how")
    });
    let check = |target: NotifyTarget| match target.error {
        Some(cause) => Check::new("notify", Health::Warning, format!("{}: {cause}", target.name))
            .hint(format!("mend it, and try it with `sayso notify test {}`", target.name)),
        None => Check::ok("notify", format!("{}, to {}", target.name, target.destination)),
    };
    targets.into_iter().map(check).chain(dead_links).collect()
}

/// With an outside agent there is work to be done without a model.
fn models(status: &Status, settings: &Settings, has_outside_agent: bool) -> Vec<Check> {
    let Some(model) = &status.default_model else {
        let hint = "run `sayso login anthropic` or `sayso login openai`, or set `model` in the settings";
        let health = if has_outside_agent { Health::Warning } else { Health::Error };
        // The likeliest cause is a key that was exported after the daemon had started.
        let unused = status.providers.iter().find_map(|provider| environment::key_mismatch(settings, provider));
        return vec![Check::new("model", health, "no model is configured").hint(unused.as_deref().unwrap_or(hint))];
    };
    let mut checks = vec![Check::ok("model", model)];
    for provider in &status.providers {
        let is_needed = model.split('/').next() == Some(&provider.name);
        match (provider.key, environment::key_mismatch(settings, provider)) {
            (KeySource::Missing, _) if is_needed => checks.push(
                Check::new("key", Health::Error, status::provider(provider))
                    .hint(format!("run `sayso login {}`", provider.name)),
            ),
            (_, Some(mismatch)) => checks.push(Check::new("key", Health::Warning, mismatch)),
            (KeySource::Missing, None) => {}
            (_, None) => checks.push(Check::ok("key", status::provider(provider))),
        }
    }
    checks
}

async fn executors(client: &Client) -> Result<Vec<Executor>> {
    let deadline = tokio::time::Instant::now() + EXECUTOR_PATIENCE;
    loop {
        let ExecutorList { executors, .. } = client.get("/executors").await?;
        if executors.iter().all(|executor| executor.status == ExecutorStatus::Online || executor.name != LOCAL)
            || tokio::time::Instant::now() > deadline
        {
            return Ok(executors);
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

fn executor(executor: &Executor) -> Vec<Check> {
    let Some(sandbox) = executor.sandbox.clone().filter(|_| executor.status == ExecutorStatus::Online) else {
        if executor.name != LOCAL {
            let hint = format!("run `sayso executor` on that machine, or `sayso executors remove {}`", executor.name);
            return vec![Check::new("executor", Health::Warning, status::executor(executor)).hint(hint)];
        }
        let hint = "see executor/log in Sayso's home, and check that the daemon runs without --no-executor";
        return vec![Check::new("executor", Health::Error, status::executor(executor)).hint(hint)];
    };
    let health = if sandbox.level == SandboxLevel::Strict { Health::Ok } else { Health::Warning };
    let level = Check::new("sandbox", health, words::name(sandbox.level));
    vec![
        Check::ok("executor", status::executor(executor)),
        Check { details: sandbox.gaps, hint: sandbox.cure, ..level },
    ]
}

impl Check {
    fn new(name: &'static str, status: Health, message: impl Into<String>) -> Self {
        Self { name, status, message: message.into(), details: Vec::new(), hint: None }
    }

    fn ok(name: &'static str, message: impl Into<String>) -> Self {
        Self::new(name, Health::Ok, message)
    }

    fn failed(name: &'static str, failure: &Failure) -> Self {
        let hint = failure.reply.as_ref().and_then(|reply| reply.error.hint.clone());
        Self { hint, ..Self::new(name, Health::Error, failure.message()) }
    }

    fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    fn lines(&self, width: usize) -> Vec<Line> {
        let mark = match self.status {
            Health::Ok => Line::of(Tone::Good, "✓ "),
            Health::Warning => Line::of(Tone::Warn, "! "),
            Health::Error => Line::of(Tone::Bad, "✗ "),
        };
        let label = mark.and(Tone::Strong, format!("{:<10}", self.name));
        let under = |tone, mark: &str, text: &String| {
            Line::plain(text).hanging(&Line::blank(label.width()).and(tone, mark), width)
        };
        let mut lines = Line::plain(&self.message).hanging(&label, width);
        lines.extend(self.details.iter().flat_map(|detail| under(Tone::Dim, "- ", detail)));
        lines.extend(self.hint.iter().flat_map(|hint| under(Tone::Accent, "hint: ", hint)));
        lines
    }
}
