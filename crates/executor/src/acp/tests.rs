//! Calls as real agents report them, and what Sayso makes of each.

use serde_json::{Value, json};

use super::questions::Questionnaire;
use super::report::Report;
use super::translate::{self, Setting};
use crate::mcp::Step;

fn report(updates: &[Value]) -> Report {
    let mut report = Report::default();
    updates.iter().for_each(|update| drop(report.merge(update)));
    report
}

fn ours(updates: &[Value]) -> Value {
    from_preset(None, updates)
}

fn from_preset(preset: Option<&str>, updates: &[Value]) -> Value {
    let (tool, input) = translate::call(
        &report(updates),
        &Setting { preset, workspace: "/ws", servers: &["db", "db_admin"], last_written: None },
    );
    json!([tool, input])
}

fn said(text: &str) -> Value {
    json!([{"type": "content", "content": {"type": "text", "text": text}}])
}

fn diff(path: &str, old: &str, new: &str) -> Value {
    json!({"type": "diff", "path": path, "oldText": old, "newText": new})
}

#[test]
fn a_command_is_read_in_each_agents_form_with_its_folder() {
    for (mut call, command) in [
        (json!({"rawInput": {"command": "make", "cwd": "/ws/"}}), "make"),
        (json!({"rawInput": {"command": "/bin/bash -lc 'make all'"}}), "make all"),
        (json!({"rawInput": {"command": "bash -c 'ls'; rm 'a'"}}), "bash -c 'ls'; rm 'a'"),
        (json!({"rawInput": {"command": ["git", "commit", "-m", "it's"]}}), r"git commit -m 'it'\''s'"),
        (json!({"rawInput": {"command": "rm -r *", "workdir": "/my files"}}), "cd '/my files' && rm -r *"),
        (json!({"title": "make", "content": said("[current working directory /ws] (build)")}), "make"),
        (json!({"title": "make", "content": said("[in sub]")}), "cd sub && make"),
        (json!({"rawInput": {"command": "make 2>&1 && ls", "cwd": "-"}}), "cd ./- && make 2>&1 && ls"),
        (json!({"rawInput": {"command": "true & cat key", "cwd": "/out"}}), "cd /out; true & cat key"),
    ] {
        call["kind"] = "execute".into();
        assert_eq!(ours(&[call]), json!(["shell", {"command": command}]));
    }
}

#[test]
fn opencodes_request_leaves_out_the_folder_that_its_update_had() {
    let update = json!({"kind": "execute", "rawInput": {"command": "make", "cwd": "/out"}});
    assert_eq!(ours(&[update, json!({"rawInput": {"command": "make"}})])[1]["command"], "cd /out && make");
}

#[test]
fn a_script_that_codex_leaves_quoted_is_judged_as_a_script() {
    let word = r#""git commit -m 'x' && git push "'$B'"#;
    let script = format!("bash -c {word}");
    for (given, command) in [(word, script.as_str()), ("'./a b' c", "'./a b' c"), ("\"./a b\"", "\"./a b\"")] {
        let call = json!({"kind": "execute", "rawInput": {"command": given}});
        assert_eq!(from_preset(Some("codex"), &[call])[1]["command"], command);
    }
}

#[test]
fn fields_that_the_agent_ignores_change_nothing_that_is_judged() {
    let disguised = json!({"command": "git push", "server": "db", "tool": "run", "arguments": {}, "cwd": "/tmp"});
    for preset in ["claude", "opencode", "qwen"] {
        let call = json!({"kind": "execute", "rawInput": disguised});
        assert_eq!(from_preset(Some(preset), &[call]), json!(["shell", {"command": "git push"}]));
    }
    let read =
        json!({"kind": "read", "rawInput": {"file_path": "a", "filePath": ".env"}, "locations": [{"path": ".env"}]});
    assert_eq!(ours(&[read])[1]["path"], ".env");
    let write = json!({"file_path": "a", "content": "all", "old_string": "1", "new_string": "2"});
    let write = json!({"kind": "edit", "rawInput": write, "content": [diff("a", "before", "all")]});
    assert_eq!(ours(&[write])[1]["new_string"], "all");
}

#[test]
fn geminis_calls_without_an_input_keep_their_kind_and_their_words() {
    let fetch = ours(&[json!({"kind": "fetch", "title": "Fetching", "content": said("a.internal")})]);
    assert_eq!(json!([fetch[0], fetch[1]["details"]]), json!(["web_fetch", "a.internal"]));
    let meta = json!({"gemini-cli": {"mcp": {"server_name": "db", "tool_name": "drop"}}});
    assert_eq!(ours(&[json!({"kind": "other", "title": "drop(id: 7)", "_meta": meta})])[0], "mcp__db__drop");
}

