//! Keeping a turn on course: steering, budgets, the todo list, pictures, and a model that goes round in circles.

use sayso_testkit::*;

/// Each scripted reply then costs $0.11.
const PRICED: &str = "model = \"anthropic/m\"\n[models.\"anthropic/m\"]\nprice = { input = 1000, output = 1000 }";
const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

fn steer(world: &World, words: &str) -> Value {
    world.post(&world.session().path("/prompt"), json!({"prompt": words, "delivery": "steer"})).expect(202)
}

fn looks_for_ever() -> Script {
    Script::by(|request| calls("glob", json!({"pattern": format!("{}", request.replies())})))
}

#[test]
fn steering_rejects_what_is_pending_and_enters_the_same_turn() {
    let world = World::with_model([calls_shell("touch a").calls_shell("touch b"), says("as you wish")]);
    let turn = world.prompt("go");
    let request = turn.wait_for_request();
    assert_eq!(steer(&world, "use make instead")["turn_id"], turn.id);
    assert_eq!(turn.wait_for_answer(), "as you wish");
    assert_eq!(world.reload(&request)["response"], json!({"approved": false, "feedback": "use make instead"}));
    assert_eq!(world.model.last_request().prompts(), ["go", "use make instead"]);
    assert!(!world.exists("a") && !world.exists("b"));
}

#[test]
fn steering_during_a_command_waits_for_its_result() {
    let command = "touch began; until [ -e go ]; do sleep 0.02; done; echo finished";
    let world = World::builder([calls_shell(command), says("noted")]).policy("yolo").start();
    let turn = world.prompt("go");
    world.wait_for_file("began");
    steer(&world, "and the docs");
    world.write("go", "");
    assert_eq!(turn.tool_result()["output"], "finished\n");
    assert_eq!(world.model.last_request().prompts(), ["go", "and the docs"]);
}

#[test]
fn steering_during_the_last_reply_keeps_the_turn_going_even_across_a_kill() {
    let gate = Gate::new();
    let mut world = World::with_model([thinks("hm").says("finished").held_at(&gate), says("that too")]);
    let turn = world.prompt("go");
    gate.wait_until_reached();
    steer(&world, "one more thing");
    world.kill_and_restart_daemon();
    gate.open();
    assert_eq!(turn.wait_for_answer(), "that too");
    assert_eq!(turn.events_of("user_message").len(), 2);
}

#[test]
fn steering_an_idle_session_is_a_prompt_and_queued_prompts_can_be_listed() {
    let world = World::with_model([stalls()]);
    assert_eq!(steer(&world, "go")["status"], "running");
    let queued = world.prompt("later");
    let listed = || world.list(&world.session().path("/turns?status=queued"), "turns");
    assert_eq!(listed(), [queued.get()]);
    queued.cancel();
    assert_eq!(listed(), [] as [Value; 0]);
    assert_eq!(world.get(&world.session().path("/result")).ok()["prompt"], "go");
}

#[test]
fn a_model_that_repeats_a_failing_call_is_warned_and_then_stopped() {
    let world = World::with_model(Script::by(|_| calls("read_file", json!({"path": "missing"}))));
    let ended = world.prompt("go").wait_for_turn_end();
    assert_eq!(
        (&ended["status"], &ended["reason"]),
        (&json!("limit"), &json!("the model repeated one failing call 5 times"))
    );
    assert!(world.model.requests()[3].body.to_string().contains("three times in a row"));
}

#[test]
fn a_failing_test_that_is_run_between_edits_is_no_loop() {
    let world = World::builder(Script::by(|request| match request.replies() {
        14 => says("done"),
        step if step % 2 == 0 => calls_shell("false"),
        step => calls("write_file", json!({"path": "a", "content": step.to_string()})),
    }))
    .policy("yolo")
    .start();
    assert_eq!(world.prompt("go").wait_for_answer(), "done");
}

