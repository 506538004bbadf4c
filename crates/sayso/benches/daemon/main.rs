//! What the daemon costs in time, memory and CPU, with a scripted model on loopback.
//!
//! `cargo bench --bench daemon [-- PART...]`, where a part is `start`, `approvals`, `stream`, `waiting` or `long`.
//! `--quick` shrinks every part, to show that it runs. Memory and CPU are read from Linux's `/proc`.

mod approvals;
mod long_session;
mod processes;
mod report;
mod start;
mod stream;
mod waiting;

use std::process::ExitCode;

struct Size {
    starts: usize,
    cycles: usize,
    deltas: usize,
    clients: usize,
    steps: usize,
    waiting: [usize; 2],
}

const FULL: Size = Size { starts: 10, cycles: 50, deltas: 5_000, clients: 20, steps: 2_000, waiting: [1_000, 10_000] };
const QUICK: Size = Size { starts: 2, cycles: 5, deltas: 200, clients: 3, steps: 50, waiting: [20, 100] };

type Part = (&'static str, fn(&Size));

const PARTS: [Part; 5] = [
    ("start", start::run),
    ("approvals", approvals::run),
    ("stream", stream::run),
    ("waiting", waiting::run),
    ("long", long_session::run),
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
    if cfg!(debug_assertions) {
        println!("This is a debug build, so its figures say nothing about a release.");
    }
    for (name, run) in if chosen.is_empty() { &PARTS[..] } else { &chosen } {
        println!("\n{name}");
        run(size);
    }
    ExitCode::SUCCESS
}
