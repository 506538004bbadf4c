//! When a notification goes out, to whom, and that nothing loses it.

mod push;
mod targets;

use sayso_testkit::*;

const LONG: u32 = 3600;

fn target(kind: &str, url: &str, after_seconds: u32, more: &str) -> String {
    format!("[[notify]]\nkind = '{kind}'\nurl = '{url}'\nafter_seconds = {after_seconds}\n{more}\n")
}

fn asks() -> [Step; 2] {
    [calls_shell("touch made"), says("All made.")]
}

/// Runs a statement that must give a number, on whichever database the world has.
pub fn number_from(world: &World, statement: &str) -> i64 {
    if let Some(postgres) = world.postgres() {
        return postgres.sql(statement).lines().next().unwrap().parse().unwrap();
    }
    let database = rusqlite::Connection::open(world.home().join("sayso.db")).unwrap();
    database.query_row(statement, [], |row| row.get(0)).unwrap()
}

/// How each target stands, by one of its fields.
fn standings(world: &World, field: &str) -> Value {
    world.get("/notify/targets").ok()["targets"]
        .as_array()
        .unwrap()
        .iter()
        .map(|target| target[field].clone())
        .collect()
}

#[track_caller]
fn wait_until_all_is_sent(world: &World) {
    wait_until("the outbox to empty", || {
        standings(world, "waiting").as_array().unwrap().iter().all(|count| count == 0)
    });
}

#[test]
fn a_request_and_a_turns_end_arrive_as_their_events_with_links() {
    let hook = Receiver::start();
    let settings =
        target("webhook", &hook.url("/hook"), 0, "") + "[server]\npublic_url = 'https://box.example.net/sayso/'";
    let world = World::builder(asks()).settings(&settings).start();
    let turn = world.prompt("go");
    let request = turn.wait_for_request();
    let mut expected = turn.wait_for_event("interaction_requested");
    expected["url"] =
        format!("https://box.example.net/sayso/ui/#/interactions/{}", text(&request["interaction_id"])).into();
    assert_eq!(hook.wait_for("/hook", 1).json(), expected);

    let mut expected = world.approve(&request).wait_for_turn_end();
    expected["url"] = format!("https://box.example.net/sayso/ui/#/sessions/{}", turn.session.id).into();
    assert_eq!(hook.wait_for("/hook", 2).json(), expected);
    wait_until_all_is_sent(&world);
    let [first, second] = &hook.received("/hook")[..] else { panic!("not two") };
    assert_ne!(first.header("webhook-id"), second.header("webhook-id"));
}

#[test]
fn a_notification_survives_a_kill_between_commit_and_send() {
    let hook = Receiver::start();
    let mut world = World::builder(asks()).settings(&target("webhook", &hook.url("/hook"), LONG, "")).start();
    let request = world.prompt("go").wait_for_request();
    world.kill_daemon();
    assert!(hook.received("/hook").is_empty());
    // The hour passes while the daemon is dead.
    number_from(&world, "UPDATE outbox SET due_at = due_at - 3600000 RETURNING seq");
    world.start_daemon();
    assert_eq!(hook.wait_for("/hook", 1).json()["interaction"], request);
}

#[test]
fn the_very_first_commit_of_a_new_daemon_is_notified() {
    let hook = Receiver::start();
    let script = [calls_shell("touch began; until [ -e go ]; do sleep 0.02; done; touch ended")];
    let mut world =
        World::builder(script).policy("yolo").settings(&target("webhook", &hook.url("/hook"), 0, "")).start();
    // With one step, the result that the executor brings as it attaches ends the turn in the same commit.
    world.new_session(json!({"max_steps": 1})).prompt("go");
    world.wait_for_file("began");
    world.kill_daemon();
    world.write("go", "");
    world.wait_for_file("ended");
    world.start_daemon();
    assert_eq!(hook.wait_for("/hook", 1).json()["status"], "limit");
}

#[test]
fn one_that_was_being_sent_at_a_kill_is_sent_again_under_its_id() {
    let hook = Receiver::start();
    hook.never_answer();
    let mut world = World::builder(asks()).settings(&target("webhook", &hook.url("/hook"), 0, "")).start();
    world.prompt("go");
    let first = hook.wait_for("/hook", 1);
    world.kill_daemon();
    hook.answer(200);
    world.start_daemon();
    assert_eq!(hook.wait_for("/hook", 2).header("webhook-id"), first.header("webhook-id"));
}

#[test]
fn a_refused_one_is_tried_again_and_the_failure_shows_until_it_arrives() {
    let hook = Receiver::start();
    hook.answer(307);
    let world = World::builder(asks()).settings(&target("webhook", &hook.url("/secret-path"), 0, "")).start();
    world.prompt("go");
    let (first, second) = (hook.wait_for("/secret-path", 1), hook.wait_for("/secret-path", 2));
    assert_eq!((first.header("webhook-id"), &first.bytes), (second.header("webhook-id"), &second.bytes));
    for told in [world.cli(&["doctor"]).run().stdout, world.cli(&["notify", "list"]).run().ok(), world.logs()] {
        assert!(told.contains("307 Temporary Redirect") && !told.contains("secret-path"), "{told}");
    }
    hook.answer(204);
    wait_until("the failure to clear", || standings(&world, "error") == json!([null]));
    assert_eq!((standings(&world, "waiting"), hook.received("/moved").len()), (json!([0]), 0));
}

