//! An agent's permissions, questions and plans as our requests.

use sayso_testkit::*;

use super::outcomes;
use super::puppet::Stage;

#[test]
fn rules_and_grants_answer_first_and_only_ever_for_once() {
    let stage = Stage::with("[policy]\nallow = ['shell(ls *)']\ndeny = ['shell(rm *)']", json!({}));
    let (turn, mut agent) = stage.begin("go");
    agent.ask_to_run("a", "ls src");
    assert_eq!(agent.verdict(), "allow_once");
    agent.complete("a", "");
    agent.ask_to_run("b", "cargo test");
    stage.answer(&turn.wait_for_request(), json!({"approved": true, "scope": "session"}));
    assert_eq!(agent.verdict(), "allow_once");
    agent.complete("b", "");
    // A model may use an id again.
    agent.ask_to_run("b", "cargo test");
    assert_eq!(agent.verdict(), "allow_once");
    agent.complete("b", "");
    agent.ask_to_run("c", "rm -r src");
    assert_eq!(agent.verdict(), "reject_once");
    agent.stop("end_turn");
    assert!(agent.next_prompt().contains("the deny rule `shell(rm *)`"));
    agent.end("done");
    turn.wait_for_answer();
    assert_eq!(stage.decisions(), ["shell true rule", "shell true person", "shell true grant", "shell false rule"]);
}

#[test]
fn a_search_that_would_read_denied_files_asks() {
    let stage = Stage::with("[policy]\ndeny = ['read(**/.env)']", json!({}));
    let (turn, mut agent) = stage.begin("go");
    agent.ask(json!({"toolCallId": "a", "kind": "search", "title": "grep", "rawInput": {"pattern": "KEY"}}));
    assert!(text(&turn.wait_for_request()["request"]["reason"]).contains("does not skip"));
}

#[test]
fn feedback_reaches_an_agent_whether_it_goes_on_or_ends_its_turn() {
    let stage = Stage::new();
    let (turn, mut agent) = stage.begin("go");
    for (id, goes_on) in [("a", true), ("b", false)] {
        agent.ask_to_run(id, "make");
        stage.answer(&turn.wait_for_request(), json!({"approved": false, "feedback": format!("not {id}")}));
        assert_eq!(agent.verdict(), "reject_once");
        if goes_on {
            agent.expect("session/cancel");
        }
        agent.stop(if goes_on { "cancelled" } else { "end_turn" });
        assert!(agent.next_prompt().contains(&format!("They say: not {id}")));
    }
    agent.end("as you wish");
    assert_eq!(turn.wait_for_answer(), "as you wish");
    assert_eq!(outcomes(&turn), ["denied", "denied"]);
}

#[test]
fn a_request_is_joined_with_the_diff_that_came_before_it() {
    let stage = Stage::new();
    stage.write("a.txt", "one\n");
    let (turn, mut agent) = stage.begin("go");
    let diff = json!({"type": "diff", "path": stage.ws().join("a.txt"), "oldText": "one\n", "newText": "two\n"});
    let call =
        json!({"toolCallId": "a", "title": "Editing", "kind": "edit", "status": "in_progress", "content": [diff]});
    agent.update("tool_call", call);
    agent.ask(json!({"toolCallId": "a", "title": "Edit files", "content": [], "rawInput": {}}));
    let asked = turn.wait_for_request();
    let request = &asked["request"];
    assert_eq!(
        json!([request["tool"], request["summary"], request["editable"]]),
        json!(["edit_file", "Edit a.txt", false])
    );
    assert!(text(&request["diff"]).ends_with("-one\n+two\n"));

    stage.write("a.txt", "mine\none\n");
    stage.approve(&asked);
    assert_eq!(agent.verdict(), "reject_once");
    agent.stop("end_turn");
    assert!(agent.next_prompt().contains("the file changed after the user was asked"));
}

#[test]
fn a_command_that_cannot_be_read_asks_even_under_yolo() {
    let stage = Stage::with("", json!({"approval_policy": "yolo"}));
    let (turn, mut agent) = stage.begin("go");
    agent.ask(json!({"toolCallId": "a", "title": "Search the web", "name": "WebSearch", "kind": "fetch", "rawInput": {"query": "q"}}));
    assert_eq!(agent.verdict(), "allow_once");
    agent.ask(json!({"toolCallId": "b", "title": "Tidy up", "kind": "execute"}));
    assert_eq!(turn.wait_for_request()["request"]["summary"], "Tidy up");
    assert_eq!(stage.decisions(), ["agent__WebSearch true policy"]);
}

#[test]
fn requests_that_wait_side_by_side_each_get_their_own_answer() {
    let stage = Stage::new();
    let (turn, mut agent) = stage.begin("go");
    let ids = [agent.ask_to_run("a", "make a"), agent.ask_to_run("b", "make b")];
    let requests = turn.wait_for_requests(2);
    let about = |command: &str| requests.iter().find(|asked| asked["request"]["input"]["command"] == command).unwrap();
    stage.approve(about("make b"));
    assert_eq!(agent.read()["id"], ids[1]);
    agent.complete("b", "");
    agent.send(json!({"method": "$/cancel_request", "params": {"requestId": ids[0]}}));
    agent.end("done");
    assert_eq!(outcomes(&turn), ["cancelled", "ok"]);
    assert_eq!(stage.reload(about("make a"))["resolved_by"]["kind"], "agent");
}

