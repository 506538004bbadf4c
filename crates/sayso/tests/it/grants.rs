//! Grants that people give with their answers, and the log of who decided what.

use sayso_testkit::*;

/// A world in which each turn of each session runs one `touch`.
fn world() -> World {
    World::with_model(
        ["touch a", "touch b", "touch c"].iter().flat_map(|c| [calls_shell(c), says("done")]).collect::<Vec<_>>(),
    )
}

/// Approves the session's next call for `scope`, and gives the grant.
fn grant(world: &World, session: &Session, scope: &str) -> Value {
    let request = session.prompt("go").wait_for_request();
    assert_eq!(request["request"]["suggested_rules"], json!(["shell(touch *)"]));
    world.answer(&request, json!({"approved": true, "scope": scope})).wait_for_answer();
    world.list("/grants", "grants").pop().unwrap()
}

#[track_caller]
fn assert_ran_by(turn: &Turn, grant: &Value) {
    assert_eq!(turn.tool_result()["outcome"], "ok");
    let by = json!({"kind": "grant", "rule": grant["rule"], "grant_id": grant["grant_id"]});
    assert_eq!(turn.events_of("tool_started")[0]["decided_by"], by);
}

#[test]
fn a_session_grant_survives_a_hard_kill_and_never_reaches_another_session() {
    let mut world = world();
    let waiting = world.new_session(json!({})).prompt("go").wait_for_request();
    let grant = grant(&world, &world.session(), "session");
    assert_eq!((&grant["scope"], &grant["granted_by"]["owner"]), (&json!("session"), &json!("local")));

    world.kill_and_restart_daemon();
    assert_ran_by(&world.prompt("again"), &grant);
    world.new_session(json!({})).prompt("go").wait_for_request();
    assert_eq!(world.reload(&waiting)["status"], "pending");
}

#[test]
fn an_always_grant_releases_what_waits_in_the_project_and_nothing_else() {
    let mut world = world();
    let in_project = world.new_session(json!({})).prompt("go");
    let released = in_project.wait_for_request();
    let elsewhere = world.new_session(json!({"repo_path": world.out()})).prompt("go").wait_for_request();
    let other_owner = world.as_caller("bea", "admin");
    let theirs = other_owner.create_session(json!({"repo_path": world.ws(), "approval_policy": "interactive"}));
    let not_theirs = theirs.prompt("go").wait_for_request();

    let grant = grant(&world, &world.session(), "always");
    assert_ran_by(&in_project, &grant);
    let released = world.reload(&released);
    assert_eq!((&released["status"], &released["resolved_by"]["kind"]), (&json!("approved"), &json!("grant")));

    world.kill_and_restart_daemon();
    assert_ran_by(&world.new_session(json!({})).prompt("go"), &grant);
    assert_eq!(world.reload(&elsewhere)["status"], "pending");
    assert_eq!(world.reload(&not_theirs)["status"], "pending");
}

#[test]
fn a_grant_covers_the_later_calls_of_the_same_reply() {
    let world = World::with_model([calls_shell("touch a").calls_shell("touch b").calls_shell("mkdir c"), says("done")]);
    let turn = world.prompt("go");
    world.answer(&turn.wait_for_request(), json!({"approved": true, "scope": "session"}));
    world.wait_for_file("b");
    let asked: Vec<Value> =
        turn.approve_all().iter().map(|asked| asked["request"]["input"]["command"].clone()).collect();
    assert_eq!(asked, ["mkdir c"]);
}

#[test]
fn a_revoked_grant_asks_again() {
    let world = world();
    let grant = grant(&world, &world.session(), "always");
    let id = text(&grant["grant_id"]);
    assert!(world.cli(&["grants"]).run().ok().contains("shell(touch *)"));
    world.cli(&["grants", "revoke", &id[..8]]).run().ok();

    assert_eq!(world.list("/grants", "grants").len(), 0);
    world.delete(&format!("/grants/{id}")).expect(404);
    world.prompt("again").wait_for_request();
}

#[test]
fn a_grant_never_beats_a_deny_rule_or_plan_mode() {
    let world = world();
    grant(&world, &world.session(), "session");
    world.write_settings("[policy]\ndeny = ['shell(touch b)']");
    assert_eq!(world.prompt("again").tool_result()["outcome"], "denied");

    world.session().update(json!({"plan_mode": true}));
    let result = world.prompt("again").tool_result();
    assert!(text(&result["output"]).contains("propose_plan"), "{result}");
    assert!(!world.exists("b") && !world.exists("c"));
}

#[test]
fn a_grant_does_not_cover_more_access_than_was_asked_for() {
    let with_network = calls("shell", json!({"command": "touch b", "access": "network"}));
    let world = World::with_model([calls_shell("touch a"), says("done"), with_network, says("done")]);
    grant(&world, &world.session(), "session");
    let request = world.prompt("again").wait_for_request();
    assert_eq!(request["request"]["suggested_rules"], json!(["shell+network(touch *)"]));
}