#[test]
fn the_todo_list_reaches_clients_unasked() {
    let todos = json!([{"content": "read", "status": "completed"}, {"content": "fix", "status": "in_progress"}]);
    let world = World::with_model([calls("todo", json!({"todos": todos})), says("done")]);
    let turn = world.prompt("go");
    assert_eq!(turn.tool_result()["outcome"], "ok");
    assert_eq!(turn.events_of("todos_changed")[0]["todos"], todos);
}

#[test]
fn a_prompts_picture_reaches_the_model_and_a_bad_one_is_refused_first() {
    let world = World::with_model([says("a pixel")]);
    let send = |media_type, data| {
        world.post(
            &world.session().path("/prompt"),
            json!({"prompt": "see", "images": [{"media_type": media_type, "data": data}]}),
        )
    };
    for (media_type, data) in [("image/bmp", PIXEL), ("image/jpeg", PIXEL), ("image/png", "not base64!")] {
        assert_eq!(send(media_type, data).expect(422)["error"]["code"], "bad_image");
    }
    let turn = world.session().turn_by_id(text(&send("image/png", PIXEL).expect(202)["turn_id"]));
    turn.wait_for_answer();
    assert_eq!(turn.events_of("user_message")[0]["images"], json!([{"media_type": "image/png", "bytes": 70}]));
    let images_at = |seq: &Value| world.get(&world.session().path(&format!("/images?seq={seq}")));
    let kept = images_at(&turn.events_of("user_message")[0]["seq"]).ok();
    assert_eq!(kept["images"], json!([{"media_type": "image/png", "data": PIXEL}]));
    assert_eq!(images_at(&json!(1)).ok()["images"], json!([]));
    for missing in [0, 9999, u64::MAX] {
        assert_eq!(images_at(&json!(missing)).status, 404, "{missing}");
    }
    assert!(world.model.requests()[0].body.to_string().contains(PIXEL));
}

#[test]
fn at_its_budget_a_session_asks_whether_to_go_on() {
    let mut world = World::builder(looks_for_ever()).settings(PRICED).start();
    let session = world.new_session(json!({"budget_usd": 0.2}));
    let turn = session.prompt("go");
    let first = turn.wait_for_request();
    assert_eq!((&first["request"]["tool"], &first["tool_call_id"]), (&json!("budget"), &Value::Null));
    world.kill_and_restart_daemon();
    assert_eq!(world.model.requests().len(), 2);

    world.resolve(&first, json!({"approved": true, "input": {"budget_usd": 0.1}})).expect(422);
    world.approve(&first);
    let second = turn.wait_for_request();
    assert_eq!(
        (world.model.requests().len(), &session.get()["budget_usd"]),
        (4, &first["request"]["input"]["budget_usd"])
    );
    session.update(json!({"budget_usd": 0.5}));
    assert_eq!(world.reload(&second)["status"], "approved");

    assert_eq!(world.deny(&turn.wait_for_request()).wait_for_turn_end()["status"], "limit");
    session.prompt("more").wait_for_request();
    assert_eq!(world.model.requests().len(), 5);
}

#[test]
fn subagents_share_what_is_left_of_the_budget() {
    let split = calls("subagent", json!({"goal": "part"})).calls("subagent", json!({"goal": "part"}));
    let world = World::builder(Script::when("go", [split]).or_when("part", looks_for_ever())).settings(PRICED).start();
    let turn = world.new_session(json!({"budget_usd": 0.5})).prompt("go");
    assert_eq!(turn.wait_for_request()["request"]["tool"], "budget");
    assert!(turn.events_of("tool_result").iter().all(|result| text(&result["output"]).contains("budget")));
    assert_eq!(world.model.requests().len(), 5);
}

#[test]
fn a_budget_that_could_not_be_kept_is_refused() {
    let world = World::builder([says("ok")]).settings(PRICED).start();
    let unpriced = world.post("/sessions", json!({"model": "anthropic/unheard-of", "budget_usd": 1}));
    assert_eq!(unpriced.expect(422)["error"]["code"], "no_price");
    world.post("/sessions", json!({"budget_usd": 0})).expect(422);
    let session = world.new_session(json!({"budget_usd": 1}));
    world.patch(&session.path(""), json!({"model": "anthropic/unheard-of"})).expect(422);
}
