//! The waits of an approval when the client's node is not the executor's, beside a daemon on SQLite with its local
//! executor. The two take turns, so that both meet the same machine.

use std::thread::sleep;
use std::time::{Duration, Instant};

use sayso_testkit::*;

use crate::{Size, report};

const WARM_UP_CYCLES: usize = 3;
/// No person answers at once, and a daemon that has gone idle meanwhile has more to do.
const HESITATION: Duration = Duration::from_millis(100);
const WAITS: [&str; 3] = [
    "model's last byte to the request at a client",
    "answer to its 200",
    "answer to the next model request, running echo",
];

pub fn run(size: &Size) {
    let script = || [calls_shell("echo x >> runs"), says("done")];
    let alone = World::with_model(script());
    let mut cluster = Cluster::start_durable(World::builder(script()), 2);
    cluster.lend_through("box", &[cluster.node(0).url()]);
    let both = |_| (cycle(&cluster.node(1), &cluster.world, "box"), cycle(&alone, &alone, "local"));
    let cycles: Vec<_> = (0..WARM_UP_CYCLES + size.cycles).map(both).collect();
    for (index, wait) in WAITS.iter().enumerate() {
        let (across, alone) =
            cycles[WARM_UP_CYCLES..].iter().map(|(across, alone)| (across[index], alone[index])).unzip();
        report::baseline("one daemon on SQLite", alone, report::timings(wait, across));
    }
}

fn cycle(client: &Client, world: &World, executor: &str) -> [Duration; 3] {
    let session =
        client.create_session(json!({"executor": executor, "repo_path": world.ws(), "approval_policy": "interactive"}));
    let mut events = session.stream();
    session.prompt("go");
    let request = events.wait_for("interaction_requested");
    let asked_at = Instant::now();
    sleep(HESITATION);
    let answered_at = Instant::now();
    client.approve(&request["interaction"]);
    let acknowledged = answered_at.elapsed();
    assert_eq!(events.wait_for("turn_ended")["status"], "completed");
    let [first, second] = &world.model.take_requests()[..] else { panic!("a cycle asks the model twice") };
    [asked_at - first.last_byte_at(), acknowledged, second.arrived_at - answered_at]
}
