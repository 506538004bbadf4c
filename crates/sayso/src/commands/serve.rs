//! `sayso serve`: the daemon, in the foreground.

use std::fs;
use std::io::{self, Stderr};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use sayso_server::ServeOptions;
use tracing::Level;

use super::Context;
use crate::client::environment::variable;
use crate::failure::{Failure, Result};

const MAX_LOG_BYTES: u64 = 8 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// The address to listen on [default: 127.0.0.1:7297]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Start no executor on this machine
    #[arg(long)]
    no_executor: bool,
    /// Take a free port if the default one is taken
    #[arg(long, hide = true)]
    any_port: bool,
}

pub fn run(Args { listen, no_executor, any_port }: Args, context: &Context) -> Result {
    let home = context.home()?;
    let level = variable("SAYSO_LOG").map_or(Ok(Level::INFO), |level| level.parse());
    let level = level.map_err(|_| Failure::settings("SAYSO_LOG is not one of error, warn, info, debug and trace"))?;
    let log = home.daemon_log();
    let logger = tracing_subscriber::fmt().with_max_level(level).with_target(false).log_internal_errors(false);
    logger.with_writer(move || capped_stderr(&log)).init();

    sayso_server::serve(ServeOptions { home, listen, no_executor, any_port }).map_err(|fault| {
        if fault.is_settings { Failure::settings(fault.message) } else { Failure::failed(fault.message) }
            .hint(fault.hint)
    })
}

/// If standard error is the home's log and that is full, its content moves to a second file, which replaces the last.
fn capped_stderr(log: &Path) -> Stderr {
    let stderr = io::stderr();
    let is_full = fs::metadata(log).is_ok_and(|file| {
        file.len() > MAX_LOG_BYTES && rustix::fs::fstat(&stderr).is_ok_and(|ours| ours.st_ino == file.ino())
    });
    if is_full {
        let _ = fs::copy(log, log.with_extension("log.old"));
        let _ = rustix::fs::ftruncate(&stderr, 0);
    }
    stderr
}
