//! `sayso close`: ends a session for good.

use sayso_core::api::{CloseQuery, Session};

use super::Context;
use crate::failure::Result;

#[derive(clap::Args)]
pub struct Args {
    /// The session
    session: Option<String>,
    /// Erase its history too
    #[arg(long)]
    purge: bool,
    /// With --purge: also remove the files of a workspace that Sayso made
    #[arg(long)]
    force: bool,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    let id = client.session(args.session.as_deref()).await?.session_id;
    let query = CloseQuery { purge: args.purge.then_some(true), force: args.force.then_some(true) };
    let closed: Session = client.delete(&format!("/sessions/{id}"), &query).await?;
    context.say(
        &closed,
        format!("Closed session {}{}.", id.short(), if args.purge { " and erased its history" } else { "" }),
    )
}
