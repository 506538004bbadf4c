//! What survives every crash. Events go in as text, and an append names its epoch and the `seq` that it expects.

use std::collections::BTreeMap;

use sayso_core::event::{Event, Record};
use sayso_core::id::SessionId;
use sayso_core::policy::Grant;
use sayso_core::session::{Decided, Life, State, Tree, wanted};

#[derive(Default)]
pub struct Store {
    pub epoch: u64,
    pub logs: BTreeMap<SessionId, Vec<Record>>,
    /// Each log, folded from what was read back.
    pub replayed: Tree,
    pub grants: Vec<Grant>,
}

#[derive(Debug, PartialEq)]
pub enum Refused {
    StaleEpoch,
    Conflict,
}

impl Store {
    pub fn append(&mut self, decided: &Decided, epoch: u64) -> Result<(), Refused> {
        if epoch != self.epoch {
            return Err(Refused::StaleEpoch);
        }
        let end_of = |part: &Decided| self.logs.get(&part.state.session_id).map_or(0, Vec::len) as u64;
        if decided.parts().iter().any(|part| end_of(part) + part.records.len() as u64 != part.state.seq) {
            return Err(Refused::Conflict);
        }
        for part in decided.parts() {
            part.records.iter().for_each(|record| self.push(&part.state.session_id, record));
        }
        Ok(())
    }

    fn push(&mut self, session_id: &SessionId, record: &Record) {
        let event = serde_json::from_str(&serde_json::to_string(&record.event).unwrap()).unwrap();
        let record = Record { event, turn_id: record.turn_id.clone(), ..*record };
        match self.replayed.get_mut(session_id) {
            Some(state) => state.apply(&record),
            None => drop(self.replayed.insert(session_id.clone(), State::open(session_id.clone(), &record).unwrap())),
        }
        if let Event::InteractionResolved { grants, .. } = &record.event {
            self.grants.extend(grants.iter().cloned());
        }
        self.logs.entry(session_id.clone()).or_default().push(record);
    }

    /// As a node loads it: without the subagents that have ended, but for the one that a message is for.
    pub fn load(&self, meant: &SessionId) -> Tree {
        let is_needed = |state: &State| {
            state.parent.is_none()
                || state.life != Life::Closed
                || !wanted(state).is_empty()
                || state.session_id == *meant
        };
        self.replayed
            .iter()
            .filter(|(_, state)| is_needed(state))
            .map(|(id, state)| (id.clone(), state.clone()))
            .collect()
    }

    pub fn events(&self, session_id: &SessionId) -> impl Iterator<Item = &Event> {
        self.logs[session_id].iter().map(|record| &record.event)
    }
}
