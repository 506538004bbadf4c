//! An agent that misbehaves costs its own turn, with a clear error, and nothing else.

use sayso_testkit::*;

use super::outcomes;
use super::puppet::{Stage, command, offer};

#[track_caller]
fn assert_fails(turn: &Turn, code: &str, words: &[&str]) {
    assert_eq!(turn.wait_for_turn_end()["status"], "error");
    let error = turn.wait_for_event("error");
    assert_eq!(error["code"], code, "{error}");
    assert!(words.iter().all(|words| text(&error["message"]).contains(words)), "{error}");
}

#[test]
fn a_program_that_is_no_agent_is_named_with_its_last_output() {
    let cases = [
        ("exits", "echo no such flag >&2; exit 2", "agent_failed", ["exited with code 2", "no such flag"]),
        ("babbles", "yes usage: tool", "agent_failed", ["not ACP", "usage: tool"]),
        ("floods", "echo oops >&2; cat /dev/zero", "agent_failed", ["more than 16 MiB", "oops"]),
        ("hangs", "echo Log in first; sleep 300", "agent_silent", ["did not answer", "Log in first"]),
    ];
    let table = |(name, script, code, _): &(&str, &str, &str, [&str; 2])| {
        let patience = if *code == "agent_silent" { "silence_seconds = 2" } else { "" };
        format!("[agents.{name}]\ncommand = ['bash', '-c', '{script}']\n{patience}\n")
    };
    let stage = Stage::with(&cases.iter().map(table).collect::<String>(), json!({}));
    let (sound, agent) = stage.begin("go");
    let turns = cases.map(|(name, ..)| stage.new_session(json!({"agent": name})).prompt("go"));
    turns.iter().zip(cases).for_each(|(turn, (.., code, words))| assert_fails(turn, code, &words));
    agent.end("untouched");
    assert_eq!(sound.wait_for_answer(), "untouched");
}

#[test]
fn an_agent_that_is_not_signed_in_says_how_to_sign_in() {
    let stage = Stage::new();
    let (turn, agent) = stage.begin("go");
    agent.send(json!({"id": agent.prompt["id"], "error": {"code": -32000, "message": "Authentication required"}}));
    assert_fails(&turn, "agent_not_signed_in", &["Authentication required", "hint: sign in"]);
}

#[test]
fn an_agent_that_exits_in_a_call_leaves_it_unknown_and_the_next_prompt_starts_it_again() {
    let stage = Stage::with("", json!({"approval_policy": "yolo"}));
    let (turn, mut agent) = stage.begin("go");
    agent.ask_to_run("a", "make");
    agent.verdict();
    drop(agent);
    assert_fails(&turn, "agent_failed", &["exited with code 3", "strings cut"]);
    assert_eq!(outcomes(&turn), ["unknown"]);
    let (next, agent) = stage.begin("again");
    assert!(agent.told().contains("The outcome is unknown"));
    agent.end("back");
    assert_eq!(next.wait_for_answer(), "back");
}

#[test]
fn an_agent_that_goes_silent_in_a_turn_is_stopped() {
    let stage = Stage::with("silence_seconds = 3", json!({}));
    let (turn, mut agent) = stage.begin("go");
    agent.say("Let me");
    assert_fails(&turn, "agent_silent", &["3 seconds", "silence_seconds"]);
    assert_eq!((agent.try_read(), &turn.get()["final_answer"]), (None, &json!("Let me")));
}

#[test]
fn an_agent_without_the_mode_that_asks_is_never_prompted() {
    let stage = Stage::new();
    let turn = stage.session.prompt("go");
    let mut agent = stage.process();
    agent.answer("initialize", json!({"protocolVersion": 1}));
    let mut opened = offer();
    opened["modes"]["availableModes"] = json!([{"id": "free", "name": "Free"}]);
    agent.answer("session/new", opened);
    assert_fails(&turn, "agent_mode", &["no mode `ask`", "it offers free"]);
    assert_eq!(agent.try_read(), None);
}

#[test]
fn an_agent_that_ignores_a_cancel_is_ended() {
    let stage = Stage::new();
    let (turn, mut agent) = stage.begin("go");
    turn.cancel();
    agent.expect("session/cancel");
    assert_eq!(agent.try_read(), None);
    assert_eq!(turn.wait_for_turn_end()["status"], "cancelled");
}

