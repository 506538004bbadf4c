//! `sayso compact`: has the model summarise a session's older messages, and waits for that.

use sayso_core::api::EventBody;
use serde::de::IgnoredAny;
use serde_json::json;

use super::Context;
use super::sessions::is_busy;
use crate::client::stream::Update;
use crate::failure::{Exit, Failure, Result};
use crate::terminal::block;
use crate::terminal::line::Line;
use crate::terminal::meter::Meter;

#[derive(clap::Args)]
pub struct Args {
    /// The session
    session: Option<String>,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    let session = client.session(args.session.as_deref()).await?;
    let (id, short) = (&session.session_id, session.session_id.short());
    client.post::<IgnoredAny>(&format!("/sessions/{id}/compact"), &json!({})).await?;
    // A turn may wait on a person for days.
    if is_busy(&session) {
        let json = json!({"session_id": id, "summary": null});
        return context.say(&json, format!("Session {short} is at work, and is summarised before its next step."));
    }
    let mut events = client.events(id, session.last_seq);
    let summary = Meter::show("Summarising", async |_| {
        loop {
            let Update::Item { item, .. } = events.next().await? else { continue };
            match item.body {
                EventBody::Compacted { summary, .. } => return Ok(summary),
                EventBody::CompactionFailed { message } => {
                    return Err(Failure::new(Exit::Failed, "compaction_failed", message));
                }
                EventBody::SessionClosed => return Err(Failure::failed("the session has been closed")),
                _ => {}
            }
        }
    })
    .await?;
    context.print(&json!({"session_id": id, "summary": summary}), |width| {
        let verdict = format!("The model now gets this in place of the older messages of session {short}:");
        [Line::plain(verdict).rows(width), block::quoted_prose(&summary, width)].concat()
    })
}
