//! `sayso mcp`: the MCP servers of the settings and of a project. Consent is to the entry that was shown, so one that
//! changes needs it again.

use sayso_core::api::{ExtensionQuery, McpCheck, McpConsent, McpServerList, McpServerStatus, McpState};
use sayso_server::settings::Settings;
use serde::de::IgnoredAny;
use serde_json::json;

use super::Context;
use super::skills::Subject;
use crate::client::{Client, environment, segment};
use crate::failure::{Exit, Failure, Result};
use crate::terminal::line::{Line, Tone};
use crate::terminal::meter::Meter;
use crate::terminal::table::table;
use crate::terminal::{block, output, typed, words};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    subject: Subject,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List them, starting none; this is the default
    List,
    /// Show servers of the project's .mcp.json, and consent to running them
    Trust {
        /// The server [default: each that waits for consent]
        name: Option<String>,
        /// Consent without being asked
        #[arg(long, short)]
        yes: bool,
    },
    /// Take back the consent to a server
    #[command(alias = "untrust")]
    Revoke {
        /// The server
        name: String,
    },
    /// Start a server, and list its tools or say why it fails
    Check {
        /// The server
        name: String,
    },
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = &context.client().await?.patient()?;
    let query = &args.subject.query(client).await?;
    match args.command.unwrap_or(Command::List) {
        Command::List => {
            let list = servers(client, query, context).await?;
            context.print(&list, |width| match list.servers.as_slice() {
                [] => vec![Line::plain("No MCP servers.")],
                all => table(["NAME", "FROM", "STATE", "NOTE"], all.iter().map(row), width),
            })
        }
        Command::Trust { name, yes } => trust(name, yes, client, query, context).await,
        Command::Revoke { name } => {
            client.delete::<IgnoredAny>(&format!("/mcp/servers/{}/consent", segment(&name)?), query).await?;
            context.say(&json!({"name": name}), format!("The MCP server {name} is no longer trusted here."))
        }
        Command::Check { name } => check(&name, client, query, context).await,
    }
}

async fn servers(client: &Client, query: &ExtensionQuery, context: &Context) -> Result<McpServerList> {
    let list: McpServerList = client.query("/mcp/servers", query).await?;
    list.warnings.iter().filter(|_| !context.json).for_each(|warning| output::warn(warning));
    Ok(list)
}

async fn trust(name: Option<String>, yes: bool, client: &Client, query: &ExtensionQuery, context: &Context) -> Result {
    let mut servers = servers(client, query, context).await?.servers;
    servers.retain(|server| name.as_ref().is_none_or(|name| *name == server.name));
    if let Some(name) = name.filter(|_| servers.is_empty()) {
        return Err(Failure::new(Exit::Failed, "not_found", format!("there is no MCP server named `{name}` here"))
            .hint(format!("`{} mcp` lists them", client.server().program())));
    }
    let mut trusted = Vec::new();
    for McpServerStatus { name, entry, hash, state, .. } in servers {
        let (Some(entry), Some(hash), McpState::NeedsConsent) = (entry, hash, state) else { continue };
        let width = output::size_of(std::io::stderr()).0;
        output::tell(Line::plain(format!("The project's .mcp.json would run or contact this as {name}:")).rows(width));
        output::tell(block::quoted(&entry, Tone::Accent, width));
        if !yes {
            typed::confirm(&format!("Trust {name} in this project?"), &format!("{name} is not trusted")).await?;
        }
        let path = format!("/mcp/servers/{}/consent", segment(&name)?);
        trusted.push(client.put::<McpServerStatus>(&path, query, &McpConsent { hash }).await?);
    }
    let names: Vec<&str> = trusted.iter().map(|server| server.name.as_str()).collect();
    let sentence = match names.as_slice() {
        [] => "No MCP server waits for your consent.".to_owned(),
        names => {
            format!("Trusted {}. `{} mcp revoke NAME` takes it back.", names.join(", "), client.server().program())
        }
    };
    context.say(&json!({"servers": trusted}), sentence)
}

async fn check(name: &str, client: &Client, query: &ExtensionQuery, context: &Context) -> Result {
    let path = format!("/mcp/servers/{}/check", segment(name)?);
    let settings = Settings::load(&context.home()?).unwrap_or_default();
    let is_here = query.repo_path.is_some() && client.shares_disk(query.executor.as_deref());
    let body = McpCheck { env: is_here.then(|| environment::for_session(&settings)) };
    let server: McpServerStatus =
        Meter::show("Starting it", async |_| client.trigger(&path, query, &body).await).await?;
    if server.state != McpState::Running {
        let cause = format!("{name} does not run ({}): {}", words::name(server.state), note(&server));
        return Err(Failure::new(Exit::Failed, "mcp_failed", cause));
    }
    context.print(&server, |_| {
        let verdict = Line::plain(format!("{name} runs, with {}.", words::count(server.tools.len(), "tool")));
        [verdict].into_iter().chain(server.tools.iter().map(|tool| Line::plain(format!("  {tool}"))))
    })
}

pub fn described(server: &McpServerStatus) -> String {
    format!("{}, {}: {}", server.name, words::name(server.state), note(server)).trim_end_matches([':', ' ']).to_owned()
}

/// What there is to say beside its state.
fn note(server: &McpServerStatus) -> String {
    match (server.state, &server.reason) {
        (_, Some(reason)) => reason.clone(),
        (McpState::NeedsConsent, None) => "see `sayso mcp trust`".to_owned(),
        (McpState::Stopped, None) => "it starts when it is needed".to_owned(),
        (McpState::Running, None) => words::count(server.tools.len(), "tool"),
        (McpState::Starting | McpState::Failed | McpState::Unavailable, None) => String::new(),
    }
}

pub fn is_usable(server: &McpServerStatus) -> bool {
    matches!(server.state, McpState::Stopped | McpState::Starting | McpState::Running)
}

fn row(server: &McpServerStatus) -> [Line; 4] {
    [
        Line::of(Tone::Accent, &server.name),
        Line::plain(words::name(server.source)),
        Line::of(if is_usable(server) { Tone::Plain } else { Tone::Warn }, words::name(server.state)),
        Line::plain(note(server)),
    ]
}
