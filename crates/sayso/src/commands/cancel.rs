//! `sayso cancel`: ends a session's turns. The session takes the next prompt.

use sayso_core::api::{Cancel, Cancelled};

use super::Context;
use crate::failure::Result;
use crate::terminal::words;

#[derive(clap::Args)]
pub struct Args {
    /// The session
    session: Option<String>,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    let id = client.session(args.session.as_deref()).await?.session_id;
    let cancelled: Cancelled = client.post(&format!("/sessions/{id}/cancel"), &Cancel::default()).await?;
    let sentence = match cancelled.turn_ids.len() {
        0 => format!("Session {} has no turn to cancel.", id.short()),
        turns => format!("Cancelled {} of session {}.", words::count(turns, "turn"), id.short()),
    };
    context.say(&cancelled, sentence)
}
