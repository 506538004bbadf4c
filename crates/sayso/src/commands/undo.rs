//! `sayso undo`: takes a session's files, its history or both back to a checkpoint. That can be undone too.

use sayso_core::api::{Checkpoint, CheckpointKind, EventBody, EventQuery, RestoreRequest, Session, SessionEvent};
use serde_json::json;

use super::{Context, checkpoint};
use crate::client::Client;
use crate::failure::{Exit, Failure, Result};
use crate::terminal::line::Line;
use crate::terminal::meter::Meter;
use crate::terminal::{notice, words};

#[derive(clap::Args, Debug, Default, PartialEq)]
pub struct Args {
    /// The session
    session: Option<String>,
    /// Only the files; the agent still remembers
    #[arg(long, conflicts_with = "history")]
    pub files: bool,
    /// Only the conversation; the files stay
    #[arg(long)]
    pub history: bool,
    /// Go back to this checkpoint, by its id or its label [default: before the last turn]
    #[arg(long, value_name = "CHECKPOINT", conflicts_with = "redo")]
    to: Option<String>,
    /// Take back the last undo
    #[arg(long)]
    pub redo: bool,
    /// Overwrite files that have been changed since, outside the session
    #[arg(long)]
    pub force: bool,
}

pub async fn run(mut args: Args, context: &Context) -> Result {
    let client = context.client().await?.patient()?;
    let session = client.session(args.session.as_deref()).await?;
    // An outside agent keeps its own history.
    args.files |= session.is_outside() && !args.history;
    let target = target(&args, &client, &session).await?;
    let (program, id) = (client.server().program(), session.session_id.short());
    let (files, history) = (!args.history, !args.files);
    let restoring = Meter::show("Restoring", async |_| restore(&args, &client, &target).await);
    let restored = restoring.await.map_err(|failure| {
        failure
            .hint_for("conflict", "nothing was changed; --force overwrites them, and --history leaves the files".into())
            .hint_for("in_use", format!("wait for the turn to end, or end it with `{program} cancel`"))
    })?;

    let paths = changed_paths(&client, &session, &target).await?;
    let label = target.label.as_ref().map(|label| format!(" “{label}”")).unwrap_or_default();
    let moment = match target.kind {
        CheckpointKind::BeforeTurn => format!("before the turn{label}"),
        CheckpointKind::AfterTurn => format!("after the turn{label}"),
        CheckpointKind::BeforeRestore => "before the undo".to_owned(),
        CheckpointKind::Requested => format!("checkpoint {}{label}", target.checkpoint_id.short()),
    };
    let verdict = format!("Took {} of session {id} back to {moment}.", notice::restored_parts(files, history));
    let way_back =
        format!("{} changed. `{program} undo {id} --redo` takes this back.", words::count(paths.len(), "file"));
    let ignored = if files { " What commands did to files that git ignores stays done." } else { "" };
    let way_back = way_back + ignored;
    let json = json!({"session": restored, "checkpoint": target, "files": files, "history": history, "paths": paths});
    context.print(&json, |width| {
        [Line::plain(verdict).rows(width), notice::paths(&paths, width), Line::plain(way_back).rows(width)].concat()
    })
}

pub async fn restore(args: &Args, client: &Client, target: &Checkpoint) -> Result<Session> {
    let request = RestoreRequest { files: Some(!args.history), history: Some(!args.files), force: Some(args.force) };
    client
        .post(&format!("/sessions/{}/checkpoints/{}/restore", target.session_id, target.checkpoint_id), &request)
        .await
}

pub async fn target(args: &Args, client: &Client, session: &Session) -> Result<Checkpoint> {
    if let Some(name) = &args.to {
        return checkpoint::find(client, &session.session_id, name).await;
    }
    let is_wanted = |one: &Checkpoint| match one.kind {
        CheckpointKind::BeforeTurn => !args.redo && (!args.files && !one.undone || !args.history && !one.files_undone),
        CheckpointKind::BeforeRestore => args.redo,
        CheckpointKind::AfterTurn | CheckpointKind::Requested => false,
    };
    checkpoint::all(client, &session.session_id).await?.into_iter().rfind(is_wanted).ok_or_else(|| {
        let (id, lack) =
            (session.session_id.short(), if args.redo { "no undo to take back" } else { "no turn to undo" });
        Failure::new(Exit::Failed, "not_found", format!("session {id} has {lack}"))
            .hint(format!("`{} checkpoints {id}` lists where --to can go", client.server().program()))
    })
}

async fn changed_paths(client: &Client, before: &Session, target: &Checkpoint) -> Result<Vec<String>> {
    let query = EventQuery { after: Some(before.last_seq), ..EventQuery::default() };
    let events: Vec<SessionEvent> =
        client.list(&format!("/sessions/{}/events", before.session_id), &query, usize::MAX).await?;
    let paths = events.into_iter().find_map(|event| match event.body {
        EventBody::Restored { checkpoint_id, paths, .. } if checkpoint_id == target.checkpoint_id => Some(paths),
        _ => None,
    });
    Ok(paths.unwrap_or_default())
}
