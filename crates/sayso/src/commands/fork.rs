//! `sayso fork`: a new session with another's conversation, and its own copy of the files.

use sayso_core::api::{ForkRequest, Session};

use super::{Context, checkpoint};
use crate::client::Client;
use crate::client::starts::Start;
use crate::failure::Result;
use crate::terminal::meter::Meter;
use crate::terminal::output;
use crate::terminal::words;

#[derive(clap::Args)]
pub struct Args {
    /// The session
    session: Option<String>,
    /// Start from this checkpoint, by its id or its label [default: now]
    #[arg(long, value_name = "CHECKPOINT")]
    at: Option<String>,
    /// A name for the new session
    #[arg(long)]
    title: Option<String>,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?.patient()?;
    let source = client.session(args.session.as_deref()).await?;
    let mut fork = ForkRequest { checkpoint_id: None, title: args.title };
    if let Some(name) = &args.at {
        fork.checkpoint_id = Some(checkpoint::find(&client, &source.session_id, name).await?.checkpoint_id);
    }
    let forked = Meter::show("Copying the files", async |_| self::fork(&client, &source, &fork).await).await?;
    if !context.json {
        let (program, id, place) =
            (client.server().program(), forked.session_id.short(), words::path(&forked.workspace_path));
        output::note(&format!("the fork works in {place}; `{program} run --session {id} PROMPT` goes on in it"));
    }
    context.say(&forked, forked.session_id.as_str())
}

/// The fork belongs to the folder that its source does.
pub async fn fork(client: &Client, source: &Session, request: &ForkRequest) -> Result<Session> {
    let forked: Session = client.post(&format!("/sessions/{}/fork", source.session_id), request).await?;
    let session_id = forked.session_id.clone();
    match client.start_of(&source.session_id) {
        Some(start) => client.remember_start(Start { session_id, ..start }),
        None if client.is_own_daemon() && !source.workspace.is_kept() => {
            client.remember_start(Start { session_id, folder: source.workspace_path.clone().into(), is_source: true });
        }
        None => {}
    }
    Ok(forked)
}
