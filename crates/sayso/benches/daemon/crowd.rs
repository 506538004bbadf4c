//! Many sessions streaming at once, each to a client of its own, while another is approved again and again.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use sayso_testkit::*;

use crate::approvals::{COMMAND, HESITATION};
use crate::stream::{DELTA_BYTES, check_text, numbers};
use crate::{Size, processes, report};

const PACE: Duration = Duration::from_millis(20);

pub fn run(size: &Size) {
    let deltas = (size.crowd_time.as_millis() / PACE.as_millis()) as usize;
    let (reply, gate) = (numbers(deltas), Gate::new());
    let stream = says(&reply).in_deltas(deltas).held_after(0, &gate).before_each_delta(|| sleep(PACE));
    let script = Script::when("stream", [stream]).or_when("ask", [calls_shell(COMMAND), says("done")]);
    let mut world = World::with_model(script);
    world.skip_final_check();
    let open = |_| {
        world.call("POST", &world.new_session(json!({})).path("/prompt")).json(json!({"prompt": "stream"})).stream()
    };
    let clients: Vec<_> = (0..size.crowd).map(open).collect();
    gate.wait_for_arrivals(size.crowd);
    world.model.take_requests();

    let (is_over, cpu_before, last) =
        (AtomicBool::new(false), processes::cpu(&world), &reply[reply.len() - DELTA_BYTES..]);
    let (clients, took, cycles) = thread::scope(|scope| {
        let read = |mut client: EventStream| {
            client.fetch_through(last);
            is_over.store(true, Ordering::Relaxed);
            client
        };
        let readers: Vec<_> = clients.into_iter().map(|client| scope.spawn(move || read(client))).collect();
        let start = Instant::now();
        gate.open();
        let cycles =
            Vec::from_iter(std::iter::from_fn(|| (!is_over.load(Ordering::Relaxed)).then(|| approval(&world))));
        (Vec::from_iter(readers.into_iter().map(|reader| reader.join().unwrap())), start.elapsed(), cycles)
    });
    let cpu = processes::cpu(&world).zip(cpu_before).map(|(after, before)| after - before);
    clients.into_iter().for_each(|client| check_text(client, &reply));

    let rate = deltas as f64 / took.as_secs_f64();
    report::line(format!("{} sessions streaming, none lost", size.crowd), format!("{rate:.1} deltas a second each"));
    let slow = report::milliseconds(report::percentile(99, cycles.clone()));
    report::timings("answer to the next model request meanwhile", cycles);
    report::line("  99th percentile", slow);
    if let Some(cpu) = cpu {
        report::line("cores that Sayso used", format!("{:.2}", cpu.div_duration_f64(took)));
    }
    processes::report_memory("memory afterwards", &world);
}

fn approval(world: &World) -> Duration {
    let session = world.new_session(json!({}));
    let mut events = world.call("POST", &session.path("/prompt")).json(json!({"prompt": "ask"})).stream();
    let request = events.wait_for("interaction_requested");
    sleep(HESITATION);
    let answered_at = Instant::now();
    world.approve(&request["interaction"]);
    events.wait_for("turn_ended");
    world.model.take_requests().pop().unwrap().arrived_at - answered_at
}
