//! Whether ten times the history, or ten times the clients, cost more than ten times as much.

use std::time::Duration;

use sayso_testkit::*;

use crate::{Size, processes, report, stream};

pub fn run(size: &Size) {
    let [usual, large] = [size.steps / 10, size.steps].map(|steps| history(steps, size));
    for (label, usual, large) in [("replaying and answering", usual.0, large.0), ("reading the log", usual.1, large.1)]
    {
        let large = report::timings(format!("{label}, after {} steps", size.steps), large);
        report::baseline("after a tenth of them", usual, large);
    }
    let [usual, large] = [size.clients, 10 * size.clients].map(|clients| {
        let world = World::with_model([]);
        let times = stream::floods(&world, size.deltas, clients);
        processes::report_memory(format!("memory after {} deltas to {clients} clients", size.deltas), &world);
        times
    });
    let large = report::timings(format!("those deltas to {} clients", 10 * size.clients), large);
    report::baseline("to a tenth of them", usual, large);
}

/// Times for a daemon that has just started: a prompt until its request, and a client's read of the whole log.
fn history(steps: usize, size: &Size) -> (Vec<Duration>, Vec<Duration>) {
    let script = Script::by(move |request| match request.replies() {
        step if step < steps / 10 => (0..10).fold(Step::default(), |reply, nth| {
            reply.calls("read_file", json!({"path": "file", "limit": 1 + 10 * step + nth}))
        }),
        _ => calls_shell("true"),
    });
    let mut world = World::with_model(script);
    world.skip_final_check();
    world.model.keep_requests(1);
    world.write("file", "0123456789".repeat(20));
    let session = world.new_session(json!({"max_steps": steps}));
    let until_asked = |world: &World| {
        let prompt = world.call("POST", &session.path("/prompt")).json(json!({"prompt": "go"}));
        prompt.stream().wait_for("interaction_requested");
    };
    until_asked(&world);
    let round = |_| {
        session.cancel();
        world.kill_and_restart_daemon();
        (report::time(|| until_asked(&world)), report::time(|| drop(session.events())))
    };
    let times = (0..size.starts).map(round).unzip();
    processes::report_memory(format!("memory with a history of {steps} steps"), &world);
    times
}
