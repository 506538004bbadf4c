//! Requests for a person: the three kinds, their answers, and who wins.

use std::sync::Barrier;
use std::thread;

use sayso_testkit::*;

fn asks_to_count() -> World {
    World::with_model([calls_shell("echo x >> runs"), says("done")])
}

fn asks_two_questions() -> World {
    let questions = json!([
        {"question": "Which store?", "options": [{"label": "SQLite", "description": "one file"}, {"label": "Postgres"}]},
        {"question": "Which extras?", "multi_select": true},
    ]);
    World::with_model([calls("ask_user", json!({"questions": questions})), says("done")])
}

#[test]
fn an_approval_runs_the_command_and_says_who_gave_it() {
    let world = asks_to_count();
    let turn = world.prompt("go");
    let request = turn.wait_for_request();
    assert_eq!(request["kind"], "permission");
    assert_eq!(request["request"]["input"], json!({"command": "echo x >> runs"}));
    assert_eq!(
        (&world.session().get()["status"], &world.session().get()["pending"]),
        (&json!("needs_input"), &json!(1))
    );
    assert!(!world.exists("runs"));

    let resolved = world.resolve(&request, json!({"approved": true})).expect(200);
    assert_eq!(resolved["status"], "approved");
    assert_eq!(resolved["response"], json!({"approved": true}));
    assert_eq!(resolved["resolved_by"], json!({"kind": "person", "owner": "local", "token_id": "local"}));
    assert_eq!(turn.wait_for_answer(), "done");
    assert_eq!(turn.events_of("tool_started")[0]["decided_by"], resolved["resolved_by"]);
    assert_eq!(world.read("runs"), "x\n");
}

#[test]
fn an_answer_sent_the_instant_the_event_arrives_is_taken_while_commits_are_slow() {
    let mut script: Vec<Step> = (0..10).map(|_| calls_shell("echo x >> runs")).collect();
    script.push(says("done"));
    let world = World::builder(script).on_postgres(false).start();
    let mut feed = world.stream("/events");
    let turn = world.prompt("go");
    let database = rusqlite::Connection::open(world.home().join("sayso.db")).unwrap();
    database.busy_timeout(PATIENCE).unwrap();
    let (finished, is_finished) = std::sync::mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let goes_on = |millis| {
                is_finished.recv_timeout(std::time::Duration::from_millis(millis))
                    == Err(std::sync::mpsc::RecvTimeoutError::Timeout)
            };
            while goes_on(15) {
                database.execute_batch("BEGIN IMMEDIATE").unwrap();
                goes_on(20);
                database.execute_batch("ROLLBACK").unwrap();
            }
        });
        for _ in 0..10 {
            world.approve(&feed.wait_for("interaction_requested")["interaction"]);
        }
        drop(finished);
    });
    turn.wait_for_answer();
    assert_eq!(world.read("runs").lines().count(), 10);
}

#[test]
fn of_twenty_answers_at_once_one_wins_and_the_rest_are_told_who() {
    let world = asks_to_count();
    let turn = world.prompt("go");
    let request = turn.wait_for_request();
    let clients: Vec<Client> = (0..20).map(|number| world.as_caller(&format!("p{number}"), "approver")).collect();
    let together = Barrier::new(clients.len());
    let replies: Vec<Response> = thread::scope(|scope| {
        let answers = clients.iter().enumerate().map(|(number, client)| {
            let (together, request) = (&together, &request);
            scope.spawn(move || {
                together.wait();
                client.resolve(request, json!({"approved": number % 2 == 0}))
            })
        });
        answers.collect::<Vec<_>>().into_iter().map(|answer| answer.join().unwrap()).collect()
    });

    let (winners, losers): (Vec<_>, Vec<_>) = replies.into_iter().partition(|reply| reply.status == 200);
    assert_eq!(winners.len(), 1);
    for loser in losers {
        let body = loser.expect(409);
        assert_eq!(body["error"]["code"], "already_resolved");
        assert_eq!(body["interaction"], winners[0].json);
    }
    turn.wait_for_answer();
    assert_eq!(turn.events_of("interaction_resolved").len(), 1);
    assert_eq!(world.exists("runs"), winners[0].json["status"] == "approved");
}