#[test]
fn a_rule_that_is_too_wide_or_broken_is_refused_and_the_request_waits_on() {
    let world = world();
    let request = world.prompt("go").wait_for_request();
    for (rule, told) in [("shell(*)", "too wide"), ("touch", "bad rule")] {
        let rules = json!(["shell(ls *)", rule]);
        let answered = world.resolve(&request, json!({"approved": true, "scope": "always", "rules": rules}));
        let posted = world.post("/grants", json!({"repo_path": world.ws(), "rules": rules}));
        for refusal in [answered.expect(422), posted.expect(422)] {
            assert!(text(&refusal["error"]["message"]).contains(told), "{refusal}");
        }
    }
    assert_eq!(world.reload(&request)["status"], "pending");
    assert_eq!(world.list("/grants", "grants").len(), 0);

    world
        .answer(&request, json!({"approved": true, "scope": "session", "rules": ["shell(touch b)"]}))
        .wait_for_answer();
    assert_ran_by(&world.prompt("again"), &world.list("/grants", "grants")[0]);
    world.prompt("again").wait_for_request();
}

#[test]
fn granting_a_rule_twice_stores_it_once() {
    let world = world();
    let post = || world.post("/grants", json!({"repo_path": world.ws(), "rules": ["shell(touch *)"]})).expect(201);
    assert_eq!(post(), post());
    assert_eq!(world.list("/grants", "grants").len(), 1);
}

/// Six calls, each decided in another way.
fn world_with_decisions() -> World {
    let read = calls("read_file", json!({"path": "notes"}));
    let commands = ["false", "rm notes", "touch a", "touch b", "mkdir c"].map(calls_shell);
    let script: Vec<Step> = [read].into_iter().chain(commands).chain([says("done")]).collect();
    let world = World::builder(script).settings("[policy]\nallow = ['shell(false)']\ndeny = ['shell(rm *)']").start();
    world.write("notes", "x");
    let turn = world.prompt("go");
    world.answer(&turn.wait_for_request(), json!({"approved": true, "scope": "session"}));
    world.as_caller("bea", "approver").deny(&turn.wait_for_request());
    turn.wait_for_answer();
    world
}

#[test]
fn the_log_says_of_every_call_what_came_of_it_and_who_decided() {
    let mut world = world_with_decisions();
    world.kill_and_restart_daemon();
    let decisions = world.list("/decisions?limit=2", "decisions");
    let row = |decision: &Value| {
        let by = &decision["decided_by"];
        json!([decision["input"], decision["allowed"], decision["outcome"], by["kind"], by["rule"], by["owner"]])
    };
    assert_eq!(
        decisions.iter().map(row).collect::<Vec<_>>(),
        [
            json!([{"path": "notes"}, true, "ok", "policy", "interactive", null]),
            json!([{"command": "false"}, true, "error", "rule", "shell(false)", null]),
            json!([{"command": "rm notes"}, false, "denied", "rule", "shell(rm *)", null]),
            json!([{"command": "touch a"}, true, "ok", "person", null, "local"]),
            json!([{"command": "touch b"}, true, "ok", "grant", "shell(touch *)", null]),
            json!([{"command": "mkdir c"}, false, "denied", "person", null, "bea"]),
        ]
    );
    let exported = world.cli(&["decisions", "--json"]).run().ok();
    assert_eq!(exported.lines().map(|line| line.parse().unwrap()).collect::<Vec<Value>>(), decisions);
}

#[test]
fn the_log_can_be_filtered() {
    let world = world_with_decisions();
    let all = world.list("/decisions", "decisions");
    let since = text(&all[5]["at"]);
    let from_then: Vec<usize> = (0..6).filter(|at| text(&all[*at]["at"]) >= since).collect();
    for (query, expected) in [
        ("by=rule", &[1, 2][..]),
        ("by=person&allowed=true", &[3]),
        ("person=bea", &[5]),
        ("tool=read_file", &[0]),
        ("allowed=false&limit=1", &[2, 5]),
        ("newest_first=true&limit=4", &[5, 4, 3, 2, 1, 0]),
        (&format!("since={since}"), &from_then),
        ("since=2999-01-01T00:00:00Z", &[]),
        (&format!("session_id={}", world.session().id), &[0, 1, 2, 3, 4, 5]),
        (&format!("session_id={}", world.new_session(json!({})).id), &[]),
    ] {
        let expected: Vec<Value> = expected.iter().map(|at| all[*at].clone()).collect();
        assert_eq!(world.list(&format!("/decisions?{query}"), "decisions"), expected, "{query}");
    }
    for query in ["by=nobody", "since=yesterday", "who=me"] {
        assert!(matches!(world.get(&format!("/decisions?{query}")).status, 400 | 422), "{query}");
    }
    assert_eq!(world.as_caller("cy", "member").list("/decisions", "decisions").len(), 0);
}
