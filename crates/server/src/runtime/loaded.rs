//! The sessions of one tree that are in memory, and how they get there from their logs.

use std::collections::{HashMap, VecDeque};

use sayso_core::event::{Event, Record};
use sayso_core::id::SessionId;
use sayso_core::session::{Decided, Life, State, Transcript, Tree, wanted};

use super::Fault;
use crate::store::{Fence, Store, StoreError};

/// From this many events on, a session is long.
const LONG: u64 = 200;
/// For each of the two kinds.
const SHELF_SIZE: usize = 8;

#[derive(Default)]
pub(super) struct Loaded {
    pub tree: Tree,
    pub transcripts: HashMap<SessionId, Transcript>,
    /// In a cluster, the hold under which it was loaded. Under any other it may be out of date.
    pub fence: Option<Fence>,
}

impl Loaded {
    /// Makes sure of the session, its root, and every subagent at work.
    pub async fn load(&mut self, store: &Store, session_id: &SessionId) -> Result<(), Fault> {
        let mut needed = vec![session_id.clone(), session_id.root()];
        while let Some(id) = needed.pop() {
            if !self.transcripts.contains_key(&id) {
                let (state, transcript) = replay(store, &id).await?;
                self.tree.insert(id.clone(), state);
                self.transcripts.insert(id, transcript);
            }
            let children = self.tree.values().flat_map(State::children);
            needed.extend(children.filter(|child| !self.transcripts.contains_key(child)).take(1).cloned());
        }
        Ok(())
    }

    pub fn is_whole(&self) -> bool {
        self.tree.values().flat_map(State::children).all(|child| self.tree.contains_key(child))
    }

    /// Says whether a history was rewound, after which all must be loaded anew.
    pub fn take_in(&mut self, part: &Decided) -> bool {
        let id = &part.state.session_id;
        let transcript = self.transcripts.entry(id.clone()).or_default();
        part.records.iter().for_each(|record| transcript.apply(record));
        self.tree.insert(id.clone(), part.state.clone());
        part.records.iter().any(|record| matches!(&record.event, Event::Restored { restore, .. } if restore.history))
    }

    pub fn drop_finished_subagents(&mut self) {
        self.tree.retain(|_, state| state.parent.is_none() || state.life != Life::Closed || !wanted(state).is_empty());
        self.transcripts.retain(|id, _| self.tree.contains_key(id));
    }
}

/// The few sessions that were parked last, so that the next prompt or answer needs no replay. Short ones are kept apart,
/// or a crowd of them would push out those whose replay is slow.
#[derive(Default)]
pub(super) struct Shelf {
    long: VecDeque<(SessionId, Loaded)>,
    short: VecDeque<(SessionId, Loaded)>,
}

impl Shelf {
    pub fn put(&mut self, root: SessionId, loaded: Loaded) {
        if loaded.tree.get(&root).is_some_and(|state| state.life == Life::Open) {
            let is_long = loaded.tree.values().map(|state| state.seq).sum::<u64>() >= LONG;
            let row = if is_long { &mut self.long } else { &mut self.short };
            row.truncate(SHELF_SIZE - 1);
            row.push_front((root, loaded));
        }
    }

    pub fn take(&mut self, root: &SessionId) -> Loaded {
        let take_from =
            |row: &mut VecDeque<(SessionId, Loaded)>| row.remove(row.iter().position(|(id, _)| id == root)?);
        [&mut self.long, &mut self.short].into_iter().find_map(take_from).map(|(_, loaded)| loaded).unwrap_or_default()
    }
}

pub(super) async fn replay(store: &Store, session_id: &SessionId) -> Result<(State, Transcript), Fault> {
    let (mut state, mut transcript) = (None::<State>, Transcript::default());
    let fold = |record: &Record| {
        match &mut state {
            Some(state) => state.apply(record),
            None if record.seq == 1 => state = State::open(session_id.clone(), record),
            None => {}
        }
        transcript.apply(record);
    };
    if store.read_log(session_id, fold).await? == 0 {
        return Err(Fault::NoSession);
    }
    let state =
        state.ok_or_else(|| StoreError::Unreadable("the log does not begin with session_created".to_owned()))?;
    if !state.rewinds.is_empty() {
        transcript = transcript_at(store, &state, state.seq).await?;
    }
    Ok((state, transcript))
}

/// The conversation as it stood at the event `end`.
pub async fn transcript_at(store: &Store, state: &State, end: u64) -> Result<Transcript, StoreError> {
    let mut transcript = Transcript::default();
    let fold = |record: &Record| {
        if state.rewinds.keeps(record.seq, end) {
            transcript.apply(record);
        }
    };
    store.read_log(&state.session_id, fold).await?;
    Ok(transcript)
}
