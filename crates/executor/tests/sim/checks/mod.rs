//! The promises. Each is judged from the stored log and from what really happened, never from a node's own belief.

pub mod calls;
pub mod requests;
mod turns;

use sayso_core::session::{Decided, wanted};

use crate::node::Message;
use crate::world::World;

pub fn after_commit(world: &World, message: &Message, decided: &Decided) {
    for part in decided.parts() {
        assert!(world.store.replayed[&part.state.session_id] == part.state, "replay does not give the live state");
        calls::unknown_has_a_cause(world, part);
        requests::silence_is_no_answer(message, part);
    }
    requests::the_root_shows_all(&world.store);
}

pub fn at_the_end(world: &World) {
    for (session_id, log) in &world.store.logs {
        let state = &world.store.replayed[session_id];
        assert!(state.turn_id().is_none() && wanted(state).is_empty(), "{session_id} has work left after the calm");
        turns::all_is_closed_once(log);
        turns::the_model_gets_every_result(log);
        calls::results_are_true(world, log);
    }
    assert!(world.executor.is_idle(), "the executor has calls or results left after the calm");
    for (input, told) in &world.acknowledged {
        let log = &world.store.logs[&told.state.session_id];
        let is_kept = |record: &sayso_core::event::Record| log.get(record.seq as usize - 1) == Some(record);
        assert!(told.records.iter().all(is_kept), "{input:?} was acknowledged, and is not stored");
        requests::an_acknowledged_answer_won(log, input);
    }
}
