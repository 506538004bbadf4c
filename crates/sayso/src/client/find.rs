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
            let query = SessionQuery {
                workspace_path: Some(candidate.to_string_lossy().into_owned()),
                ..SessionQuery::default()
            };
            let mut found = None;
            let look = |sessions: Vec<Session>| {
                found = sessions.into_iter().find(|session| session.parent_id.is_none() && fits(session));
                Ok(found.is_none())
            };
            self.each_page("/sessions", &query, look).await?;
            if let Some(session) = found {
                return Ok(session);
            }
        }
        let failure =
            Failure::new(Exit::Failed, "not_found", format!("there is no session in {}", words::path(folder)));
        Err(failure
            .hint(format!("name one of `{0} sessions`, or start one with `{0} run PROMPT`", self.server.program())))
    }

    pub async fn interaction(&self, prefix: &str) -> Result<Interaction> {
        self.find("request", "/interactions", "interaction_id", prefix, "inbox").await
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
        let prefix = prefix.trim().to_ascii_lowercase();
        if prefix.is_empty() {
            return Err(Failure::usage(format!("the {noun}'s id is empty")));
        }
        let mut found: Vec<Value> = self.list(path, &[("id_prefix", &prefix)], CANDIDATES_SHOWN).await?;
        match found.as_mut_slice() {
            [] => {
                Err(Failure::new(Exit::Failed, "not_found", format!("no {noun} has an id that starts with `{prefix}`"))
                    .hint(format!("`{} {lister}` lists them", self.server.program())))
            }
            [only] => serde_json::from_value(only.take()).map_err(unintelligible),
            several => {
                let ids: Vec<&str> = several.iter().filter_map(|item| item[id_field].as_str()).collect();
                Err(Failure::usage(format!("several {noun}s have an id that starts with `{prefix}`"))
                    .hint(format!("give more of it: {}", ids.join(", "))))
            }
        }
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