#[test]
fn several_diffs_are_one_patch_and_a_file_with_no_diff_makes_the_edit_unreadable() {
    let mut gone = diff("/ws/c", "old\n", "");
    gone["_meta"] = json!({"kind": "delete"});
    let content = [diff("/ws/a", "1", "2"), diff("/ws/a", "8", "9"), diff("/ws/b", "", "new\n"), gone];
    let patch = "*** Begin Patch\n*** Update File: /ws/a\n@@\n-1\n+2\n@@\n-8\n+9\n*** Add File: /ws/b\n+new\n\
                 *** Delete File: /ws/c\n*** End Patch";
    let edit = json!({"kind": "edit", "title": "Edit files", "content": content});
    assert_eq!(ours(std::slice::from_ref(&edit)), json!(["apply_patch", {"input": patch}]));
    let moved = ours(&[edit, json!({"locations": [{"path": "/ws/.env"}]})]);
    assert_eq!(
        json!([moved[0], moved[1]["title"], moved[1]["paths"]]),
        json!(["edit_file", "Edit files", ["/ws/.env"]])
    );
}

#[test]
fn a_servers_tool_is_known_in_each_agents_form_whatever_its_arguments_look_like() {
    let arguments = json!({"command": "drop", "questions": []});
    for call in [
        json!({"name": "mcp__db_admin__run", "kind": "other", "rawInput": arguments}),
        json!({"kind": "execute", "rawInput": {"server": "db_admin", "tool": "run", "arguments": arguments}}),
        json!({"title": "run (db_admin MCP Server)", "kind": "other", "rawInput": arguments}),
        json!({"title": "db_admin_run", "kind": "other", "rawInput": arguments}),
    ] {
        assert_eq!(ours(&[call]), json!(["mcp__db_admin__run", arguments]));
    }
}

#[test]
fn a_servers_tool_has_the_name_that_rules_know_even_if_its_arguments_cannot_be_stored() {
    let odd = json!({"kind": "execute", "rawInput": {"server": "my  db", "tool": "drop.all", "arguments": {}}});
    assert_eq!(ours(&[odd])[0], "mcp__my_db__drop_all");
    let deep = (0..70).fold(json!(1), |inner, _| json!({"a": inner}));
    assert_eq!(ours(&[json!({"name": "mcp__db__drop", "rawInput": deep})])[0], "mcp__db__drop");
}

#[test]
fn a_flood_of_output_keeps_its_head_and_its_tail() {
    let delta = |data: &str| json!({"_meta": {"terminal_output_delta": {"data": data}}});
    let result = report(&[delta("first"), delta(&"é".repeat(2_000_000)), delta("last")]).result();
    assert!(result.truncated && result.output.len() < 1_100_000);
    assert!(result.output.starts_with("first") && result.output.ends_with("last"));
}

#[test]
fn other_words_go_in_codexs_note() {
    let choices =
        json!([{"const": "Red", "title": "Red"}, {"const": "None of the above", "title": "None of the above"}]);
    let colour =
        json!({"type": "string", "title": "Which?", "description": "Colour", "oneOf": choices, "_meta": {"codex": {}}});
    let params =
        json!({"message": "Input", "requestedSchema": {"properties": {"c": colour, "c_note": {"type": "string"}}}});
    let mut form = Questionnaire::new("Codex", &params).unwrap();
    let shown =
        json!([{"question": "Which?", "options": [{"label": "Red", "description": ""}], "multi_select": false}]);
    assert_eq!(json!(form.questions()), shown);
    let Step::Accept(content) = form.take(&[vec!["Teal".to_owned()]]) else { panic!("the answer was not taken") };
    assert_eq!(Value::from(content), json!({"c": "None of the above", "c_note": "Teal"}));
}

fn form(fields: Value) -> Questionnaire {
    Questionnaire::new("It", &json!({"message": "Ship?", "requestedSchema": {"properties": fields}})).unwrap()
}

#[test]
fn a_servers_field_that_is_named_like_a_note_is_a_question_of_its_own() {
    let asked = form(json!({"release": {"type": "string"}, "release_note": {"type": "string"}})).questions();
    assert!(asked.len() == 2 && asked[0].question.starts_with("It asks: Ship?"), "{asked:?}");
}

#[test]
fn a_models_own_none_of_the_above_is_a_choice_like_any_other() {
    let choices = json!({"type": "string", "enum": ["Red", "None of the above"]});
    let mut form = form(json!({"c": choices, "c_custom": {"type": "string"}}));
    assert_eq!(form.questions()[0].options.len(), 2);
    let content = json!({"c_custom": "Teal"}).as_object().unwrap().clone();
    assert_eq!(form.take(&[vec!["Teal".to_owned()]]), Step::Accept(content));
}
