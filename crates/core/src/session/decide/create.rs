//! Begins a log.

use super::Decided;
use crate::event::{Event, Options, Origin, Parent, Record};
use crate::id::SessionId;
use crate::message::Message;
use crate::session::state::State;
use crate::time::Timestamp;

pub fn create(session_id: SessionId, origin: Origin, options: Options, now: Timestamp) -> Decided {
    begin(session_id, origin, options, None, now)
}

/// A session that goes on from `messages`, which are those of the session `from` up to its event `to_seq`.
pub fn fork(mut created: Decided, from: SessionId, to_seq: u64, messages: Vec<Message>) -> Decided {
    let event = Event::Forked { from, to_seq, messages };
    let record = Record { seq: created.state.seq + 1, at: created.state.created_at, turn_id: None, event };
    created.state.apply(&record);
    created.records.push(record);
    created
}

pub(super) fn begin(
    id: SessionId,
    origin: Origin,
    options: Options,
    parent: Option<Parent>,
    now: Timestamp,
) -> Decided {
    let event = Event::SessionCreated { origin: Box::new(origin), options, parent };
    let first = Record { seq: 1, at: now, turn_id: None, event };
    let state = State::open(id, &first).expect("the record is a session_created");
    Decided { records: vec![first], decisions: Vec::new(), state, relatives: Vec::new() }
}
