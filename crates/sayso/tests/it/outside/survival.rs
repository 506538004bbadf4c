//! Requests outlive the daemon, the agent and the executor, and an unloading.

use std::time::Duration;

use sayso_testkit::*;

use super::puppet::{Puppet, Stage, command, offer};
use super::{outcomes, texts};

/// The agent has asked to run `make`.
fn asking(stage: &Stage) -> (Turn, Puppet, Value) {
    let (turn, mut agent) = stage.begin("go");
    agent.say("Building.");
    agent.ask_to_run("a", "make");
    let request = turn.wait_for_request();
    (turn, agent, request)
}

/// Approves, and has a new process of the agent make the call again.
fn approve_and_retry(stage: &Stage, request: &Value) -> Puppet {
    assert_eq!(stage.pending(), std::slice::from_ref(request));
    stage.approve(request);
    let mut agent = stage.agent();
    assert_eq!(agent.steps(), ["session/load", "session/set_mode ask"]);
    assert_eq!(agent.setup[0]["params"]["sessionId"], "theirs");
    assert!(agent.told().contains(r#"Make exactly the same call again: {"command":"make"}"#), "{}", agent.told());
    let mut retry = command("retry", "make");
    retry["rawInput"]["description"] = "worded anew".into();
    agent.ask(retry);
    assert_eq!(agent.verdict(), "allow_once");
    agent.complete("retry", "built");
    agent
}

#[test]
fn the_agent_never_notices_a_daemon_that_dies_and_nothing_is_lost_or_doubled() {
    let mut stage = Stage::new();
    let (turn, mut agent, request) = asking(&stage);
    stage.kill_and_restart_daemon();
    stage.approve(&request);
    assert_eq!(agent.verdict(), "allow_once");
    stage.kill_daemon();
    agent.complete("a", "built");
    agent.say("Testing.");
    agent.ask_to_run("b", "make test");
    agent.sync();
    stage.start_daemon();
    stage.approve(&turn.wait_for_request());
    assert_eq!(agent.verdict(), "allow_once");
    agent.complete("b", "");
    agent.say("All ");
    agent.sync();
    stage.kill_and_restart_daemon();
    assert_eq!(stage.stream(&stage.session.path("/events")).wait_for("text_delta")["text"], "All ");
    agent.end("done.");
    assert_eq!(outcomes(&turn), ["ok", "ok"]);
    assert_eq!(texts(&turn.events_of("assistant_message")), ["Building.", "Testing.", "All done."]);
    assert!(!stage.has_started_another());
}

#[test]
fn an_agent_that_asks_and_exits_is_started_again_by_the_answer_which_is_spent_once() {
    let stage = Stage::new();
    let (turn, mut agent) = stage.begin("go");
    agent.ask_to_run("a", "make");
    drop(agent);
    let request = turn.wait_for_request();
    assert!(text(&turn.wait_for_event("warning")["message"]).contains("strings cut"));
    let session = stage.session.get();
    assert_eq!(json!([session["status"], session["pending"]]), json!(["needs_input", 1]));

    let mut agent = approve_and_retry(&stage, &request);
    agent.ask_to_run("once more", "make");
    stage.deny(&turn.wait_for_request());
    assert_eq!(agent.verdict(), "reject_once");
    assert_eq!(turn.events_of("tool_started")[0]["tool_call_id"], request["tool_call_id"]);
    assert_eq!(stage.decisions(), ["shell true person", "shell false person"]);
}

#[test]
fn a_request_outlives_the_whole_machine() {
    let mut stage = Stage::new();
    let (turn, mut first, request) = asking(&stage);
    stage.kill_daemon();
    stage.kill_executor();
    assert_eq!(first.try_read(), None);
    stage.start_daemon();
    approve_and_retry(&stage, &request).end("done");
    assert_eq!(outcomes(&turn), ["ok"]);
}

#[test]
fn another_request_asks_anew_and_the_unspent_answer_lapses_with_the_turn() {
    let stage = Stage::new();
    let (turn, agent, request) = asking(&stage);
    drop(agent);
    turn.wait_for_event("agent_stopped");
    stage.approve(&request);
    let mut agent = stage.agent();
    agent.ask_to_run("b", "make install");
    stage.approve(&turn.wait_for_request());
    agent.verdict();
    agent.complete("b", "");
    agent.end("done");
    assert_eq!(outcomes(&turn), ["cancelled", "ok"]);

    let next = stage.session.prompt("again");
    agent.next_prompt();
    agent.ask_to_run("c", "make");
    next.wait_for_request();
}

#[test]
fn a_call_that_ran_when_the_executor_died_is_unknown_and_is_not_allowed_again() {
    let mut stage = Stage::new();
    let (turn, mut first, request) = asking(&stage);
    stage.approve(&request);
    first.verdict();
    stage.kill_executor();
    let mut agent = stage.agent();
    assert!(agent.told().contains("The outcome is unknown") && !agent.told().contains("same call again"));
    agent.ask_to_run("b", "make");
    assert_ne!(turn.wait_for_request()["interaction_id"], request["interaction_id"]);
    assert_eq!(turn.events_of("tool_result")[0]["outcome"], "unknown");
}

#[test]
fn what_the_agent_said_with_no_daemon_outlives_an_executor_that_is_stopped() {
    let mut stage = Stage::new();
    let (turn, mut agent) = stage.begin("go");
    stage.kill_daemon();
    agent.end("done");
    agent.sync();
    let executor = stage.executor_pid().unwrap();
    stage.bash(&format!("kill {executor}"));
    wait_until("the executor to end", || !is_alive(executor));
    stage.start_daemon();
    assert_eq!(turn.wait_for_answer(), "done");
    assert!(!stage.has_started_another());
}

#[test]
fn a_replay_is_not_stored_twice_even_where_it_follows_the_response() {
    let stage = Stage::new();
    let (turn, agent, request) = asking(&stage);
    drop(agent);
    turn.wait_for_event("agent_stopped");
    stage.deny(&request);
    let mut agent = stage.process();
    agent.answer("initialize", json!({"protocolVersion": 1, "agentCapabilities": stage.capabilities}));
    let load = agent.expect("session/load");
    agent.update("user_message_chunk", json!({"content": {"type": "text", "text": "go"}}));
    agent.send(json!({"id": load["id"], "result": offer()}));
    agent.say("Building.");
    agent.update("tool_call", command("a", "make"));
    assert!(agent.next_prompt().contains("The user rejected this call"));
    agent.update("tool_call_update", json!({"toolCallId": "a", "title": "make", "status": "failed"}));
    agent.end("Not built.");
    assert_eq!(outcomes(&turn), ["denied"]);
    assert_eq!(texts(&turn.events_of("assistant_message")), ["Building.", "Not built."]);
}

#[test]
fn a_session_that_cannot_be_loaded_starts_anew_from_a_recap_and_says_so() {
    let mut stage = Stage::new();
    stage.capabilities = json!({});
    let (turn, agent, request) = asking(&stage);
    drop(agent);
    turn.wait_for_event("agent_stopped");
    stage.approve(&request);
    let agent = stage.agent();
    assert!(agent.told().contains("User: go\n\nYou: Building."), "{}", agent.told());
    agent.end("done");
    turn.wait_for_answer();
    assert!(turn.events_of("warning").iter().any(|warning| warning["code"] == "agent_session_lost"));
}

#[test]
fn an_agent_is_unloaded_while_it_waits_and_while_it_is_idle() {
    let stage = Stage::with("unload_after_seconds = 1", json!({}));
    let (turn, mut first, request) = asking(&stage);
    assert_eq!(first.try_read(), None);
    assert_eq!(turn.wait_for_event("agent_stopped")["cause"], "unloaded");
    let mut second = approve_and_retry(&stage, &request);
    second.end("done");
    assert_eq!(outcomes(&turn), ["ok"]);
    assert_eq!(second.try_read(), None);
    let (_, third) = stage.begin("more");
    assert_eq!((third.steps()[0].as_str(), third.told().as_str()), ("session/load", "more"));
}

#[test]
fn an_agent_is_not_unloaded_while_one_of_its_calls_runs_even_in_the_background() {
    let stage = Stage::with("unload_after_seconds = 1\n[policy]\nallow = ['shell(sleep *)']", json!({}));
    let (turn, mut busy) = stage.begin("go");
    busy.ask_to_run("a", "sleep 9");
    busy.verdict();
    busy.ask_to_run("b", "make");
    turn.wait_for_request();
    let served = stage.new_session(json!({"agent": "puppet"})).prompt("go");
    let mut serving = stage.agent();
    let input = json!({"command": "serve", "run_in_background": true});
    serving
        .update("tool_call", json!({"toolCallId": "s", "kind": "execute", "status": "completed", "rawInput": input}));
    serving.end("It serves.");
    served.wait_for_answer();
    // Another session, which began to wait later, shows that the time has passed.
    let other = stage.new_session(json!({"agent": "puppet"}));
    other.prompt("go");
    let mut waiting = stage.agent();
    waiting.ask_to_run("c", "make");
    assert_eq!(waiting.try_read(), None);

    busy.sync();
    serving.sync();
    busy.complete("a", "slept");
    assert_eq!(busy.try_read(), None);
    assert_eq!(turn.wait_for_event("tool_result")["outcome"], "ok");
}

#[test]
fn the_answer_to_a_question_reaches_an_agent_that_was_lost_unnoticed() {
    let mut stage = Stage::new();
    let (turn, mut agent) = stage.begin("go");
    let questions = json!([{"question": "Which colour?", "options": [{"label": "Red"}]}]);
    agent.ask(json!({"toolCallId": "a", "kind": "think", "rawInput": {"questions": questions}}));
    let request = turn.wait_for_request();
    stage.kill_daemon();
    stage.kill_executor();
    stage.start_daemon_with(&["--no-executor"]);
    stage.answer(&request, json!({"answers": [["Red"]]}));
    stage.session.wait_for("waiting_for", "executor");
    stage.restart_daemon();
    assert!(stage.agent().told().contains("Q: Which colour?\nA: Red"));
}

#[test]
fn an_agent_that_gets_far_ahead_of_an_absent_daemon_is_held_back_and_loses_nothing() {
    let mut stage = Stage::with("silence_seconds = 3", json!({}));
    let (turn, agent) = stage.begin("go");
    stage.kill_daemon();
    let (output, mut sent) = ("x".repeat(1_000_000), 0);
    // Being held back for longer than its `silence_seconds` is no silence of its own.
    let rest = loop {
        sent += 1;
        assert!(sent < 100, "the executor keeps all that it is sent");
        let call = format!(r#""sessionUpdate":"tool_call","toolCallId":"{sent}","status":"completed""#);
        let line =
            format!(r#"{{"method":"session/update","params":{{"update":{{{call},"rawOutput":"{output}"}}}}}}"#) + "\n";
        match agent.print_within(Duration::from_secs(4), &line) {
            "" => {}
            rest => break rest.to_owned(),
        }
    };
    stage.start_daemon();
    agent.print(&rest);
    agent.end("done");
    assert_eq!(turn.wait_for_answer(), "done");
    assert_eq!(stage.decisions().len(), sent);
}

/// The next process of an agent that has had a turn and was lost, once it has said nothing of itself on resuming.
fn resumed_with_no_choices(stage: &Stage) -> (Turn, Puppet) {
    let (first, agent) = stage.begin("go");
    drop(agent);
    first.wait_for_turn_end();
    let turn = stage.session.prompt("again");
    let mut agent = stage.process();
    let can = json!({"sessionCapabilities": {"resume": {}}});
    agent.answer("initialize", json!({"protocolVersion": 1, "agentCapabilities": can}));
    agent.answer("session/resume", json!(null));
    (turn, agent)
}

#[test]
fn an_agent_that_lists_no_modes_on_resuming_is_still_put_in_the_one_that_asks() {
    let stage = Stage::new();
    let (turn, mut agent) = resumed_with_no_choices(&stage);
    agent.answer("session/set_config_option", json!({"configOptions": []}));
    let set = agent.expect("session/set_mode");
    assert_eq!(set["params"]["modeId"], "ask");
    agent.send(json!({"id": set["id"], "result": {}}));
    agent.next_prompt();
    agent.end("back");
    assert_eq!(turn.wait_for_answer(), "back");
}

#[test]
fn an_agent_that_lists_no_modes_on_resuming_and_takes_none_is_not_prompted() {
    let stage = Stage::new();
    let (turn, mut agent) = resumed_with_no_choices(&stage);
    for method in ["session/set_config_option", "session/set_mode"] {
        let set = agent.expect(method);
        agent.send(json!({"id": set["id"], "error": {"code": -32601, "message": "No"}}));
    }
    assert_eq!((&turn.wait_for_event("error")["code"], agent.try_read()), (&json!("agent_mode"), None));
}

#[test]
fn after_a_restore_the_request_warns_and_its_answer_starts_a_new_run() {
    let mut stage = Stage::new();
    let (turn, mut agent, request) = asking(&stage);
    crate::data::backups::back_up(&stage);
    stage.approve(&request);
    assert_eq!(agent.verdict(), "allow_once");
    agent.complete("a", "built");
    agent.end("done");
    turn.wait_for_answer();
    drop(agent);

    crate::data::backups::restore(&mut stage);
    let request = stage.reload(&request);
    assert!(text(&request["request"]["summary"]).contains("may have run"));
    approve_and_retry(&stage, &request).end("done again");
    assert_eq!(turn.wait_for_answer(), "done again");
}
