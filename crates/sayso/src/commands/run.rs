//! `sayso run`: a turn in this folder, streamed, with its requests asked on the terminal.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use sayso_core::api::{NewSession, Prompt, Prompted, Session, SessionPatch, SessionStatus, Status};
use sayso_core::policy::ApprovalPolicy;
use sayso_core::protocol::PROJECT_SETTINGS;
use sayso_core::workspace::{Isolation, SandboxLevel};
use sayso_server::settings::Settings;
use serde_json::json;

use super::{Context, attach, policy, values};
use crate::client::{Client, environment};
use crate::failure::{Failure, Result};
use crate::follow::desk::Desk;
use crate::follow::{Course, Follower};
use crate::terminal::{output, words};

const MAX_PIPED_MIB: u64 = 4;

#[derive(clap::Args)]
pub struct Args {
    /// What to do. Piped input is added to it
    prompt: Vec<String>,
    /// The model, as provider/model
    #[arg(long, short)]
    model: Option<String>,
    /// What runs unasked [default: auto]
    #[arg(long, value_parser = values::policy())]
    policy: Option<ApprovalPolicy>,
    /// Change nothing until a plan is approved
    #[arg(long)]
    plan: bool,
    /// Go on in this session
    #[arg(long, value_name = "ID", group = "existing", conflicts_with = "repo")]
    session: Option<String>,
    /// Go on in this folder's latest session
    #[arg(long = "continue", short, group = "existing")]
    continues: bool,
    /// Work in this folder, on the server's machine
    #[arg(long, value_name = "PATH")]
    repo: Option<PathBuf>,
    /// Print the session's id and leave the turn running
    #[arg(long, short)]
    detach: bool,
    /// A name for the session
    #[arg(long)]
    title: Option<String>,
    /// The most replies of the model in one turn
    #[arg(long, value_name = "N")]
    max_steps: Option<u32>,
    /// Reject a request that has waited this long, such as 15m
    #[arg(long, value_name = "DURATION", value_parser = values::duration, conflicts_with = "existing")]
    approval_timeout: Option<Duration>,
    /// How commands are confined [default: sandbox]
    #[arg(long, value_parser = values::one_of::<Isolation>(&["sandbox", "none"]), conflicts_with = "existing")]
    isolation: Option<Isolation>,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let prompt = Prompt { prompt: prompt(&args.prompt)?, images: Vec::new(), delivery: None };
    let client = context.client().await?;
    // A daemon that runs keeps its last good settings, and `warn_of_daemon` reports the fault.
    let settings = Settings::load(&context.home()?).ok().filter(|_| client.server().is_on_this_machine());
    let session = session(&args, &client, settings.as_ref()).await;
    warn_of_daemon(&client, settings.as_ref(), session.as_ref().ok()).await;
    let session = session?;
    if !(context.json || args.detach) {
        output::tell(attach::heading(&session));
    }
    if args.session.is_none() && !args.continues {
        warn_of_limits(&client, &session).await;
    }

    let path = format!("/sessions/{}/prompt", session.session_id);
    if args.detach {
        let Prompted { turn_id, status, .. } = client.post(&path, &prompt).await?;
        return context.say(
            &json!({"session_id": session.session_id, "turn_id": turn_id, "status": status}),
            session.session_id.as_str(),
        );
    }
    let is_busy = matches!(session.status, SessionStatus::Running | SessionStatus::NeedsInput);
    let earlier_turn = if is_busy { Some(client.before_latest_turn(&session).await?) } else { None };
    if is_busy {
        output::note("the prompt is queued behind the turn that is running");
    }
    // Opened first, so that no Ctrl-C can leave a turn running that it was meant to cancel.
    let desk = Desk::open(&client)?;
    let Prompted { turn_id, seq, .. } = client.post(&path, &prompt).await?;
    let course = Course {
        after: earlier_turn.unwrap_or(seq.saturating_sub(1)),
        present: seq,
        turn: Some(turn_id),
        json: context.json,
    };
    Follower::new(desk, &client, &session.session_id, course).see_through().await
}

