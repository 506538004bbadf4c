//! The command line: one file for each command, which holds its arguments and what it does.

mod acp;
mod agents;
mod answer;
mod apply;
mod approve;
mod attach;
mod background;
mod backup;
mod cancel;
mod checkpoint;
mod close;
mod compact;
mod completions;
mod database;
mod decisions;
mod demo;
mod deny;
mod destination;
mod diff;
mod doctor;
mod download;
mod eval;
mod executor;
mod executors;
mod fork;
mod grants;
mod inbox;
mod log;
mod login;
mod mcp;
mod notify;
mod open;
mod pair;
mod policy;
mod publish;
mod queue;
mod remote;
mod restart;
mod run;
mod serve;
mod service;
mod sessions;
mod skills;
mod status;
mod steer;
mod stop;
mod token;
mod ui;
mod undo;
mod usage;
mod values;
mod workspaces;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser, Subcommand};
use sayso_server::home::Home;
use serde::Serialize;

pub use self::fork::fork as fork_session;
pub use self::run::read_image;
pub use self::sessions::{folder as session_folder, is_busy, status as session_status};
pub use self::ui::Opener;
pub use self::undo::{Args as Undo, restore, target as undo_target};
pub use self::values::dollars;
use crate::client::Client;
use crate::client::daemon::Daemon;
use crate::client::server::Server;
use crate::failure::{Failure, Result};
use crate::terminal::line::Line;
use crate::terminal::output;

const EXAMPLES: &str = "\
Start here:
  sayso                              the terminal UI, on a prompt for this folder
  sayso demo                         a tour that needs no key
  sayso run \"fix the failing test\"   a turn in this folder
  sayso inbox                        what waits for you
  sayso open                         the same in a browser; `sayso pair` adds a phone
  sayso run --worktree \"try this\"    a turn beside your work; then `diff`, `apply` or `undo`

An id may be cut short. Where a session is left out, it is this folder's latest.";

/// Runs coding agents unattended, and keeps their questions until you answer
#[derive(Parser)]
#[command(name = "sayso", bin_name = "sayso", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print JSON: one object, or one a line for a stream
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// Use this server of `sayso remote list`
    #[arg(long, global = true, value_name = "NAME", help_heading = "Global options")]
    remote: Option<String>,
    #[command(flatten, next_help_heading = "Options of the terminal UI, which `sayso` alone opens")]
    ui: run::Options,
}

