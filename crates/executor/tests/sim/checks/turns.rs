//! Every turn ends once, after each of its calls has had one result and each of its requests one resolution.

use std::collections::{HashMap, HashSet};

use sayso_core::event::{Event, Record};
use sayso_core::message::{Block, Message};
use sayso_core::session::Transcript;

pub fn all_is_closed_once(log: &[Record]) {
    let (mut turns, mut ended, mut started) = (HashSet::new(), HashSet::new(), HashSet::new());
    let mut open = HashMap::new();
    for record in log {
        assert!(!ended.contains(&record.turn_id), "{record:?} comes after its turn's end");
        turns.extend(record.turn_id.is_some().then_some(&record.turn_id));
        let holds = match &record.event {
            Event::ToolCall { tool_call_id, .. } => open.insert(tool_call_id.as_str(), &record.turn_id).is_none(),
            Event::ToolStarted { tool_call_id: id, .. } => open.contains_key(id.as_str()) && started.insert(id),
            Event::ToolResult { tool_call_id, .. } => open.remove(tool_call_id.as_str()).is_some(),
            Event::InteractionRequested { interaction, .. } => {
                open.insert(interaction.interaction_id.as_str(), &record.turn_id).is_none()
            }
            Event::InteractionResolved { interaction, .. } => {
                open.remove(interaction.interaction_id.as_str()).is_some()
            }
            Event::TurnEnded { .. } => ended.insert(&record.turn_id) && open.values().all(|of| **of != record.turn_id),
            _ => true,
        };
        assert!(holds, "{record:?} comes twice, or out of order");
    }
    assert!(open.is_empty() && turns == ended, "a turn, a call or a request was left open");
}

/// Providers refuse a conversation in which a call lacks its result.
pub fn the_model_gets_every_result(log: &[Record]) {
    let mut transcript = Transcript::default();
    log.iter().for_each(|record| transcript.apply(record));
    let mut open: Vec<String> = Vec::new();
    for message in transcript.into_messages() {
        match message {
            Message::Result { call_id, .. } => assert_eq!(open.remove(0), call_id),
            Message::User { .. } | Message::Assistant { .. } if !open.is_empty() => break,
            Message::User { .. } => {}
            Message::Assistant { blocks } => {
                open.extend(
                    blocks.into_iter().filter_map(|it| if let Block::Call { id, .. } = it { Some(id) } else { None }),
                );
            }
        }
    }
    assert!(open.is_empty(), "the model is sent a call without its result");
}
