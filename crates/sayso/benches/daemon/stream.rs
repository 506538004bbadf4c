//! One long reply to many clients: from the model's first delta until the last client holds all of the text.

use std::thread;
use std::time::{Duration, Instant};

use sayso_testkit::*;

use crate::{Size, report};

const ROUNDS: usize = 5;
/// A number of five digits, and a space.
pub const DELTA_BYTES: usize = 6;

pub fn run(size: &Size) {
    let (world, reply) = (World::with_model([]), numbers(size.deltas));
    let direct = |_| {
        let gate = hold_reply(&world, &reply);
        let body =
            json!({"model": "m", "max_tokens": 1, "stream": true, "messages": [{"role": "user", "content": "go"}]});
        deliver(&gate, vec![world.model.call(Api::Anthropic).json(body).stream()], &reply)
    };
    let label = format!("{} deltas to {} clients", size.deltas, size.clients);
    let delivery = report::timings(label, floods(&world, size.deltas, size.clients));
    report::baseline("one client reads the model itself", (0..ROUNDS).map(direct).collect(), delivery);
}

pub fn numbers(count: usize) -> String {
    (0..count).map(|number| format!("{number:05} ")).collect()
}

pub fn floods(world: &World, deltas: usize, clients: usize) -> Vec<Duration> {
    let reply = numbers(deltas);
    let round = |_| {
        let (gate, session) = (hold_reply(world, &reply), world.new_session(json!({})));
        let clients = (0..clients).map(|_| session.stream()).collect();
        session.prompt("go");
        deliver(&gate, clients, &reply)
    };
    (0..ROUNDS).map(round).collect()
}

fn hold_reply(world: &World, reply: &str) -> Gate {
    let gate = Gate::new();
    world.model.set_script([says(reply).in_deltas(reply.len() / DELTA_BYTES).held_after(0, &gate)]);
    gate
}

fn deliver(gate: &Gate, mut clients: Vec<EventStream>, reply: &str) -> Duration {
    let last_delta = &reply[reply.len() - DELTA_BYTES..];
    let receive = |client: &mut EventStream| {
        client.fetch_through(last_delta);
        Instant::now()
    };
    gate.wait_until_reached();
    let delivery = thread::scope(|scope| {
        let readers: Vec<_> = clients.iter_mut().map(|client| scope.spawn(|| receive(client))).collect();
        let start = Instant::now();
        gate.open();
        readers.into_iter().map(|reader| reader.join().unwrap()).max().unwrap() - start
    });
    clients.into_iter().for_each(|client| check_text(client, reply));
    delivery
}

/// The text may come as deltas, or as the stored message that takes their place.
pub fn check_text(mut client: EventStream, reply: &str) {
    let mut received = String::new();
    while received.len() < reply.len() {
        let event = client.next_event();
        match text(&event["type"]) {
            "text_delta" => received += text(&event["text"]),
            "content_block_delta" => received += text(&event["delta"]["text"]),
            "assistant_message" => received = text(&event["text"]).to_owned(),
            _ => {}
        }
    }
    assert!(received == reply, "a client got the wrong text");
}
