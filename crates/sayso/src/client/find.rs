//! Finds what a person means by the start of an id, or by naming no session at all.

use std::path::Path;

use sayso_core::api::{EventBody, EventList, EventQuery, Session, SessionQuery, SessionStatus};
use sayso_core::interaction::Interaction;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Client, unintelligible};
use crate::failure::{Exit, Failure, Result};
use crate::terminal::words;

const CANDIDATES_SHOWN: usize = 5;

impl Client {
    /// With no id, the latest session of this folder, or else of the nearest one above it in the same repository.
    pub async fn session(&self, prefix: Option<&str>) -> Result<Session> {
        match prefix {
            Some(prefix) => self.find("session", "/sessions", "session_id", prefix, "sessions --all").await,
            None => self.latest_session(&std::env::current_dir()?, |_| true).await,
        }
    }

    pub async fn latest_open_session(&self, folder: &Path) -> Result<Session> {
        self.latest_session(folder, |session| session.status != SessionStatus::Closed).await
    }

    async fn latest_session(&self, folder: &Path, fits: fn(&Session) -> bool) -> Result<Session> {
        let depth = folder.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
        for candidate in folder.ancestors().take(depth + 1) {
            if let Some(session) = self.sessions_of(candidate, 1, fits).await?.pop() {
                return Ok(session);
            }
        }
        let failure =
            Failure::new(Exit::Failed, "not_found", format!("there is no session in {}", words::path(folder)));
        Err(failure
            .hint(format!("name one of `{0} sessions`, or start one with `{0} run PROMPT`", self.server.program())))
    }

    /// The newest that work in a folder, in a copy of it, or that were started from it. No subagent's is among them.
    pub async fn sessions_of(
        &self,
        folder: &Path,
        most: usize,
        fits: impl Fn(&Session) -> bool,
    ) -> Result<Vec<Session>> {
        let (path, starts) = (folder.to_string_lossy().into_owned(), self.starts());
        let every = SessionQuery { top_level: Some(true), ..SessionQuery::default() };
        let within = SessionQuery { workspace_path: Some(path.clone()), ..every.clone() };
        let mut found = self.first_sessions(&within, most, &fits).await?;
        // A copy that was started here is found by that, under the folder that it was started from.
        let is_others_copy = |session: &Session| {
            session.workspace.is_kept() && starts.iter().all(|start| start.session_id != session.session_id)
        };
        let copies = SessionQuery { project: Some(path), ..every };
        found.extend(self.first_sessions(&copies, most, |session| fits(session) && is_others_copy(session)).await?);

        let enough = found.len().saturating_add(most);
        for start in starts.iter().filter(|start| start.folder == folder) {
            match self.get::<Session>(&format!("/sessions/{}", start.session_id)).await {
                Ok(session) => found.extend(Some(session).filter(&fits)),
                Err(failure) if failure.code() == "not_found" => {}
                Err(failure) => return Err(failure),
            }
            if found.len() == enough {
                break;
            }
        }
        found.sort_by(|left, right| (right.created_at, &right.session_id).cmp(&(left.created_at, &left.session_id)));
        found.dedup_by(|left, right| left.session_id == right.session_id);
        found.truncate(most);
        Ok(found)
    }

    async fn first_sessions(
        &self,
        query: &SessionQuery,
        most: usize,
        fits: impl Fn(&Session) -> bool,
    ) -> Result<Vec<Session>> {
        let mut found = Vec::new();
        let take = |page: Vec<Session>| {
            found.extend(page.into_iter().filter(&fits));
            Ok(found.len() < most)
        };
        self.each_page("/sessions", query, take).await?;
        Ok(found)
    }

    pub async fn interaction(&self, prefix: &str) -> Result<Interaction> {
        match self.find("request", "/interactions", "interaction_id", prefix, "inbox").await {
            // The inbox lists both kinds of id, and they look alike.
            Err(failure) if failure.code() == "not_found" && self.session(Some(prefix)).await.is_ok() => {
                let program = self.server.program();
                Err(failure.hint(format!(
                    "that is a session: `{program} attach {prefix}` asks its requests, and `{program} inbox` lists them"
                )))
            }
            found => found,
        }
    }

    /// The one item of a list whose id starts with `prefix`. `lister` is the command that shows them all.
    pub async fn find<T: DeserializeOwned>(
        &self,
        noun: &str,
        path: &str,
        id_field: &str,
        prefix: &str,
        lister: &str,
    ) -> Result<T> {
        let query = [("id_prefix", normal(noun, prefix)?)];
        let found: Vec<Value> = self.list(path, &query, CANDIDATES_SHOWN).await?;
        let lister = format!("{} {lister}", self.server.program());
        let only = only_match(noun, prefix, found, |item| item[id_field].as_str().unwrap_or_default(), &lister)?;
        serde_json::from_value(only).map_err(unintelligible)
    }

    /// The `seq` just before the session's latest turn started. A stream from there holds that whole turn.
    pub async fn before_latest_turn(&self, session: &Session) -> Result<u64> {
        let mut before = session.last_seq + 1;
        loop {
            let query = EventQuery { before: Some(before), ..EventQuery::default() };
            let page: EventList = self.query(&format!("/sessions/{}/events", session.session_id), &query).await?;
            let start = page.events.iter().rfind(|event| event.body == EventBody::TurnStarted);
            match (start.and_then(|event| event.seq), page.events.first().and_then(|event| event.seq)) {
                (Some(seq), _) => return Ok(seq.saturating_sub(1)),
                (None, Some(first)) if first > 1 && first < before => before = first,
                (None, _) => return Ok(0),
            }
        }
    }
}

/// The one item whose id starts with `prefix`. `lister` is the command that shows them all.
pub fn only_match<T>(noun: &str, prefix: &str, mut items: Vec<T>, id: impl Fn(&T) -> &str, lister: &str) -> Result<T> {
    let prefix = normal(noun, prefix)?;
    items.retain(|item| id(item).starts_with(&prefix));
    if items.len() > 1 {
        let ids: Vec<&str> = items.iter().take(CANDIDATES_SHOWN).map(id).collect();
        return Err(Failure::usage(format!("several {noun}s have an id that starts with `{prefix}`"))
            .hint(format!("give more of it: {}", ids.join(", "))));
    }
    items.pop().ok_or_else(|| {
        Failure::new(Exit::Failed, "not_found", format!("no {noun} has an id that starts with `{prefix}`"))
            .hint(format!("`{lister}` lists them"))
    })
}

fn normal(noun: &str, prefix: &str) -> Result<String> {
    let prefix = prefix.trim().to_ascii_lowercase();
    if prefix.is_empty() { Err(Failure::usage(format!("the {noun}'s id is empty"))) } else { Ok(prefix) }
}
