//! What several nodes on PostgreSQL cost beside one daemon on SQLite, and how soon one takes over from another.
//!
//! `source scripts/tools.sh; cargo bench --bench cluster [-- PART...]`, where a part is `approvals`, `takeover` or
//! `load`. `--quick` shrinks every part, to show that it runs. CPU and memory are read from Linux's `/proc`.

#[expect(dead_code, reason = "it is shared with the daemon's benchmark")]
#[path = "../daemon/report.rs"]
mod report;

mod approvals;
mod load;
mod takeover;

use std::process::ExitCode;

struct Size {
    cycles: usize,
    takeovers: usize,
    sessions: usize,
    steps: usize,
}

const FULL: Size = Size { cycles: 50, takeovers: 10, sessions: 200, steps: 10 };
const QUICK: Size = Size { cycles: 10, takeovers: 1, sessions: 10, steps: 3 };

type Part = (&'static str, fn(&Size));

const PARTS: [Part; 3] = [("approvals", approvals::run), ("takeover", takeover::run), ("load", load::run)];

fn main() -> ExitCode {
    // Cargo passes `--bench`.
    let (flags, chosen): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|argument| ["--bench", "--quick"].contains(&argument.as_str()));
    if let Some(unknown) = chosen.iter().find(|argument| PARTS.iter().all(|(name, _)| name != argument)) {
        eprintln!("error: unknown argument {unknown:?}");
        eprintln!("hint: use --quick, or any of {}", PARTS.map(|(name, _)| name).join(", "));
        return ExitCode::from(2);
    }
    if cfg!(debug_assertions) {
        println!("This is a debug build, so its figures say nothing about a release.");
    }
    for (name, run) in PARTS.iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|one| one == name)) {
        println!("\n{name}");
        run(if flags.iter().any(|flag| flag == "--quick") { &QUICK } else { &FULL });
    }
    ExitCode::SUCCESS
}
