//! What each server is put through. Times are in milliseconds, and medians unless they say otherwise.

use std::sync::{Arc, Mutex};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use sayso_testkit::*;

use super::{Seen, Server, Watcher};
use crate::approvals::{COMMAND, HESITATION, WARM_UP_CYCLES, disk_syncs};
use crate::stream::{DELTA_BYTES, numbers};
use crate::{Size, report};

const FLOODS: usize = 3;
const PACED_DELTAS: usize = 500;
const PACE: Duration = Duration::from_millis(20);

pub struct Figures {
    pub start: f64,
    pub idle_rss: f64,
    pub idle_pss: f64,
    pub rested_rss: f64,
    pub asking: f64,
    pub resuming: f64,
    /// The 99th percentile, as `paced` is.
    pub slow_resuming: f64,
    pub cpu: f64,
    pub flood: f64,
    pub paced: f64,
    /// In KiB.
    pub per_waiting: f64,
    pub keeps_requests: bool,
    pub disk_sync: f64,
}

fn at(percent: usize, samples: Vec<Duration>) -> f64 {
    report::percentile(percent, samples).as_secs_f64() * 1e3
}

pub fn measure<S: Server>(size: &Size, waiting: [usize; 2]) -> Figures {
    println!("  measuring {}", S::NAME);
    let start = at(50, (0..size.starts).map(|_| started::<S>().1).collect());
    let (mut server, _) = started::<S>();
    sleep(size.rest);
    let idle = server.processes().memory().unwrap();

    script(&server, S::shell_call(COMMAND));
    for _ in 0..WARM_UP_CYCLES {
        cycle(&mut server);
    }
    let cpu_before = server.processes().cpu().unwrap();
    let (asking, resuming): (Vec<_>, Vec<_>) = (0..size.cycles).map(|_| cycle(&mut server)).unzip();
    let cpu = (server.processes().cpu().unwrap() - cpu_before).as_secs_f64() * 1e3 / size.cycles as f64;
    assert_eq!(server.world().read("runs").lines().count(), WARM_UP_CYCLES + size.cycles);
    sleep(size.rest);
    let rested = server.processes().memory().unwrap();

    Figures {
        start,
        idle_rss: idle.resident_kib as f64 / 1024.0,
        idle_pss: idle.proportional_kib as f64 / 1024.0,
        rested_rss: rested.resident_kib as f64 / 1024.0,
        asking: at(50, asking),
        resuming: at(50, resuming.clone()),
        slow_resuming: at(99, resuming),
        cpu,
        disk_sync: at(50, disk_syncs(server.world(), size.cycles)),
        flood: at(50, (0..FLOODS).map(|_| flood(&mut server, size)).collect()),
        paced: at(99, paced(&mut server, PACED_DELTAS.min(size.deltas))),
        keeps_requests: survives_a_kill(server),
        per_waiting: per_waiting::<S>(size, waiting),
    }
}

fn started<S: Server>() -> (S, Duration) {
    let mut server = S::install();
    server.world().model.accept_any_shape();
    let time = report::time(|| {
        server.start();
        server.new_session();
    });
    (server, time)
}

/// `first` answers the newest prompt. Requests on the side, such as for a title, offer no tools.
fn script(server: &impl Server, first: Step) {
    server.world().model.set_script(Script::by(move |request| {
        let is_on_the_side = request.body["tools"].as_array().is_none_or(Vec::is_empty);
        if is_on_the_side || !request.tool_results().is_empty() { says("done") } else { first.clone() }
    }));
}

fn until<T>(watcher: &mut impl Watcher, wanted: impl Fn(Seen) -> Option<T>) -> T {
    std::iter::repeat_with(|| watcher.next()).find_map(wanted).unwrap()
}

fn until_the_end(watcher: &mut impl Watcher) {
    until(watcher, |seen| (seen == Seen::End).then_some(()));
}

fn ask<S: Server>(server: &mut S) -> (String, Vec<S::Watcher>, Value) {
    let session = server.new_session();
    let mut watchers = server.watch(&session, 1);
    server.prompt(&mut watchers[0], &session);
    let request = until(&mut watchers[0], |seen| if let Seen::Request(request) = seen { Some(request) } else { None });
    (session, watchers, request)
}

fn cycle<S: Server>(server: &mut S) -> (Duration, Duration) {
    let (_, mut watchers, request) = ask(server);
    let asked_at = Instant::now();
    sleep(HESITATION);
    let answered_at = Instant::now();
    server.approve(&mut watchers[0], &request);
    until_the_end(&mut watchers[0]);
    server.release(watchers);
    let mut requests = server.world().model.take_requests();
    requests.retain(|request| request.body["tools"].is_array());
    let [first, second] = &requests[..] else { panic!("a cycle asks the model twice, not {}", requests.len()) };
    (asked_at - first.last_byte_at(), second.arrived_at - answered_at)
}

fn flood<S: Server>(server: &mut S, size: &Size) -> Duration {
    script(server, says("ready"));
    let (session, gate) = (server.new_session(), Gate::new());
    let mut watchers = server.watch(&session, size.clients);
    script(server, says(numbers(size.deltas)).in_deltas(size.deltas).held_after(0, &gate));
    server.prompt(&mut watchers[0], &session);
    gate.wait_until_reached();
    let last = &format!("{:05} ", size.deltas - 1);
    let time = thread::scope(|scope| {
        let read = |watcher: &mut S::Watcher| {
            watcher.skip_through(last);
            Instant::now()
        };
        let readers: Vec<_> = watchers.iter_mut().map(|watcher| scope.spawn(move || read(watcher))).collect();
        let start = Instant::now();
        gate.open();
        readers.into_iter().map(|reader| reader.join().unwrap()).max().unwrap() - start
    });
    until_the_end(&mut watchers[0]);
    server.release(watchers);
    time
}

/// How long after the model sent each delta a client had it.
fn paced<S: Server>(server: &mut S, count: usize) -> Vec<Duration> {
    let sent = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&sent);
    let pace = move || {
        sleep(PACE);
        noted.lock().unwrap().push(Instant::now());
    };
    script(server, says(numbers(count)).in_deltas(count).before_each_delta(pace));
    let session = server.new_session();
    let mut watchers = server.watch(&session, 1);
    server.prompt(&mut watchers[0], &session);
    let (mut text, mut received) = (String::new(), Vec::new());
    while received.len() < count {
        text += &until(&mut watchers[0], |seen| if let Seen::Text(more) = seen { Some(more) } else { None });
        received.resize(text.len() / DELTA_BYTES, Instant::now());
    }
    assert_eq!(text, numbers(count));
    until_the_end(&mut watchers[0]);
    server.release(watchers);
    received.iter().zip(sent.lock().unwrap().iter()).map(|(received, sent)| *received - *sent).collect()
}

fn survives_a_kill<S: Server>(mut server: S) -> bool {
    script(&server, S::shell_call(COMMAND));
    let (session, ..) = ask(&mut server);
    server.kill();
    server.start();
    server.has_request(&session)
}

fn per_waiting<S: Server>(size: &Size, [few, many]: [usize; 2]) -> f64 {
    let (mut server, _) = started::<S>();
    script(&server, S::shell_call(COMMAND));
    server.world().model.keep_requests(1);
    let mut memory_after = |more: usize| {
        for _ in 0..more {
            let (_, watchers, _) = ask(&mut server);
            server.release(watchers);
        }
        sleep(size.rest);
        server.processes().memory().unwrap().proportional_kib as f64
    };
    let before = memory_after(few);
    (memory_after(many - few) - before) / (many - few) as f64
}