#[derive(Subcommand)]
enum Command {
    /// Run a turn in this folder
    Run(Box<run::Args>),
    /// List sessions, newest first
    Sessions(sessions::Args),
    /// Follow a session, and answer its requests
    Attach(attach::Args),
    /// Print what a session has said and done
    Log(log::Args),
    /// Tell the running turn something, at its next step
    Steer(steer::Args),
    /// List or withdraw the prompts that wait for their turn
    Queue(queue::Args),
    /// List or stop a session's background commands
    Background(background::Args),
    /// Summarise a session's older messages for the model
    Compact(compact::Args),
    /// Cancel a session's running and queued turns
    Cancel(cancel::Args),
    /// Close a session for good
    Close(close::Args),
    /// List the requests that wait for an answer, or show one
    Inbox(inbox::Args),
    /// Approve a request; with no id, show the oldest and ask
    Approve(approve::Args),
    /// Reject a request
    #[command(alias = "reject")]
    Deny(deny::Args),
    /// Answer a question
    Answer(answer::Args),
    /// Show what a session has changed; in a pipe, as a patch
    Diff(diff::Args),
    /// Merge a session's changes into this folder
    Apply(apply::Args),
    /// Fetch a session's files, never over an edit of yours
    Download(download::Args),
    /// Commit a session's work and push it as a branch
    Publish(publish::Args),
    /// Take back a session's last turn
    Undo(undo::Args),
    /// Mark a point that a session can go back to
    Checkpoint(checkpoint::Args),
    /// List a session's checkpoints, oldest first
    Checkpoints(checkpoint::ListArgs),
    /// Branch a session, with its own copy of the files
    Fork(fork::Args),
    /// List, pin and remove worktrees, clones and uploads
    Workspaces(workspaces::Args),
    /// List or remove the machines that sessions work on
    Executors(executors::Args),
    /// List the agents that are ready, and how to install the rest
    Agents(agents::Args),
    /// Show tokens and dollars by day, model and owner
    Usage(usage::Args),
    /// List the skills that an agent finds here
    Skills(skills::Subject),
    /// List, trust and check MCP servers
    Mcp(mcp::Args),
    /// Explain, import and trust rules
    #[command(subcommand)]
    Policy(policy::Command),
    /// List or revoke what was allowed for a session or always
    Grants(grants::Args),
    /// List what was allowed or refused, and by whom
    Decisions(decisions::Args),
    /// Score golden cases, or make one from a session
    Eval(eval::Args),
    /// Open the web UI in a browser, signed in
    Open(open::Args),
    /// Sign a phone in, with a QR code
    Pair(pair::Args),
    /// List and test where notifications go
    #[command(subcommand)]
    Notify(notify::Command),
    /// Create, list and revoke tokens
    #[command(subcommand)]
    Token(token::Command),
    /// Keep named servers
    #[command(subcommand)]
    Remote(remote::Command),
    /// Store a provider's key
    Login(login::Args),
    /// Show what runs
    Status,
    /// Check the set-up, and say how to mend it
    Doctor,
    /// Run the daemon in the foreground
    Serve(serve::Args),
    /// Keep the daemon running across reboots, with systemd or launchd
    #[command(subcommand)]
    Service(service::Command),
    /// Lend this machine to a daemon elsewhere; the token comes from SAYSO_TOKEN
    Executor(executor::Args),
    /// Be the agent of an editor that speaks ACP, such as Zed
    Acp(acp::Args),
    /// Save a copy of the database, while the daemon runs
    Backup(backup::Args),
    /// Restore a backup, or move to PostgreSQL
    #[command(subcommand)]
    Database(database::Command),
    /// Replace the daemon; running commands go on
    Restart,
    /// End the daemon and its executor
    Stop(stop::Args),
    /// Take a tour with a scripted model; needs no key
    Demo(demo::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

/// What the global options mean for a command.
#[derive(Clone)]
struct Context {
    json: bool,
    remote: Option<String>,
}

pub fn main() -> ExitCode {
    let Cli { command, json, remote, ui } = Cli::try_parse().unwrap_or_else(|error| with_tip(error).exit());
    match dispatch(command, ui, &Context { json, remote }) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            failure.report(json);
            ExitCode::from(failure.exit as u8)
        }
    }
}

