//! The database goes away, or loses something on the way.

use std::sync::atomic::Ordering::SeqCst;

use sayso_testkit::*;

use super::tap::{FATEFUL, Tap};
use super::{HELD, assert_whole, cluster_of, session_through, through, with_box_on_first};

#[test]
fn while_the_database_is_away_nothing_starts_and_nothing_is_lost() {
    let gate = Gate::new();
    let script = Script::when("run", [calls_shell(HELD), says("done")])
        .or_when("think", [calls_shell("touch started").held_at(&gate), says("done")]);
    let mut cluster = cluster_of(2, script);
    let [running, thinking] =
        ["run", "think"].map(|what| session_through(&cluster.node(1), &cluster, "yolo").prompt(what));
    let (mut feed, mut stream) = (cluster.node(1).stream("/events"), running.session.stream());
    feed.next_event();
    stream.wait_for("tool_output");
    gate.wait_until_reached();

    cluster.postgres.crash();
    gate.open();
    cluster.world.write("go", "");
    cluster.world.wait_for_file("ended");
    for node in [cluster.node(0), cluster.node(1)] {
        let refused = node.post(&running.session.path("/prompt"), json!({"prompt": "lost"})).expect(503);
        assert_eq!(refused["error"]["code"], "store_unavailable");
        node.get("/readyz").expect(503);
        node.get("/healthz").ok();
    }
    let executor = cluster.take_executor();
    executor.expect_stderr("the connection has closed");
    assert_eq!((cluster.world.exists("started"), cluster.world.model.requests().len()), (false, 2));

    cluster.postgres.start();
    assert_eq!(stream.wait_for("tool_result")["output"], "before\nafter\n");
    feed.wait_for("snapshot");
    assert_eq!([running.wait_for_answer(), thinking.wait_for_answer()], ["done", "done"]);
    assert_eq!((cluster.world.read("runs"), running.session.events_of("user_message").len()), ("x\n".into(), 1));
}

#[test]
fn a_node_that_gets_no_notify_misses_nothing() {
    let mut cluster = cluster_of(2, [calls_shell("true"), says("done")]);
    let tap = Tap::start_node(&mut cluster, 1);
    tap.loses_notifications.store(true, SeqCst);
    let mut feed = cluster.node(1).stream("/events");
    let mut viewers = cluster.node(1).as_caller("ada", "viewer").stream("/events");
    feed.next_event();

    let turn = session_through(&cluster.node(0), &cluster, "interactive").prompt("go");
    let request = turn.wait_for_request();
    // This node has most likely not heard of the request yet, which its snapshot holds.
    let mut late = cluster.node(1).stream("/events");
    assert_eq!(late.next_event()["interactions"][0], request);
    cluster.node(0).approve(&request);
    for (feed, requests) in [(&mut feed, 1), (&mut late, 0)] {
        let items = feed.read_through("interaction_resolved");
        assert_eq!(items.iter().filter(|item| item["type"] == "interaction_requested").count(), requests);
    }
    let token = cluster.list("/tokens", "tokens").into_iter().find(|token| token["owner"] == "ada").unwrap();
    cluster.node(0).delete(&format!("/tokens/{}", text(&token["token_id"]))).ok();
    viewers.read_to_end();
    assert!(tap.notifications_lost.load(SeqCst) > 0);
}

#[test]
fn a_stream_gets_its_stored_events_though_the_holder_is_out_of_its_nodes_reach() {
    let (mut cluster, nowhere) = (Cluster::prepare(World::builder([says("done")]), 2), Port::reserve());
    let url = format!("http://{}", nowhere.address);
    cluster.start_node_with(0, |serve| serve.args(["--no-executor"]).env("SAYSO_NODE_URL", &url));
    let cluster = with_box_on_first(cluster, 2);
    let session = session_through(&cluster.node(0), &cluster, "yolo");
    let mut stream = cluster.node(1).session_by_id(&session.id).stream();
    session.prompt("go");
    assert_eq!(stream.wait_for("assistant_message")["text"], "done");

    let refused = cluster.node(1).post(&session.path("/prompt"), json!({"prompt": "again"})).expect(503);
    assert_eq!(refused["error"]["code"], "node_unreachable");
    assert!(cluster.log(1).contains(&url));
}

#[test]
fn a_prompt_whose_commit_was_never_confirmed_is_found_and_run_once() {
    let mut cluster = Cluster::prepare(World::builder([calls_shell("echo x >> runs"), says("done")]), 1);
    Tap::start_node(&mut cluster, 0);
    let cluster = with_box_on_first(cluster, 1);
    let session = session_through(&cluster, &cluster, "yolo");
    let prompt = || cluster.call("POST", &session.path("/prompt")).header("idempotency-key", "k");
    prompt().json(json!({"prompt": FATEFUL})).send().expect(503);

    assert_eq!(session.stream().wait_for("turn_ended")["status"], "completed");
    let turn = session.turn_by_id(text(&prompt().json(json!({"prompt": FATEFUL})).send().ok()["turn_id"]));
    assert_eq!((turn.wait_for_answer(), cluster.world.read("runs")), ("done".into(), "x\n".into()));
    assert_eq!(session.events_of("user_message").len(), 1);
}

#[test]
fn a_node_that_alone_is_cut_off_sends_its_executor_on_and_comes_back() {
    let mut cluster = Cluster::prepare(World::builder([calls_shell(HELD), says("done")]), 2);
    let tap = Tap::start_node(&mut cluster, 0);
    let cluster = with_box_on_first(cluster, 2);
    let turn = session_through(&cluster.node(1), &cluster, "yolo").prompt("go");
    cluster.world.wait_for_file("runs");

    tap.is_cut.store(true, SeqCst);
    cluster.world.write("go", "");
    assert_eq!((turn.wait_for_answer(), cluster.world.read("runs")), ("done".into(), "x\n".into()));
    assert!(!cluster.node(0).is_ready());

    tap.is_cut.store(false, SeqCst);
    wait_until("the node to be ready again", || cluster.node(0).is_ready());
    assert_eq!(through(&cluster.node(0), &turn).session.prompt("again").wait_for_answer(), "done");
    assert_whole(&turn.session);
}