#[test]
fn only_the_winner_repeating_the_same_answer_gets_a_success() {
    let world = asks_to_count();
    let request = world.prompt("go").wait_for_request();
    world.approve(&request).wait_for_answer();
    world.resolve(&request, json!({"approved": true})).expect(200);
    world.resolve(&request, json!({"approved": false})).expect(409);
    world.as_caller("local", "admin").resolve(&request, json!({"approved": true})).expect(409);
    assert_eq!(world.read("runs"), "x\n");
}

#[test]
fn an_answer_through_another_session_changes_nothing() {
    let world = asks_to_count();
    let request = world.prompt("go").wait_for_request();
    let answer = json!({"request_id": request["interaction_id"], "approved": true});
    world.post(&world.new_session(json!({})).path("/approve"), answer.clone()).expect(404);
    world.post(&world.session().path("/approve"), json!({"request_id": "nothing", "approved": true})).expect(404);
    assert_eq!(world.reload(&request), request);
    assert_eq!(world.post(&world.session().path("/approve"), answer).expect(200)["status"], "approved");
}

#[test]
fn an_answer_that_does_not_fit_is_refused_and_the_request_waits_on() {
    let world = asks_to_count();
    let request = world.prompt("go").wait_for_request();
    for (answer, cause) in [
        (json!({}), "`approved`"),
        (json!({"approved": "yes"}), "approved: invalid type"),
        (json!({"aproved": true}), "unknown field `aproved`"),
        (json!({"approved": true, "stop": true}), "`stop` goes only with a rejection"),
        (json!({"approved": true, "answers": [["a"]]}), "`answers`"),
        (json!({"approved": false, "scope": "always"}), "`scope`"),
        (json!({"approved": true, "rules": ["shell(ls)"]}), "`rules`"),
        (json!({"approved": true, "input": {"cmd": "ls"}}), "missing field `command`"),
        (json!({"approved": false, "feedback": "x".repeat(40_000)}), "32768 bytes"),
    ] {
        let error = world.resolve(&request, answer).expect(422);
        assert!(text(&error["error"]["message"]).contains(cause), "{error}");
    }
    assert_eq!(world.reload(&request), request);
}

#[test]
fn a_rejection_takes_its_feedback_to_the_model_and_the_turn_goes_on() {
    let world = asks_to_count();
    let request = world.prompt("go").wait_for_request();
    let turn = world.answer(&request, json!({"approved": false, "feedback": "use the Makefile"}));
    assert_eq!(turn.wait_for_answer(), "done");
    assert_eq!(turn.tool_result()["outcome"], "denied");
    assert!(world.model.last_request().last_tool_result().contains("use the Makefile"));
    assert!(!world.exists("runs"));
}

#[test]
fn a_rejection_with_stop_ends_the_turn_and_the_session_takes_the_next() {
    let world = World::with_model([calls_shell("touch a").calls_shell("touch b"), says("next")]);
    let request = world.prompt("go").wait_for_request();
    let turn = world.answer(&request, json!({"approved": false, "stop": true}));
    assert_eq!(turn.wait_for_turn_end()["status"], "cancelled");
    let outcomes: Vec<Value> = turn.tool_results().iter().map(|result| result["outcome"].clone()).collect();
    assert_eq!(outcomes, ["denied", "cancelled"]);
    assert_eq!(world.model.requests().len(), 1);
    assert_eq!(world.prompt("again").wait_for_answer(), "next");
}

#[test]
fn edited_input_runs_instead_and_the_model_is_told() {
    let world = asks_to_count();
    let request = world.prompt("go").wait_for_request();
    let edited = json!({"command": "echo edited >> runs"});
    let turn = world.answer(&request, json!({"approved": true, "input": edited, "feedback": "mind the name"}));
    turn.wait_for_answer();
    assert_eq!(world.read("runs"), "edited\n");
    assert_eq!(turn.events_of("tool_started")[0]["input"], edited);
    let sent = world.model.last_request().body.to_string();
    assert!(sent.contains("echo edited") && sent.contains("mind the name"), "{sent}");
}

#[test]
fn answers_reach_the_model_beside_their_questions() {
    let world = asks_two_questions();
    let request = world.prompt("go").wait_for_request();
    assert_eq!(request["request"]["questions"][0]["options"][1], json!({"label": "Postgres", "description": ""}));
    world.resolve(&request, json!({"approved": true})).expect(422);
    world.resolve(&request, json!({"answers": [["SQLite"]]})).expect(422);
    world.answer(&request, json!({"answers": [["SQLite"], ["tls", "my own idea"]]})).wait_for_answer();
    assert_eq!(world.reload(&request)["status"], "answered");
    let told = world.model.last_request().last_tool_result();
    assert!(told.contains("Q: Which store?\nA: SQLite\nQ: Which extras?\nA: tls; my own idea"), "{told}");
}

