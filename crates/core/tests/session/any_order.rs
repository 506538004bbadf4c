//! The promises hold whatever comes in whatever order, late and twice included.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use sayso_core::api::SessionPatch;
use sayso_core::event::{Event, Record};
use sayso_core::id::SessionId;
use sayso_core::interaction::{DeciderKind, InteractionStatus};
use sayso_core::message::{Block, Context, Message, Stop};
use sayso_core::session::{Effect, Input, Life, Said, State, wanted};
use sayso_core::tool::{Outcome, ToolResult};
use serde_json::json;

use crate::machine::{Machine, answer_input, call, context_of, inspection_input, person, reply_input, shell};

fn block(choice: u8) -> Block {
    match choice % 9 {
        0 => Block::text("words"),
        1 => call("read_file", json!({"path": "inside"})),
        2 => call("read_file", json!({"path": "/outside"})),
        3 => call("ask_user", json!({"questions": [{"question": "Which?"}]})),
        4 => call("propose_plan", json!({"plan": "this"})),
        5 => call("no_such_tool", json!("{")),
        6 | 7 => call("subagent", json!({"goal": "a part"})),
        _ => shell(),
    }
}

/// What the world would send for one of the wanted effects.
fn report(state: &State, choice: u8) -> Option<Input> {
    let wanted = wanted(state);
    match wanted.get(usize::from(choice) % wanted.len().max(1))?.clone() {
        Effect::AskModel(step) if choice.is_multiple_of(23) => {
            Some(Input::ModelFailed { step, code: "failed".to_owned(), message: "failed".to_owned() })
        }
        Effect::AskModel(_) => {
            let blocks = (0..choice % 4).map(|index| block(choice / (index + 1))).collect();
            reply_input(state, blocks, if choice.is_multiple_of(13) { Stop::Length } else { Stop::Done })
        }
        Effect::Inspect(id) => Some(inspection_input(state, id)),
        Effect::Run(id) if choice.is_multiple_of(3) => {
            let questions = serde_json::from_value(json!([{"question": "Sure?"}])).unwrap();
            Some(Input::CallAsks { tool_call_id: id, key: (choice % 2).to_string(), questions })
        }
        Effect::StopBackground | Effect::Restore(_) | Effect::AwaitExecutor => None,
        Effect::Converse(_) | Effect::Reply(..) | Effect::Interrupt(_) | Effect::StopRun(_) => None,
        Effect::Run(id) | Effect::Stop(id) | Effect::Tell(id, _) => {
            Some(Input::Finished { tool_call_id: id, result: ToolResult::new(Outcome::Ok, "") })
        }
    }
}

fn act(machine: &mut Machine, sent: &mut Vec<(SessionId, Input)>, action: u8, choice: u8) {
    let root = machine.state.session_id.clone();
    let any = |inputs: Vec<(SessionId, Input)>| inputs.get(usize::from(choice / 3) % inputs.len().max(1)).cloned();
    let for_any = |make: &dyn Fn(&State) -> Option<Input>| {
        any(machine.states().filter_map(|state| Some((state.session_id.clone(), make(state)?))).collect())
    };
    let input = match action {
        0..=9 => for_any(&|state| report(state, choice)),
        10..=12 => for_any(&|state| answer_input(state, !choice.is_multiple_of(3))),
        13..=14 => any(sent.clone()),
        15 if choice < 100 => Some((root, Input::Steer { said: Said::text("rather"), by: person() })),
        15 => return machine.prompt(),
        16 if choice < 100 => for_any(&|_| Some(Input::Cancel { turn_id: None, by: person() })),
        16 => return machine.pass(Duration::from_secs(u64::from(choice % 40))),
        17 => return machine.set_executor([None, Some("first"), Some("second")][usize::from(choice % 3)]),
        _ => Some((root, Input::Update(SessionPatch { plan_mode: Some(choice < 60), ..SessionPatch::default() }))),
    };
    if let Some((session_id, input)) = input {
        sent.push((session_id.clone(), input.clone()));
        let _ = machine.feed_to(&session_id, input);
    }
}

