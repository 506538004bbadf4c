//! `sayso checkpoint` and `sayso checkpoints`: the points that a session can go back to, or be forked at.

use sayso_core::api::{Checkpoint, CheckpointKind, NewCheckpoint};
use sayso_core::id::SessionId;
use serde_json::json;

use super::Context;
use crate::client::{Client, only_match};
use crate::failure::Result;
use crate::terminal::line::{Line, Tone};
use crate::terminal::table::table;
use crate::terminal::words;

#[derive(clap::Args)]
pub struct Args {
    /// What to call it
    label: Vec<String>,
    /// The session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

#[derive(clap::Args)]
pub struct ListArgs {
    /// The session
    session: Option<String>,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?.patient()?;
    let id = client.session(args.session.as_deref()).await?.session_id;
    let new = NewCheckpoint { label: (!args.label.is_empty()).then(|| args.label.join(" ")) };
    let made: Checkpoint = client.post(&format!("/sessions/{id}/checkpoints"), &new).await?;
    let (program, id, short) = (client.server().program(), id.short(), made.checkpoint_id.short());
    context.say(&made, format!("Made checkpoint {short}. `{program} undo {id} --to {short}` goes back to it."))
}

pub async fn list(args: ListArgs, context: &Context) -> Result {
    let client = context.client().await?;
    let checkpoints = all(&client, &client.session(args.session.as_deref()).await?.session_id).await?;
    context.print(&json!({"checkpoints": checkpoints}), |width| match checkpoints.as_slice() {
        [] => vec![Line::plain("No checkpoints.")],
        all => table(["ID", "AGE", "KIND", "LABEL"], all.iter().map(row), width),
    })
}

/// Oldest first.
pub async fn all(client: &Client, session_id: &SessionId) -> Result<Vec<Checkpoint>> {
    client.list(&format!("/sessions/{session_id}/checkpoints"), &(), usize::MAX).await
}

/// The newest with this label that was asked for, or else the one whose id starts so.
pub async fn find(client: &Client, session_id: &SessionId, name: &str) -> Result<Checkpoint> {
    let checkpoints = all(client, session_id).await?;
    let is_named = |one: &&Checkpoint| one.kind == CheckpointKind::Requested && one.label.as_deref() == Some(name);
    if let Some(named) = checkpoints.iter().rfind(is_named) {
        return Ok(named.clone());
    }
    let lister = format!("{} checkpoints {}", client.server().program(), session_id.short());
    only_match("checkpoint", name, checkpoints, |one| one.checkpoint_id.as_str(), &lister)
}

fn row(checkpoint: &Checkpoint) -> [Line; 4] {
    let (tone, undone) = if checkpoint.undone { (Tone::Dim, "[undone] ") } else { (Tone::Plain, "") };
    [
        Line::of(Tone::Accent, checkpoint.checkpoint_id.short()),
        Line::of(tone, words::age(checkpoint.created_at)),
        Line::of(tone, words::name(checkpoint.kind)),
        Line::of(tone, undone).then(Line::prose(tone, checkpoint.label.as_deref().unwrap_or_default())),
    ]
}
