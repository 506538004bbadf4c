//! `sayso restart`: replaces the daemon alone. The executor, and the commands that it runs, go on.

use std::time::Duration;

use rustix::process::Signal;
use sayso_core::api::{KeySource, Status};
use sayso_server::provider::keys;
use sayso_server::settings::Settings;

use super::Context;
use crate::client::daemon::Daemon;
use crate::client::server::Server;
use crate::client::{Client, environment};
use crate::failure::Result;
use crate::service::Service;
use crate::terminal::output;

const PATIENCE: Duration = Duration::from_secs(3);

pub async fn run(context: &Context) -> Result {
    let daemon = context.daemon("restart")?;
    // Settings that the next daemon would refuse must not cost the person this one.
    let settings = Settings::load(daemon.home())?;
    if Service::installed(daemon.home()).is_none() {
        sayso_server::database::check_url(daemon.home())?;
    }
    // A daemon that hangs is the likeliest to be restarted, so it is not waited for.
    let _ = tokio::time::timeout(PATIENCE, warn_of_lost_keys(&daemon, &settings)).await;
    let former = daemon.last_known();
    let ended = daemon.end_daemon(Signal::TERM).await?;
    let started = daemon.start_like(former.as_ref()).await?;
    let verb = if ended.is_some() { "Restarted" } else { "Started" };
    context.say(&started, format!("{verb} the daemon: pid {}, at {}", started.pid, started.url))
}

/// The new daemon gets this shell's environment, not that of the shell that started the old one. A service gets neither.
async fn warn_of_lost_keys(daemon: &Daemon, settings: &Settings) -> Option<()> {
    daemon.home().daemon().filter(|_| Service::installed(daemon.home()).is_none())?;
    let client = Client::new(Server::Local { daemon: daemon.clone(), token: None }).ok()?;
    let Status { providers, .. } = client.get("/status").await.ok()?;
    for (name, variable) in keys::variables(settings) {
        let had_it = providers.iter().any(|provider| provider.name == name && provider.key == KeySource::Environment);
        if had_it && environment::variable(&variable).is_none() {
            output::warn(&format!(
                "the old daemon had {variable} and this shell has not; turns wait for `sayso login {name}`"
            ));
        }
    }
    Some(())
}