#[test]
fn a_question_can_be_declined() {
    let world = asks_two_questions();
    let request = world.prompt("go").wait_for_request();
    assert_eq!(world.deny(&request).tool_result()["outcome"], "denied");
    assert_eq!(world.reload(&request)["status"], "rejected");
}

#[test]
fn plan_mode_is_read_only_until_a_plan_is_approved() {
    let write = || calls("write_file", json!({"path": "new", "content": "x"}));
    let plan = |plan| calls("propose_plan", json!({"plan": plan}));
    let world = World::with_model([
        write().calls_shell("touch new").calls("glob", json!({"pattern": "*"})),
        plan("first"),
        write(),
        plan("second"),
        write(),
        says("done"),
    ]);
    let session = world.new_session(json!({"plan_mode": true, "approval_policy": "yolo"}));
    let turn = session.prompt("go");
    let first = turn.wait_for_request();
    assert_eq!((&first["kind"], &first["request"]), (&json!("plan_approval"), &json!({"plan": "first"})));
    assert!(world.model.requests()[0].body.to_string().contains("Plan mode is on"));
    world.answer(&first, json!({"approved": false, "feedback": "smaller"}));

    let second = turn.wait_for_request();
    assert_eq!(session.get()["plan_mode"], true);
    assert!(!world.exists("new"));
    world.answer(&second, json!({"approved": true, "approval_policy": "auto"}));
    let outcomes: Vec<Value> = turn.tool_results().iter().map(|result| result["outcome"].clone()).collect();
    assert_eq!(outcomes, ["denied", "denied", "ok", "denied", "denied", "ok", "ok"]);
    assert_eq!((&session.get()["plan_mode"], &session.get()["approval_policy"]), (&json!(false), &json!("auto")));
}

#[test]
fn each_policy_asks_about_what_it_says() {
    let world = World::with_model([
        calls("read_file", json!({"path": "in"}))
            .calls("read_file", json!({"path": "../out/side"}))
            .calls("write_file", json!({"path": "in", "content": "new"}))
            .calls_shell("true"),
        says("done"),
    ]);
    world.write("../out/side", "text");
    for (policy, isolation, asked) in [
        ("interactive", "sandbox", &["read_file", "write_file", "shell"][..]),
        ("auto", "none", &["read_file", "shell"]),
        ("yolo", "none", &[]),
    ] {
        world.write("in", "old");
        let turn = world.new_session(json!({"approval_policy": policy, "isolation": isolation})).prompt("go");
        let tools: Vec<Value> = turn.approve_all().iter().map(|request| request["request"]["tool"].clone()).collect();
        assert_eq!(tools, asked, "{policy}");
        assert!(turn.tool_results().iter().all(|result| result["outcome"] == "ok"), "{policy}");
    }
}

#[test]
fn a_change_of_policy_applies_to_a_request_that_waits() {
    let world = asks_to_count();
    let turn = world.prompt("go");
    let request = turn.wait_for_request();
    world.session().update(json!({"approval_policy": "yolo"}));
    turn.wait_for_answer();
    assert_eq!(world.reload(&request)["resolved_by"]["kind"], "policy");
    assert_eq!(world.read("runs"), "x\n");
}

#[test]
fn a_timeout_counts_as_a_rejection_and_never_comes_back() {
    let mut world = asks_to_count();
    let turn = world.new_session(json!({"approval_timeout_seconds": 1})).prompt("go");
    let request = turn.wait_for_event("interaction_requested")["interaction"].clone();
    assert!(text(&request["expires_at"]) > text(&request["created_at"]));
    world.kill_and_restart_daemon();

    assert_eq!(turn.wait_for_answer(), "done");
    assert_eq!(turn.tool_result()["outcome"], "denied");
    let late = world.resolve(&request, json!({"approved": true})).expect(409);
    assert_eq!(
        (&late["interaction"]["status"], &late["interaction"]["resolved_by"]),
        (&json!("timed_out"), &json!({"kind": "timeout"}))
    );
    world.kill_and_restart_daemon();
    assert_eq!(world.stream("/events").next_event()["interactions"], json!([]));
    assert!(!world.exists("runs"));
}

