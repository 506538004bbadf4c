//! `sayso stop`: ends the daemon and its executor. Waiting requests are kept; running calls would be lost.

use sayso_core::api::Status;
use serde_json::json;

use super::Context;
use crate::client::Client;
use crate::client::daemon::Daemon;
use crate::client::server::Server;
use crate::failure::{Exit, Failure, Result};
use crate::terminal::words;

#[derive(clap::Args)]
pub struct Args {
    /// Stop even while calls run, and end them
    #[arg(long)]
    force: bool,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let daemon = context.daemon("stop")?;
    let running = if args.force { 0 } else { running_calls(&daemon).await? };
    if running > 0 {
        let failure =
            Failure::new(Exit::Failed, "calls_running", format!("{} still running", words::count(running, "call")));
        return Err(failure
            .advise("wait, or pass --force to end what runs; `sayso restart` replaces the daemon and ends nothing"));
    }
    let [daemon, executor] = daemon.stop(args.force).await?;
    let sentence = match (daemon, executor) {
        (Some(_), Some(_)) => "Stopped the daemon and the executor.",
        (Some(_), None) => "Stopped the daemon.",
        (None, Some(_)) => "Stopped the executor. The daemon was not running.",
        (None, None) => "Nothing is running.",
    };
    context.say(&json!({"daemon_pid": daemon, "executor_pid": executor}), sentence)
}

async fn running_calls(daemon: &Daemon) -> Result<u64> {
    let Some(executor_pid) = daemon.home().executor_pid() else { return Ok(0) };
    if daemon.home().daemon_pid().is_some() {
        let client = Client::new(Server::Local { daemon: daemon.clone(), token: None })?;
        let status = client.get::<Status>("/status").await;
        let status =
            status.map_err(|failure| failure.advise("`sayso stop --force` stops it without asking what runs"))?;
        if let Some(attached) = status.executors.iter().find(|executor| executor.pid == Some(executor_pid)) {
            return Ok(attached.running_calls);
        }
    }
    Ok(daemon.orphaned_calls().await? as u64)
}
