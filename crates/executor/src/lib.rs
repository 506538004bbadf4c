//! The process that touches workspaces. It holds no provider key and no database, and outlives the daemon.

mod background;
mod files;
mod inspect;
mod knowledge;
mod ledger;
mod local;
mod mcp;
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

use std::fmt::Display;
use std::io::Write;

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

/// Unlike `eprintln!`, it does not panic when the log's disk is full.
fn log(message: impl Display) {
    let _ = writeln!(std::io::stderr(), "executor {}: {message}", std::process::id());
}
