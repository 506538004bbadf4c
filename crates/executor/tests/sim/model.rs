//! What the model replies, and what a look at its calls finds.

use sayso_core::id::ToolCallId;
use sayso_core::message::{Block, Extra, Reply, Stop, Usage};
use sayso_core::policy::{Grant, Rules, paths_to_resolve};
use sayso_core::session::{Evidence, Input, Inspected, State, Step};
use serde_json::json;

use crate::chance::Chance;
use crate::world::World;

pub fn reply(world: &mut World, state: &State, step: &Step) -> Input {
    let (chance, step) = (&mut world.chance, step.clone());
    if chance.percent(3) {
        return Input::ModelFailed { step, code: "failed".to_owned(), message: "failed".to_owned() };
    }
    let count = if chance.percent(20 + 10 * state.depth() as usize) { 0 } else { 1 + chance.below(3) };
    let blocks = [Block::text("words")].into_iter().chain((0..count).map(|_| call(chance))).collect();
    let stop = if chance.percent(3) { Stop::Length } else { Stop::Done };
    let reply = Reply { blocks, stop, usage: Usage { cost_usd: Some(1.0), ..Usage::default() } };
    Input::ModelReplied { step, message_id: chance.ids().fresh(), reply }
}

/// Every call has the same id, as some models' do.
fn call(chance: &mut Chance) -> Block {
    let (name, input) = match chance.below(14) {
        0 => ("read_file", json!({"path": "inside"})),
        1 => ("read_file", json!({"path": "/outside"})),
        2 => ("ask_user", json!({"questions": [{"question": "Which?"}]})),
        3 => ("propose_plan", json!({"plan": "this"})),
        4 => ("no_such_tool", json!("{")),
        5 | 6 => ("subagent", json!({"goal": "a part"})),
        7 => ("shell", json!({"command": "make serve", "background": true})),
        8 | 9 => ("shell", json!({"command": "cargo test"})),
        _ => ("shell", json!({"command": "make"})),
    };
    Block::Call { id: "call_0".to_owned(), name: name.to_owned(), input, extra: Extra::new() }
}

pub fn inspection(state: &State, id: &ToolCallId, grants: &[Grant]) -> Inspected {
    let action = state.call(id).unwrap().action().unwrap().clone();
    let resolve = |given: String| {
        let real = if given.starts_with('/') { given.clone() } else { format!("/ws/{given}") };
        json!({"given": given, "real": real, "hidden": false})
    };
    let paths: Vec<_> = paths_to_resolve(&action).into_iter().map(resolve).collect();
    let inspection = serde_json::from_value(json!({"paths": paths, "sandbox": "strict"})).unwrap();
    let (rules, grants) = (Rules::default(), grants.to_vec());
    let evidence = Evidence { inspection, project_rules: Ok(rules.clone()), rules, grants };
    Inspected { tool_call_id: id.clone(), action, evidence }
}
