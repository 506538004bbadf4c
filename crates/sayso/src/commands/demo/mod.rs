//! `sayso demo`: the main job, in a scratch home that is removed afterwards. Only the model is scripted.

mod model;
mod project;
mod script;
mod web;

use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::Signal;
use sayso_core::api::{NewSession, Prompt, Prompted, Session, TurnStatus};
use sayso_core::id::InteractionId;
use sayso_core::interaction::{Answer, Interaction, Request};
use sayso_core::policy::ApprovalPolicy;
use sayso_server::home::Home;
use serde_json::json;

use self::script::FIXING as PROMPT;
use super::{Context, inbox};
use crate::client::daemon::Daemon;
use crate::client::server::Server;
use crate::client::{Client, environment};
use crate::failure::{Exit, Failure, Result};
use crate::follow::desk::Desk;
use crate::follow::{Course, Ending, Follower};
use crate::terminal::line::{Line, Tone};
use crate::terminal::request;

/// For a person who watches: the pause before each of the model's words, and before each step of the tour.
const WORD_PACE: Duration = Duration::from_millis(25);
const STEP_PACE: Duration = Duration::from_millis(1200);

#[derive(clap::Args)]
pub struct Args {
    /// Approve each request without asking
    #[arg(long, short)]
    yes: bool,
    /// Take the tour in a browser
    #[arg(long, conflicts_with = "yes")]
    web: bool,
}

struct Tour {
    daemon: Daemon,
    client: Client,
    folder: PathBuf,
    /// Whether the demo answers in the person's place.
    answers: bool,
    /// The request that outlived the daemon.
    survivor: Option<InteractionId>,
}

pub async fn run(args: Args, context: &Context) -> Result {
    if args.web {
        return web::run(context).await;
    }
    let scratch = tempfile::Builder::new().prefix("sayso-demo-").tempdir()?;
    let daemon = Daemon::sealed(&Home::at(&scratch.path().join("home")));
    let client = Client::new(Server::Local { daemon: daemon.clone(), token: None })?;
    // From here on a signal is caught, so that the processes and the folder always go.
    let desk = Desk::open(&client)?;
    let answers = args.yes || !desk.can_ask();
    let mut tour = Tour { daemon, client, folder: scratch.path().join("calendar"), answers, survivor: None };

    let outcome = tour.take(desk, args.yes).await;
    tour.daemon.stop(true).await?;
    scratch.close()?;
    let is_fixed = outcome?;

    let verdict = match is_fixed {
        true => Line::of(Tone::Good, "Checked: the test failed before, and passes now."),
        false => Line::of(Tone::Warn, "Checked: the test still fails."),
    };
    let next = "The scratch folder and its processes are gone. For real work, set ANTHROPIC_API_KEY or OPENAI_API_KEY and, in a \
        repository, run:";
    context.print(&json!({"test_passes": is_fixed, "survived_request": tour.survivor}), |width| {
        [
            vec![Line::default(), verdict],
            Line::plain(next).rows(width),
            vec![Line::of(Tone::Accent, format!("  sayso run \"{PROMPT}\""))],
        ]
        .concat()
    })?;
    if is_fixed { Ok(()) } else { Err(Failure::silent(Exit::Failed)) }
}

