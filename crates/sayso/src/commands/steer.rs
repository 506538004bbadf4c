//! `sayso steer`: words for the running turn, which it reads at its next step.

use sayso_core::api::{Delivery, Prompt, Prompted, Turn};
use serde_json::json;

use super::{Context, run};
use crate::failure::Result;

#[derive(clap::Args)]
pub struct Args {
    /// What to tell the agent
    #[arg(required = true)]
    text: Vec<String>,
    /// The session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    #[command(flatten)]
    images: run::Images,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let prompt = Prompt { prompt: args.text.join(" "), images: args.images.read()?, delivery: Some(Delivery::Steer) };
    let client = context.client().await?;
    let session = client.session(args.session.as_deref()).await?;
    let path = format!("/sessions/{}", session.session_id);
    let running: Vec<Turn> = client.list(&format!("{path}/turns"), &[("status", "running")], 1).await?;
    let Prompted { turn_id, status, .. } = client.post(&format!("{path}/prompt"), &prompt).await?;

    let steered = running.iter().any(|turn| turn.turn_id == turn_id);
    let (program, id) = (client.server().program(), session.session_id.short());
    let sentence = match (steered, session.pending) {
        (true, 0) => format!("Session {id} reads that at its next step."),
        (true, _) => format!("Session {id} reads that at its next step. Its waiting requests are rejected with it."),
        (false, _) => format!("No turn was running, so that starts one. `{program} attach {id}` follows it."),
    };
    let json = json!({"session_id": session.session_id, "turn_id": turn_id, "status": status, "steered": steered});
    context.say(&json, sentence)
}
