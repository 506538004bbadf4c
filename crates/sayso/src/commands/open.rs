//! `sayso open`: the web UI in this machine's browser, signed in by a single-use code.

use std::process::Stdio;
use std::time::Duration;

use sayso_core::api::{NewPairing, Pairing};
use serde_json::json;
use tokio::process::Command;
use tokio::time::timeout;

use super::{Context, pair};
use crate::client::Client;
use crate::client::environment::variable;
use crate::failure::Result;
use crate::terminal::line::{Line, Tone};
use crate::terminal::output;

/// An opener that has not failed by then has become the browser.
const OPENER_PATIENCE: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
pub struct Args {
    /// A session or a request to show [default: the inbox]
    id: Option<String>,
    /// Print the link, and start no browser
    #[arg(long)]
    print: bool,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    let next = match &args.id {
        Some(id) => Some(page_of(&client, id).await?),
        None => None,
    };
    let (url, pairing) = link(&client, next).await?;
    let outcome = if args.print { Ok(()) } else { browse(&url).await };
    let is_open = !args.print && outcome.is_ok();
    context.print(&json!({"url": url, "expires_at": pairing.expires_at, "opened": is_open}), |_| match is_open {
        true => vec![
            Line::plain("Opened in your browser. If nothing came up, use this link:"),
            Line::of(Tone::Accent, &url),
        ],
        false => vec![Line::plain(&url)],
    })?;
    if let (Err(cause), false) = (outcome, context.json) {
        output::note(&format!("{cause}, so open that link yourself; it signs one browser in, within ten minutes"));
    }
    Ok(())
}

async fn page_of(client: &Client, id: &str) -> Result<String> {
    match client.session(Some(id)).await {
        Ok(session) => Ok(format!("/sessions/{}", session.session_id)),
        Err(failure) if failure.code() == "not_found" => {
            Ok(format!("/interactions/{}", client.interaction(id).await.map_err(|_| failure)?.interaction_id))
        }
        Err(failure) => Err(failure),
    }
}

/// A link at the address that this command itself uses, which works whether or not a proxy at `public_url` does.
pub async fn link(client: &Client, next: Option<String>) -> Result<(String, Pairing)> {
    let (url, pairing) = pair::invite(client, &NewPairing { next, ..NewPairing::default() }).await?;
    let own = client.server().address().zip(url.split_once('#'));
    Ok((own.map_or(url.clone(), |(address, (_, fragment))| format!("{}/ui/#{fragment}", address.url)), pairing))
}

/// The error says why no browser came up.
pub async fn browse(url: &str) -> Result<(), String> {
    let opener = opener().ok_or("there is no display here")?;
    let mut words = opener.split_whitespace();
    let program = words.next().unwrap_or_default();
    let mut command = Command::new(program);
    command.args(words.map(|word| word.replace("%s", url))).args((!opener.contains("%s")).then_some(url));
    // In a group of its own, the browser is spared a Ctrl-C that is meant for us.
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    let mut child = command.spawn().map_err(|cause| format!("cannot run {program}: {cause}"))?;
    match timeout(OPENER_PATIENCE, child.wait()).await {
        Ok(Ok(status)) if !status.success() => Err(format!("{program} ended with {status}")),
        _ => Ok(()),
    }
}

fn opener() -> Option<String> {
    let has = |name| variable(name).is_some();
    let chosen = variable("BROWSER").and_then(|list| list.split(':').next().map(str::to_owned));
    chosen.or(match () {
        () if cfg!(target_os = "macos") => (!has("SSH_CONNECTION")).then(|| "open".to_owned()),
        () if has("WSL_DISTRO_NAME") => Some("wslview".to_owned()),
        () => (has("DISPLAY") || has("WAYLAND_DISPLAY")).then(|| "xdg-open".to_owned()),
    })
}
