//! `sayso background`: the commands that a session's agent left running.

use sayso_core::api::{BackgroundCommand, CommandStatus};
use sayso_core::text::first_line;
use serde_json::json;

use super::Context;
use crate::client::only_match;
use crate::failure::Result;
use crate::terminal::line::{Line, Tone};
use crate::terminal::table::table;
use crate::terminal::{block, words};

const COMMAND_CHARS: usize = 200;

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
    /// List them; this is the default
    List,
    /// Show a command whole, and the end of its output
    Show {
        /// The command
        id: String,
    },
    /// Stop a command
    Stop {
        /// The command
        id: String,
    },
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    let id = client.session(args.session.as_deref()).await?.session_id;
    let path = format!("/sessions/{id}/commands");
    let commands: Vec<BackgroundCommand> = client.list(&path, &(), usize::MAX).await?;
    let lister = format!("{} background --session {}", client.server().program(), id.short());
    let find = |prefix: &str| {
        only_match("background command", prefix, commands.clone(), |one| one.tool_call_id.as_str(), &lister)
    };
    match args.command.unwrap_or(Command::List) {
        Command::List => context.print(&json!({"commands": commands}), |width| match commands.as_slice() {
            [] => vec![Line::plain(format!("Session {} has no background command.", id.short()))],
            all => table(["ID", "STATUS", "AGE", "COMMAND"], all.iter().map(row), width),
        }),
        Command::Show { id } => {
            let one = find(&id)?;
            let (command, output) = (&one.command, &one.output);
            context.print(&one, |width| {
                [
                    block::quoted(command, Tone::Strong, width),
                    vec![status(&one)],
                    block::quoted(output, Tone::Plain, width),
                ]
                .concat()
            })
        }
        Command::Stop { id } => {
            let ended: BackgroundCommand = client.delete(&format!("{path}/{}", find(&id)?.tool_call_id), &()).await?;
            let verb = if ended.status == CommandStatus::Stopped { "Stopped" } else { "It had ended already" };
            context.say(&ended, format!("{verb}: {}", first_line(&ended.command, COMMAND_CHARS)))
        }
    }
}

fn status(command: &BackgroundCommand) -> Line {
    let tone = match command.status {
        CommandStatus::Running => Tone::Good,
        CommandStatus::Failed => Tone::Bad,
        CommandStatus::Succeeded | CommandStatus::Stopped => Tone::Dim,
    };
    Line::of(tone, words::name(command.status))
}

fn row(command: &BackgroundCommand) -> [Line; 4] {
    [
        Line::of(Tone::Accent, command.tool_call_id.short()),
        status(command),
        Line::plain(words::age(command.started_at)),
        Line::plain(first_line(&command.command, COMMAND_CHARS)),
    ]
}
