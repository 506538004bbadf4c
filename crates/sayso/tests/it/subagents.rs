//! Subagents: side by side, heard at the root, never above their parent, and collected exactly once.

use sayso_testkit::*;

fn delegates(goals: &[&str]) -> Step {
    goals.iter().fold(says("Splitting."), |step, goal| step.calls("subagent", json!({"goal": goal})))
}

fn child_counts(name: &str) -> [Step; 2] {
    [calls_shell(format!("echo x >> {name}")), says(format!("{name} is done"))]
}

fn three_children() -> Script {
    let root = Script::when("go", [delegates(&["one", "two", "three"]), says("all done")]);
    ["one", "two", "three"].iter().fold(root, |script, name| script.or_when(name, child_counts(name)))
}

fn grandchild(steps: impl Into<Script>) -> Script {
    Script::when("go", [delegates(&["middle"]), says("all done")])
        .or_when("middle", [delegates(&["bottom"]), says("middle is done")])
        .or_when("bottom", steps)
}

fn children(world: &World, parent: &str) -> Vec<Value> {
    world.list(&format!("/sessions?parent_id={parent}"), "sessions")
}

#[test]
fn three_subagents_wait_everything_is_killed_and_the_parent_gets_each_result_once() {
    let mut world = World::with_model(three_children());
    let turn = world.prompt("go");
    wait_until("all three to ask", || world.pending().len() == 3);
    let requests = world.pending();
    assert_eq!(
        (&world.session().get()["status"], &world.session().get()["pending"]),
        (&json!("needs_input"), &json!(3))
    );
    world.kill_daemon();
    world.kill_executor();
    world.start_daemon();

    assert_eq!(world.pending(), requests);
    requests.iter().for_each(|request| drop(world.approve(request)));
    assert_eq!(turn.wait_for_answer(), "all done");
    assert_eq!(world.model.last_request().tool_results(), ["one is done", "two is done", "three is done"]);
    assert_eq!(["one", "two", "three"].map(|name| world.read(name)), ["x\n"; 3]);
    assert!(children(&world, &world.session().id).iter().all(|child| child["status"] == "closed"));
    assert_eq!(turn.get()["usage"]["output_tokens"], 8 * OUTPUT_TOKENS);
    assert_eq!(world.stream("/events").next_event()["usage"]["output_tokens"], 8 * OUTPUT_TOKENS);
}

#[test]
fn a_grandchilds_request_is_in_the_inbox_once_and_on_the_roots_stream() {
    let world = World::with_model(grandchild(child_counts("bottom")));
    let (mut stream, mut feed) = (world.session().stream(), world.stream("/events"));
    let turn = world.prompt("go");
    let request = stream.wait_for("interaction_requested")["interaction"].clone();
    let middle = text(&turn.events_of("tool_started")[0]["child_session_id"]).to_owned();
    assert_eq!(request["session_id"], children(&world, &middle)[0]["session_id"]);
    assert_eq!(world.pending(), std::slice::from_ref(&request));

    world
        .post(&world.session().path("/approve"), json!({"request_id": request["interaction_id"], "approved": true}))
        .ok();
    assert_eq!(stream.wait_for("interaction_resolved")["interaction"], world.reload(&request));
    turn.wait_for_answer();
    let items =
        feed.read_until("the end", |item| item["session"]["status"] == "idle" && item["session_id"] == turn.session.id);
    assert_eq!(items.iter().filter(|item| item["interaction"].is_object()).count(), 2);
    assert_eq!(world.list("/sessions?top_level=true", "sessions").len(), 1);
}

#[test]
fn a_cancel_reaches_the_whole_tree() {
    let world = World::builder(grandchild([calls_shell("touch began; sleep 300")])).policy("yolo").start();
    let turn = world.prompt("go");
    world.wait_for_file("began");
    turn.cancel();
    assert_eq!(turn.wait_for_turn_end()["status"], "cancelled");
    assert_eq!(turn.tool_result()["outcome"], "interrupted");
    assert_eq!(world.list("/sessions?status=closed", "sessions").len(), 2);
    assert_eq!(world.get("/status").ok()["executors"][0]["running_calls"], 0);
}