/// Other agents take a prompt as their first argument, so a word that is no command is often that.
fn with_tip(mut error: clap::Error) -> clap::Error {
    let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidSubcommand) else { return error };
    let mut before = std::env::args_os().skip(1).take_while(|given| given != word.as_str());
    if before.all(|given| Cli::command().find_subcommand(given).is_none()) {
        let tip = "a prompt goes to `sayso run PROMPT`, and `sayso -c` resumes this folder's latest session";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

fn dispatch(command: Option<Command>, ui: run::Options, context: &Context) -> Result {
    let command = match (command, ui == run::Options::default()) {
        (Some(command), true) => command,
        (Some(_), false) => {
            return Err(Failure::usage("options before a command are the terminal UI's")
                .advise("put them after it, as in `sayso run --plan PROMPT`"));
        }
        (None, true) if !std::io::stdout().is_terminal() => {
            let _ = Cli::command().print_help();
            return Ok(());
        }
        (None, _) => return block_on(ui::run(ui, context)),
    };
    match command {
        Command::Run(args) => block_on(run::run(*args, context)),
        Command::Sessions(args) => block_on(sessions::run(args, context)),
        Command::Attach(args) => block_on(attach::run(args, context)),
        Command::Log(args) => block_on(log::run(args, context)),
        Command::Cancel(args) => block_on(cancel::run(args, context)),
        Command::Close(args) => block_on(close::run(args, context)),
        Command::Inbox(args) => block_on(inbox::run(args, context)),
        Command::Approve(args) => block_on(approve::run(args, context)),
        Command::Deny(args) => block_on(deny::run(args, context)),
        Command::Answer(args) => block_on(answer::run(args, context)),
        Command::Steer(args) => block_on(steer::run(args, context)),
        Command::Queue(args) => block_on(queue::run(args, context)),
        Command::Background(args) => block_on(background::run(args, context)),
        Command::Compact(args) => block_on(compact::run(args, context)),
        Command::Diff(args) => block_on(diff::run(args, context)),
        Command::Apply(args) => block_on(apply::run(args, context)),
        Command::Download(args) => block_on(download::run(args, context)),
        Command::Publish(args) => block_on(publish::run(args, context)),
        Command::Undo(args) => block_on(undo::run(args, context)),
        Command::Checkpoint(args) => block_on(checkpoint::run(args, context)),
        Command::Checkpoints(args) => block_on(checkpoint::list(args, context)),
        Command::Fork(args) => block_on(fork::run(args, context)),
        Command::Workspaces(args) => block_on(workspaces::run(args, context)),
        Command::Executors(args) => block_on(executors::run(args, context)),
        Command::Agents(args) => block_on(agents::run(args, context)),
        Command::Usage(args) => block_on(usage::run(args, context)),
        Command::Skills(args) => block_on(skills::run(args, context)),
        Command::Mcp(args) => block_on(mcp::run(args, context)),
        Command::Policy(command) => block_on(policy::run(command, context)),
        Command::Grants(args) => block_on(grants::run(args, context)),
        Command::Decisions(args) => block_on(decisions::run(args, context)),
        Command::Eval(args) => block_on(eval::run(args, context)),
        Command::Open(args) => block_on(open::run(args, context)),
        Command::Pair(args) => block_on(pair::run(args, context)),
        Command::Notify(command) => block_on(notify::run(command, context)),
        Command::Service(command) => block_on(service::run(command, context)),
        Command::Token(command) => block_on(token::run(command, context)),
        Command::Remote(command) => block_on(remote::run(command, context)),
        Command::Login(args) => block_on(login::run(args, context)),
        Command::Status => block_on(status::run(context)),
        Command::Doctor => block_on(doctor::run(context)),
        Command::Serve(args) => serve::run(args, context),
        Command::Executor(args) => executor::run(args, context),
        Command::Acp(args) => block_on(acp::run(args, context)),
        Command::Backup(args) => block_on(backup::run(args, context)),
        Command::Database(command) => database::run(command, context),
        Command::Restart => block_on(restart::run(context)),
        Command::Stop(args) => block_on(stop::run(args, context)),
        Command::Demo(args) => block_on(demo::run(args, context)),
        Command::Completions(args) => completions::run(args),
    }
}

fn block_on(command: impl Future<Output = Result>) -> Result {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(command);
    // A name lookup that hangs must not keep the program from ending.
    runtime.shutdown_background();
    result
}

impl Context {
    fn home(&self) -> Result<Home> {
        Home::from_env().map_err(|cause| {
            Failure::settings(cause.to_string()).advise("set SAYSO_HOME to a folder for Sayso's state")
        })
    }

    fn server(&self) -> Result<Server> {
        Server::choose(&self.home()?, self.remote.as_deref())
    }

    async fn client(&self) -> Result<Client> {
        Client::connect(self.server()?).await
    }

    /// For the commands that work on this machine's processes and files, which would mislead if meant for another's.
    fn daemon(&self, command: &str) -> Result<Daemon> {
        let home = self.home()?;
        let server = self.server()?;
        match (server.address(), home.daemon(), &server) {
            (_, _, Server::Local { .. }) => Ok(Daemon::at(&home)),
            (Some(address), Some(own), _) if address.url == own.url => Ok(Daemon::at(&home)),
            _ => Err(Failure::usage(format!(
                "`sayso {command}` works on this machine, but the server in use is {server}"
            ))
            .hint(format!("run it on that server, or say `sayso --remote local {command}`"))),
        }
    }

    /// Prints a result in the form that was asked for.
    fn print<Lines: IntoIterator<Item = Line>>(
        &self,
        json: &impl Serialize,
        text: impl FnOnce(usize) -> Lines,
    ) -> Result {
        if self.json { output::print_json(json) } else { output::print(text(output::width())) }
    }

    fn say(&self, json: &impl Serialize, sentence: impl AsRef<str>) -> Result {
        self.print(json, |width| Line::plain(sentence).rows(width))
    }
}