impl Tour {
    /// Says whether the test passes in the end.
    async fn take(&mut self, mut desk: Desk, was_told_yes: bool) -> Result<bool> {
        let who_answers = match (self.answers, was_told_yes) {
            (false, _) => "You answer its requests.",
            (true, true) => "The demo approves its requests for you.",
            (true, false) => "There is no terminal to ask on, so the demo approves its requests, as with --yes.",
        };
        let opening = "A scripted model, not an AI, fixes a failing test in a scratch repository. All else is real: the daemon, \
            the tools and the approvals.";
        desk.show(narration(&format!("{opening} {who_answers}"), &desk));
        let session = self.set_up(if desk.is_live() { WORD_PACE } else { Duration::ZERO }).await?;

        desk.show(vec![Line::default(), typed(&format!("sayso run --policy interactive \"{PROMPT}\""))]);
        let prompt = Prompt { prompt: PROMPT.to_owned(), images: Vec::new(), delivery: None };
        let Prompted { turn_id, seq, .. } =
            self.client.post(&format!("/sessions/{}/prompt", session.session_id), &prompt).await?;
        let course = Course { after: seq.saturating_sub(1), present: seq, turn: Some(turn_id), json: false };
        let mut follower = Follower::new(desk, &self.client, &session, course).on_stderr_alone();
        loop {
            let is_time_to_crash = |asked: &Interaction| {
                self.survivor.is_none()
                    && matches!(&asked.request, Request::Permission(call) if call.tool == "edit_file")
            };
            match follower.follow(|asked| self.answers || is_time_to_crash(asked)).await? {
                Ending::Request(asked) if is_time_to_crash(&asked) => self.crash(&mut follower.desk, &asked).await?,
                Ending::Request(asked) => {
                    pause(&mut follower.desk).await?;
                    let yes = Answer { approved: Some(true), ..Answer::default() };
                    if follower.desk.answer(&asked, &yes).await?.is_some() {
                        return Err(Failure::silent(Exit::Interrupted));
                    }
                }
                Ending::Finished(Some(TurnStatus::Completed)) => return Ok(project::passes(&self.folder)?),
                Ending::Left(_) => return Err(Failure::silent(Exit::Interrupted)),
                ending => return follower.conclude(ending).map(|()| false),
            }
        }
    }

    async fn set_up(&self, pace: Duration) -> Result<Session> {
        project::create(&self.folder)?;
        if project::passes(&self.folder)? {
            return Err(
                Failure::failed("the demo's test passes before it is fixed").advise("check that `bash` is GNU bash")
            );
        }
        let home = self.daemon.home();
        home.create()?;
        write_settings(&home.settings_file(), &model::serve(pace).await?)?;
        self.daemon.ensure_running().await?;
        let new = NewSession {
            repo_path: Some(self.folder.to_string_lossy().into_owned()),
            approval_policy: Some(ApprovalPolicy::Interactive),
            env: environment::variable("PATH").map(|path| [("PATH".to_owned(), path)].into()),
            ..NewSession::default()
        };
        self.client.post("/sessions", &new).await
    }

    async fn crash(&mut self, desk: &mut Desk, asked: &Interaction) -> Result {
        let id = asked.interaction_id.short();
        desk.show(vec![
            Line::of(Tone::Warn, "? ").then(request::summary(asked)).and(Tone::Dim, format!("  request {id}")),
            Line::default(),
        ]);
        desk.show(narration("The agent waits for an answer. You have walked away, and the daemon dies:", desk));
        pause(desk).await?;
        let killed = self
            .daemon
            .end_daemon(Signal::KILL)
            .await?
            .ok_or_else(|| Failure::failed("the demo's daemon had ended already"))?;
        desk.show(vec![typed(&format!("kill -9 {killed}")), Line::default()]);
        desk.show(narration("Later, in another terminal. Any command starts a new daemon:", desk));
        pause(desk).await?;
        let reborn = self.daemon.ensure_running().await?;
        desk.show([vec![typed("sayso inbox")], inbox::listing(&self.client).await?, vec![Line::default()]].concat());
        if inbox::pending(&self.client, None, 1).await?.first() != Some(asked) {
            return Err(Failure::failed(format!("request {id} did not survive the kill")));
        }
        desk.show(narration(
            &format!("The same request, {id}, from a new daemon (pid {}). The same turn goes on:", reborn.pid),
            desk,
        ));
        self.survivor = Some(asked.interaction_id.clone());
        pause(desk).await?;
        desk.show(vec![typed("sayso attach")]);
        Ok(())
    }
}

fn write_settings(file: &Path, base_url: &str) -> std::io::Result<()> {
    let provider = format!("[providers.demo]\napi = \"openai-chat\"\nbase_url = \"{base_url}\"\n");
    std::fs::write(file, format!("model = \"demo/scripted\"\n\n[server]\nlisten = \"127.0.0.1:0\"\n\n{provider}"))
}

async fn pause(desk: &mut Desk) -> Result {
    let pace = if desk.is_live() { STEP_PACE } else { Duration::ZERO };
    desk.unless_interrupted(tokio::time::sleep(pace)).await.ok_or(Failure::silent(Exit::Interrupted))
}

fn narration(text: &str, desk: &Desk) -> Vec<Line> {
    Line::plain(text).hanging(&Line::of(Tone::Accent, "demo: "), desk.width())
}

fn typed(command: &str) -> Line {
    Line::of(Tone::Dim, "$ ").and(Tone::Strong, command)
}
