//! Whether a step costs more late in a long session than early, with the context's size held equal.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use sayso_testkit::*;

use crate::{Size, report};

const SETTINGS: &str = "model = \"anthropic/m\"\n[models.\"anthropic/m\"]\ncontext_window = 10000";

pub fn run(size: &Size) {
    for (label, path) in [("unasked", "big"), ("approved one by one", "../out/big")] {
        let steps = step_times(size.steps, path);
        let tenth = steps.len() / 10;
        // The first tenth is left out, as its context is still growing.
        let late = report::timings(
            format!("last tenth of {} steps, {label}", size.steps),
            steps[steps.len() - tenth..].to_vec(),
        );
        report::baseline("the second tenth", steps[tenth..2 * tenth].to_vec(), late);
    }
}

/// The time from each request to the next, less those with a summary between.
fn step_times(steps: usize, path: &'static str) -> Vec<Duration> {
    let arrivals = Arc::new(Mutex::new(Vec::<Option<Instant>>::new()));
    let noted = arrivals.clone();
    let script = Script::by(move |request| {
        let wants_summary = request.prompts().last().is_some_and(|last| last.contains("replaced by your summary"));
        let mut arrivals = noted.lock().unwrap();
        arrivals.push((!wants_summary).then_some(request.arrived_at));
        match arrivals.len() {
            _ if wants_summary => says("A summary."),
            step if step <= steps => calls("read_file", json!({"path": path, "limit": step})),
            _ => says("done"),
        }
    });
    let world = World::builder(script).settings(SETTINGS).start();
    world.model.set_window(10_000);
    world.model.keep_requests(1);
    world.write(path, "0123456789".repeat(150));
    let session = world.new_session(json!({"max_steps": 2 * steps}));
    let mut stream = session.stream();
    session.prompt("keep reading");
    loop {
        let event = stream.next_event();
        match text(&event["type"]) {
            "interaction_requested" => drop(world.approve(&event["interaction"])),
            "turn_ended" => break assert_eq!(event["status"], "completed"),
            _ => {}
        }
    }
    arrivals.lock().unwrap().windows(2).filter_map(|pair| Some(pair[1]? - pair[0]?)).collect()
}
