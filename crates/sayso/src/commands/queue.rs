//! `sayso queue`: the prompts that wait behind a session's running turn.

use sayso_core::api::{Cancel, Cancelled, Turn};
use sayso_core::text::first_line;
use serde_json::json;

use super::Context;
use crate::client::only_match;
use crate::failure::{Failure, Result};
use crate::terminal::line::{Line, Tone};
use crate::terminal::table::table;
use crate::terminal::words;

const PROMPT_CHARS: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// The session
    #[arg(long, value_name = "ID", global = true)]
    session: Option<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Withdraw a queued prompt
    Withdraw {
        /// Its turn
        id: String,
    },
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    let id = client.session(args.session.as_deref()).await?.session_id;
    let turns: Vec<Turn> = client.list(&format!("/sessions/{id}/turns"), &[("status", "queued")], usize::MAX).await?;
    let Some(Command::Withdraw { id: prefix }) = args.command else {
        return context.print(&json!({"turns": turns}), |width| match turns.as_slice() {
            [] => vec![Line::plain(format!("Session {} has no queued prompt.", id.short()))],
            turns => table(["ID", "AGE", "PROMPT"], turns.iter().map(row), width),
        });
    };
    let lister = format!("{} queue --session {}", client.server().program(), id.short());
    let turn = only_match("queued prompt", &prefix, turns, |turn| turn.turn_id.as_str(), &lister)?;
    let cancelled: Cancelled =
        client.post(&format!("/sessions/{id}/cancel"), &Cancel { turn_id: Some(turn.turn_id) }).await?;
    if cancelled.turn_ids.is_empty() {
        return Err(Failure::failed("that prompt has just had its turn"));
    }
    context.say(&cancelled, format!("Withdrew: {}", first_line(&turn.prompt, PROMPT_CHARS)))
}

fn row(turn: &Turn) -> [Line; 3] {
    [
        Line::of(Tone::Accent, turn.turn_id.short()),
        Line::plain(words::age(turn.created_at)),
        Line::prose(Tone::Plain, &first_line(&turn.prompt, PROMPT_CHARS)),
    ]
}
