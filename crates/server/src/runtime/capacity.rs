//! Holds an owner to a number of running turns. A turn looks before each request to the model.
//!
//! Nothing is taken or given back: the sessions' stored states are the only record, so a crash leaks no place and
//! every node sees the same. A turn goes on only after a read in which it already counted as working, so of two that
//! look at once, at least one sees the other.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use sayso_core::api::{Waiting, WaitingFor};
use sayso_core::id::SessionId;
use sayso_core::session::{Input, State};
use tokio::sync::oneshot;

use super::effects::persist;
use super::{Fault, Runtime};

/// How often an owner's line is read while this node has turns in it.
const POLL: Duration = Duration::from_millis(200);

type Sleepers = HashMap<SessionId, oneshot::Sender<()>>;

/// The turns that wait on this node, by owner. Each entry has one task that watches it.
#[derive(Default)]
pub(super) struct Lines(Mutex<HashMap<String, Sleepers>>);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Move {
    Go,
    StartWaiting,
    Wait,
    StopWaiting,
}

/// What each turn is to do. There is room for one if those at work and those that wait ahead of it are too few.
fn moves(line: &[(SessionId, Option<WaitingFor>)], limit: usize) -> impl Iterator<Item = (&SessionId, Move)> {
    let works = |waiting_for: &Option<WaitingFor>| matches!(waiting_for, None | Some(WaitingFor::Provider));
    let mut ahead = line.iter().filter(|(_, waiting_for)| works(waiting_for)).count();
    line.iter().map(move |(session_id, waiting_for)| {
        let step = match waiting_for {
            None | Some(WaitingFor::Provider) if ahead <= limit => Move::Go,
            None | Some(WaitingFor::Provider) => Move::StartWaiting,
            Some(WaitingFor::Capacity) if ahead < limit => Move::StopWaiting,
            Some(WaitingFor::Capacity | WaitingFor::Executor) => Move::Wait,
        };
        ahead += usize::from(*waiting_for == Some(WaitingFor::Capacity));
        (session_id, step)
    })
}

impl Runtime {
    /// Returns once the turn may work. A subagent works in its root's place, and so can never wait for its parent's.
    pub(super) async fn await_capacity(self: &Arc<Self>, state: &State) {
        let (session_id, owner) = (&state.session_id, &state.origin.owner);
        let Some(turn_id) = state.turn_id().filter(|_| state.parent.is_none()) else { return };
        let was_waiting = state.waiting().is_some_and(|waiting| waiting.waiting_for == WaitingFor::Capacity);
        if self.turn_limit(owner) == usize::MAX && !was_waiting {
            return;
        }
        loop {
            let line = persist(|| async { Ok::<_, Fault>(self.store.running_turns(owner.clone()).await?) }).await;
            let limit = self.turn_limit(owner);
            let own = moves(&line, limit).find(|(id, _)| *id == session_id).map_or(Move::Go, |(_, own)| own);
            drop(line);
            let waiting = match own {
                Move::Go => return,
                Move::StartWaiting => Some(at_limit(limit)),
                Move::StopWaiting => None,
                Move::Wait => {
                    let _ = self.join_line(owner, session_id).await;
                    continue;
                }
            };
            let input = Input::Capacity { turn_id: turn_id.clone(), waiting };
            if persist(|| self.submit(session_id, input.clone(), None)).await.state.outside.is_under_way() {
                return;
            }
        }
    }

    fn turn_limit(&self, owner: &str) -> usize {
        self.settings.current().limits.running_turns(owner).map_or(usize::MAX, |limit| limit as usize)
    }

    fn join_line(self: &Arc<Self>, owner: &str, session_id: &SessionId) -> oneshot::Receiver<()> {
        let (wake, woken) = oneshot::channel();
        let start = || {
            tokio::spawn(self.clone().watch_line(owner.to_owned()));
            Sleepers::new()
        };
        self.lines().entry(owner.to_owned()).or_insert_with(start).insert(session_id.clone(), wake);
        woken
    }

    /// Wakes each turn that has something to do, by dropping its sender.
    async fn watch_line(self: Arc<Self>, owner: String) {
        loop {
            tokio::time::sleep(POLL).await;
            let Ok(line) = self.store.running_turns(owner.clone()).await else { continue };
            let staying = moves(&line, self.turn_limit(&owner)).filter(|(_, step)| *step == Move::Wait);
            let staying: HashSet<&SessionId> = staying.map(|(session_id, _)| session_id).collect();
            let mut lines = self.lines();
            let sleepers = lines.entry(owner.clone()).or_default();
            sleepers.retain(|session_id, wake| staying.contains(session_id) && !wake.is_closed());
            if sleepers.is_empty() {
                lines.remove(&owner);
                return;
            }
        }
    }

    fn lines(&self) -> MutexGuard<'_, HashMap<String, Sleepers>> {
        self.lines.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn at_limit(limit: usize) -> Waiting {
    let message = format!(
        "its owner is at the limit of running turns, {limit}; it goes on when one of them ends or waits for a person"
    );
    Waiting { waiting_for: WaitingFor::Capacity, code: "turn_limit".to_owned(), message }
}
