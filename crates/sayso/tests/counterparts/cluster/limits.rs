//! An owner's limits, the metrics and the request ids hold across nodes.

use sayso_testkit::*;

use super::{session_through, with_box_on_first};

fn cluster_with(settings: &str, script: impl Into<Script>) -> Cluster {
    let mut cluster = Cluster::prepare(World::builder(script).settings(settings), 2);
    cluster.start_node(0);
    with_box_on_first(cluster, 2)
}

#[test]
fn a_turn_on_one_node_waits_for_the_place_that_is_held_on_another() {
    let gate = Gate::new();
    let mut cluster = cluster_with("[limits]\nrunning_turns = 1", [says("done").held_at(&gate)]);
    cluster.lend_through("other", &[cluster.node(1).url()]);
    assert_eq!([cluster.wait_for_holder("box", None), cluster.wait_for_holder("other", None)], [0, 1]);
    let first = session_through(&cluster, &cluster, "auto").prompt("first");
    gate.wait_until_reached();
    let session = cluster.create_session(json!({"executor": "other"}));
    let second = session.prompt("second");
    session.wait_for("waiting_for", "capacity");
    for node in 0..2 {
        let shared = ["sayso_turns_waiting{waiting_for=\"capacity\"} 1", "sayso_executors{status=\"online\"} 2"];
        wait_until("each node to tell the same", || {
            let metrics = cluster.node(node).get("/metrics").text;
            shared.iter().chain(&["sayso_turns_started_total 1"]).all(|line| metrics.contains(line))
        });
    }
    assert_eq!(cluster.world.model.requests().len(), 1);
    gate.open();
    assert_eq!([first.wait_for_answer(), second.wait_for_answer()], ["done"; 2]);
}

#[test]
fn a_request_that_is_passed_on_counts_once_and_keeps_its_id() {
    let cluster = cluster_with("[log]\nformat = 'json'\n[limits.owners.ana]\nrequests_per_minute = 6", []);
    let session = session_through(&cluster, &cluster, "auto");
    let token = cluster.as_caller("ana", "admin").token();
    let rename = |node| {
        let call = cluster.node(node).with_token(&token).call("PATCH", &session.path(""));
        call.header("X-Request-Id", &format!("through-{node}")).json(json!({"title": "new"})).send().status
    };
    assert_eq!([1, 1, 1, 0, 1, 0, 0, 1].map(rename), [200, 200, 200, 200, 200, 200, 429, 429]);

    let counted = |node, count| {
        let series = "sayso_http_requests_total{method=\"PATCH\",route=\"/sessions/{id}\",status=\"200\"}";
        cluster.node(node).get("/metrics").text.contains(&format!("{series} {count}\n"))
    };
    assert!(counted(0, 2) && counted(1, 4));
    wait_until("both nodes to log it", || (0..2).all(|node| cluster.log(node).contains("\"through-1\"")));
    assert!(cluster.log(0).contains("\"from_node\":true"));
}
