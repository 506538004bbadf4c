//! What a running session costs each part of a cluster: the figures from which docs/deploy.md sizes one.
//! A step is a model's reply in 20 deltas and a sandboxed `echo`. Each session has a reader, through the proxy.

use std::time::{Duration, Instant};
use std::{fs, thread};

use sayso_testkit::*;

use crate::{Size, report};

const NODES: usize = 3;

pub fn run(size: &Size) {
    let gate = Gate::new();
    let step = || says("word ".repeat(200)).in_deltas(20).calls_shell("echo x");
    let steps = [step().held_at(&gate)].into_iter().chain((1..size.steps).map(|_| step())).chain([says("done")]);
    let world = World::builder(steps.collect::<Vec<_>>()).settings("[workspaces]\nmax_per_owner = 10000");
    let mut cluster = Cluster::start_durable(world, NODES);
    cluster.world.model.keep_requests(0);
    cluster.lend_through("box", &[cluster.node(0).url()]);
    let executor = cluster.take_executor();
    let new = |_| cluster.create_session(json!({"executor": "box", "approval_policy": "yolo"}));
    let sessions: Vec<Session> = (0..size.sessions).map(new).collect();

    let idle = resident_kib(cluster.pid(0));
    let streams: Vec<EventStream> = sessions.iter().map(Session::stream).collect();
    sessions.iter().for_each(|session| drop(session.prompt("go")));
    gate.wait_for_arrivals(size.sessions);
    let memory = resident_kib(cluster.pid(0)).saturating_sub(idle) / size.sessions as u64;

    let parts = [
        ("the node that holds the executor", cluster.pid(0)),
        ("another node", cluster.pid(1)),
        ("PostgreSQL", cluster.postgres.pid()),
        ("the executor and its commands", executor.pid()),
    ];
    let stored =
        || ["pg_current_wal_lsn() - '0/0'", "pg_database_size(current_database())"].map(|what| figure(&cluster, what));
    let (cpu_before, stored_before, began) = (parts.map(|(_, pid)| cpu(pid)), stored(), Instant::now());
    gate.open();
    thread::scope(|scope| {
        for mut stream in streams {
            scope.spawn(move || while stream.next_frame().expect("a stream broke").data["type"] != "turn_ended" {});
        }
    });
    let (steps, elapsed) = ((size.sessions * size.steps) as u32, began.elapsed());
    for ((part, pid), before) in parts.into_iter().zip(cpu_before) {
        report::line(format!("CPU per step: {part}"), report::milliseconds(cpu(pid).saturating_sub(before) / steps));
    }
    for ((what, after), before) in ["WAL", "tables"].into_iter().zip(stored()).zip(stored_before) {
        report::line(format!("{what} per step"), format!("{:.1} KiB", (after - before) / 1024.0 / f64::from(steps)));
    }
    report::line("holder's memory per running session, at its start", format!("{memory} KiB"));
    report::line(
        "steps per second, with all on this machine",
        format!("{:.0}", f64::from(steps) / elapsed.as_secs_f64()),
    );
    assert!(sessions.iter().all(|session| session.events_of("tool_result").len() == size.steps));
}

fn figure(cluster: &Cluster, expression: &str) -> f64 {
    cluster.postgres.sql(&format!("SELECT {expression}")).parse().unwrap()
}

fn resident_kib(pid: u32) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status.split("VmRSS:").nth(1).and_then(|rest| rest.split_whitespace().next()?.parse().ok()).unwrap()
}

/// Of a process and all its descendants, living or not.
fn cpu(pid: u32) -> Duration {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ');
    let ticks: u64 = fields.skip(11).take(4).filter_map(|ticks| ticks.parse::<u64>().ok()).sum();
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    let theirs: Duration = children.split_whitespace().filter_map(|child| child.parse().ok()).map(cpu).sum();
    Duration::from_millis(ticks * 10) + theirs
}
