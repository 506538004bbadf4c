//! `sayso database`: what is done to a database while its daemon is stopped.

use std::path::PathBuf;

use sayso_server::database::{self, Contents};
use serde_json::json;

use super::Context;
use crate::failure::Result;
use crate::terminal::words;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Put a backup in place: in this home, or in the empty database at SAYSO_DATABASE_URL
    Restore {
        /// A file that `sayso backup` wrote
        file: PathBuf,
    },
    /// Move this home's SQLite database into the empty one at SAYSO_DATABASE_URL
    Move,
    /// Say that the database was put back by other means, such as pg_restore or a disk snapshot
    MarkRestored,
}

pub fn run(command: Command, context: &Context) -> Result {
    match command {
        Command::Restore { file } => {
            let done = database::restore(context.daemon("database restore")?.home(), &file)?;
            let kept =
                done.kept.iter().map(|file| format!("\nThe database before it is kept as {}.", words::path(file)));
            let what = format!("Restored {} into {}.", described(done.contents), done.location);
            context.say(&done, what + &kept.collect::<String>())
        }
        Command::Move => {
            let done = database::move_to_postgres(context.daemon("database move")?.home())?;
            let kept = done.kept.as_deref().map(words::path).unwrap_or_default();
            let what = format!("Moved {} into {}.", described(done.contents), done.location);
            let next = "From now on, start the daemon with SAYSO_DATABASE_URL set.";
            context.say(&done, format!("{what}\nThe SQLite file is kept as {kept}.\n{next}"))
        }
        Command::MarkRestored => {
            let location = database::mark_restored(context.daemon("database mark-restored")?.home())?;
            context.say(&json!({"location": location}), format!("Marked {location} as restored. Start the daemon now."))
        }
    }
}

fn described(contents: Contents) -> String {
    let (sessions, requests) = (contents.sessions, contents.pending_interactions);
    format!("{} and {}", words::count(sessions, "session"), words::count(requests, "waiting request"))
}