#[test]
fn a_target_that_is_back_gets_what_piled_up_unless_that_is_a_day_old() {
    let hook = Receiver::start();
    let mut world = World::builder([says("done")]).settings(&target("webhook", &hook.url("/hook"), LONG, "")).start();
    let [stale, recent] = ["stale", "recent"].map(|prompt| world.prompt(prompt).wait_for_turn_end());
    world.terminate_daemon();
    number_from(&world, "UPDATE outbox SET attempts = 12 RETURNING seq");
    number_from(
        &world,
        &format!("UPDATE events SET at = at - 2 * 86400000 WHERE seq = {} RETURNING seq", stale["seq"]),
    );
    world.start_daemon();

    world.cli(&["notify", "test"]).run().ok();
    // Any change has the outbox looked at, which would otherwise take up to a minute.
    world.session().update(json!({"title": "renamed"}));
    wait_until_all_is_sent(&world);
    let [_test, caught_up] = &hook.received("/hook")[..] else { panic!("not two") };
    assert_eq!(caught_up.json()["turn_id"], recent["turn_id"]);
    assert!(world.logs().contains("given up"));
}

#[test]
fn a_dead_target_holds_up_no_turn_and_no_other_target() {
    let (dead, live) = (Receiver::start(), Receiver::start());
    dead.never_answer();
    let settings = target("webhook", &dead.url("/hook"), 0, "") + &target("webhook", &live.url("/hook"), 0, "");
    let world = World::builder([says("done")]).settings(&settings).start();
    // In one queue with the dead one's, these would take longer than a test waits.
    for _ in 0..10 {
        world.prompt("go").wait_for_answer();
    }
    live.wait_for("/hook", 10);
    assert_eq!(
        (standings(&world, "name"), &standings(&world, "waiting")[0]),
        (json!(["webhook", "webhook-2"]), &json!(10))
    );
}

#[test]
fn nothing_is_sent_of_a_request_that_is_answered_first_or_a_turn_that_is_cancelled() {
    let hook = Receiver::start();
    let world = World::builder(asks()).settings(&target("webhook", &hook.url("/hook"), LONG, "")).start();
    let request = world.prompt("go").wait_for_request();
    assert_eq!(standings(&world, "waiting"), json!([1]));
    world.answer(&request, json!({"approved": false, "stop": true})).wait_for_turn_end();
    assert_eq!(standings(&world, "waiting"), json!([0]));
}

#[test]
fn a_turns_end_is_quiet_only_if_its_owner_watches_it() {
    let hook = Receiver::start();
    let world = World::builder([says("done")]).settings(&target("webhook", &hook.url("/hook"), LONG, "")).start();
    let session = world.session();
    let mut bystanders = [
        world.stream(&session.path("/events?watching=false")),
        world.as_caller("on-call", "approver").stream(&session.path("/events")),
    ];
    session.prompt("unwatched");
    bystanders.iter_mut().for_each(|stream| drop(stream.wait_for("turn_ended")));
    let mut watcher = session.stream();
    watcher.wait_for("turn_ended");
    session.prompt("watched");
    watcher.wait_for("turn_ended");
    drop(watcher);
    world.cli(&["run", "watched too"]).run().ok();
    wait_until("the watched ones to be called off", || standings(&world, "waiting") == json!([1]));
    assert_eq!(number_from(&world, "SELECT seq FROM outbox"), session.events_of("turn_ended")[0]["seq"]);
}

#[test]
fn a_subagents_request_is_told_once_and_its_end_not_at_all() {
    let hook = Receiver::start();
    let script = Script::when("delegate", [calls("subagent", json!({"goal": "make it"})), says("done")])
        .or_when("make it", asks());
    let world = World::builder(script).settings(&target("webhook", &hook.url("/hook"), 0, "")).start();
    let turn = world.prompt("delegate");
    world.approve(&hook.wait_for("/hook", 1).json()["interaction"]);
    turn.wait_for_answer();
    wait_until_all_is_sent(&world);
    let [_, end] = &hook.received("/hook")[..] else { panic!("not two") };
    assert_eq!(end.json()["session_id"], turn.session.id);
}

#[test]
fn a_target_hears_only_of_its_owners_and_occasions() {
    let hook = Receiver::start();
    let settings = target("ntfy", &hook.url("/ada"), 0, "owners = ['ada']")
        + &target("ntfy", &hook.url("/failed"), 0, "on = ['failed']");
    let world = World::builder(Script::when("fine", [says("Fine.")]).or_when("doomed", [fails(400, "No credit")]));
    let world = world.settings(&settings).start();
    world.as_caller("ada", "member").create_session(json!({})).prompt("fine").wait_for_answer();
    world.prompt("doomed").wait_for_turn_end();
    wait_until_all_is_sent(&world);
    let ([ada], [failed]) = (&hook.received("/ada")[..], &hook.received("/failed")[..]) else { panic!("not one each") };
    assert_eq!((ada.header("title"), &*ada.text()), ("Done: fine", "Fine."));
    assert!(failed.header("title") == "Failed: doomed" && failed.text().contains("No credit"), "{}", failed.text());
}
