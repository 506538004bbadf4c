//! Several nodes on a real PostgreSQL, behind a real nginx.

mod database;
mod failover;
mod limits;
mod notifying;
mod outside_agent;
mod serving;
mod storm;
mod tap;

use sayso_testkit::*;

/// Runs until the file `go` appears.
const HELD: &str = "echo x >> runs; echo before; until [ -e go ]; do sleep 0.05; done; echo after; touch ended";

/// The executor `box` is attached to node 0, and tries the others in order.
fn cluster_of(nodes: usize, script: impl Into<Script>) -> Cluster {
    let mut cluster = Cluster::prepare(World::builder(script), nodes);
    cluster.start_node(0);
    with_box_on_first(cluster, nodes)
}

/// On a crowded machine node 0 may be slow enough for another to be tried, so the others start later.
fn with_box_on_first(mut cluster: Cluster, nodes: usize) -> Cluster {
    let urls: Vec<String> = (0..nodes).map(|node| cluster.node(node).url()).collect();
    cluster.lend_through("box", &urls);
    (1..nodes).for_each(|node| cluster.start_node(node));
    cluster
}

/// A session on `box` in the world's workspace, made and then used through `client`.
fn session_through(client: &Client, cluster: &Cluster, policy: &str) -> Session {
    client.create_session(json!({"executor": "box", "repo_path": cluster.world.ws(), "approval_policy": policy}))
}

/// The same turn, as another node serves it.
fn through(client: &Client, turn: &Turn) -> Turn {
    client.session_by_id(&turn.session.id).turn_by_id(&turn.id)
}

#[track_caller]
fn assert_whole(session: &Session) {
    assert_eq!(broken_promise(&session.events()), None);
}
