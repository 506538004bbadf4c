//! `sayso deny`: says no to a request. The agent is told, and its turn goes on.

use sayso_core::interaction::Answer;

use super::{Context, approve};
use crate::failure::Result;

#[derive(clap::Args)]
pub struct Args {
    /// The request
    id: String,
    /// Tell the agent why, or what to do instead
    #[arg(long, short, value_name = "TEXT")]
    message: Option<String>,
    /// End the turn as well
    #[arg(long)]
    stop: bool,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    let interaction = client.interaction(&args.id).await?;
    let answer =
        Answer { approved: Some(false), feedback: args.message, stop: args.stop.then_some(true), ..Answer::default() };
    approve::resolve(&client, &interaction, &answer, context).await
}