#[test]
fn a_forms_choices_and_its_field_for_other_words_are_one_question() {
    let stage = Stage::new();
    let (turn, mut agent) = stage.begin("go");
    let choices = json!([{"const": "r", "title": "Red", "description": "warm"}, {"const": "b", "title": "Blue"}]);
    let fields = json!({
        "question_0": {"type": "string", "description": "Which colour?", "oneOf": choices},
        "question_0_custom": {"type": "string"},
        "question_1": {"type": "array", "description": "And which more?", "items": {"anyOf": choices}},
        "question_1_custom": {"type": "string"},
    });
    agent.request(
        "elicitation/create",
        json!({"mode": "form", "message": "Please", "requestedSchema": {"properties": fields}}),
    );
    let asked = turn.wait_for_request();
    let options = json!([{"label": "Red", "description": "warm"}, {"label": "Blue", "description": ""}]);
    assert_eq!(
        asked["request"]["questions"][0],
        json!({"question": "Which colour?", "options": options, "multi_select": false})
    );
    stage.answer(&asked, json!({"answers": [["Green"], ["Red", "Blue"]]}));
    let content = json!({"question_0_custom": "Green", "question_1": ["r", "b"]});
    assert_eq!(agent.read()["result"], json!({"action": "accept", "content": content}));
    agent.end("done");
    assert_eq!(outcomes(&turn), ["ok"]);
}

#[test]
fn an_answer_that_does_not_fit_a_typed_form_is_asked_for_again() {
    let stage = Stage::new();
    let (turn, mut agent) = stage.begin("go");
    let schema = json!({"properties": {"count": {"type": "integer"}}, "required": ["count"]});
    agent.request("elicitation/create", json!({"mode": "form", "message": "How many?", "requestedSchema": schema}));
    stage.answer(&turn.wait_for_request(), json!({"answers": [["some"]]}));
    let again = turn.wait_for_request();
    assert!(text(&again["request"]["questions"][0]["question"]).contains("whole number"));
    stage.answer(&again, json!({"answers": [["12"]]}));
    assert_eq!(agent.read()["result"]["content"], json!({"count": 12}));
}

#[test]
fn qwens_questions_come_as_a_permission() {
    let stage = Stage::with("", json!({"approval_policy": "yolo"}));
    let (turn, mut agent) = stage.begin("go");
    let questions =
        json!([{"question": "Which?", "header": "Pick", "options": [{"label": "Red"}], "multiSelect": false}]);
    agent.ask(json!({"toolCallId": "a", "title": "Ask", "kind": "think", "rawInput": {"questions": questions}}));
    stage.answer(&turn.wait_for_request(), json!({"answers": [["Red"]]}));
    let result = agent.read()["result"].clone();
    assert_eq!(json!([result["outcome"]["optionId"], result["answers"]]), json!(["allow_once", {"0": "Red"}]));
    agent.complete("a", "");
    agent.end("done");
    assert_eq!(outcomes(&turn), ["ok"]);
}

#[test]
fn plan_mode_refuses_changes_until_the_agents_plan_is_approved() {
    let stage = Stage::with("", json!({"plan_mode": true, "approval_policy": "yolo"}));
    let (turn, mut agent) = stage.begin("go");
    agent.ask_to_run("a", "make");
    assert_eq!(agent.verdict(), "reject_once");
    agent.stop("end_turn");
    agent.next_prompt();
    agent.update(
        "tool_call",
        json!({"toolCallId": "p", "title": "Ready?", "kind": "switch_mode", "rawInput": {"plan": "# Make"}}),
    );
    agent.ask(json!({"toolCallId": "p", "rawInput": {}}));
    let asked = turn.wait_for_request();
    assert_eq!(json!([asked["kind"], asked["request"]["plan"]]), json!(["plan_approval", "# Make"]));
    stage.approve(&asked);
    assert_eq!(agent.verdict(), "allow_once");
    agent.complete("p", "");
    agent.ask_to_run("b", "make");
    assert_eq!(agent.verdict(), "allow_once");
    assert_eq!(stage.session.get()["plan_mode"], false);
}

#[test]
fn geminis_plan_is_shown_as_it_wrote_it_and_opencodes_list_is_ours() {
    let stage = Stage::new();
    let (turn, mut agent) = stage.begin("go");
    let todos = json!([{"content": "Plan", "status": "completed"}]);
    agent.update(
        "tool_call",
        json!({"toolCallId": "a", "title": "1 todos", "kind": "other", "rawInput": {"todos": todos}}),
    );
    agent.complete("a", "");
    let diff = json!({"type": "diff", "path": "/plans/p.md", "newText": "# Make"});
    agent.update("tool_call", json!({"toolCallId": "b", "kind": "edit", "status": "completed", "content": [diff]}));
    agent.ask(json!({"toolCallId": "c", "kind": "other", "title": "Requesting plan approval for: /plans/p.md"}));
    assert_eq!(turn.wait_for_request()["request"]["plan"], "# Make");
    assert_eq!(turn.wait_for_event("todos_changed")["todos"], todos);
    assert_eq!(stage.decisions(), ["write_file true agent"]);
}
