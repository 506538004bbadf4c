//! `sayso run`: a turn in this folder, streamed, with its requests asked on the terminal.

pub(super) mod place;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use sayso_core::api::{EventBody, EventList, NewSession, Prompt, Prompted, Session, SessionPatch, Status};
use sayso_core::image;
use sayso_core::message::Image;
use sayso_core::policy::ApprovalPolicy;
use sayso_core::protocol::PROJECT_SETTINGS;
use sayso_core::workspace::{Isolation, SandboxLevel};
use sayso_server::LOCAL;
use sayso_server::settings::Settings;
use serde_json::json;

use self::place::Place;
use super::sessions::is_busy;
use super::{Context, attach, policy, values};
use crate::client::{Client, environment};
use crate::failure::{Failure, Result};
use crate::follow::desk::Desk;
use crate::follow::{Course, Follower};
use crate::terminal::{output, words};

const MAX_PIPED_MIB: u64 = 4;
/// Well above what a provider takes, so that the refusal can give a picture's size.
const MAX_IMAGE_MIB: u64 = 64;

#[derive(clap::Args)]
pub struct Args {
    /// What to do. Piped input is added to it
    prompt: Vec<String>,
    /// An outside agent to do the work, such as claude or codex [default: builtin]
    #[arg(long, short, conflicts_with = "existing")]
    agent: Option<String>,
    /// The model, as provider/model, or one of an outside agent's own
    #[arg(long, short)]
    model: Option<String>,
    /// What runs unasked [default: auto]
    #[arg(long, value_parser = values::policy())]
    policy: Option<ApprovalPolicy>,
    /// Change nothing until a plan is approved
    #[arg(long)]
    plan: bool,
    /// Go on in this session
    #[arg(long, value_name = "ID", group = "existing")]
    session: Option<String>,
    /// Go on in this folder's latest session
    #[arg(long = "continue", short, group = "existing")]
    continues: bool,
    #[command(flatten)]
    images: Images,
    /// Ask whether to go on once the session has cost this many dollars
    #[arg(long, value_name = "USD", value_parser = values::dollars)]
    budget: Option<f64>,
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
    #[arg(long, value_parser = values::one_of::<Isolation>(&["sandbox", "container", "none"]), conflicts_with = "existing")]
    isolation: Option<Isolation>,
    /// The image for `--isolation container` [default: the first that the settings allow]
    #[arg(long, value_name = "IMAGE", requires = "isolation")]
    container_image: Option<String>,
    #[command(flatten)]
    place: Place,
}

#[derive(clap::Args)]
pub struct Images {
    /// A PNG, JPEG, GIF or WebP picture for the model; may be repeated
    #[arg(long = "image", value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Images {
    pub fn read(&self) -> Result<Vec<Image>> {
        self.files.iter().map(|path| read_image(path)).collect()
    }
}

pub fn read_image(path: &Path) -> Result<Image> {
    let unusable = |cause: String| Failure::usage(format!("cannot use the image {}: {cause}", path.display()));
    let file = File::open(path).map_err(|cause| unusable(cause.to_string()))?;
    image::from_bytes(&values::bytes(file, &path.to_string_lossy(), MAX_IMAGE_MIB)?).map_err(unusable)
}