#[test]
fn cancelling_one_child_leaves_its_siblings_and_its_parent_going() {
    let world = World::with_model(three_children());
    let turn = world.prompt("go");
    wait_until("all three to ask", || world.pending().len() == 3);
    world.session_by_id(text(&world.pending()[0]["session_id"])).cancel();
    world.pending().iter().for_each(|request| drop(world.approve(request)));
    assert_eq!(turn.wait_for_answer(), "all done");
    assert_eq!(turn.tool_results().iter().filter(|result| result["outcome"] == "ok").count(), 2);
}

#[test]
fn a_child_has_no_more_rights_than_its_parent_and_loses_them_with_it() {
    let plan = calls("propose_plan", json!({"plan": "let me"}));
    let world = World::with_model(grandchild([calls_shell("touch made"), plan, says("stuck")]));
    let turn = world.prompt("go");
    let request = wait_for("the request", || world.pending().pop());
    let child = world.session_by_id(text(&request["session_id"]));
    for (method, rest, body) in [
        ("PATCH", "", json!({"approval_policy": "yolo"})),
        ("POST", "/prompt", json!({"prompt": "more"})),
        ("POST", "/checkpoints", json!({})),
        ("DELETE", "", json!({})),
    ] {
        assert_eq!(world.call(method, &child.path(rest)).json(body).send().expect(409)["error"]["code"], "subagent");
    }
    world.session().update(json!({"plan_mode": true}));
    turn.wait_for_answer();
    let outcomes: Vec<Value> = child.events_of("tool_result").iter().map(|result| result["outcome"].clone()).collect();
    assert_eq!(outcomes, ["denied", "error"]);
    assert!(!world.exists("made"));
}

#[test]
fn a_session_grant_covers_the_whole_tree() {
    let same = [calls_shell("touch made"), says("made")];
    let world = World::with_model(
        Script::when("go", [delegates(&["part", "part"]), calls_shell("touch made"), says("done")])
            .or_when("part", same),
    );
    let turn = world.prompt("go");
    wait_until("both to ask", || world.pending().len() == 2);
    world.answer(&world.pending()[0], json!({"approved": true, "scope": "session"}));
    assert_eq!(turn.wait_for_answer(), "done");
    let decisions = world.list(&format!("/decisions?session_id={}&tool=shell", turn.session.id), "decisions");
    let deciders: Vec<&str> = decisions.iter().map(|decision| text(&decision["decided_by"]["kind"])).collect();
    assert_eq!(deciders.iter().filter(|kind| **kind == "grant").count(), 2, "{deciders:?}");
    let child = world.list(&format!("/sessions?parent_id={}", turn.session.id), "sessions").remove(0);
    assert_eq!(world.list(&format!("/grants?session_id={}", text(&child["session_id"])), "grants").len(), 1);
}

#[test]
fn depth_and_number_are_limited() {
    let script = Script::when("go", [delegates(&["part"; 4]), says("done")])
        .or_when("part", [delegates(&["deeper"]), calls_shell("true"), says("ok")]);
    let world =
        World::builder(script).settings("[subagents]\nmax_depth = 1\nmax_at_once = 2\nmax_per_turn = 3").start();
    let turn = world.prompt("go");
    wait_until("two to ask", || world.pending().len() == 2);
    assert_eq!(children(&world, &turn.session.id).len(), 2);
    let childs_request = world.model.last_request();
    assert!(
        childs_request.last_tool_result().contains("at most 1 deep")
            && !childs_request.body["tools"].to_string().contains("\"subagent\"")
    );
    for _ in 0..3 {
        world.approve(&wait_for("a request", || world.pending().pop()));
    }
    assert!(text(&turn.tool_results()[3]["output"]).contains("at most 3 subagents"));
}

#[test]
fn a_child_that_fails_is_an_error_for_its_parent_and_no_more() {
    let world = World::with_model(
        Script::when("go", [delegates(&["part"]), says("coped")]).or_when("part", [fails(402, "pay up")]),
    );
    let turn = world.prompt("go");
    assert_eq!(turn.wait_for_answer(), "coped");
    assert!(text(&turn.tool_result()["output"]).contains("pay up"));
    assert_eq!(turn.events_of("error"), [] as [Value; 0]);
}

#[test]
fn purging_a_session_erases_its_subagents() {
    let world = World::with_model(grandchild([says("ok")]));
    world.prompt("go").wait_for_answer();
    world.delete(&world.session().path("?purge=true")).ok();
    assert_eq!(world.list("/sessions", "sessions"), [] as [Value; 0]);
}
