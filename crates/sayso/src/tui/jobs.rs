//! The calls to the API, and the reads of files, that the terminal UI makes. Each runs beside the keys, and ends in news.

use std::io::Read;
use std::path::{Path, PathBuf};

use sayso_core::api::{
    Agent, AgentList, AgentQuery, AgentStatus, Cancel, Cancelled, CheckpointKind, Diff, EventList, EventQuery,
    ModelList, NewSession, Prompt, Prompted, Session, SessionEvent, SessionPatch, SnapshotQuery, Turn,
};
use sayso_core::id::{InteractionId, SessionId, TurnId};
use sayso_core::interaction::Answer;
use serde::de::IgnoredAny;
use serde_json::json;

use super::app::News;
use super::changes::{self, Patch};
use super::complete;
use crate::client::Client;
use crate::client::environment::variable;
use crate::commands::{Opener, Undo, fork_session, read_image, restore, undo_target};
use crate::failure::{Failure, Result};
use crate::terminal::meter::Meter;

/// A session opens on this many events, however long it is.
const PAGE: u32 = 300;

#[derive(Debug, PartialEq)]
pub enum Job {
    Survey,
    /// By the start of its id.
    Open(String),
    /// The page of events before this `seq`.
    ReadBack(SessionId, u64),
    Create(Box<NewSession>),
    Prompt(SessionId, Prompt),
    /// Turns plan mode on, and only then sends the prompt.
    Plan(SessionId, Prompt),
    Update(SessionId, SessionPatch),
    Cancel(SessionId, TurnId),
    /// With the prompt's text.
    Withdraw(SessionId, TurnId, String),
    Answer(InteractionId, Box<Answer>),
    Compact(SessionId),
    Undo(SessionId, Undo),
    Fork(SessionId),
    Changes(SessionId),
    ListFiles(Option<Box<Session>>),
    /// The arguments of a command of the command line.
    Command(Vec<String>),
    Attach(String),
    /// A paste that may be the path of a picture.
    Dropped(String),
}

/// What there is to choose from.
pub struct Survey {
    /// `None` if the server does not tell.
    pub default_model: Option<Option<String>>,
    pub models: Vec<String>,
    /// Each with what to say beside it.
    pub agents: Vec<(String, &'static str)>,
}

pub struct Worker {
    pub client: Client,
    pub opener: Opener,
    pub folder: PathBuf,
}

impl Worker {
    pub async fn run(&self, job: Job) -> News {
        self.attempt(job).await.unwrap_or_else(News::Failed)
    }

    async fn attempt(&self, job: Job) -> Result<News> {
        let client = &self.client;
        Ok(match job {
            Job::Survey => News::Surveyed(self.survey().await),
            Job::Open(prefix) => self.open(client.session(Some(&prefix)).await?).await?,
            Job::ReadBack(id, before) => News::ReadBack(id.clone(), before, self.page(&id, before).await),
            Job::Create(new) => News::Created(self.opener.create(*new, client).await),
            Job::Prompt(id, prompt) => News::Sent(self.prompt(&id, &prompt).await),
            Job::Plan(id, prompt) => News::Sent(self.plan(&id, &prompt).await),
            Job::Update(id, patch) => News::Updated(client.patch(&format!("/sessions/{id}"), &patch).await?, patch),
            Job::Cancel(id, turn_id) => self.cancel(&id, turn_id).await.map(|_| News::Tick)?,
            Job::Withdraw(id, turn_id, text) => match self.cancel(&id, turn_id).await?.turn_ids[..] {
                [] => return Err(Failure::failed("that prompt is no longer queued")),
                _ => News::Recalled(text),
            },
            Job::Answer(id, answer) => {
                let outcome = client.post(&format!("/interactions/{id}/resolve"), &answer).await;
                News::Answered(id, answer, outcome)
            }
            Job::Compact(id) => {
                client.post::<IgnoredAny>(&format!("/sessions/{id}/compact"), &json!({})).await.map(|_| News::Tick)?
            }
            Job::Undo(id, undo) => self.undo(&id, &undo).await?,
            Job::Fork(id) => {
                let source = client.get(&format!("/sessions/{id}")).await?;
                self.open(fork_session(&client.patient()?, &source, &Default::default()).await?).await?
            }
            Job::Changes(id) => News::Changes(id.clone(), self.changes(&id).await),
            Job::ListFiles(session) => {
                let here = session.filter(|session| client.shares_disk(Some(&session.executor)));
                let folder = here.map_or_else(|| self.folder.clone(), |session| session.workspace_path.into());
                News::Files(
                    tokio::task::spawn_blocking(move || complete::list_files(&folder)).await.unwrap_or_default(),
                )
            }
            Job::Command(words) => News::Remark(self.opener.command(&words).await?),
            Job::Attach(path) => News::Attached(self.image(&path)?),
            Job::Dropped(text) => self.image(&text).map_or_else(|_| News::Typed(text), News::Attached),
        })
    }

