//! What sessions cost while they wait for a person, and that a restart keeps them all.

use std::thread;
use std::time::Duration;

use sayso_testkit::*;

use crate::{Size, processes, report};

/// How many sessions are on their way to a request at once.
const WORKERS: usize = 10;
/// What the larger numbers are compared with.
const HANDFUL: usize = 100;
const READS: usize = 50;

pub fn run(size: &Size) {
    let mut world = World::with_model([calls_shell("echo x >> runs"), says("done")]);
    world.skip_final_check();
    let ([few, many], most) = (size.waiting, size.most_waiting);
    let handful = HANDFUL.min(few);
    park(&world, handful);
    let (start, inbox) = (restarts(&mut world, size), inbox_reads(&world));

    let mut parked = handful;
    let mut grow_to = |count: usize| {
        let added = count - std::mem::replace(&mut parked, count);
        let time = report::time(|| park(&world, added));
        report::line(
            format!("sessions brought to a request, up to {count}"),
            format!("{:.0} a second", added as f64 / time.as_secs_f64()),
        );
        processes::report_memory("  memory", &world)
    };
    if let [Some(before), _, Some(after)] = [few, many, most].map(&mut grow_to) {
        let growth = (after.resident_kib as f64 - before.resident_kib as f64) * 1024.0;
        report::line("RSS growth per waiting session", format!("{:.0} bytes", growth / (most - few) as f64));
    }
    let late = report::timings(format!("spawn to the inbox after kill -9, with {most}"), restarts(&mut world, size));
    report::baseline(&format!("with {handful}"), start, late);
    let late = report::timings(format!("the inbox's first page, with {most}"), inbox_reads(&world));
    report::baseline(&format!("with {handful}"), inbox, late);
    assert_eq!(world.get("/status").ok()["pending_interactions"], most);

    thread::sleep(size.rest);
    processes::report_memory("memory after the restart", &world);
    let before = processes::cpu(&world);
    thread::sleep(3 * size.rest);
    if let Some((before, after)) = before.zip(processes::cpu(&world)) {
        report::line(format!("CPU in {:?} while all wait", 3 * size.rest), report::milliseconds(after - before));
    }
}

fn read_inbox(world: &World) {
    assert!(world.get("/interactions?status=pending").ok()["interactions"][0].is_object());
}

fn inbox_reads(world: &World) -> Vec<Duration> {
    (0..READS).map(|_| report::time(|| read_inbox(world))).collect()
}

fn restarts(world: &mut World, size: &Size) -> Vec<Duration> {
    let restart = |_| {
        world.kill_daemon();
        report::time(|| {
            world.start_daemon();
            read_inbox(world);
        })
    };
    (0..size.starts).map(restart).collect()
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
