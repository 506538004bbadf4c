//! An outside agent's turns count against its owner's limit like any other.

use sayso_testkit::*;

use super::puppet::Stage;

#[test]
fn no_agent_starts_over_the_limit_and_a_waiting_turn_can_be_cancelled() {
    let stage = Stage::with("[limits]\nrunning_turns = 1", json!({}));
    let (first, agent) = stage.begin("first");
    let [second, third] = ["second", "third"].map(|prompt| {
        let session = stage.new_session(json!({"agent": "puppet"}));
        let turn = session.prompt(prompt);
        session.wait_for("waiting_for", "capacity");
        turn
    });
    second.cancel();
    assert_eq!(second.wait_for_turn_end()["status"], "cancelled");
    assert!(!stage.has_started_another());

    agent.end("one");
    let next = stage.agent();
    assert_eq!(next.told(), "third");
    next.end("three");
    assert_eq!([first.wait_for_answer(), third.wait_for_answer()], ["one", "three"]);
}
