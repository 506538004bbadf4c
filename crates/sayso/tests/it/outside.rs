//! Sessions of outside agents, with the test in the agent's place.

mod asking;
mod editor;
mod faults;
mod limits;
pub mod puppet;
mod survival;

use puppet::{Stage, command};
use sayso_testkit::*;

const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

fn texts(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| text(&event["text"])).collect()
}

fn outcomes(turn: &Turn) -> Vec<String> {
    turn.tool_results().iter().map(|result| text(&result["outcome"]).to_owned()).collect()
}

#[test]
fn the_command_line_runs_an_agent_with_no_model_or_key_of_saysos() {
    let stage = Stage::new();
    let mut run = stage.cli(&["run", "--agent", "puppet", "--policy", "interactive", "build it"]).on_terminal();
    let mut agent = stage.agent();
    assert_eq!(
        (agent.steps(), agent.told()),
        (vec!["session/new".into(), "session/set_mode ask".into()], "build it".into())
    );
    agent.ask_to_run("a", "make all");
    run.expect("make all");
    let request = wait_for("a request", || stage.pending().pop());
    assert!(text(&request["request"]["reason"]).contains("runs with the network"));
    stage.approve(&request);
    assert_eq!(agent.verdict(), "allow_once");
    agent.complete("a", "built");
    agent.end("It is built.");
    assert!(run.wait().expect(0).plain().contains("It is built."));
    assert_eq!(stage.decisions(), ["shell true person"]);
}

#[test]
fn words_thoughts_plans_and_usage_become_our_events() {
    let stage = Stage::new();
    let mut stream = stage.session.stream();
    let (turn, agent) = stage.begin("go");
    agent.update("agent_thought_chunk", json!({"content": {"type": "text", "text": "Hm."}}));
    agent.say("First ");
    let delta = stream.wait_for("text_delta");
    agent.say("this.");
    agent.update("plan", json!({"entries": [{"content": "Look", "status": "in_progress", "priority": "high"}]}));
    agent.update("usage_update", json!({"used": 70, "size": 1000, "cost": {"amount": 0.25, "currency": "USD"}}));
    agent.say("Done.");
    let usage = json!({"inputTokens": 10, "cachedReadTokens": 50, "outputTokens": 7});
    agent.send(json!({"id": agent.prompt["id"], "result": {"stopReason": "end_turn", "usage": usage}}));

    assert_eq!(turn.wait_for_answer(), "Done.");
    let said = turn.events_of("assistant_message");
    assert_eq!((texts(&said), &said[0]["thinking"]), (vec!["First this.", "Done."], &json!("Hm.")));
    assert_eq!((&delta["text"], &delta["message_id"]), (&json!("First "), &said[0]["message_id"]));
    assert_eq!(turn.events_of("todos_changed")[0]["todos"], json!([{"content": "Look", "status": "in_progress"}]));
    let session = stage.session.get();
    let (usage, context) = (&session["usage"], &session["context"]);
    assert_eq!(json!([usage["input_tokens"], usage["output_tokens"], usage["cost_usd"]]), json!([60, 7, 0.25]));
    assert_eq!(
        json!([session["agent"], context["used_tokens"], context["window_tokens"]]),
        json!(["puppet", 70, 1000])
    );
}

#[test]
fn a_call_that_is_never_asked_about_is_the_agents_own_decision() {
    let stage = Stage::new();
    let mut stream = stage.session.stream();
    let (turn, agent) = stage.begin("go");
    agent.update("tool_call", command("a", "make"));
    let delta = json!({"terminal_output_delta": {"data": "compiling\n"}});
    agent.update("tool_call_update", json!({"toolCallId": "a", "_meta": delta}));
    assert_eq!(stream.wait_for("tool_output")["text"], "compiling\n");
    let exit = json!({"terminal_exit": {"exit_code": 2}});
    agent.update("tool_call_update", json!({"toolCallId": "a", "status": "failed", "_meta": exit}));
    let read =
        json!({"toolCallId": "b", "title": "x", "kind": "read", "status": "completed", "locations": [{"path": "x"}]});
    agent.update("tool_call", read);
    agent.end("done");
    assert_eq!(outcomes(&turn), ["error", "ok"]);
    assert_eq!(turn.tool_results()[0]["output"], "compiling\n\n[exit code 2]");
    assert_eq!(stage.decisions(), ["shell true agent", "read_file true agent"]);
}

