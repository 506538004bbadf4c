//! One long reply to many clients: from the model's first delta until the last client holds all of the text.

use std::thread;
use std::time::{Duration, Instant};

use sayso_testkit::*;

use crate::{Size, report};

const ROUNDS: usize = 5;

pub fn run(size: &Size) {
    let reply: String = (0..size.deltas).map(|number| format!("{number:05} ")).collect();
    let world = World::with_model([]);
    let hold_reply = || {
        let gate = Gate::new();
        world.model.set_script([says(&reply).in_deltas(size.deltas).held_after(0, &gate)]);
        gate
    };
    let through_sayso = |_| {
        let (gate, session) = (hold_reply(), world.new_session(json!({})));
        let clients = (0..size.clients).map(|_| session.stream()).collect();
        session.prompt("go");
        deliver(&gate, clients, &reply)
    };
    let direct = |_| {
        let gate = hold_reply();
        let body =
            json!({"model": "m", "max_tokens": 1, "stream": true, "messages": [{"role": "user", "content": "go"}]});
        deliver(&gate, vec![world.model.call(Api::Anthropic).json(body).stream()], &reply)
    };
    let label = format!("{} deltas to {} clients", size.deltas, size.clients);
    let delivery = report::timings(label, (0..ROUNDS).map(through_sayso).collect());
    report::baseline("one client reads the model itself", (0..ROUNDS).map(direct).collect(), delivery);
}

fn deliver(gate: &Gate, clients: Vec<EventStream>, reply: &str) -> Duration {
    gate.wait_until_reached();
    thread::scope(|scope| {
        let readers: Vec<_> = clients.into_iter().map(|client| scope.spawn(|| receive(client, reply))).collect();
        let start = Instant::now();
        gate.open();
        readers.into_iter().map(|reader| reader.join().unwrap()).max().unwrap() - start
    })
}

/// When the text was whole, by its deltas or by the stored message that takes their place.
fn receive(mut client: EventStream, reply: &str) -> Instant {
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
    Instant::now()
}
