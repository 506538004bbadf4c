//! `sayso policy`: what the rules say, and where more of them come from.

mod check;
mod import;
mod trust;

pub use self::trust::untrusted_rules;
use super::Context;
use crate::failure::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Say whether a call would run, ask or be refused, and why
    Check(check::Args),
    /// Turn the permission lists of a Claude Code settings file into rules
    Import(import::Args),
    /// Show the allow rules of this repository's own settings, and consent to them
    Trust(trust::Args),
}

pub async fn run(command: Command, context: &Context) -> Result {
    match command {
        Command::Check(args) => check::run(args, context).await,
        Command::Import(args) => import::run(args, context),
        Command::Trust(args) => trust::run(args, context).await,
    }
}
