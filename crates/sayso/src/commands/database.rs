//! `sayso database`: what is done to a database while its daemon is stopped.

use std::path::PathBuf;

use sayso_server::database::{self, Replaced};
use serde_json::json;

use super::Context;
use crate::failure::Result;
use crate::terminal::line::Line;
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
            tell(context, "Restored", &done, None)
        }
        Command::Move => {
            let done = database::move_to_postgres(context.daemon("database move")?.home())?;
            tell(context, "Moved", &done, Some("From now on, start the daemon with SAYSO_DATABASE_URL set."))
        }
        Command::MarkRestored => {
            let location = database::mark_restored(context.daemon("database mark-restored")?.home())?;
            context.say(&json!({"location": location}), format!("Marked {location} as restored. Start the daemon now."))
        }
    }
}

fn tell(context: &Context, verb: &str, done: &Replaced, next: Option<&str>) -> Result {
    let sessions = words::count(done.contents.sessions, "session");
    let requests = words::count(done.contents.pending_interactions, "waiting request");
    let mut sentences = vec![format!("{verb} {sessions} and {requests} into {}.", done.location)];
    sentences.extend(done.kept.as_deref().map(|file| format!("The former database is kept as {}.", words::path(file))));
    sentences.extend(next.map(str::to_owned));
    context.print(done, |width| sentences.into_iter().flat_map(move |sentence| Line::plain(sentence).rows(width)))
}
