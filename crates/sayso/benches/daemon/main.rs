//! What the daemon costs in time, memory and CPU, with a scripted model on loopback.
//!
//! `cargo bench --bench daemon [-- PART...]`, with the parts of [`PARTS`].
//! `--quick` shrinks every part, to show that it runs. Memory and CPU are read from Linux's `/proc`.

mod approvals;
mod crowd;
mod growth;
mod long_session;
mod peers;
mod processes;
mod report;
mod start;
mod stream;
mod waiting;

use std::process::ExitCode;
use std::time::Duration;

struct Size {
    starts: usize,
    cycles: usize,
    deltas: usize,
    clients: usize,
    steps: usize,
    waiting: [usize; 2],
    most_waiting: usize,
    peers_waiting: [usize; 2],
    crowd: usize,
    crowd_time: Duration,
    /// How long a server gets to settle before its memory is read.
    rest: Duration,
}

const FULL: Size = Size {
    starts: 10,
    cycles: 50,
    deltas: 5_000,
    clients: 20,
    steps: 2_000,
    waiting: [1_000, 10_000],
    most_waiting: 100_000,
    peers_waiting: [50, 200],
    crowd: 1_000,
    crowd_time: Duration::from_secs(30),
    rest: Duration::from_secs(10),
};
const QUICK: Size = Size {
    starts: 2,
    cycles: 5,
    deltas: 200,
    clients: 3,
    steps: 50,
    waiting: [20, 40],
    most_waiting: 60,
    peers_waiting: [2, 5],
    crowd: 10,
    crowd_time: Duration::from_secs(1),
    rest: Duration::from_millis(100),
};

type Part = (&'static str, fn(&Size));

/// The last runs only when it is named.
const PARTS: [Part; 8] = [
    ("start", start::run),
    ("approvals", approvals::run),
    ("stream", stream::run),
    ("waiting", waiting::run),
    ("long", long_session::run),
    ("crowd", crowd::run),
    ("growth", growth::run),
    ("peers", peers::run),
];

fn main() -> ExitCode {
    let mut size = &FULL;
    let mut chosen = Vec::new();
    // Cargo passes `--bench`.
    for argument in std::env::args().skip(1).filter(|argument| argument != "--bench") {
        match PARTS.iter().find(|(name, _)| *name == argument) {
            Some(part) => chosen.push(*part),
            None if argument == "--quick" => size = &QUICK,
            None => {
                eprintln!("error: unknown argument {argument:?}");
                eprintln!("hint: use --quick, or any of {}", PARTS.map(|(name, _)| name).join(", "));
                return ExitCode::from(2);
            }
        }
    }
    let run_all = || {
        if cfg!(debug_assertions) {
            println!("This is a debug build, so its figures say nothing about a release.");
        }
        for (name, run) in if chosen.is_empty() { &PARTS[..PARTS.len() - 1] } else { &chosen } {
            println!("\n{name}");
            run(size);
        }
    };
    if chosen.iter().any(|(name, _)| *name == "peers") {
        sayso_testkit::offline(run_all)
    } else {
        run_all()
    }
    ExitCode::SUCCESS
}
