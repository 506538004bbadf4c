//! `sayso log`: a session's history.

use sayso_core::api::{EventBody, EventQuery, SessionEvent};
use serde::Deserialize;
use serde_json::Value;

use super::Context;
use crate::client::unintelligible;
use crate::failure::Result;
use crate::terminal::transcript::Transcript;
use crate::terminal::{output, request};

#[derive(clap::Args)]
pub struct Args {
    /// The session
    session: Option<String>,
    /// Leave out no part of a prompt, a command or its output
    #[arg(long)]
    full: bool,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    let session = client.session(args.session.as_deref()).await?;
    let (mut transcript, width) = (Transcript::new(args.full), output::width());
    let least = request::least_access(&session);
    let mut print = |json: Value| {
        if context.json {
            return output::print_json(&json);
        }
        let event = SessionEvent::deserialize(&json).map_err(unintelligible)?;
        let mut lines = transcript.take(&event, width);
        // A request is shown with its outcome, since several can be open at once.
        if let EventBody::InteractionResolved { interaction } = &event.body {
            lines.extend(transcript.set_apart());
            lines.extend(
                [request::whole(interaction, least, width), request::outcome(interaction, false, width)].concat(),
            );
        }
        output::print(lines)
    };
    let (path, query) =
        (format!("/sessions/{}/events", session.session_id), EventQuery { after: Some(0), ..EventQuery::default() });
    client.each_page(&path, &query, |events| events.into_iter().try_for_each(&mut print).map(|()| true)).await?;
    if context.json || session.pending == 0 {
        return Ok(());
    }
    let waiting = super::inbox::pending(&client, Some(&session), usize::MAX).await?;
    output::print(
        transcript
            .set_apart()
            .into_iter()
            .chain(waiting.iter().flat_map(|interaction| request::whole(interaction, least, width))),
    )
}