#[test]
fn queued_prompts_go_to_the_same_process_in_order_with_their_images() {
    let stage = Stage::new();
    let (first, mut agent) = stage.begin("one");
    let images = json!([{"media_type": "image/png", "data": PIXEL}]);
    let queued = stage.post(&stage.session.path("/prompt"), json!({"prompt": "two", "images": images})).expect(202);
    agent.end("1");
    assert_eq!((agent.next_prompt(), agent.steps()), ("two".to_owned(), vec![]));
    assert_eq!(agent.prompt["params"]["prompt"][1], json!({"type": "image", "mimeType": "image/png", "data": PIXEL}));
    agent.end("2");
    let second = stage.session.turn_by_id(text(&queued["turn_id"]));
    assert_eq!([first.wait_for_answer(), second.wait_for_answer()], ["1", "2"]);
}

#[test]
fn a_steer_waits_for_the_running_call_and_then_enters_the_same_turn() {
    let stage = Stage::with("", json!({"approval_policy": "yolo"}));
    let (turn, mut agent) = stage.begin("go");
    agent.ask_to_run("a", "make");
    assert_eq!(agent.verdict(), "allow_once");
    stage.post(&stage.session.path("/prompt"), json!({"prompt": "and the docs", "delivery": "steer"})).expect(202);
    agent.sync();
    agent.complete("a", "");
    agent.expect("session/cancel");
    agent.stop("cancelled");
    assert!(agent.next_prompt().starts_with("and the docs"));
    agent.end("noted");
    assert_eq!((turn.wait_for_answer(), outcomes(&turn)), ("noted".to_owned(), vec!["ok".to_owned()]));
}

#[test]
fn a_cancel_keeps_the_words_so_far_and_tells_a_running_call_from_a_waiting_one() {
    let stage = Stage::with("[policy]\nallow = ['shell(sleep *)']", json!({}));
    let (turn, mut agent) = stage.begin("go");
    agent.ask_to_run("a", "sleep 9");
    assert_eq!(agent.verdict(), "allow_once");
    agent.ask_to_run("b", "make");
    let request = turn.wait_for_request();
    agent.say("Meanwhile");
    agent.sync();
    turn.cancel();
    agent.expect("session/cancel");
    assert_eq!(agent.verdict(), "cancelled");
    agent.stop("cancelled");
    assert_eq!(turn.wait_for_turn_end()["status"], "cancelled");
    assert_eq!(outcomes(&turn), ["interrupted", "cancelled"]);
    assert_eq!(stage.reload(&request)["status"], "cancelled");
    assert_eq!(texts(&turn.events_of("assistant_message")), ["Meanwhile"]);
}

#[test]
fn closing_the_session_ends_its_agent() {
    let stage = Stage::new();
    let (turn, mut agent) = stage.begin("go");
    agent.end("done");
    turn.wait_for_answer();
    stage.session.close();
    assert_eq!(agent.try_read(), None);
}

#[test]
fn the_model_and_the_mode_follow_the_session_and_the_agent_is_kept_in_its_mode() {
    let stage = Stage::with("", json!({"model": "large", "plan_mode": true}));
    let (turn, mut agent) = stage.begin("go");
    assert_eq!(agent.steps(), ["session/new", "session/set_mode plan", "session/set_config_option large"]);
    agent.end("planned");
    turn.wait_for_answer();
    stage.session.update(json!({"model": "default", "plan_mode": false}));
    stage.session.prompt("on");
    agent.next_prompt();
    assert_eq!(agent.steps(), ["session/set_mode ask", "session/set_config_option small"]);
    agent.update("current_mode_update", json!({"currentModeId": "free"}));
    assert_eq!(agent.expect("session/set_mode")["params"]["modeId"], "ask");
}

#[test]
fn the_option_for_the_mode_needs_no_category() {
    let stage = Stage::new();
    stage.session.prompt("go");
    let mut agent = stage.process();
    agent.answer("initialize", json!({"protocolVersion": 1}));
    let modes = ["free", "ask"].map(|id| json!({"value": id, "name": id}));
    let options = json!([{"id": "mode", "type": "select", "currentValue": "free", "options": modes}]);
    agent.answer("session/new", json!({"sessionId": "theirs", "configOptions": options}));
    agent.next_prompt();
    assert_eq!(agent.steps(), ["session/set_config_option ask"]);
    agent.update("config_option_update", json!({"configOptions": options}));
    assert_eq!(agent.expect("session/set_config_option")["params"]["value"], "ask");
}

