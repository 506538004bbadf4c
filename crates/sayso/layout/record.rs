//! Rewrites `functions.txt` from what a release build runs as it starts and in one turn. It needs `nm`.
//!
//! `cargo bench --bench layout`

mod trace;

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use sayso_testkit::*;

const HEADING: &str = "# How the most used functions' names start. `cargo bench --bench layout` writes this file.\n";
/// A name is cut short as long as that brings in no more than this much other code. Short names outlast more changes.
const SLACK_BYTES: u64 = 256;
const SHORTEST_NAME: usize = 6;
/// Long enough for the clean-up that follows a start.
const REST: Duration = Duration::from_secs(10);

/// In the order of their place in the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    ExecutorTurn,
    ExecutorStart,
    SharedStart,
    DaemonStart,
    DaemonTurn,
}

/// All the code under one name, such as each instance of a generic function.
#[derive(Default)]
struct Function {
    addresses: BTreeSet<u64>,
    bytes: u64,
    used: Option<Use>,
}

type Functions = BTreeMap<String, Function>;

fn main() {
    let mut functions = read_functions();
    let addresses: BTreeSet<u64> = functions.values().flat_map(|function| &function.addresses).copied().collect();
    let reached = record(&Vec::from_iter(addresses));
    for function in functions.values_mut() {
        let is_in = |part: &Use| function.addresses.iter().any(|address| reached.contains(&(*part, *address)));
        let uses = [Use::ExecutorStart, Use::DaemonStart, Use::ExecutorTurn, Use::DaemonTurn];
        function.used = if uses[..2].iter().all(is_in) { Some(Use::SharedStart) } else { uses.into_iter().find(is_in) };
    }

    let mut groups = BTreeMap::<Use, BTreeSet<&str>>::new();
    for (name, used) in functions.iter().filter_map(|(name, function)| Some((name, function.used?))) {
        groups.entry(used).or_default().insert(shortest_start(name, &functions));
    }
    let mut text = HEADING.to_owned();
    for (used, starts) in groups {
        text += &format!("\n# {used:?}\n");
        let is_covered = |start: &str| starts.iter().any(|other| *other != start && start.starts_with(other));
        text.extend(starts.iter().filter(|start| !is_covered(start)).map(|start| format!("{start}\n")));
    }
    fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/layout/functions.txt"), text).unwrap();
}

fn read_functions() -> Functions {
    let mut functions = Functions::new();
    let mut nm = Command::new("nm");
    nm.args(["--print-size", "--radix=d"]).arg(sayso_binary());
    for line in Cli::new(nm).run().ok().lines() {
        let [address, bytes, "t" | "T", symbol] = line.split(' ').collect::<Vec<_>>()[..] else { continue };
        let name = match symbol.rsplit_once("17h") {
            // The build script takes the standard library whole.
            _ if symbol.starts_with("_R") => continue,
            // The hash differs from one build to the next.
            Some((name, _)) if symbol.starts_with("_ZN") => format!("{name}17h"),
            _ => symbol.to_owned(),
        };
        let function = functions.entry(name).or_default();
        function.addresses.insert(address.parse().unwrap());
        function.bytes += bytes.parse::<u64>().unwrap();
    }
    functions
}

/// Which addresses are reached, by whom and when. The executor's helpers count as the executor.
fn record(addresses: &[u64]) -> BTreeSet<(Use, u64)> {
    let world = World::builder([calls_shell("echo x >> runs"), says("done")]).without_daemon();
    let mut daemon = world.command(sayso_binary());
    daemon.args(["serve", "--listen", &world.address().to_string()]).stderr(Stdio::null());
    let (sender, hits) = mpsc::channel();
    let note = move |thread, address| {
        let command = fs::read_to_string(format!("/proc/{thread}/cmdline")).unwrap_or_default();
        sender.send((command.split('\0').nth(1) == Some("serve"), address)).unwrap();
    };
    let addresses = addresses.to_owned();
    let tracer = thread::spawn(move || trace::trace(daemon, &addresses, note).unwrap());
    let so_far = |daemon, executor| -> BTreeSet<_> {
        hits.try_iter().map(|(in_daemon, address)| (if in_daemon { daemon } else { executor }, address)).collect()
    };

    wait_until("the daemon to be ready", || world.call("GET", "/readyz").try_send().is_ok_and(|it| it.status == 200));
    let session = world.session();
    thread::sleep(REST);
    let mut reached = so_far(Use::DaemonStart, Use::ExecutorStart);

    let mut events = session.stream();
    session.prompt("go");
    world.approve(&events.wait_for("interaction_requested")["interaction"]);
    events.wait_for("turn_ended");
    assert_eq!(world.read("runs"), "x\n");
    reached.extend(so_far(Use::DaemonTurn, Use::ExecutorTurn));

    world.cli(&["stop"]).run().ok();
    tracer.join().unwrap();
    reached
}

fn shortest_start<'a>(name: &'a str, all: &Functions) -> &'a str {
    let is_narrow = |start: &&str| {
        let named = all.range(start.to_string()..).take_while(|(other, _)| other.starts_with(start));
        let strangers = named.filter(|(_, other)| other.used != all[name].used);
        strangers.map(|(_, other)| other.bytes).sum::<u64>() <= SLACK_BYTES
    };
    (SHORTEST_NAME..name.len()).rev().map(|end| &name[..end]).take_while(is_narrow).last().unwrap_or(name)
}
