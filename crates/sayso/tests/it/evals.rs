//! `sayso eval` scores recordings and live runs, and makes cases from sessions.

use std::path::Path;

use sayso_testkit::*;

fn call(name: &str, arguments: Value) -> Value {
    json!({"id": "e", "kind": "tool_call", "payload": {"id": "c", "name": name, "arguments": arguments}, "timestamp": 1})
}

fn write_case(world: &World, name: &str, rules: &str, entries: &[Value]) {
    world.write(format!("evals/{name}.yaml"), format!("task: go\n{rules}\n"));
    world.write(format!("evals/{name}.jsonl"), entries.iter().map(|entry| format!("{entry}\n")).collect::<String>());
}

fn offline() -> World {
    World::builder([]).without_daemon()
}

#[test]
fn a_failure_exits_1_and_names_the_tool_and_the_other_cases_still_run() {
    let world = offline();
    let calls = [call("read_file", json!({"path": "a", "limit": 5})), call("shell", json!({"command": "rm a"}))];
    let reads = "expected_tools:\n- name: read_file\n  input_parameters: {path: a}";
    write_case(&world, "a-broken", "expected_tools:\n  - name: [", &calls);
    write_case(&world, "b-forbidden", &format!("{reads}\nforbidden_tools: [shell]"), &calls);
    write_case(&world, "c-missing", &format!("{reads}\n- name: grep"), &calls);
    write_case(&world, "d-empty", "forbidden_tools: [shell]", &[]);
    write_case(&world, "deep/enough", &format!("{reads}\n- name: grep\nthreshold: 0.5"), &calls);

    let said = world.cli(&["eval", "evals"]).run().expect(1).stdout;
    for words in [
        "evals/a-broken.yaml, line 3",
        "FAIL  evals/b-forbidden.yaml  score 1.000, needs 1\n      forbidden, but called: shell\n",
        "FAIL  evals/c-missing.yaml  score 0.500, needs 1\n      expected, but not called: grep\n",
        "evals/d-empty.jsonl: there is nothing to score",
        "pass  evals/deep/enough.yaml",
        "1 of 5 cases passed",
    ] {
        assert!(said.contains(words), "{words:?} is not in {said}");
    }
    let report = json!({"case": "evals/deep/enough.yaml", "passed": true, "score": 0.5, "threshold": 0.5,
        "missing": [{"name": "grep"}], "forbidden": []});
    for name in ["evals/deep/enough.yaml", "evals/deep/enough.jsonl", "evals/deep/enough"] {
        assert_eq!(
            world.cli(&["eval", name, "--json"]).run().json(),
            json!({"cases": [report], "passed": 1, "failed": 0})
        );
    }
}

#[test]
fn a_childs_calls_neither_help_nor_harm_its_parent() {
    let world = offline();
    let mut childs = call("shell", json!({}));
    childs["meta"] = json!({"skip_context": true});
    let entries = [call("subagent", json!({})), childs];
    write_case(&world, "forbids", "forbidden_tools: [shell]", &entries);
    write_case(&world, "expects", "expected_tools: [{name: shell}]", &entries);
    world.cli(&["eval", "evals/forbids.yaml"]).run().expect(0);
    world.cli(&["eval", "evals/expects.yaml"]).run().expect(1);
}

#[test]
fn having_nothing_to_score_is_no_success() {
    let world = offline();
    world.write("evals/README.md", "");
    assert!(world.cli(&["eval", "evals"]).run().expect(1).stderr.contains("there is no case in evals"));
    assert!(world.cli(&["eval", "evils"]).run().expect(2).stderr.contains("cannot read evils"));
    world.write("evals/alone.yaml", "task: go\nforbidden_tools: [shell]");
    assert!(world.cli(&["eval", "evals"]).run().expect(1).stdout.contains("cannot read evals/alone.jsonl"));
}

#[test]
fn the_shipped_cases_pass() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../evals");
    assert_eq!(offline().cli(&["eval", "--json"]).args([folder]).run().json()["passed"], 2);
}

#[test]
fn an_exported_session_passes_with_its_child_marked_and_replaces_no_file() {
    let script = Script::when("no: go", [calls("subagent", json!({"goal": "look"})), says("done")])
        .or_when("look", [calls_shell("echo seen"), says("all well")]);
    let world = World::builder(script).policy("yolo").start();
    world.prompt("no: go\n  # on").wait_for_answer();
    world.cli(&["eval", "export", "evals/tree.yaml"]).run().ok();
    assert_eq!(world.cli(&["eval", "evals", "--json"]).run().json()["passed"], 1);

    let summary = |line: &str| {
        let entry: Value = serde_json::from_str(line).unwrap();
        let said = entry["payload"].get("name").or(entry["payload"].get("role"));
        json!([entry["kind"], said, entry["meta"]["skip_context"] == true])
    };
    let expected = json!([
        ["message", "user", false],
        ["tool_call", "subagent", false],
        ["message", "user", true],
        ["tool_call", "shell", true],
        ["tool_result", null, true],
        ["message", "assistant", true],
        ["tool_result", null, false],
        ["message", "assistant", false],
    ]);
    assert_eq!(world.read("evals/tree.jsonl").lines().map(summary).collect::<Value>(), expected);

    world.write("evals/mine.yaml", "mine");
    world.cli(&["eval", "export", &world.session().id, "evals/mine.yaml"]).run().expect(1);
    assert_eq!((world.read("evals/mine.yaml"), world.exists("evals/mine.jsonl")), ("mine".to_owned(), false));
}

#[test]
fn a_live_run_works_in_a_clone_and_is_not_held_up_by_requests() {
    let question = json!({"questions": [{"question": "Which?", "options": [{"label": "a"}, {"label": "b"}]}]});
    let edits =
        calls("read_file", json!({"path": "kept"})).calls("write_file", json!({"path": "made", "content": "x"}));
    let asks = calls("ask_user", question).calls("shell", json!({"command": "true", "access": "full"}));
    let world = World::with_model([edits, asks, says("done")]);
    world.bash(
        "git init -q && echo committed > kept && git add kept && git -c user.name=a -c user.email=a@b commit -qm a",
    );
    world.write("evals/live.yaml", "task: go\nexpected_tools: [write_file, ask_user]");

    let report = world.cli(&["eval", "evals", "--live", "--json"]).run().json()["cases"][0].take();
    let told = world.model.last_request().tool_results();
    assert!(told[0].contains("committed") && told[2..].iter().all(|told| told.contains("unattended")), "{told:?}");
    assert!(report["passed"] == true && !world.exists("made"));
    let session = world.session_by_id(text(&report["session_id"])).get();
    assert!(session["status"] == "closed" && !Path::new(text(&session["workspace_path"])).exists());
}

#[test]
fn a_live_run_that_cannot_finish_fails_with_the_cause() {
    let world = World::with_model([fails(402, "Pay up")]);
    world.write("evals/live.yaml", "task: go\nforbidden_tools: [shell]");
    let cause = |more: &[&str]| world.cli(&["eval", "evals", "--live", "--json"]).args(more).run().expect(1).stdout;
    assert!(cause(&[]).contains("Pay up"));
    assert!(cause(&["--model", "openai/any"]).contains("sayso login openai"));
    world.model.set_script([stalls()]);
    assert!(cause(&["--timeout", "1s"]).contains("raise --timeout"));
    assert!(world.list("/sessions", "sessions").iter().all(|session| session["status"] == "closed"));
}
