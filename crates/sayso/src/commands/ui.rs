//! `sayso` alone: the terminal UI, and what it shares with `sayso run` in making a session.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::Stdio;

use sayso_core::api::{Caller, NewSession, Session, SessionPatch, SessionStatus};
use sayso_core::policy::ApprovalPolicy;
use sayso_server::LOCAL;
use sayso_server::settings::Settings;

use super::run::place::{self, Place};
use super::{Context, run, values};
use crate::client::Client;
use crate::client::daemon::own_program;
use crate::failure::{Failure, Result};
use crate::terminal::line::{Line, Tone};
use crate::terminal::output;
use crate::tui;

// The ids differ from those of commands' global options, whose values clap would copy up to here.
#[derive(clap::Args, Default, PartialEq)]
#[group(id = "ui")]
#[command(next_help_heading = "Options of the terminal UI, which `sayso` alone opens")]
pub struct Args {
    /// Go on in this folder's latest session
    #[arg(long = "continue", short, group = "existing")]
    continues: bool,
    /// Go on in this session
    #[arg(id = "ui_session", long = "session", value_name = "ID", group = "existing")]
    session: Option<String>,
    /// An outside agent to do the work, such as claude or codex [default: builtin]
    #[arg(long, short, conflicts_with = "existing")]
    agent: Option<String>,
    /// The model, as provider/model
    #[arg(long, short)]
    model: Option<String>,
    /// What runs unasked [default: auto]
    #[arg(long, value_parser = values::policy())]
    policy: Option<ApprovalPolicy>,
    /// Change nothing until a plan is approved
    #[arg(long)]
    plan: bool,
    /// Work in a new git worktree, on a branch of its own
    #[arg(long, short, conflicts_with = "existing")]
    worktree: bool,
    /// Work in this folder of the executor's machine, or in a clone of this URL
    #[arg(id = "ui_repo", long = "repo", value_name = "PATH|URL", conflicts_with = "ui_session")]
    repo: Option<std::path::PathBuf>,
    /// Work on this machine of `sayso executors`
    #[arg(id = "ui_executor", long = "executor", value_name = "NAME", conflicts_with = "existing")]
    executor: Option<String>,
}

/// Makes sessions where the command line said, and runs other commands against the same server.
pub struct Opener {
    place: Place,
    context: Context,
}

fn has_terminal() -> bool {
    io::stdin().is_terminal() && output::is_capable(&io::stdout()) && io::stderr().is_terminal()
}

pub async fn run(args: Args, context: &Context) -> Result {
    if context.json || !has_terminal() {
        return Err(Failure::usage("`sayso` alone is the terminal UI, and needs a terminal to itself")
            .advise("`sayso run PROMPT` takes the same options, piped input and --json"));
    }
    let client = context.client().await?;
    // A wrong address or token is better said on the shell's own screen.
    client.get::<Caller>("/whoami").await?;
    let opener = Opener {
        place: Place::simple(args.worktree, args.repo.clone(), args.executor.clone()),
        context: context.clone(),
    };
    let resumed = opener.resume(&args, &client).await?;
    let (agent, model, plan_mode) = (args.agent, args.model, args.plan.then_some(true));
    let next = NewSession { agent, model, plan_mode, approval_policy: args.policy, ..NewSession::default() };
    if let Some(session) = tui::run(client.clone(), &context.home()?, opener, next, resumed).await? {
        tell_way_back(&session, &client);
    }
    Ok(())
}

impl Opener {
    pub async fn create(&self, new: NewSession, client: &Client) -> Result<Session> {
        let settings = self.settings(client);
        let executor = self.place.executor.as_deref().unwrap_or(LOCAL);
        let env = run::session_env(client, settings.as_ref(), executor, new.agent.as_deref());
        let session = self.place.open(NewSession { env, ..new }, client, &self.context).await;
        run::warn_of_daemon(client, settings.as_ref(), session.as_ref().ok()).await;
        let session = session?;
        run::warn_of_limits(client, &session).await;
        Ok(session)
    }

    /// Runs `sayso login` on the terminal, and gives what it said.
    pub async fn login(&self, provider: &str) -> Result<Vec<Line>> {
        self.context.daemon("login")?;
        let mut command = self.program()?;
        command.args(["login", "--", provider]);
        let said = command.stdout(Stdio::piped()).spawn()?.wait_with_output().await?;
        if !said.status.success() {
            return Err(Failure::failed("no key was stored").hint(format!("`sayso login {provider}` says why")));
        }
        Ok(String::from_utf8_lossy(&said.stdout).lines().map(Line::plain).collect())
    }

    /// Runs a command away from the terminal, and gives all that it printed.
    pub async fn command(&self, words: &[String]) -> Result<Vec<Line>> {
        let ran = self.program()?.args(words).env_remove("CLICOLOR_FORCE").stdin(Stdio::null()).output().await?;
        let (out, remarks) = (String::from_utf8_lossy(&ran.stdout), String::from_utf8_lossy(&ran.stderr));
        let tone = if ran.status.success() { Tone::Dim } else { Tone::Bad };
        let heading = Line::of(Tone::Accent, "● ").and(Tone::Plain, format!("sayso {}", words.join(" ")));
        let said = out.lines().map(Line::plain).chain(remarks.lines().map(|line| Line::of(tone, line)));
        Ok([heading].into_iter().chain(said).collect())
    }

    fn program(&self) -> Result<tokio::process::Command> {
        let mut command = tokio::process::Command::new(own_program()?);
        command.args(self.context.remote.iter().map(|name| format!("--remote={name}")));
        Ok(command)
    }

    async fn resume(&self, args: &Args, client: &Client) -> Result<Option<Session>> {
        let session = match &args.session {
            Some(prefix) => client.session(Some(prefix)).await?,
            None if args.continues => {
                client.latest_open_session(Path::new(&values::folder(args.repo.as_deref(), client)?)).await?
            }
            None => return Ok(None),
        };
        let (model, plan_mode) = (args.model.clone(), args.plan.then_some(true));
        let patch = SessionPatch { model, plan_mode, approval_policy: args.policy, ..SessionPatch::default() };
        if patch == SessionPatch::default() {
            return Ok(Some(session));
        }
        client.patch(&format!("/sessions/{}", session.session_id), &patch).await.map(Some)
    }

    fn settings(&self, client: &Client) -> Option<Settings> {
        Settings::load(&self.context.home().ok()?).ok().filter(|_| client.server().is_on_this_machine())
    }
}

fn tell_way_back(session: &Session, client: &Client) {
    let (program, id) = (client.server().program(), session.session_id.short());
    let state = match session.status {
        SessionStatus::Closed => return,
        SessionStatus::Running => "The turn goes on without you.",
        SessionStatus::NeedsInput => "A request waits for you, and is kept.",
        SessionStatus::Idle => "The session is kept.",
    };
    output::tell([
        Line::plain(format!("{state} To come back: ")).and(Tone::Accent, format!("{program} --session {id}"))
    ]);
    place::tell_way_home(session, client);
}
