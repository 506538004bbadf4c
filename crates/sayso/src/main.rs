//! The `sayso` program: the daemon, its executor, and the command line that drives them through the HTTP API.

mod acp;
mod checkout;
mod client;
mod commands;
mod eval;
mod failure;
mod follow;
mod log;
mod service;
mod terminal;
mod tui;

fn main() -> std::process::ExitCode {
    // Every command that an agent runs starts here, so nothing may come before it.
    sayso_executor::run_if_internal();
    commands::main()
}
