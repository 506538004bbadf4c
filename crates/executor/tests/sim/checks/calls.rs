//! A call starts at most once, only with leave, and its result tells the truth.

use sayso_core::event::{Event, Record};
use sayso_core::id::ToolCallId;
use sayso_core::interaction::InteractionStatus;
use sayso_core::protocol::CallRef;
use sayso_core::session::Decided;
use sayso_core::tool::Outcome;

use crate::world::World;

/// At the moment when a command starts.
pub fn may_run(world: &World, call: &CallRef) {
    let id = &call.tool_call_id;
    assert_eq!(world.executor.runs[id], 1, "the command {id} ran twice");
    let (mut is_approved, mut is_started) = (false, false);
    for event in world.store.events(&call.session_id) {
        match event {
            Event::InteractionResolved { interaction, .. } if interaction.tool_call_id.as_ref() == Some(id) => {
                is_approved |= interaction.status == InteractionStatus::Approved && interaction.response.is_some();
            }
            Event::ToolStarted { tool_call_id, decided_by, .. } if tool_call_id == id => {
                let is_granted = world.store.grants.iter().any(|it| Some(&it.grant_id) == decided_by.grant_id.as_ref());
                assert!(is_approved || is_granted, "the command {id} ran without leave");
                is_started = true;
            }
            _ => {}
        }
    }
    assert!(is_started, "the command {id} ran before its start was stored");
}

/// A node's death alone never loses a result.
pub fn unknown_has_a_cause(world: &World, part: &Decided) {
    let log = &world.store.logs[&part.state.session_id];
    for record in &part.records {
        let Event::ToolResult { tool_call_id, result, .. } = &record.event else { continue };
        let of_the_turn = || log.iter().filter(|other| other.turn_id == record.turn_id).map(|other| &other.event);
        let was_cancelled = || of_the_turn().any(|event| matches!(event, Event::TurnCancelling { .. }));
        let was_lost = || {
            world.executor.killed.contains(tool_call_id)
                || of_the_turn().any(|event| match event {
                    Event::ToolStarted { tool_call_id: started, launch, .. } if started == tool_call_id => {
                        launch.incarnation != *world.executor.ledger.incarnation()
                    }
                    _ => false,
                })
        };
        assert!(result.outcome != Outcome::Unknown || was_cancelled() || was_lost(), "{tool_call_id} was given up");
    }
}

pub fn results_are_true(world: &World, log: &[Record]) {
    let mut commands: Vec<&ToolCallId> = Vec::new();
    for record in log {
        match &record.event {
            Event::ToolCall { tool_call_id, tool, .. } if tool == "shell" => commands.push(tool_call_id),
            Event::ToolResult { tool_call_id: id, result, .. } if commands.contains(&id) => {
                let has_run = world.executor.runs.contains_key(id);
                let is_true = match result.outcome {
                    Outcome::Ok | Outcome::Interrupted => has_run,
                    Outcome::Denied | Outcome::Cancelled | Outcome::Error => !has_run,
                    Outcome::Unknown => true,
                };
                assert!(is_true, "{id} is said to be {:?}, but that it ran is {has_run}", result.outcome);
            }
            _ => {}
        }
    }
}
