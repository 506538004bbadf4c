//! `sayso status`: what runs. It starts nothing.

use sayso_core::api::{
    Caller, Executor, ExecutorStatus, Health, KeySource, McpServerList, McpServerStatus, Node, Provider, Role, Status,
};
use sayso_server::settings::Settings;
use serde_json::json;

use super::{Context, mcp, skills};
use crate::client::Client;
use crate::client::server::Server;
use crate::failure::Result;
use crate::terminal::line::{Line, Tone};
use crate::terminal::words;

pub async fn run(context: &Context) -> Result {
    let server = context.server()?;
    let Some(address) = server.address() else {
        let executor_pid = context.home()?.executor_pid();
        let mut rows = vec![("Daemon", Line::plain("not running; the first command that needs it starts it"))];
        rows.extend(executor_pid.map(|pid| ("Executor", Line::plain(format!("pid {pid}, waiting for a daemon")))));
        return context.print(&json!({"running": false, "executor_pid": executor_pid}), |width| laid_out(rows, width));
    };
    let client = Client::new(server)?;
    let caller: Caller = client.get("/whoami").await?;
    let (mut json, mut rows) = if caller.role == Role::Admin {
        let status: Status = client.get("/status").await?;
        (json!(status), described(&status, &address.url))
    } else {
        let health: Health = client.get("/healthz").await?;
        (
            json!({"version": health.version}),
            vec![("Daemon", Line::plain(format!("{}, version {}", address.url, health.version)))],
        )
    };
    let settings = if client.is_own_daemon() { Settings::load(&context.home()?).ok() } else { None };
    let warnings = settings.map(|settings| settings.warnings).unwrap_or_default();
    let servers = mcp_servers(&client).await.unwrap_or_default();
    rows.extend(warnings.iter().map(|warning| ("Settings", Line::of(Tone::Warn, warning))));
    rows.extend(servers.iter().map(|server| ("MCP", Line::plain(mcp::described(server)))));
    (json["settings_warnings"], json["mcp_servers"]) = (json!(warnings), json!(servers));
    if !matches!(client.server(), Server::Local { token: None, .. }) {
        rows.push(("You", Line::plain(format!("{} ({})", caller.owner, words::name(caller.role)))));
    }
    (json["running"], json["url"], json["caller"]) = (json!(true), json!(address.url), json!(caller));
    context.print(&json, |width| laid_out(rows, width))
}

async fn mcp_servers(client: &Client) -> Option<Vec<McpServerStatus>> {
    let list: McpServerList = client.query("/mcp/servers", &skills::Subject::here(client).await?).await.ok()?;
    Some(list.servers)
}

fn described(status: &Status, url: &str) -> Vec<(&'static str, Line)> {
    let daemon = format!("{url}, pid {}, version {}, up {}", status.pid, status.version, words::age(status.started_at));
    let mut rows = vec![("Daemon", Line::plain(daemon))];
    rows.push(("Database", Line::plain(status.database.to_string())));
    rows.extend(status.nodes.iter().map(|one| ("Node", Line::plain(node(one)))));
    rows.extend(status.settings_error.iter().map(|fault| ("Settings", Line::of(Tone::Bad, fault))));
    rows.extend(status.executors.iter().map(|one| ("Executor", Line::plain(executor(one)))));
    rows.push((
        "Model",
        status.default_model.as_ref().map_or(Line::of(Tone::Warn, "none; see `sayso doctor`"), Line::plain),
    ));
    let usable = status.providers.iter().filter(|provider| provider.key != KeySource::Missing);
    rows.extend(usable.map(|one| ("Provider", Line::plain(provider(one)))));
    let waiting = words::count(status.pending_interactions, "request");
    rows.push((
        "Work",
        Line::plain(format!("{} running, {waiting} waiting", words::count(status.running_sessions, "session"))),
    ));
    rows
}

fn node(node: &Node) -> String {
    let held = if node.executors.is_empty() { "no executor".to_owned() } else { node.executors.join(", ") };
    format!("{}{}, holds {held}", node.url, if node.is_answering { " (this one)" } else { "" })
}

pub fn executor(executor: &Executor) -> String {
    match (executor.status, executor.pid, &executor.sandbox) {
        (ExecutorStatus::Online, Some(pid), Some(sandbox)) => {
            let calls = words::count(executor.running_calls, "call");
            format!("{}, pid {pid}, sandbox {}, {calls} running", executor.name, words::name(sandbox.level))
        }
        (status, ..) => format!("{}, {}", executor.name, words::name(status)),
    }
}

pub fn provider(provider: &Provider) -> String {
    let key = match provider.key {
        KeySource::Stored => "stored key",
        KeySource::Environment => "key from the daemon's environment",
        KeySource::Missing => "no key",
        KeySource::NotNeeded => "no key needed",
    };
    format!("{} at {}, {key}", provider.name, provider.base_url)
}

fn laid_out(rows: Vec<(&str, Line)>, width: usize) -> Vec<Line> {
    rows.into_iter()
        .flat_map(|(label, value)| value.hanging(&Line::of(Tone::Dim, format!("{label:<10}")), width))
        .collect()
}
