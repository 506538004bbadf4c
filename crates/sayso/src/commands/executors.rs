//! `sayso executors`: the machines that sessions can work on.

use sayso_core::api::{Executor, ExecutorStatus};
use serde_json::json;

use super::Context;
use crate::client::segment;
use crate::failure::Result;
use crate::terminal::line::{Line, Tone};
use crate::terminal::table::table;
use crate::terminal::words;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List them; this is the default
    List,
    /// Remove an executor that will not come back
    Remove {
        /// Its name
        name: String,
    },
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    if let Some(Command::Remove { name }) = args.command {
        let removed: Executor = client.delete(&format!("/executors/{}", segment(&name)?), &()).await?;
        return context.say(&removed, format!("Removed the executor {name}."));
    }
    let executors: Vec<Executor> = client.list("/executors", &(), usize::MAX).await?;
    context.print(&json!({"executors": executors}), |width| match executors.as_slice() {
        [] => vec![Line::plain("No executors. `sayso executor` lends a machine.")],
        all => table(["NAME", "STATUS", "SINCE", "SANDBOX", "CALLS", "SERVES"], all.iter().map(row), width),
    })
}

fn row(executor: &Executor) -> [Line; 6] {
    let tone = if executor.status == ExecutorStatus::Online { Tone::Good } else { Tone::Warn };
    [
        Line::of(Tone::Accent, &executor.name),
        Line::of(tone, words::name(executor.status)),
        Line::plain(executor.last_seen_at.map(words::age).unwrap_or_default()),
        Line::plain(executor.sandbox.as_ref().map(|sandbox| words::name(sandbox.level)).unwrap_or_default()),
        Line::plain(executor.running_calls.to_string()),
        Line::plain(executor.owner.as_deref().unwrap_or("everyone")),
    ]
}
