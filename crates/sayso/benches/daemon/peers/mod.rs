//! Sayso beside `opencode serve` and `codex app-server`, on one scripted model. Run it through `scripts/peers`.

mod codex;
mod opencode;
mod ours;
mod scenes;

use std::fs::File;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, kill_process};
use sayso_testkit::*;

use self::scenes::Figures;
use crate::Size;
use crate::processes::Trees;

/// An agent server that asks before every command.
trait Server {
    const NAME: &str;
    type Watcher: Watcher;

    /// In a new home. It does not run yet.
    fn install() -> Self;
    /// Returns once it takes calls.
    fn start(&mut self);
    fn kill(&mut self);
    fn world(&self) -> &World;
    fn processes(&self) -> Trees;
    fn shell_call(command: &str) -> Step;
    fn new_session(&mut self) -> String;
    /// Clients that follow the session from now on. The first may answer.
    fn watch(&mut self, session: &str, count: usize) -> Vec<Self::Watcher>;
    fn prompt(&mut self, watcher: &mut Self::Watcher, session: &str);
    fn approve(&mut self, watcher: &mut Self::Watcher, request: &Value);
    fn has_request(&mut self, session: &str) -> bool;
    /// Takes back what [`Self::watch`] gave.
    fn release(&mut self, _watchers: Vec<Self::Watcher>) {}
}

trait Watcher: Send {
    fn next(&mut self) -> Seen;
    /// Reads without parsing, so that the clients take little of the machine.
    fn skip_through(&mut self, words: &str);
}

#[derive(Debug, PartialEq)]
enum Seen {
    Request(Value),
    Text(String),
    End,
    Other,
}

/// A peer's server, which is killed with all that it has started.
struct Process(Child);

impl Process {
    fn spawn(world: &World, mut command: Command) -> Self {
        let log = File::options().create(true).append(true).open(world.out().join("log")).unwrap();
        command.env("SHELL", "/bin/bash").env("DO_NOT_TRACK", "1").stdin(Stdio::null());
        let child = command.stdout(log.try_clone().unwrap()).stderr(log).spawn();
        Self(child.expect("a peer is missing: run this through scripts/peers"))
    }

    fn trees(process: Option<&Self>) -> Trees {
        Trees(process.iter().map(|process| process.0.id()).collect())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        for pid in Self::trees(Some(self)).members().unwrap_or_default() {
            let _ = Pid::from_raw(pid.cast_signed()).map(|pid| kill_process(pid, Signal::KILL));
        }
        let _ = self.0.wait();
    }
}

pub fn run(size: &Size) {
    let ours = scenes::measure::<ours::Sayso>(size, size.waiting);
    let peers = [
        scenes::measure::<opencode::Opencode>(size, size.peers_waiting),
        scenes::measure::<codex::Codex>(size, size.peers_waiting),
    ];
    println!("\n| What | opencode | Codex | Sayso | Ratio to the better peer | Target |\n|---|---|---|---|---|---|");
    let row = |what: &str, unit: &str, target: f64, figure: fn(&Figures) -> f64| {
        let (own, [one, other]) = (figure(&ours), peers.each_ref().map(figure));
        let ratio = own / one.min(other);
        let verdict = if ratio <= target { "" } else { ": **missed**" };
        println!("| {what} | {one:.1} {unit} | {other:.1} {unit} | {own:.1} {unit} | {ratio:.3} | {target}{verdict} |");
    };
    row("Spawn to first session", "ms", 0.25, |it| it.start);
    row("Idle memory, all processes, PSS", "MiB", 0.25, |it| it.idle_pss);
    row("The same as RSS", "MiB", 0.25, |it| it.idle_rss);
    row(&format!("RSS at rest after {} turns", size.cycles), "MiB", 0.25, |it| it.rested_rss);
    row("The model's last byte to the request at a client", "ms", 0.25, |it| it.asking);
    row("An answer to the next model request, running `echo`", "ms", 0.5, |it| it.resuming);
    row("CPU for a prompt, an approval and the turn's end", "ms", 0.2, |it| it.cpu);
    row(&format!("{} deltas to {} clients", size.deltas, size.clients), "ms", 0.1, |it| it.flood);
    row("A paced delta's delay, 99th percentile", "ms", 1.0, |it| it.paced);
    let [one, other, own] = [&peers[0], &peers[1], &ours];
    let verdict = if own.per_waiting < 1.0 { "" } else { ": **missed**" };
    let [a, b, c] = [one, other, own].map(|it| it.per_waiting);
    println!("| Memory per waiting session | {a:.0} KiB | {b:.0} KiB | {c:.2} KiB | | under 1 KiB{verdict} |");
    let [a, b, c] = [one, other, own].map(|it| if it.keeps_requests { "kept" } else { "lost" });
    println!("| A pending request after `kill -9` | {a} | {b} | {c} | | kept |");
    println!("\nWriting and syncing 4 KiB takes {:.1} ms on this disk.", ours.disk_sync);
    println!(
        "The 99th percentile from answer to next request: {:.1} ms and {:.1} ms for the peers.",
        one.slow_resuming, other.slow_resuming
    );
    crate::crowd::run(size);
}
