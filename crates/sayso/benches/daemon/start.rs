//! From spawning the daemon to its first session, which needs the executor, and the memory that it then idles in.

use std::time::Duration;

use sayso_testkit::*;

use crate::{Size, processes, report};

pub fn run(size: &Size) {
    let (mut fresh, mut again, mut bare) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..size.starts {
        let mut world = World::builder([]).without_daemon();
        fresh.push(until_first_session(&mut world));
        world.kill_daemon();
        again.push(until_first_session(&mut world));
        let mut version = world.command(sayso_binary());
        bare.push(report::time(|| assert!(version.arg("--version").output().unwrap().status.success())));
    }
    let start = report::timings("spawn to first session, in a new home", fresh);
    report::baseline("sayso --version", bare, start);
    report::timings("spawn to first session, after kill -9", again);

    let mut world = World::builder([]).without_daemon();
    until_first_session(&mut world);
    processes::report_memory("idle memory", &world);
}

fn until_first_session(world: &mut World) -> Duration {
    report::time(|| {
        world.start_daemon();
        world.new_session(json!({}));
    })
}
