//! `sayso demo --web`: three scripted sessions that wait in the web UI, each with another kind of request.

use std::io::IsTerminal;
use std::path::Path;
use std::time::Duration;

use rustix::process::Signal;
use sayso_core::api::{NewSession, Prompt, Prompted, Session};
use sayso_core::policy::ApprovalPolicy;
use sayso_core::workspace::WorkspaceKind;
use sayso_server::home::{DaemonInfo, Home};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::script::{ASKING, FIXING, PLANNING};
use super::{WORD_PACE, model, project, write_settings};
use crate::client::daemon::Daemon;
use crate::client::server::Server;
use crate::client::{Client, environment};
use crate::commands::{Context, open};
use crate::failure::Result;
use crate::terminal::line::{Line, Tone};
use crate::terminal::output;
use crate::terminal::signals::Signals;

/// Long enough for the page to show that it is offline.
const OUTAGE: Duration = Duration::from_secs(2);

pub async fn run(context: &Context) -> Result {
    let scratch = tempfile::Builder::new().prefix("sayso-demo-").tempdir()?;
    let daemon = Daemon::sealed(&Home::at(&scratch.path().join("home")));
    // From here on a signal is caught, so that the processes and the folder always go.
    let mut signals = Signals::catch()?;
    let outcome = match set_up(&daemon, &scratch.path().join("calendar")).await {
        Ok((client, started)) => tokio::select! {
            outcome = host(&daemon, &client, started, context) => outcome,
            _ = signals.next() => Ok(()),
        },
        Err(failure) => Err(failure),
    };
    daemon.stop(true).await?;
    scratch.close()?;
    outcome?;
    narrate("The scratch folder and its processes are gone. For real work, run `sayso open`.");
    Ok(())
}

async fn set_up(daemon: &Daemon, folder: &Path) -> Result<(Client, DaemonInfo)> {
    project::create(folder)?;
    daemon.home().create()?;
    write_settings(&daemon.home().settings_file(), &model::serve(WORD_PACE).await?)?;
    let started = daemon.ensure_running().await?;
    let client = Client::new(Server::Local { daemon: daemon.clone(), token: None })?;
    for prompt in [FIXING, ASKING, PLANNING] {
        let new = NewSession {
            repo_path: Some(folder.to_string_lossy().into_owned()),
            // Each has changes of its own to show.
            workspace: folder.join(".git").exists().then_some(WorkspaceKind::Worktree),
            approval_policy: Some(ApprovalPolicy::Interactive),
            plan_mode: Some(prompt == PLANNING),
            env: environment::variable("PATH").map(|path| [("PATH".to_owned(), path)].into()),
            ..NewSession::default()
        };
        let session: Session = client.post("/sessions", &new).await?;
        let prompt = Prompt { prompt: prompt.to_owned(), images: Vec::new(), delivery: None };
        client.post::<Prompted>(&format!("/sessions/{}/prompt", session.session_id), &prompt).await?;
    }
    Ok((client, started))
}

/// Returns only if something fails.
async fn host(daemon: &Daemon, client: &Client, started: DaemonInfo, context: &Context) -> Result {
    narrate(
        "A scripted model, not an AI, works on a scratch repository. All else is real. Three sessions need you: \
         one wants to run a command, one has a question, and one has a plan.",
    );
    let (url, _) = open::link(client, None).await?;
    context.print(&json!({"url": url}), |_| [Line::of(Tone::Accent, &url)])?;
    if let Err(cause) = open::browse(&url).await {
        narrate(&format!("Open that link yourself: {cause}."));
    }
    // The page must find the next daemon where this one is.
    let same_place = DaemonInfo { listen: started.url.strip_prefix("http://").map(str::to_owned), ..started };
    if std::io::stdin().is_terminal() {
        narrate(
            "Press Enter here to `kill -9` the daemon, and see the page and its requests come back. Ctrl-C ends the demo.",
        );
        let mut lines = BufReader::new(tokio::io::stdin()).lines();
        while let Ok(Some(_)) = lines.next_line().await {
            daemon.end_daemon(Signal::KILL).await?.inspect(|pid| narrate(&format!("Killed the daemon, pid {pid}.")));
            tokio::time::sleep(OUTAGE).await;
            narrate(&format!(
                "A new one runs, pid {}. Nothing is lost.",
                daemon.start_like(Some(&same_place)).await?.pid
            ));
        }
    }
    std::future::pending().await
}

fn narrate(text: &str) {
    output::tell(Line::plain(text).hanging(&Line::of(Tone::Accent, "demo: "), output::size_of(std::io::stderr()).0));
}
