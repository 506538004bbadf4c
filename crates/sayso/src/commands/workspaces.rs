//! `sayso workspaces`: the worktrees, clones and uploads that Sayso keeps. Each goes by its session's id.

use sayso_core::api::{KeptWorkspace, WorkspacePatch};
use serde_json::json;

use super::{Context, close};
use crate::failure::Result;
use crate::terminal::line::{Line, Tone};
use crate::terminal::table::table;
use crate::terminal::words;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List them, newest first; this is the default
    List,
    /// Keep a workspace however old it gets
    Pin {
        /// Its session
        session: Option<String>,
    },
    /// Let clean-up remove a workspace once it is old and saved
    Unpin {
        /// Its session
        session: Option<String>,
    },
    /// Remove a workspace, and close its session
    Remove {
        /// Its session
        session: String,
        /// Even if it holds unsaved work, which is then lost
        #[arg(long)]
        force: bool,
    },
}

pub async fn run(args: Args, context: &Context) -> Result {
    match args.command.unwrap_or(Command::List) {
        Command::List => list(context).await,
        Command::Pin { session } => pin(session, true, context).await,
        Command::Unpin { session } => pin(session, false, context).await,
        Command::Remove { session, force } => close::remove_workspace(&session, force, context).await,
    }
}

async fn list(context: &Context) -> Result {
    let client = context.client().await?.patient()?;
    let workspaces: Vec<KeptWorkspace> = client.list("/workspaces", &(), usize::MAX).await?;
    context.print(&json!({"workspaces": workspaces}), |width| match workspaces.as_slice() {
        [] => vec![Line::plain("No workspaces. `sayso run --worktree` makes one.")],
        all => table(["ID", "KIND", "SIZE", "USED", "WORK", "TITLE"], all.iter().map(row), width),
    })
}

async fn pin(prefix: Option<String>, pinned: bool, context: &Context) -> Result {
    let client = context.client().await?.patient()?;
    let id = client.session(prefix.as_deref()).await?.session_id;
    let workspace: KeptWorkspace = client.patch(&format!("/workspaces/{id}"), &WorkspacePatch { pinned }).await?;
    let verb = if pinned { "Pinned" } else { "Unpinned" };
    context.say(&workspace, format!("{verb} the workspace of session {}.", id.short()))
}

fn row(workspace: &KeptWorkspace) -> [Line; 6] {
    let work = match workspace.unsaved {
        Some(true) => Line::of(Tone::Warn, "unsaved"),
        Some(false) => Line::of(Tone::Dim, "saved"),
        None => Line::of(Tone::Dim, "unknown"),
    };
    let pin = Line::of(Tone::Accent, if workspace.pinned { "[pinned] " } else { "" });
    [
        Line::of(Tone::Accent, workspace.session_id.short()),
        Line::plain(words::name(workspace.kind)),
        Line::plain(workspace.size_bytes.map_or_else(|| "?".to_owned(), words::size)),
        Line::plain(words::age(workspace.last_used_at)),
        work,
        pin.then(Line::prose(Tone::Plain, workspace.title.as_deref().unwrap_or_default())),
    ]
}
