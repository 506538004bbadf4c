//! `sayso restart`: replaces the daemon alone. The executor, and the commands that it runs, go on.

use rustix::process::Signal;
use sayso_server::settings::Settings;

use super::Context;
use crate::failure::Result;

pub async fn run(context: &Context) -> Result {
    let daemon = context.daemon("restart")?;
    // Settings that the next daemon would refuse must not cost the person this one.
    Settings::load(daemon.home())?;
    let former = daemon.last_known();
    let ended = daemon.end_daemon(Signal::TERM).await?;
    let started = daemon.start_like(former.as_ref()).await?;
    let verb = if ended.is_some() { "Restarted" } else { "Started" };
    context.say(&started, format!("{verb} the daemon: pid {}, at {}", started.pid, started.url))
}
