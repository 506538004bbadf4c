//! A seeded simulation of the real session machine and the executor's real ledger. The store, the links, the model,
//! outside agents, the people and the nodes' loop are simulated, so that a crash can fall between any two of their steps.
//!
//! `SAYSO_SIM_SEEDS=0..1000000` chooses the seeds. With a single one, as in `SAYSO_SIM_SEEDS=17`, each step is printed.

mod agent;
mod chance;
mod checks;
mod executor;
mod model;
mod node;
mod people;
mod store;
mod world;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use world::World;

const USUAL_SEEDS: Range<u64> = 0..2_000;

/// How often each thing of interest happened.
type Tally = BTreeMap<String, u64>;

/// A run in which one of these never happens has proved nothing about it.
const MUST_HAPPEN: [&str; 20] = [
    "an agent made an approved call again",
    "a node crashed before acting on a commit",
    "a commit was reported as failed",
    "a stale node was refused",
    "the executor crashed",
    "the executor handed over",
    "a message was repeated",
    "a start joined its call",
    "a start met a tombstone",
    "an answer came too late",
    "a subagent asked",
    "a verdict shared a commit",
    "a grant started a call",
    "request Approved",
    "request TimedOut",
    "request Cancelled",
    "result Ok",
    "result Unknown",
    "result Interrupted",
    "turn Completed",
];

fn seeds() -> Range<u64> {
    let Ok(chosen) = std::env::var("SAYSO_SIM_SEEDS") else { return USUAL_SEEDS };
    let number = |text: &str| text.parse::<u64>().expect("SAYSO_SIM_SEEDS is a number, or FROM..TO");
    chosen.split_once("..").map_or_else(|| number(&chosen)..number(&chosen) + 1, |(from, to)| number(from)..number(to))
}

fn add(mut total: Tally, more: Tally) -> Tally {
    more.into_iter().for_each(|(what, times)| *total.entry(what).or_default() += times);
    total
}

#[test]
fn the_promises_hold_under_every_fault() {
    let (seeds, threads) = (seeds(), thread::available_parallelism().map_or(1, usize::from));
    let (count, has_failed) = (seeds.end - seeds.start, AtomicBool::new(false));
    let goes_on = |_: &u64| !has_failed.load(Ordering::Relaxed);
    let run = |seed| {
        catch_unwind(|| World::new(seed, count == 1).run()).unwrap_or_else(|_| {
            has_failed.store(true, Ordering::Relaxed);
            panic!("seed {seed} failed; SAYSO_SIM_SEEDS={seed} prints its steps")
        })
    };
    let tally = thread::scope(|scope| {
        let share = |nth| seeds.clone().skip(nth).step_by(threads).take_while(goes_on).map(run).fold(Tally::new(), add);
        let workers: Vec<_> = (0..threads).map(|nth| scope.spawn(move || share(nth))).collect();
        workers.into_iter().map(|worker| worker.join().expect("a seed failed")).fold(Tally::new(), add)
    });
    tally.iter().for_each(|(what, times)| println!("{times:>12}  {what}"));
    if count >= USUAL_SEEDS.end {
        let missing: Vec<_> = MUST_HAPPEN.iter().filter(|what| !tally.contains_key(**what)).collect();
        assert!(missing.is_empty(), "these never happened: {missing:?}");
    }
}

/// In these, a cancel's commit only seems to fail, and its patience has run out before the node next acts.
#[test]
fn a_cancel_reaches_the_executor_even_if_it_is_given_up_on_at_once() {
    for seed in [33_694, 109_482, 220_820, 300_498, 404_292] {
        assert!(World::new(seed, false).run().contains_key("a stop was first sent when overdue"), "seed {seed}");
    }
}

#[test]
fn a_seed_always_gives_the_same_run() {
    (0..20).for_each(|seed| assert_eq!(World::new(seed, false).run(), World::new(seed, false).run()));
}
