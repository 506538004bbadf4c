//! The process that touches workspaces. It holds no provider key and no database, and outlives the daemon.

pub mod process;
pub mod sandbox;

/// Runs one of the program's internal subcommands and exits, if the command line names one. Call it first in `main`.
pub fn run_if_internal() {}