pub async fn run(args: Args, context: &Context) -> Result {
    let prompt = Prompt { images: args.images.read()?, prompt: prompt(&args.prompt)?, delivery: None };
    let client = context.client().await?;
    // A daemon that runs keeps its last good settings, and `warn_of_daemon` reports the fault.
    let settings = Settings::load(&context.home()?).ok().filter(|_| client.server().is_on_this_machine());
    let session = session(&args, &client, settings.as_ref(), context).await;
    warn_of_daemon(&client, settings.as_ref(), session.as_ref().ok()).await;
    let session = session?;
    if !(context.json || args.detach) {
        output::tell(attach::heading(&session));
    }
    if args.session.is_none() && !args.continues {
        warn_of_limits(&client, &session).await;
        warn_of_workspace(&client, &session).await?;
    }

    let path = format!("/sessions/{}/prompt", session.session_id);
    if args.detach {
        let Prompted { turn_id, status, .. } = client.post(&path, &prompt).await?;
        if !context.json && io::stdout().is_terminal() {
            place::tell_way_home(&session, &client);
        }
        return context.say(
            &json!({"session_id": session.session_id, "turn_id": turn_id, "status": status}),
            session.session_id.as_str(),
        );
    }
    let is_busy = is_busy(&session);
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
    let followed = Follower::new(desk, &client, &session, course).see_through().await;
    if !context.json {
        place::tell_way_home(&session, &client);
    }
    followed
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

async fn session(args: &Args, client: &Client, settings: Option<&Settings>, context: &Context) -> Result<Session> {
    let env = |executor: &str, agent: Option<&str>| session_env(client, settings, executor, agent);
    let (title, model, plan_mode) = (args.title.clone(), args.model.clone(), args.plan.then_some(true));
    let (approval_policy, max_steps, budget_usd) = (args.policy, args.max_steps, args.budget);
    let existing = match &args.session {
        Some(prefix) => client.session(Some(prefix)).await?,
        None if args.continues => {
            client.latest_open_session(Path::new(&values::folder(args.place.repo.as_deref(), client)?)).await?
        }
        None => {
            let new = NewSession {
                agent: args.agent.clone(),
                isolation: args.isolation,
                image: args.container_image.clone(),
                approval_timeout_seconds: args.approval_timeout.map(|timeout| timeout.as_secs()),
                env: env(args.place.executor.as_deref().unwrap_or(LOCAL), args.agent.as_deref()),
                approval_policy,
                max_steps,
                budget_usd,
                title,
                model,
                plan_mode,
                ..NewSession::default()
            };
            return args.place.open(new, client, context).await;
        }
    };
    let env = env(&existing.executor, Some(&existing.agent));
    let patch = SessionPatch { title, model, approval_policy, plan_mode, max_steps, budget_usd, env };
    client.patch(&format!("/sessions/{}", existing.session_id), &patch).await
}

/// This shell's variables, if the session's commands run on this machine.
pub fn session_env(
    client: &Client,
    settings: Option<&Settings>,
    executor: &str,
    agent: Option<&str>,
) -> Option<BTreeMap<String, String>> {
    let is_here = client.server().is_on_this_machine() && executor == LOCAL;
    is_here.then(|| environment::for_agent(&settings.cloned().unwrap_or_default(), agent))
}

/// The daemon outlives its shell, so it may not have what this shell has. Only an admin may look.
pub async fn warn_of_daemon(client: &Client, settings: Option<&Settings>, session: Option<&Session>) {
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
    let in_use = status.providers.iter().filter(|provider| match session {
        Some(session) if session.is_outside() => {
            settings.is_some_and(|settings| environment::is_key_passed(settings, &session.agent, provider))
        }
        Some(session) => session.model.split('/').next() == Some(&provider.name),
        None => true,
    });
    in_use
        .filter_map(|provider| environment::key_mismatch(settings?, provider))
        .for_each(|mismatch| output::warn(&mismatch));
}

pub async fn warn_of_limits(client: &Client, session: &Session) {
    match (session.isolation, session.sandbox) {
        // Its log has a warning that says more.
        _ if session.is_outside() => {}
        (Isolation::Sandbox, SandboxLevel::Strict) | (Isolation::Container, _) => {}
        (Isolation::Sandbox, SandboxLevel::Partial) => {
            output::warn("the sandbox here is partial; `sayso doctor` names its gaps and the cure")
        }
        (Isolation::Sandbox, SandboxLevel::None) => output::warn("there is no sandbox here; `sayso doctor` says why"),
        (Isolation::None, _) => output::warn("this session has no sandbox: its commands can do all that you can"),
    }
    if session.executor != LOCAL || session.workspace.is_kept() {
        return;
    }
    let untrusted = policy::untrusted_rules(client, &session.workspace_path).await.unwrap_or_default();
    if !untrusted.is_empty() {
        let rules = words::count(untrusted.len(), "allow rule");
        output::note(&format!("{PROJECT_SETTINGS} has {rules} not yet trusted: see `sayso policy trust`"));
    }
}

/// What making the session had to say comes before the turn, and so is not in its transcript.
async fn warn_of_workspace(client: &Client, session: &Session) -> Result {
    if session.workspace.is_kept() || session.is_outside() {
        let EventList { events, .. } =
            client.query(&format!("/sessions/{}/events", session.session_id), &[("after", 0)]).await?;
        for event in events {
            if let EventBody::Warning { message, .. } = event.body {
                output::warn(&message);
            }
        }
    }
    Ok(())
}
