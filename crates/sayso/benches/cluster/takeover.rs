//! From a signal to the node that drives a turn until another node asks the model for that turn. The executor knows
//! only the proxy, which goes on sending it to the node that has failed.

use std::time::{Duration, Instant};

use sayso_testkit::*;

use crate::{Size, report};

pub fn run(size: &Size) {
    let mut cluster = Cluster::start_durable(World::builder([stalls()]), 3);
    cluster.lend("box");
    cluster.create_session(json!({"executor": "box"})).prompt("go");
    for (label, signal) in [("SIGKILL", Signal::KILL), ("SIGTERM", Signal::TERM), ("SIGSTOP", Signal::STOP)] {
        let samples = (0..size.takeovers).map(|_| take_over(&mut cluster, signal)).collect();
        report::timings(format!("{label} to the turn going on elsewhere"), samples);
    }
}

fn take_over(cluster: &mut Cluster, signal: Signal) -> Duration {
    // An executor is slower to dial again if its link lasted under a second.
    std::thread::sleep(Duration::from_millis(1500));
    let (node, asked) = (cluster.wait_for_holder("box", None), cluster.world.model.requests().len());
    let struck_at = Instant::now();
    cluster.signal(node, signal);
    let resumed_at = cluster.world.model.wait_for_request(asked).arrived_at;
    cluster.wait_for_holder("box", Some(node));
    cluster.start_node(node);
    resumed_at - struck_at
}
