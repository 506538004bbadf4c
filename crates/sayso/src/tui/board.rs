//! What the feed tells: every session and every waiting request. The higher `seq` wins, and a request that has been
//! resolved never comes back, whichever stream is ahead.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use sayso_core::api::{FeedItem, Session, SessionStatus};
use sayso_core::id::{InteractionId, SessionId};
use sayso_core::interaction::Interaction;

use crate::commands::is_busy;

#[derive(Default)]
pub struct Board {
    sessions: HashMap<SessionId, Session>,
    /// Oldest first.
    requests: Vec<Interaction>,
    resolved: HashSet<InteractionId>,
    /// How many the snapshot left out.
    pub older_sessions: u64,
    pub newer_requests: u64,
}

impl Board {
    pub fn take(&mut self, item: FeedItem) {
        match item {
            FeedItem::Snapshot(snapshot) => {
                self.older_sessions = snapshot.sessions_total.saturating_sub(snapshot.sessions.len() as u64);
                self.newer_requests = snapshot.interactions_total.saturating_sub(snapshot.interactions.len() as u64);
                self.sessions = snapshot.sessions.into_iter().map(|one| (one.session_id.clone(), one)).collect();
                self.requests = snapshot.interactions;
                self.requests.retain(|request| !self.resolved.contains(&request.interaction_id));
            }
            FeedItem::InteractionRequested { interaction, .. } if !self.is_resolved(&interaction) => {
                self.requests.push(*interaction);
            }
            FeedItem::InteractionResolved { interaction, .. } => self.resolve(&interaction.interaction_id),
            FeedItem::SessionChanged { session, .. } => self.update(*session),
            FeedItem::SessionRemoved { session_id, .. } => {
                self.sessions.remove(&session_id);
                self.requests.retain(|request| request.session_id != session_id);
            }
            _ => {}
        }
    }

    pub fn update(&mut self, session: Session) {
        if self.session(&session.session_id).is_none_or(|known| known.last_seq <= session.last_seq) {
            self.sessions.insert(session.session_id.clone(), session);
        }
    }

    pub fn resolve(&mut self, id: &InteractionId) {
        self.requests.retain(|request| request.interaction_id != *id);
        self.resolved.insert(id.clone());
    }

    /// A server that comes back from a backup may ask again what it had been answered.
    pub fn forget_resolved(&mut self) {
        self.resolved.clear();
    }

    pub fn is_resolved(&self, request: &Interaction) -> bool {
        self.resolved.contains(&request.interaction_id)
    }

    pub fn session(&self, id: &SessionId) -> Option<&Session> {
        self.sessions.get(id)
    }

    pub fn sessions(&self) -> impl Iterator<Item = &Session> {
        self.sessions.values()
    }

    pub fn requests(&self) -> &[Interaction] {
        &self.requests
    }

    /// The subagents at work under a session, oldest first.
    pub fn subagents(&self, root: &SessionId) -> Vec<&Session> {
        let is_under = |one: &&Session| one.parent_id.is_some() && is_busy(one) && one.session_id.root() == *root;
        let mut found: Vec<&Session> = self.sessions().filter(is_under).collect();
        found.sort_by_key(|one| (one.created_at, &one.session_id));
        found
    }

    /// Those that have every word of `search`: first the ones that wait, then the ones at work, each over its
    /// subagents. Work alone moves no row, so that the list can be read.
    pub fn roster(&self, search: &str) -> Vec<&Session> {
        let search = search.to_lowercase();
        let matches = |one: &Session| {
            let title = one.title.as_deref().unwrap_or_default();
            let text = format!("{title} {} {} {}", one.session_id, one.project, one.agent).to_lowercase();
            search.split_whitespace().all(|word| text.contains(word))
        };
        let mut roots: Vec<&Session> = self.sessions().filter(|one| one.parent_id.is_none() && matches(one)).collect();
        roots.sort_by_key(|one| {
            let (rank, time) = match one.status {
                SessionStatus::NeedsInput => (0, one.created_at),
                SessionStatus::Running => (1, one.created_at),
                SessionStatus::Idle => (2, one.updated_at),
                SessionStatus::Closed => (3, one.updated_at),
            };
            (rank, Reverse(time), &one.session_id)
        });
        let subagents = |root: &Session| if is_busy(root) { self.subagents(&root.session_id) } else { Vec::new() };
        roots.into_iter().flat_map(|root| [root].into_iter().chain(subagents(root))).collect()
    }
}
