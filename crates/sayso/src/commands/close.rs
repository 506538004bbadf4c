//! `sayso close`: ends a session for good, and removes a workspace that Sayso made for it.

use sayso_core::api::{CloseQuery, Session};

use super::{Context, is_busy};
use crate::client::Client;
use crate::failure::{Exit, Failure, Result};

#[derive(clap::Args)]
pub struct Args {
    /// The session
    session: Option<String>,
    /// Erase its history too
    #[arg(long)]
    purge: bool,
    /// Even if its worktree, clone or upload holds unsaved work, which is then lost
    #[arg(long)]
    force: bool,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?.patient()?;
    let session = client.session(args.session.as_deref()).await?;
    // Closing cannot be taken back, and the latest session may not be the one that the person has in mind.
    if args.session.is_none() && !args.force && is_busy(&session) {
        let (program, id) = (client.server().program(), session.session_id.short());
        let cause = format!("this folder's latest session, {id}, is in the middle of a turn");
        return Err(Failure::new(Exit::Failed, "in_use", cause)
            .hint(format!("`{program} cancel` ends the turn alone, and `{program} close {id}` the session for good")));
    }
    let closed = close(&client, &session, args.purge, args.force).await?;
    let erased = if args.purge { " and erased its history" } else { "" };
    context.say(&closed, format!("Closed session {}{erased}.", session.session_id.short()))
}

pub async fn remove_workspace(prefix: &str, force: bool, context: &Context) -> Result {
    let client = context.client().await?.patient()?;
    let session = client.session(Some(prefix)).await?;
    let id = session.session_id.short();
    if !session.workspace.is_kept() || session.parent_id.is_some() {
        return Err(Failure::usage(format!("Sayso made no workspace for session {id}"))
            .hint(format!("`{} workspaces` lists those that it made", client.server().program())));
    }
    let closed = close(&client, &session, false, force).await?;
    context.say(&closed, format!("Removed the workspace of session {id}, and closed the session."))
}

async fn close(client: &Client, session: &Session, purge: bool, force: bool) -> Result<Session> {
    let query = CloseQuery { purge: purge.then_some(true), force: force.then_some(true) };
    let (program, id) = (client.server().program(), session.session_id.short());
    client.delete(&format!("/sessions/{}", session.session_id), &query).await.map_err(|failure| {
        let hint =
            format!("`{program} diff {id}` shows it; keep it with `apply` or `publish`, or add --force to drop it");
        failure.hint_for("unsaved_work", hint)
    })
}
