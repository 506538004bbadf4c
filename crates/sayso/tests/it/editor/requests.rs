//! Permissions and plans in an editor's dialogs.

use sayso_testkit::*;

use super::SAID;
use crate::data::backups::{back_up, restore};

fn counts() -> [Step; 2] {
    [calls_shell("echo x >> runs"), says("done")]
}

fn options(dialog: &Value) -> Vec<&str> {
    dialog["params"]["options"].as_array().unwrap().iter().map(|option| text(&option["optionId"])).collect()
}

#[test]
fn each_button_gives_its_answer() {
    for (button, response, stop_reason) in [
        ("allow_once", json!({"approved": true}), "end_turn"),
        ("allow_session", json!({"approved": true, "scope": "session"}), "end_turn"),
        ("allow_always", json!({"approved": true, "scope": "always"}), "end_turn"),
        ("reject", json!({"approved": false}), "end_turn"),
        ("reject_and_stop", json!({"approved": false, "stop": true}), "cancelled"),
    ] {
        let world = World::with_model([calls_shell("touch made"), says("done")]);
        let mut editor = world.editor();
        let prompt = editor.prompt("go");
        let (dialog, request) = (editor.dialog(), world.pending().remove(0));
        let shown = dialog["params"]["toolCall"]["content"].to_string();
        assert!(shown.contains("```sh\\ntouch made\\n```") && shown.contains("Rule offered"), "{shown}");
        editor.choose(&dialog, button);
        assert_eq!(editor.stop_reason(prompt), stop_reason);
        assert_eq!(world.reload(&request)["response"], response);
        assert_eq!(world.exists("made"), button.starts_with("allow"));
    }
}

#[test]
fn a_write_is_asked_with_what_it_replaces() {
    let write = calls("write_file", json!({"path": "a", "content": "same\nnew\n"}));
    let world = World::with_model([calls("read_file", json!({"path": "a"})), write]);
    world.write("a", "same\nold\n");
    let mut editor = world.editor();
    editor.prompt("go");
    let diff =
        json!({"type": "diff", "path": world.ws().join("a"), "oldText": "same\nold\n", "newText": "same\nnew\n"});
    assert_eq!(editor.dialog()["params"]["toolCall"]["content"][0], diff);
}

#[test]
fn a_request_outlives_the_editor_and_the_daemon_and_is_raised_again_on_load() {
    let mut world = World::with_model(counts());
    let mut first = world.editor();
    first.prompt("go");
    let (asked, requests) = (first.dialog(), world.pending());
    first.quit();
    world.kill_and_restart_daemon();
    let mut second = world.editor();
    second.load(&first.session_id);
    assert!(second.frames.iter().all(|frame| frame["method"] != "session/request_permission"));
    assert_eq!(second.dialog()["params"], asked["params"]);
    drop(second);
    assert_eq!(world.pending(), requests);

    let mut third = world.editor();
    third.load(&first.session_id);
    let dialog = third.dialog();
    third.choose(&dialog, "allow_once");
    third.update(SAID, "done");
    assert_eq!(world.read("runs"), "x\n");
}

#[test]
fn an_answer_given_while_the_daemon_is_dead_or_stopped_is_taken_once() {
    for end in [World::kill_daemon, |world: &mut World| assert!(world.terminate_daemon().is_some())] {
        let mut world = World::with_model(counts());
        let mut editor = world.editor();
        let prompt = editor.prompt("go");
        let dialog = editor.dialog();
        end(&mut world);
        editor.choose(&dialog, "allow_once");
        assert_eq!(editor.stop_reason(prompt), "end_turn");
        assert_eq!((world.read("runs"), editor.updates("tool_call").len()), ("x\n".into(), 1));
    }
}

#[test]
fn a_restored_backup_ends_a_prompt_that_it_never_knew() {
    let mut world = World::with_model(counts());
    let mut editor = world.editor();
    editor.new_session();
    back_up(&world);
    let prompt = editor.prompt("go");
    let dialog = editor.dialog();
    restore(&mut world);
    assert_eq!(editor.response(prompt)["error"]["data"]["code"], "reset");
    assert_eq!(editor.next("$/cancel_request")["params"]["requestId"], dialog["id"]);

    editor.load(&editor.session_id.clone());
    editor.update(SAID, "a backup that ends here");
    editor.prompt("go");
    editor.dialog();
}

#[test]
fn a_request_that_is_answered_elsewhere_is_withdrawn() {
    let world = World::with_model(counts());
    let mut editor = world.editor();
    let prompt = editor.prompt("go");
    let dialog = editor.dialog();
    world.as_caller("ana", "approver").deny(&world.pending()[0]);
    assert_eq!(editor.next("$/cancel_request")["params"]["requestId"], dialog["id"]);
    editor.choose(&dialog, "allow_once");
    assert_eq!(editor.stop_reason(prompt), "end_turn");
    editor.quit();
    assert!(editor.text(SAID).contains("rejected by ana") && !world.exists("runs"));
}

