//! The cycle of prompt, ask, approve and finish, each time in a new session: its two waits, and its CPU.

use std::fs::File;
use std::io::Write;
use std::thread::sleep;
use std::time::{Duration, Instant};

use sayso_testkit::*;

use crate::{Size, processes, report};

pub const COMMAND: &str = "echo x >> runs";
pub const WARM_UP_CYCLES: usize = 3;
/// No person answers at once, and a daemon that has gone idle meanwhile has more to do.
pub const HESITATION: Duration = Duration::from_millis(100);

pub fn run(size: &Size) {
    let world = World::with_model([calls_shell(COMMAND), says("done")]);
    for _ in 0..WARM_UP_CYCLES {
        cycle(&world);
    }
    let cpu_before = processes::cpu(&world);
    let (asking, resuming) = (0..size.cycles).map(|_| cycle(&world)).unzip();
    let cpu = processes::cpu(&world).zip(cpu_before).map(|(after, before)| after - before);
    assert_eq!(world.read("runs").lines().count(), WARM_UP_CYCLES + size.cycles);

    let asking = report::timings("model's last byte to the request at a client", asking);
    report::baseline("write 4 KiB and sync it", disk_syncs(&world, size.cycles), asking);
    let resuming = report::timings("answer to the next model request, running echo", resuming);
    report::baseline("the same command in bare bash", bare_commands(&world, size.cycles), resuming);
    if let Some(cpu) = cpu {
        report::line("CPU per cycle, children included", report::milliseconds(cpu / size.cycles as u32));
    }
    report::line("sandbox", text(&world.session().get()["sandbox"]));
}

fn cycle(world: &World) -> (Duration, Duration) {
    let session = world.new_session(json!({}));
    let mut events = session.stream();
    session.prompt("go");
    let request = events.wait_for("interaction_requested");
    let asked_at = Instant::now();
    sleep(HESITATION);
    let answered_at = Instant::now();
    world.approve(&request["interaction"]);
    assert_eq!(events.wait_for("turn_ended")["status"], "completed");
    let [first, second] = &world.model.take_requests()[..] else { panic!("a cycle asks the model twice") };
    (asked_at - first.last_byte_at(), second.arrived_at - answered_at)
}

pub fn disk_syncs(world: &World, count: usize) -> Vec<Duration> {
    let mut file = File::create(world.out().join("synced")).unwrap();
    let mut sync = || file.write_all(&[1; 4096]).and_then(|()| file.sync_all()).unwrap();
    (0..count).map(|_| after_a_pause(&mut sync)).collect()
}

fn bare_commands(world: &World, count: usize) -> Vec<Duration> {
    let mut bash = world.command("bash");
    bash.args(["-c", COMMAND]);
    (0..count).map(|_| after_a_pause(|| assert!(bash.status().unwrap().success()))).collect()
}

/// A tight loop would keep the processor and the disk warmer than a cycle finds them.
fn after_a_pause(work: impl FnOnce()) -> Duration {
    sleep(HESITATION);
    report::time(work)
}
