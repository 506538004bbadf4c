//! What sessions cost while they wait for a person, and that a restart keeps them all.

use std::thread;

use sayso_testkit::*;

use crate::{Size, processes, report};

/// How many sessions are on their way to a request at once.
const WORKERS: usize = 10;

pub fn run(size: &Size) {
    let mut world = World::with_model([calls_shell("echo x >> runs"), says("done")]);
    let [few, many] = size.waiting;
    park(&world, few);
    let before = processes::report_memory(format!("memory with {few} waiting sessions"), &world);
    let parking = report::time(|| park(&world, many - few));
    let after = processes::report_memory(format!("memory with {many} waiting sessions"), &world);
    let added = (many - few) as f64;
    if let Some((before, after)) = before.zip(after) {
        let growth = (after.resident_kib as f64 - before.resident_kib as f64) * 1024.0;
        report::line("RSS growth per waiting session", format!("{:.0} bytes", growth / added));
    }
    report::line("sessions brought to a request", format!("{:.0} a second", added / parking.as_secs_f64()));

    world.kill_daemon();
    let restart = report::time(|| {
        world.start_daemon();
        assert_eq!(world.get("/status").ok()["pending_interactions"], many);
    });
    report::line("spawn to all requests pending again, after kill -9", report::milliseconds(restart));
}

fn park(world: &World, count: usize) {
    let work = || {
        for _ in 0..count / WORKERS {
            let prompt = world.call("POST", &world.new_session(json!({})).path("/prompt"));
            prompt.json(json!({"prompt": "go"})).stream().wait_for("interaction_requested");
            world.model.take_requests();
        }
    };
    thread::scope(|scope| (0..WORKERS).for_each(|_| drop(scope.spawn(work))));
}
