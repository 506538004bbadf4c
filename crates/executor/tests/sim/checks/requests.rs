//! A request stays answerable until someone closes it, and the first answer wins.

use std::collections::BTreeSet;

use sayso_core::event::{Event, Record};
use sayso_core::interaction::{DeciderKind, InteractionStatus};
use sayso_core::session::{Decided, Input, Refusal};
use sayso_core::tool::Outcome;

use crate::node::Message;
use crate::store::Store;
use crate::world::World;

pub fn silence_is_no_answer(cause: &Message, part: &Decided) {
    let ends_a_call = |outcomes: &[Outcome]| {
        let has_one = |record: &Record| matches!(&record.event, Event::ToolResult { result, .. } if outcomes.contains(&result.outcome));
        part.records.iter().any(has_one)
    };
    for record in &part.records {
        let Event::InteractionResolved { interaction: closed, .. } = &record.event else { continue };
        let is_due = match closed.resolved_by.as_ref().unwrap().kind {
            _ if closed.session_id != part.state.session_id => true,
            DeciderKind::Person => matches!(cause, Message::Request(..)),
            DeciderKind::Timeout => closed.expires_at.is_some_and(|at| at <= record.at),
            DeciderKind::Grant | DeciderKind::Policy => matches!(cause, Message::Report(_, Input::Inspected(_))),
            // The question of a running call goes with the call.
            DeciderKind::System => {
                closed.status == InteractionStatus::Cancelled
                    && ends_a_call(&[Outcome::Ok, Outcome::Interrupted, Outcome::Unknown])
            }
            DeciderKind::Rule | DeciderKind::Agent => false,
        };
        assert!(is_due, "nobody answered {closed:?}");
    }
}

pub fn the_root_shows_all(store: &Store) {
    let (mut own, mut shown) = (BTreeSet::new(), BTreeSet::new());
    for state in store.replayed.values() {
        for asked in state.pending() {
            own.extend((asked.session_id == state.session_id).then_some(&asked.interaction_id));
            shown.extend(state.parent.is_none().then_some(&asked.interaction_id));
        }
    }
    assert_eq!(own, shown, "the root does not show the requests that are pending");
}

pub fn may_refuse(world: &mut World, message: &Message, refusal: &Refusal) {
    match (message, refusal) {
        (Message::Request(_, Input::Answer { .. }), Refusal::NotPending) => world.count("an answer came too late"),
        (Message::Request(..), _) => {}
        (Message::Report(..) | Message::StillRunning(_), _) => panic!("{message:?} was refused: {refusal}"),
    }
}

pub fn an_acknowledged_answer_won(log: &[Record], input: &Input) {
    let Input::Answer { interaction_id, answer, by } = input else { return };
    let winner = log.iter().find_map(|record| match &record.event {
        Event::InteractionResolved { interaction, .. } if interaction.interaction_id == *interaction_id => {
            interaction.response.as_ref().zip(interaction.resolved_by.as_ref())
        }
        _ => None,
    });
    assert_eq!(winner, Some((answer, by)), "an answer was acknowledged, and another is stored");
}
