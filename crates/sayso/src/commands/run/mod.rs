//! `sayso run`: a turn in this folder, streamed, with its requests asked on the terminal.

mod options;
pub(super) mod place;

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use sayso_core::api::{EventBody, EventList, Prompt, Prompted, Session, Status};
use sayso_core::image;
use sayso_core::message::Image;
use sayso_core::protocol::PROJECT_SETTINGS;
use sayso_core::workspace::{Isolation, SandboxLevel};
use sayso_server::LOCAL;
use sayso_server::settings::Settings;
use serde_json::json;

pub use self::options::Options;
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
    /// Print the session's id and leave the turn running
    #[arg(long, short)]
    detach: bool,
    #[command(flatten)]
    images: Images,
    #[command(flatten)]
    options: Options,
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
    let (options, settings) = (&args.options, local_settings(&client, context));
    let existing = options.existing(&client).await?;
    let session = match &existing {
        Some(session) => options.update(session, &client, settings.as_ref()).await,
        None => options.create(options.new_session(), &client, settings.as_ref(), context).await,
    };
    warn_of_daemon(&client, settings.as_ref(), session.as_ref().ok()).await;
    let session = session?;
    if !(context.json || args.detach) {
        output::tell(attach::heading(&session));
    }
    if existing.is_none() {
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

/// Those of a daemon on this machine. One that runs keeps its last good settings, and [`warn_of_daemon`] reports a fault.
pub fn local_settings(client: &Client, context: &Context) -> Option<Settings> {
    Settings::load(&context.home().ok()?).ok().filter(|_| client.is_own_daemon())
}

/// The daemon outlives its shell, so it may not have what this shell has. Only an admin may look.
pub async fn warn_of_daemon(client: &Client, settings: Option<&Settings>, session: Option<&Session>) {
    if !client.is_own_daemon() {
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
