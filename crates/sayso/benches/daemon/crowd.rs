//! Many sessions streaming at once, each to a client of its own, while another is approved again and again.

use std::io::Write;
use std::sync::mpsc;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use sayso_testkit::*;

use crate::approvals::{COMMAND, HESITATION};
use crate::stream::{DELTA_BYTES, check_text, numbers};
use crate::{Size, processes, report};

const PACE: Duration = Duration::from_millis(20);
/// The sessions are spread evenly over this many moments of each beat.
const MOMENTS: usize = 20;

pub fn run(size: &Size) {
    let deltas = (size.crowd_time.as_millis() / PACE.as_millis()) as usize;
    let (reply, (player, handed)) = (numbers(deltas), mpsc::channel());
    let stream = says(&reply).in_deltas(deltas).handed_to(player);
    let script = Script::when("stream", [stream]).or_when("ask", [calls_shell(COMMAND), says("done")]);
    let mut world = World::with_model(script);
    world.skip_final_check();
    let open = |_| {
        let prompt = world.call("POST", &world.new_session(json!({})).path("/prompt"));
        (prompt.json(json!({"prompt": "stream"})).stream(), handed.recv_timeout(PATIENCE).unwrap())
    };
    let (mut clients, replies): (Vec<_>, Vec<_>) = (0..size.crowd).map(open).unzip();
    world.model.take_requests();

    let (first, last, cpu_before) = (clients.remove(0), &reply[reply.len() - DELTA_BYTES..], processes::cpu(&world));
    let (clients, took, cycles, delays) = thread::scope(|scope| {
        let readers = scope.spawn(move || read(clients, last));
        let start = Instant::now();
        let model = scope.spawn(move || play(replies, start));
        let delays = scope.spawn({
            let reply = &reply;
            move || delays(first, reply, start)
        });
        let cycles = Vec::from_iter(std::iter::from_fn(|| (!model.is_finished()).then(|| approval(&world))));
        let clients = readers.join().unwrap();
        let took = start.elapsed();
        model.join().unwrap().into_iter().for_each(end);
        (clients, took, cycles, delays.join().unwrap())
    });
    let cpu = processes::cpu(&world).zip(cpu_before).map(|(after, before)| after - before);
    clients.into_iter().for_each(|client| check_text(client, &reply));

    let rate = deltas as f64 / took.as_secs_f64();
    report::line(format!("{} sessions streaming, none lost", size.crowd), format!("{rate:.1} deltas a second each"));
    for (label, samples) in [("a delta's delay", delays), ("answer to the next model request meanwhile", cycles)] {
        let slow = report::milliseconds(report::percentile(99, samples.clone()));
        report::timings(label, samples);
        report::line("  99th percentile", slow);
    }
    if let Some(cpu) = cpu {
        report::line("cores that Sayso used", format!("{:.2}", cpu.div_duration_f64(took)));
    }
    processes::report_memory("memory afterwards", &world);
}

/// Sends every delta, each in a write of its own. One thread does it: one for each session would take the cores.
fn play(mut replies: Vec<Unplayed>, start: Instant) -> Vec<Unplayed> {
    for moment in 0..(replies[0].writes.len() - 1) * MOMENTS {
        sleep((start + PACE * moment as u32 / MOMENTS as u32).saturating_duration_since(Instant::now()));
        for reply in replies.iter_mut().skip(moment % MOMENTS).step_by(MOMENTS) {
            reply.socket.write_all(&reply.writes[moment / MOMENTS]).unwrap();
        }
    }
    replies
}

/// One thread also reads for all the clients, each in its turn.
fn read(mut clients: Vec<EventStream>, last_delta: &str) -> Vec<EventStream> {
    let mut done = Vec::new();
    while !clients.is_empty() {
        done.extend(clients.extract_if(.., |client| client.fetch_towards(last_delta)));
    }
    done
}

fn end(mut reply: Unplayed) {
    reply.socket.write_all(reply.writes.last().unwrap()).unwrap();
}

/// How long after each of the first session's deltas was due its client had it.
fn delays(mut client: EventStream, reply: &str, start: Instant) -> Vec<Duration> {
    let (mut so_far, mut received) = (String::new(), Vec::new());
    while so_far.len() < reply.len() {
        so_far += text(&client.wait_for("text_delta")["text"]);
        received.resize(so_far.len() / DELTA_BYTES, start.elapsed());
    }
    assert_eq!(so_far, reply);
    (0..).zip(received).map(|(nth, at)| at - PACE * nth).collect()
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
