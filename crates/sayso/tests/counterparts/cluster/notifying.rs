//! Pairing and notifications, when the nodes that take part in one are not the same.

use std::collections::BTreeSet;

use sayso_testkit::*;

use super::{session_through, with_box_on_first};

fn cluster_notifying(hook: &Receiver, after_seconds: u32, script: impl Into<Script>) -> Cluster {
    let settings = format!("[[notify]]\nkind = 'webhook'\nurl = '{}'\nafter_seconds = {after_seconds}", hook.url("/"));
    let mut cluster = Cluster::prepare(World::builder(script).settings(&settings), 2);
    cluster.start_node(0);
    with_box_on_first(cluster, 2)
}

fn wait_until_none_waits(node: &Client) {
    wait_until("the outbox to empty", || node.get("/notify/targets").ok()["targets"][0]["waiting"] == 0);
}

#[test]
fn each_notification_is_sent_by_one_node() {
    let hook = Receiver::start();
    let cluster = cluster_notifying(&hook, 1, [calls_shell("touch made")]);
    let turns: Vec<Turn> = (0..20).map(|_| session_through(&cluster, &cluster, "interactive").prompt("go")).collect();
    turns.iter().for_each(|turn| drop(turn.wait_for_request()));
    wait_until_none_waits(&cluster);
    let sent = hook.received("/");
    assert_eq!((sent.len(), BTreeSet::from_iter(sent.iter().map(|one| one.header("webhook-id"))).len()), (20, 20));
}

#[test]
fn what_a_dead_node_left_unsent_is_sent_by_another() {
    let hook = Receiver::start();
    hook.answer(503);
    let mut cluster = cluster_notifying(&hook, 0, [calls_shell("touch made")]);
    let request = session_through(&cluster.node(0), &cluster, "interactive").prompt("go").wait_for_request();
    cluster.kill(0);
    hook.answer(200);
    wait_until_none_waits(&cluster.node(1));
    assert_eq!(hook.received("/").last().unwrap().json()["interaction"], request);
}

#[test]
fn a_device_pairs_and_watches_through_any_node() {
    let hook = Receiver::start();
    let cluster = cluster_notifying(&hook, 3600, [says("done")]);
    let (first, second) = (cluster.node(0), cluster.node(1));
    let code = first.post("/pairings", json!({})).ok()["code"].clone();
    let device = second.with_token(text(&second.without_token().post("/pair", json!({"code": code})).ok()["token"]));
    first.without_token().post("/pair", json!({"code": code})).expect(401);
    assert_eq!(device.get("/push").ok()["public_key"], first.get("/push").ok()["public_key"]);

    let session = session_through(&first, &cluster, "auto");
    let mut stream = device.stream(&session.path("/events"));
    session.prompt("watched");
    stream.wait_for("turn_ended");
    wait_until_none_waits(&first);
    session_through(&first, &cluster, "auto").prompt("unwatched").wait_for_answer();
    assert_eq!(second.get("/notify/targets").ok()["targets"][0]["waiting"], 1);
}
