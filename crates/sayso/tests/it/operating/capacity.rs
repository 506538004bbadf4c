use std::thread;

use sayso_testkit::*;

use super::metric;
use crate::outside::puppet::Stage;

const WAITING: &str = "sayso_turns_waiting{waiting_for=\"capacity\"}";

/// A turn whose prompt is `hold` works until the gate opens.
fn world(limit: u32, gate: &Gate, script: impl Into<Script>) -> World {
    let script = script.into().or_when("hold", [says("held").held_at(gate)]);
    World::builder(script).settings(&format!("[limits]\nrunning_turns = {limit}")).start()
}

fn start(world: &World, prompt: &str) -> (Session, Turn) {
    let session = world.new_session(json!({}));
    (session.clone(), session.prompt(prompt))
}

#[test]
fn of_prompts_that_come_at_once_only_so_many_work_and_all_end() {
    let gate = Gate::new();
    let world = world(3, &gate, []);
    let sessions = [(); 12].map(|()| world.new_session(json!({})));
    let turns = thread::scope(|scope| {
        sessions.each_ref().map(|session| scope.spawn(|| session.prompt("hold"))).map(|turn| turn.join().unwrap())
    });
    gate.wait_for_arrivals(3);
    wait_until("the others to wait", || metric(&world, WAITING) == 9.0);
    assert_eq!(world.model.requests().len(), 3);

    let other = world.as_caller("ben", "admin").create_session(json!({})).prompt("hold");
    gate.wait_for_arrivals(4);
    gate.open();
    assert!(turns.iter().chain([&other]).all(|turn| turn.wait_for_answer() == "held"));
}

#[test]
fn the_line_keeps_its_order_through_a_crash_and_a_cancel() {
    let gate = Gate::new();
    let mut world = world(1, &gate, [says("done")]);
    start(&world, "hold");
    gate.wait_until_reached();
    let [first, second, third] = ["first", "second", "third"].map(|prompt| {
        let (session, turn) = start(&world, prompt);
        assert!(text(&session.wait_for("waiting_for", "capacity")["waiting_message"]).contains("limit"));
        turn
    });
    world.kill_and_restart_daemon();
    second.cancel();
    assert_eq!(second.wait_for_turn_end()["status"], "cancelled");
    // The turn that was at work is the oldest, and so goes on first.
    gate.wait_for_arrivals(2);
    gate.open();
    assert_eq!([first.wait_for_answer(), third.wait_for_answer()], ["done"; 2]);
    let asked = Vec::from_iter(world.model.requests().iter().map(ModelRequest::first_prompt));
    assert_eq!(asked, ["hold", "hold", "first", "third"]);
}

#[test]
fn a_turn_that_waits_for_a_person_has_no_place_and_its_answer_takes_effect_at_once() {
    let gate = Gate::new();
    let world = world(1, &gate, [calls_shell("touch made"), says("done")]);
    let (session, asking) = start(&world, "ask");
    let request = asking.wait_for_request();
    let (_, holding) = start(&world, "hold");
    gate.wait_until_reached();

    world.approve(&request);
    session.wait_for("waiting_for", "capacity");
    assert!(world.exists("made"));
    gate.open();
    assert_eq!([holding.wait_for_answer(), asking.wait_for_answer()], ["held", "done"]);
    assert_eq!(session.get()["waiting_for"], json!(null));
}

#[test]
fn subagents_work_in_their_parents_place() {
    let gate = Gate::new();
    let delegates = calls("subagent", json!({"goal": "hold"})).calls("subagent", json!({"goal": "hold"}));
    let world = world(1, &gate, [delegates, says("done")]);
    let (_, parent) = start(&world, "split");
    gate.wait_for_arrivals(2);
    let (session, next) = start(&world, "hold");
    session.wait_for("waiting_for", "capacity");
    gate.open();
    assert_eq!([parent.wait_for_answer(), next.wait_for_answer()], ["done", "held"]);
}

#[test]
fn a_turn_whose_subagent_waits_for_its_executor_has_no_place() {
    let gate = Gate::new();
    let script = Script::from([says("done")])
        .or_when("split", [calls("subagent", json!({"goal": "dig"}))])
        .or_when("dig", [calls_shell("true").held_at(&gate)]);
    let world = world(1, &gate, script);
    let executor = world.lend("far", &world.executor_token());
    let parent = world.new_session(json!({"executor": "far"}));
    parent.prompt("split");
    gate.wait_until_reached();
    let (session, next) = start(&world, "next");
    session.wait_for("waiting_for", "capacity");

    drop(executor);
    world.wait_for_executor("far", "away");
    gate.open();
    assert_eq!(next.wait_for_answer(), "done");
    assert_eq!(parent.get()["status"], "running");
}

#[test]
fn an_outside_agent_starts_with_the_options_that_were_set_while_it_waited() {
    let stage = Stage::with("[limits]\nrunning_turns = 1", json!({}));
    let (_, first) = stage.begin("first");
    let session = stage.new_session(json!({"agent": "puppet"}));
    session.prompt("second");
    session.wait_for("waiting_for", "capacity");
    session.update(json!({"model": "large", "plan_mode": true}));

    first.end("one");
    assert_eq!(stage.agent().steps(), ["session/new", "session/set_mode plan", "session/set_config_option large"]);
}

#[test]
fn a_limit_that_is_lifted_lets_waiting_turns_go() {
    let gate = Gate::new();
    let world = world(1, &gate, [says("done")]);
    start(&world, "hold");
    gate.wait_until_reached();
    let (session, turn) = start(&world, "next");
    session.wait_for("waiting_for", "capacity");
    world.write_settings("[limits]\nrunning_turns = 1\n[limits.owners.local]\nrunning_turns = 0");
    assert_eq!(turn.wait_for_answer(), "done");
    gate.open();
}