#[test]
fn mcp_servers_are_handed_to_the_agent_and_their_calls_meet_the_rules() {
    let settings = "[mcp.tracker]\ncommand = ['tracker-mcp', '-v']\n[policy]\ndeny = ['mcp(tracker/delete_*)']";
    let stage = Stage::with(settings, json!({"approval_policy": "yolo"}));
    let (_turn, mut agent) = stage.begin("go");
    let server = &agent.setup[0]["params"]["mcpServers"][0];
    assert_eq!(json!([server["name"], server["command"], server["args"]]), json!(["tracker", "tracker-mcp", ["-v"]]));
    agent.ask(json!({"toolCallId": "a", "title": "tracker_delete_all", "kind": "other", "rawInput": {"id": 1}}));
    assert_eq!(agent.verdict(), "reject_once");
    assert_eq!(stage.decisions(), ["mcp__tracker__delete_all false rule"]);
}

#[test]
fn a_projects_mcp_server_starts_in_its_own_folder_for_a_session_below() {
    let mut stage = Stage::new();
    stage.write(".mcp.json", r#"{"mcpServers": {"kit": {"command": "cat", "args": ["a b"]}}}"#);
    stage.write("a b", "at the top");
    stage.bash("git init -q; mkdir sub");
    stage.session = stage.new_session(json!({"agent": "puppet", "repo_path": stage.ws().join("sub")}));
    let of_session = format!("?session_id={}", stage.session.id);
    let hash = stage.get(&format!("/mcp/servers{of_session}")).ok()["servers"][0]["hash"].clone();
    stage.call("PUT", &format!("/mcp/servers/kit/consent{of_session}")).json(json!({"hash": hash})).send().ok();

    let (_turn, agent) = stage.begin("go");
    let server = &agent.setup[0]["params"]["mcpServers"][0];
    let mut command = stage.command(text(&server["command"]));
    command.args(server["args"].as_array().unwrap().iter().map(text)).current_dir(stage.ws().join("sub"));
    assert_eq!(command.output().unwrap().stdout, b"at the top");
}

#[test]
fn undo_takes_back_the_agents_files_and_leaves_the_persons_and_the_history() {
    let stage = Stage::new();
    stage.write("old", "as it was");
    let (turn, mut agent) = stage.begin("go");
    stage.write("old", "changed unasked");
    agent.ask_to_run("a", "touch new");
    let request = turn.wait_for_request();
    stage.write("mine", "written while it waits");
    stage.approve(&request);
    agent.verdict();
    stage.write("new", "");
    agent.complete("a", "");
    agent.end("done");
    turn.wait_for_answer();

    assert!(stage.cli(&["undo", "--history"]).run().expect(2).stderr.contains("keeps its own history"));
    stage.cli(&["undo"]).run().ok();
    assert_eq!((stage.read("old"), stage.exists("new"), stage.exists("mine")), ("as it was".to_owned(), false, true));
    stage.session.prompt("again");
    assert!(agent.next_prompt().contains("took these files back"));
}

#[test]
fn undo_covers_a_call_that_began_while_another_waited() {
    let stage = Stage::new();
    let (turn, mut agent) = stage.begin("go");
    agent.ask_to_run("a", "make a");
    turn.wait_for_request();
    agent.update("tool_call", json!({"toolCallId": "b", "kind": "execute", "status": "in_progress"}));
    agent.sync();
    stage.write("before asking", "");
    agent.ask(command("b", "make b"));
    stage.approve(&turn.wait_for_requests(2)[1]);
    agent.verdict();
    stage.write("after asking", "");
    agent.complete("b", "");
    agent.end("done");
    turn.wait_for_answer();
    stage.cli(&["undo"]).run().ok();
    assert!(!stage.exists("before asking") && !stage.exists("after asking"));
}

#[test]
fn a_fork_is_given_a_recap_of_the_conversation() {
    let stage = Stage::new();
    let (turn, agent) = stage.begin("the word is plum");
    agent.end("Noted.");
    turn.wait_for_answer();
    let fork = stage.post(&stage.session.path("/fork"), json!({})).expect(201);
    stage.session_by_id(text(&fork["session_id"])).prompt("which word?");
    let told = stage.agent().told();
    assert!(
        told.contains("User: the word is plum\n\nYou: Noted.") && told.ends_with("</sayso>\nwhich word?"),
        "{told}"
    );
}