#[test]
fn a_late_cancel_does_not_touch_the_next_turn() {
    let world = World::with_model([says("one"), calls_shell("true"), says("two")]);
    let first = world.prompt("first");
    first.wait_for_answer();
    assert_eq!(world.session().cancel()["turn_ids"], json!([]));
    let second = world.prompt("second");
    let request = second.wait_for_request();
    assert_eq!(first.cancel()["turn_ids"], json!([]));
    assert_eq!(world.approve(&request).wait_for_answer(), "two");
}

#[test]
fn prompts_queue_durably_and_each_can_be_cancelled_alone() {
    let mut world = World::with_model([calls_shell("true"), says("one"), says("three")]);
    let request = world.prompt("first").wait_for_request();
    let (second, third) = (world.prompt("second"), world.prompt("third"));
    assert_eq!((&third.get()["status"], &third.get()["prompt"]), (&json!("queued"), &json!("third")));
    assert_eq!(second.cancel()["turn_ids"], json!([second.id]));
    world.kill_and_restart_daemon();

    world.approve(&request);
    assert_eq!(third.wait_for_answer(), "three");
    let turns = world.list(&world.session().path("/turns?limit=2"), "turns");
    let statuses: Vec<&str> = turns.iter().map(|turn| text(&turn["status"])).collect();
    assert_eq!(statuses, ["completed", "cancelled", "completed"]);
    assert_eq!(world.get(&world.session().path("/result")).ok(), turns[2]);
    assert_eq!(turns[0]["usage"]["input_tokens"], 2 * INPUT_TOKENS);
    assert_eq!(world.session().get()["usage"]["output_tokens"], 3 * OUTPUT_TOKENS);
}

#[test]
fn closing_a_session_cancels_its_request_and_its_queue() {
    let world = asks_to_count();
    let request = world.prompt("go").wait_for_request();
    let queued = world.prompt("later");
    assert_eq!(world.session().close()["status"], "closed");
    assert_eq!(world.reload(&request)["status"], "cancelled");
    assert_eq!(queued.get()["status"], "cancelled");
    world.resolve(&request, json!({"approved": true})).expect(409);
    let refusal = world.post(&world.session().path("/prompt"), json!({"prompt": "more"})).expect(409);
    assert_eq!(refusal["error"]["code"], "session_closed");
    assert_eq!(world.session().close()["status"], "closed");
}

#[test]
fn an_approval_does_not_cover_a_later_call_with_the_same_id() {
    let call = || calls_shell("echo x >> runs").with_call_id("call_0");
    for api in Api::BOTH {
        let world = World::builder([call(), says("one"), call(), says("two")]).api(api).start();
        let first = world.prompt("first").wait_for_request();
        world.approve(&first).wait_for_answer();
        let second = world.prompt("second").wait_for_request();
        assert_ne!(second["tool_call_id"], first["tool_call_id"]);
        assert_eq!(world.deny(&second).wait_for_answer(), "two");
        assert_eq!(world.read("runs"), "x\n");
    }
}

#[test]
fn json_too_deep_to_be_read_back_is_never_stored() {
    let nested = |depth| format!(r#"{{"command": "true", "description": {}{}}}"#, "[".repeat(depth), "]".repeat(depth));
    let script = [calls_raw("shell", &nested(124)), calls_raw("shell", &nested(60)), says("done")];
    let mut world = World::builder(script).api(Api::OpenAi).start();
    let turn = world.prompt("go");
    let request = turn.wait_for_request();
    assert!(world.model.last_request().last_tool_result().contains("64 levels deep"));
    world.resolve(&request, json!({"approved": true, "input": nested(120).parse::<Value>().unwrap()})).expect(422);
    world.kill_and_restart_daemon();
    assert_eq!(world.approve(&request).wait_for_answer(), "done");
}

#[test]
fn a_request_shows_no_diff_of_a_file_that_may_not_be_read() {
    let write = calls("write_file", json!({"path": ".env", "content": "new"}));
    let world = World::builder([write]).settings("[policy]\ndeny = [\"read(**/.env)\"]").start();
    world.write(".env", "SECRET=1\n");
    assert!(!world.prompt("go").wait_for_request().to_string().contains("SECRET"));
}
