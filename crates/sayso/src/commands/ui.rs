//! `sayso` alone: the terminal UI, and how it makes sessions and runs other commands.

use std::io::{self, IsTerminal};
use std::process::Stdio;

use sayso_core::api::{Caller, NewSession, Session, SessionPatch, SessionStatus};

use super::Context;
use super::run::{self, Options, place};
use crate::client::Client;
use crate::client::daemon::own_program;
use crate::failure::{Failure, Result};
use crate::terminal::line::{Line, Tone};
use crate::terminal::output;
use crate::tui;

/// Makes sessions where the command line said, and runs other commands against the same server.
pub struct Opener {
    options: Options,
    context: Context,
}

fn has_terminal() -> bool {
    io::stdin().is_terminal() && output::is_capable(&io::stdout()) && io::stderr().is_terminal()
}

pub async fn run(options: Options, context: &Context) -> Result {
    if context.json || !has_terminal() {
        return Err(Failure::usage("`sayso` alone is the terminal UI, and needs a terminal to itself")
            .advise("`sayso run PROMPT` takes the same options, piped input and --json"));
    }
    let client = context.client().await?;
    // A wrong address or token is better said on the shell's own screen.
    client.get::<Caller>("/whoami").await?;
    let (next, opener) = (options.new_session(), Opener { options, context: context.clone() });
    let resumed = opener.resume(&client).await?;
    if let Some(session) = tui::run(client.clone(), &context.home()?, opener, next, resumed).await? {
        tell_way_back(&session, &client);
    }
    Ok(())
}

impl Opener {
    pub async fn create(&self, new: NewSession, client: &Client) -> Result<Session> {
        let settings = run::local_settings(client, &self.context);
        let session = self.options.create(new, client, settings.as_ref(), &self.context).await;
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

    async fn resume(&self, client: &Client) -> Result<Option<Session>> {
        let Some(session) = self.options.existing(client).await? else { return Ok(None) };
        match self.options.update(&session, client, run::local_settings(client, &self.context).as_ref()).await {
            // A session that takes no variables, being closed or someone else's, can still be read.
            Err(_) if self.options.patch() == SessionPatch::default() => Ok(Some(session)),
            updated => updated.map(Some),
        }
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