fn check_paired(context: &Context) {
    let mut open = Vec::new();
    let mut ids = HashSet::new();
    for message in &context.messages {
        match message {
            Message::Result { call_id, .. } => assert_eq!(open.remove(0), call_id),
            Message::User { .. } => assert!(open.is_empty()),
            Message::Assistant { blocks } => {
                assert!(open.is_empty());
                open.extend(
                    blocks.iter().filter_map(|block| if let Block::Call { id, .. } = block { Some(id) } else { None }),
                );
                assert!(open.iter().all(|id| ids.insert(*id)));
            }
        }
    }
    assert!(open.is_empty());
}

pub fn check_log(log: &[Record]) {
    let (mut turns, mut ended, mut calls, mut requests) =
        (HashSet::new(), HashSet::new(), HashMap::new(), HashSet::new());
    let (mut approved, mut started) = (HashSet::new(), HashSet::new());
    for record in log {
        assert!(!ended.contains(&record.turn_id), "{record:?} comes after its turn's end");
        turns.extend(record.turn_id.clone().map(Some));
        match &record.event {
            Event::ToolCall { tool_call_id, tool, .. } => {
                assert!(calls.insert(tool_call_id, (tool, &record.turn_id)).is_none())
            }
            Event::ToolStarted { tool_call_id, decided_by, .. } => {
                let is_allowed = approved.contains(tool_call_id) || decided_by.kind == DeciderKind::Agent;
                assert!(calls[tool_call_id].0 != "shell" || is_allowed, "a command ran unasked");
                assert!(started.insert(tool_call_id), "a call started twice");
            }
            Event::ToolResult { tool_call_id, .. } => assert!(calls.remove(tool_call_id).is_some()),
            Event::InteractionRequested { interaction, .. } => assert!(requests.insert(&interaction.interaction_id)),
            Event::InteractionResolved { interaction, .. } => {
                assert!(requests.remove(&interaction.interaction_id));
                approved.extend(
                    interaction.tool_call_id.iter().filter(|_| interaction.status == InteractionStatus::Approved),
                );
            }
            Event::TurnEnded { .. } => {
                assert!(calls.values().all(|(_, turn)| **turn != record.turn_id));
                ended.insert(record.turn_id.clone());
            }
            _ => {}
        }
    }
    assert!(calls.is_empty() && requests.is_empty() && turns == ended);
}

pub fn replay(session_id: &SessionId, log: &[Record]) -> State {
    let stored = |record: &Record| {
        let event = serde_json::from_str(&serde_json::to_string(&record.event).unwrap()).unwrap();
        Record { event, ..record.clone() }
    };
    let mut state = State::open(session_id.clone(), &stored(&log[0])).unwrap();
    log[1..].iter().for_each(|record| state.apply(&stored(record)));
    state
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_promises_hold(actions in prop::collection::vec((0..19_u8, any::<u8>()), 0..120)) {
        let (mut machine, mut sent) = (Machine::prompted(Some(30)), Vec::new());
        let mut last_request = machine.context();
        for (action, choice) in actions {
            act(&mut machine, &mut sent, action, choice);
            let is_stuck = machine.states().all(|state| wanted(state).is_empty()) && machine.state.pending().next().is_none();
            prop_assert!(machine.state.turn_id().is_none() || !is_stuck, "the turn waits for nothing");
            let asked = |state: &State| state.pending().map(|asked| asked.interaction_id.clone()).collect::<Vec<_>>();
            let asked_anywhere: HashSet<_> = machine.states().flat_map(asked).collect();
            prop_assert_eq!(asked_anywhere.len(), machine.state.pending().count(), "the root shows every request");
            prop_assert!(machine.states().all(|state| state.life == Life::Closed || state.options.plan_mode == machine.state.options.plan_mode));
            if machine.state.step().is_some() {
                let request = machine.context();
                check_paired(&request);
                prop_assert!(request.messages.starts_with(&last_request.messages));
                last_request = request;
            }
        }
        machine.feed(Input::Close { by: person() }).unwrap();
        machine.pass(Duration::from_secs(60));
        for (state, log) in machine.kin.into_values().chain([(machine.state, machine.log)]) {
            prop_assert_eq!(state.life, Life::Closed);
            prop_assert_eq!(&replay(&state.session_id, &log), &state);
            check_paired(&context_of(&log));
            check_log(&log);
        }
    }
}