fn prompt(words: &[String]) -> Result<String> {
    let (stdin, typed) = (io::stdin(), words.join(" "));
    let mut piped = String::new();
    if !stdin.is_terminal() {
        if poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&Timespec { tv_sec: 2, tv_nsec: 0 })) == Ok(0) {
            output::note("waiting for piped input to end; if there is none, add `< /dev/null`");
        }
        piped = values::rough_text(stdin, "the piped input", MAX_PIPED_MIB)
            .map_err(|failure| failure.advise("save it in the workspace, and name the file in the prompt"))?;
    }
    let parts: Vec<&str> = [typed.trim(), piped.trim_end()].into_iter().filter(|part| !part.is_empty()).collect();
    if parts.is_empty() {
        return Err(
            Failure::usage("there is no prompt").advise("say what to do, as in `sayso run \"fix the failing test\"`")
        );
    }
    Ok(parts.join("\n\n"))
}

async fn session(args: &Args, client: &Client, settings: Option<&Settings>) -> Result<Session> {
    let env =
        client.server().is_on_this_machine().then(|| environment::for_session(&settings.cloned().unwrap_or_default()));
    let (title, model, plan_mode) = (args.title.clone(), args.model.clone(), args.plan.then_some(true));
    let existing = match &args.session {
        Some(prefix) => client.session(Some(prefix)).await?,
        None if args.continues => {
            client.latest_open_session(Path::new(&values::folder(args.repo.as_deref(), client)?)).await?
        }
        None => {
            let new = NewSession {
                repo_path: Some(values::folder(args.repo.as_deref(), client)?),
                isolation: args.isolation,
                approval_policy: args.policy,
                approval_timeout_seconds: args.approval_timeout.map(|timeout| timeout.as_secs()),
                max_steps: args.max_steps,
                title,
                model,
                plan_mode,
                env,
                ..NewSession::default()
            };
            return client.post("/sessions", &new).await;
        }
    };
    let patch = SessionPatch {
        budget_usd: None,
        title,
        model,
        approval_policy: args.policy,
        plan_mode,
        max_steps: args.max_steps,
        env,
    };
    client.patch(&format!("/sessions/{}", existing.session_id), &patch).await
}

/// The daemon outlives its shell, so it may not have what this shell has. Only an admin may look.
async fn warn_of_daemon(client: &Client, settings: Option<&Settings>, session: Option<&Session>) {
    if !client.server().is_on_this_machine() {
        return;
    }
    let Ok(status) = client.get::<Status>("/status").await else { return };
    if let Some(fault) = &status.settings_error {
        output::warn(&format!("the settings before this change stay in force: {fault}"));
    }
    if status.version != env!("CARGO_PKG_VERSION") {
        output::warn(&format!(
            "the daemon is version {}; `sayso restart` replaces it and loses nothing",
            status.version
        ));
    }
    let in_use = status
        .providers
        .iter()
        .filter(|provider| session.is_none_or(|session| session.model.split('/').next() == Some(&provider.name)));
    in_use
        .filter_map(|provider| environment::key_mismatch(settings?, provider))
        .for_each(|mismatch| output::warn(&mismatch));
}

async fn warn_of_limits(client: &Client, session: &Session) {
    match (session.isolation, session.sandbox) {
        (Isolation::Sandbox, SandboxLevel::Strict) => {}
        (Isolation::Sandbox, SandboxLevel::Partial) => {
            output::warn("the sandbox here is partial; `sayso doctor` names its gaps and the cure")
        }
        (Isolation::Sandbox, SandboxLevel::None) => output::warn("there is no sandbox here; `sayso doctor` says why"),
        (Isolation::None, _) => output::warn("this session has no sandbox: its commands can do all that you can"),
    }
    let untrusted = policy::untrusted_rules(client, &session.workspace_path).await.unwrap_or_default();
    if !untrusted.is_empty() {
        let rules = words::count(untrusted.len(), "allow rule");
        output::note(&format!("{PROJECT_SETTINGS} has {rules} not yet trusted: see `sayso policy trust`"));
    }
}