#[test]
fn a_dialog_that_is_closed_or_fails_answers_nothing() {
    let world = World::with_model(counts());
    let mut editor = world.editor();
    let mut prompt = editor.prompt("go");
    for reply in [
        json!({"result": {"outcome": {"outcome": "cancelled", "optionId": "allow_once"}}}),
        json!({"result": {"outcome": {"outcome": "selected", "optionId": "yes"}}}),
        json!({"result": null}),
        json!({"error": {"code": -32800, "message": "closed"}}),
    ] {
        let (dialog, mut reply) = (editor.dialog(), reply);
        (reply["jsonrpc"], reply["id"]) = (json!("2.0"), dialog["id"].clone());
        editor.write_line(reply.to_string().as_bytes());
        editor.update(SAID, "still waits");
        assert_eq!((editor.stop_reason(prompt), world.pending().len()), ("end_turn".into(), 1));
        prompt = editor.prompt("/pending");
    }
    let dialog = editor.dialog();
    editor.converse("/deny use the other file");
    assert_eq!(editor.stop_reason(prompt), "end_turn");
    assert_eq!(editor.next("$/cancel_request")["params"]["requestId"], dialog["id"]);
    assert!(world.model.last_request().last_tool_result().contains("use the other file") && !world.exists("runs"));
}

#[test]
fn the_stop_button_cancels_a_request_and_does_not_reject_it() {
    let world = World::with_model(counts());
    let mut editor = world.editor();
    let prompt = editor.prompt("go");
    let (dialog, request) = (editor.dialog(), world.pending().remove(0));
    editor.cancel();
    editor.reply(&dialog, json!({"outcome": {"outcome": "cancelled"}}));
    assert_eq!(editor.stop_reason(prompt), "cancelled");
    assert_eq!(world.reload(&request)["status"], "cancelled");
}

#[test]
fn a_prompt_after_a_load_queues_and_steering_rejects() {
    let world = World::with_model(counts());
    let request = world.prompt("go").wait_for_request();
    let mut editor = world.editor();
    editor.load(&world.session().id);
    let queued = editor.prompt("and then");
    editor.update(SAID, "queued behind");
    assert_eq!(world.reload(&request)["status"], "pending");
    editor.converse("/steer not that");
    assert_eq!(editor.stop_reason(queued), "end_turn");
    assert_eq!(world.reload(&request)["response"]["feedback"], "not that");
    assert_eq!(editor.text("user_message_chunk"), "go");
}

#[test]
fn a_plan_is_reviewed_and_the_mode_follows() {
    let proposes = || calls("propose_plan", json!({"plan": "# Steps\n1. Look"}));
    let world = World::with_model([proposes(), proposes(), says("done")]);
    let mut editor = world.editor_with(&["--plan"], json!({}));
    let prompt = editor.prompt("go");
    let dialog = editor.dialog();
    assert_eq!(dialog["params"]["toolCall"]["content"][0]["content"]["text"], "# Steps\n1. Look");
    assert_eq!(options(&dialog), ["approve", "approve_interactive", "reject"]);
    editor.choose(&dialog, "reject");
    assert_eq!(editor.stop_reason(prompt), "cancelled");
    assert_eq!(world.session_by_id(&editor.session_id).get()["plan_mode"], true);

    let prompt = editor.prompt("shorter");
    let dialog = editor.dialog();
    editor.choose(&dialog, "approve_interactive");
    assert_eq!(editor.stop_reason(prompt), "end_turn");
    assert_eq!(editor.update("current_mode_update", "")["currentModeId"], "interactive");
}

#[test]
fn a_grandchilds_request_is_asked_and_its_call_is_shown_to_its_end() {
    let delegates = |goal| [calls("subagent", json!({"goal": goal})), says("done")];
    let script =
        Script::when("go", delegates("middle")).or_when("middle", delegates("bottom")).or_when("bottom", counts());
    let world = World::with_model(script);
    let mut editor = world.editor();
    let prompt = editor.prompt("go");
    let dialog = editor.dialog();
    let call = &dialog["params"]["toolCall"];
    assert_eq!(call["title"], "Subagent: Run echo x >> runs");
    editor.choose(&dialog, "allow_once");
    assert_eq!(editor.stop_reason(prompt), "end_turn");

    let mut later = world.editor();
    later.load(&editor.session_id);
    for editor in [&editor, &later] {
        let ended = editor.updates("tool_call_update").into_iter().filter(|update| update["status"] == "completed");
        let ended = Vec::from_iter(ended.map(|update| &update["toolCallId"]));
        assert_eq!((editor.updates("tool_call").len(), ended.len(), ended[0]), (3, 3, &call["toolCallId"]));
    }
}

#[test]
fn more_budget_is_asked_for_once_only() {
    let world = World::with_model([calls("glob", json!({"pattern": "*"})), says("done")]);
    let session = world.new_session(json!({"budget_usd": 0.000001}));
    let mut editor = world.editor();
    editor.load(&session.id);
    let prompt = editor.prompt("go");
    let dialog = editor.dialog();
    assert_eq!(options(&dialog), ["allow_once", "reject", "reject_and_stop"]);
    editor.choose(&dialog, "allow_once");
    assert_eq!(editor.stop_reason(prompt), "end_turn");
    assert_eq!(
        editor.update("tool_call_update", text(&dialog["params"]["toolCall"]["toolCallId"]))["status"],
        "completed"
    );
}