    pub async fn open(&self, session: Session) -> Result<News> {
        let events = self.page(&session.session_id, session.last_seq + 1).await?;
        Ok(News::Opened(session, events))
    }

    async fn page(&self, id: &SessionId, before: u64) -> Result<Vec<SessionEvent>> {
        let query = EventQuery { before: Some(before), limit: Some(PAGE), ..EventQuery::default() };
        Ok(self.client.query::<EventList>(&format!("/sessions/{id}/events"), &query).await?.events)
    }

    /// What cannot be had is only not suggested.
    async fn survey(&self) -> Survey {
        let listed = self.client.get::<ModelList>("/models").await.ok();
        let models = listed.iter().flat_map(|list| &list.models).map(|one| one.model.clone()).collect();
        let query = AgentQuery { path: variable("PATH").filter(|_| self.client.is_own_daemon()), executor: None };
        let agents =
            self.client.query::<AgentList>("/agents", &query).await.map(|list| list.agents).unwrap_or_default();
        let agent = |agent: Agent| {
            (agent.name, if agent.status == AgentStatus::Ready { "" } else { "not ready: see `sayso agents`" })
        };
        Survey {
            default_model: listed.map(|list| list.default_model),
            models,
            agents: agents.into_iter().map(agent).collect(),
        }
    }

    async fn prompt(&self, id: &SessionId, prompt: &Prompt) -> Result {
        self.client.post::<Prompted>(&format!("/sessions/{id}/prompt"), prompt).await.map(drop)
    }

    async fn plan(&self, id: &SessionId, prompt: &Prompt) -> Result {
        let patch = SessionPatch { plan_mode: Some(true), ..SessionPatch::default() };
        self.client.patch::<Session>(&format!("/sessions/{id}"), &patch).await?;
        self.prompt(id, prompt).await
    }

    async fn cancel(&self, id: &SessionId, turn_id: TurnId) -> Result<Cancelled> {
        self.client.post(&format!("/sessions/{id}/cancel"), &Cancel { turn_id: Some(turn_id) }).await
    }

    /// The prompt of a turn that the model forgets comes back to be changed.
    async fn undo(&self, id: &SessionId, undo: &Undo) -> Result<News> {
        let client = self.client.patient()?;
        let session = client.get(&format!("/sessions/{id}")).await?;
        let target = undo_target(undo, &client, &session).await.map_err(|failure| failure.hint(None))?;
        restore(undo, &client, &target).await.map_err(|failure| {
            failure
                .hint_for(
                    "conflict",
                    "nothing was changed; add `force` to overwrite them, or `history` to leave them".into(),
                )
                .hint_for("in_use", "wait for the turn to end, or cancel it with Esc".into())
        })?;
        Ok(match target.turn_id.filter(|_| target.kind == CheckpointKind::BeforeTurn && !undo.files) {
            Some(turn) => News::Recalled(client.get::<Turn>(&format!("/sessions/{id}/turns/{turn}")).await?.prompt),
            None => News::Tick,
        })
    }

    async fn changes(&self, id: &SessionId) -> Result<Patch> {
        let client = self.client.patient()?;
        let diff: Diff = client.get(&format!("/sessions/{id}/workspace/diff")).await?;
        let (query, mut file) = (SnapshotQuery { snapshot_id: Some(diff.snapshot_id.clone()) }, tempfile::tempfile()?);
        client.download(&format!("/sessions/{id}/workspace/patch"), &query, &mut file, None, &Meter::default()).await?;
        if file.metadata()?.len() > changes::MOST_BYTES {
            return Ok(Patch::new(diff, None));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Patch::new(diff, Some(&String::from_utf8_lossy(&bytes))))
    }

    /// Takes a path as a shell or a file manager would write it.
    fn image(&self, written: &str) -> Result<sayso_core::message::Image> {
        let name = written.trim().trim_start_matches('@').trim_matches(['\'', '"']).replace("\\ ", " ");
        let in_home = name.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let path = in_home.unwrap_or_else(|| self.folder.join(Path::new(&name)));
        // A pipe would never end.
        if !path.is_file() {
            return Err(Failure::usage(format!("there is no file {}", path.display())));
        }
        read_image(&path)
    }
}
