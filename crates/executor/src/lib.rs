//! The process that touches workspaces. It has no access to the daemon's database, gets a provider key only for an
//! outside agent's `pass_env`, and outlives the daemon.

mod acp;
mod agent;
mod background;
mod container;
mod files;
mod folder;
mod handover;
mod inspect;
mod knowledge;
/// Open only so that the simulator can run it.
#[doc(hidden)]
pub mod ledger;
mod local;
mod logging;
mod mcp;
mod mend;
mod operations;
mod process;
pub mod remote;
mod sandbox;
mod service;
mod snapshot;
mod tail;
mod tools;
mod web;
mod workspace;

use self::logging::log;

pub use self::snapshot::archive;

/// Runs one of the program's internal subcommands and exits, if the command line names one. Call it first in `main`.
pub fn run_if_internal() {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next().is_none_or(|name| name != "__executor") {
        return process::run_if_internal();
    }
    let Err(fault) = local::run(arguments) else { std::process::exit(0) };
    log(fault);
    std::process::exit(1)
}