#[test]
fn junk_and_odd_messages_between_sound_ones_cost_nothing() {
    let stage = Stage::new();
    let (turn, mut agent) = stage.begin("go");
    agent.print("Loaded cached credentials.\n[1, 2]\n{\"id\": {}}\n{broken\nspinner...");
    agent.update("a_kind_of_the_future", json!({"toolCallId": 7}));
    agent.update("tool_call_update", json!({"toolCallId": "never made", "status": "completed"}));
    agent.update("plan", json!({"entries": "none"}));
    let mut deep = command("deep", "");
    deep["rawInput"] = (0..100).fold(json!(1), |inner, _| json!([inner]));
    agent.update("tool_call", deep);
    agent.complete("deep", &"x".repeat(3_000_000));
    let always = json!([{"optionId": "yes", "kind": "allow_always", "name": "Always"}]);
    agent.request("session/request_permission", json!({"toolCall": command("a", "make"), "options": always}));
    assert_eq!(agent.verdict(), "cancelled");
    agent.end("fine");
    assert_eq!(turn.wait_for_answer(), "fine");
    assert_eq!(outcomes(&turn), ["ok", "cancelled"]);
    assert_eq!(turn.tool_results()[0]["truncated"], true);
}

#[test]
fn a_request_with_half_a_character_or_endless_depth_is_still_asked() {
    let stage = Stage::new();
    let (turn, agent) = stage.begin("go");
    let mut call = command("a", "make");
    (call["title"], call["_meta"]) = (json!("Make HALF"), json!("DEEP"));
    let params = json!({"toolCall": call, "options": [{"optionId": "yes", "kind": "allow_once"}]});
    let line = json!({"id": 1, "method": "session/request_permission", "params": params}).to_string();
    let deep = "[".repeat(500) + &"]".repeat(500);
    agent.print(&(line.replace("HALF", r"\ud83d").replace("\"DEEP\"", &deep) + "\n"));
    assert_eq!(turn.wait_for_request()["request"]["input"]["command"], "make");
}

#[test]
fn a_request_that_overtakes_its_calls_input_is_asked_with_it() {
    let stage = Stage::new();
    let (turn, mut agent) = stage.begin("go");
    let call = json!({"toolCallId": "a", "kind": "execute", "status": "pending", "rawInput": {}});
    agent.update("tool_call", call.clone());
    let options = json!([{"optionId": "yes", "kind": "allow_once"}]);
    agent.request("session/request_permission", json!({"toolCall": call, "options": options}));
    agent.update("agent_message_chunk", json!({"content": {"type": "text", "text": "Building"}}));
    agent.update("tool_call_update", json!({"toolCallId": "a", "rawInput": {"command": "make"}}));
    let request = turn.wait_for_request();
    assert_eq!(request["request"]["input"], json!({"command": "make"}));
    stage.approve(&request);
    assert_eq!(agent.read()["result"]["outcome"]["optionId"], "yes");
    agent.complete("a", "built");
    assert_eq!(turn.wait_for_event("assistant_message")["text"], "Building");
}

#[test]
fn a_question_that_is_no_form_is_refused_and_the_person_is_told() {
    let stage = Stage::new();
    let (turn, mut agent) = stage.begin("go");
    agent.request("elicitation/create", json!({"mode": "url", "message": "Sign in", "url": "https://a.example"}));
    assert_eq!(agent.read()["error"]["code"], -32602);
    agent.end("done");
    turn.wait_for_answer();
    assert!(turn.events_of("warning").iter().any(|warning| text(&warning["message"]).contains("only a form")));
}

#[test]
fn what_an_outside_session_cannot_do_is_refused_with_the_reason() {
    let stage = Stage::new();
    let refusal = stage.patch(&stage.session.path(""), json!({"budget_usd": 5})).expect(422);
    assert!(text(&refusal["error"]["message"]).contains("asks its model itself"));
    stage.patch(&stage.session.path(""), json!({"model": "a\nb"})).expect(422);
    stage.post(&stage.session.path("/compact"), json!({})).expect(202);
    assert_eq!(stage.session.events_of("compaction_failed").len(), 1);
    stage.write_settings("");
    wait_until("the agent to be gone", || {
        stage.list("/agents", "agents").iter().all(|agent| agent["name"] != "puppet")
    });
    assert_fails(&stage.session.prompt("go"), "unknown_agent", &["no agent `puppet`"]);
}
