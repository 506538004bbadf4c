//! Two hundred sessions on two executors and three nodes, while faults strike in an order that `SAYSO_SEED` picks.
//! Each session's client knows only the proxy. It repeats what got no 2xx, and resumes its stream from its cursor.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::{self, sleep};
use std::time::Duration;

use sayso_testkit::*;

const SESSIONS: usize = 200;
const TURNS: usize = 2;
const EXECUTORS: [&str; 2] = ["one", "two"];
const PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug)]
enum Fault {
    Kill(&'static str),
    Freeze(&'static str),
    Drain(&'static str),
    RestartDatabase,
    CrashDatabase,
}

const FAULTS: [Fault; 8] = [
    Fault::Kill("one"),
    Fault::Kill("two"),
    Fault::Kill("one"),
    Fault::Freeze("one"),
    Fault::Freeze("two"),
    Fault::Drain("two"),
    Fault::RestartDatabase,
    Fault::CrashDatabase,
];

struct Storm {
    seed: String,
    proxy: Client,
    /// Each prompt and answer waits for its round, and each round has a fault. Past the last, all is calm.
    round: AtomicUsize,
    acknowledged: AtomicUsize,
}

#[test]
fn two_hundred_sessions_come_through_kills_freezes_and_restarts() {
    let script = Script::by(|request| match request.replies() {
        replies if replies % 2 == 0 => calls_shell(format!("echo {} >> runs; sleep 0.3; echo ran", replies / 2)),
        _ => says("That went well, all of it.").in_deltas(5),
    });
    let mut cluster = Cluster::start(World::builder(script).settings("[workspaces]\nmax_per_owner = 1000"), 3);
    cluster.world.model.keep_requests(0);
    EXECUTORS.iter().for_each(|name| cluster.lend(name));
    let seed = std::env::var("SAYSO_SEED").unwrap_or_default();
    println!("SAYSO_SEED={seed:?}");
    let storm = &Storm { seed, proxy: Client::clone(&cluster), round: 0.into(), acknowledged: 0.into() };
    let body = |n: usize| json!({"executor": EXECUTORS[n % 2], "approval_policy": "interactive"});
    let sessions: Vec<Session> = (0..SESSIONS).map(|n| cluster.create_session(body(n))).collect();

    let seen: Vec<Vec<Value>> = thread::scope(|scope| {
        let feed = scope.spawn(|| storm.watch_feed());
        let play = |(n, session)| scope.spawn(move || storm.play(n, session));
        let clients: Vec<_> = sessions.iter().enumerate().map(play).collect();
        let raged = scope.spawn(|| storm.rage(&mut cluster)).join();
        storm.round.store(usize::MAX, SeqCst);
        raged.unwrap();
        feed.join().unwrap();
        clients.into_iter().map(|client| client.join().unwrap()).collect()
    });

    for (session, seen) in sessions.iter().zip(seen) {
        let stored = session.events();
        assert_eq!(seen, stored, "a client did not see each event once and in order");
        assert_eq!(broken_promise(&stored), None);
        let runs = cluster.world.read(format!("{}/runs", text(&session.get()["workspace_path"])));
        assert_eq!(runs, "0\n1\n", "in {}", session.id);
        let all = |kind: &str, field: &str| -> Vec<Value> {
            stored.iter().filter(|event| event["type"] == kind).map(|event| event[field].clone()).collect()
        };
        assert_eq!(all("user_message", "text"), ["turn 0", "turn 1"]);
        assert_eq!(all("tool_result", "output"), ["ran\n"; TURNS]);
        assert_eq!(all("turn_ended", "status"), ["completed"; TURNS]);
    }
}

impl Storm {
    fn pick(&self, what: impl Hash, below: usize) -> usize {
        let mut hasher = DefaultHasher::new();
        (&self.seed, what).hash(&mut hasher);
        (hasher.finish() % below as u64) as usize
    }

    /// The rounds of a session's prompts and answers. All begin in the first.
    fn rounds(&self, session: usize) -> [usize; 2 * TURNS] {
        let mut rounds = std::array::from_fn(|act| if act == 0 { 0 } else { self.pick((session, act), FAULTS.len()) });
        rounds.sort();
        rounds
    }

    /// A fault strikes when some of its round's prompts and answers have been taken, and the rest have not.
    fn rage(&self, cluster: &mut Cluster) {
        let mut faults: Vec<(usize, Fault)> = FAULTS.into_iter().enumerate().collect();
        faults.sort_by_key(|(place, _)| self.pick(("order", place), 1000));
        let due_before = |round| (0..SESSIONS).flat_map(|n| self.rounds(n)).filter(|due| *due < round).count();
        for (round, (_, fault)) in faults.into_iter().enumerate() {
            self.round.store(round, SeqCst);
            let (from, to) = (due_before(round), due_before(round + 1));
            self.wait_for_acknowledged(from + 1 + self.pick(("moment", round), (to - from) / 2));
            println!("{fault:?}, after {} of {to} prompts and answers", self.acknowledged.load(SeqCst));
            strike(cluster, fault);
            self.wait_for_acknowledged(to);
        }
    }

    fn wait_for_acknowledged(&self, count: usize) {
        while let so_far = self.acknowledged.load(SeqCst)
            && so_far < count
        {
            wait_until("any client to get on", || self.acknowledged.load(SeqCst) > so_far);
        }
    }

    /// Gives the stored events that its stream brought.
    fn play(&self, number: usize, session: &Session) -> Vec<Value> {
        let (mut seen, mut stream) = (Vec::<Value>::new(), None::<EventStream>);
        let mut read_through = |kind: &str| loop {
            let path = session.path(&format!("/events?after={}", seen.last().map_or(&json!(0), |event| &event["seq"])));
            let Some(Frame { id, data, .. }) = stream.get_or_insert_with(|| self.open(&path)).next_frame() else {
                stream = None;
                continue;
            };
            seen.extend(id.map(|_| data.clone()));
            if data["type"] == kind {
                return data;
            }
            assert!(data["type"] != "turn_ended", "{kind} never came in {seen:#?}");
        };
        for (turn, rounds) in self.rounds(number).chunks(2).enumerate() {
            let prompt = format!("turn {turn}");
            let prompted = self.insist(rounds[0], &session.path("/prompt"), &prompt, json!({"prompt": prompt}));
            let request = read_through("interaction_requested");
            assert_eq!(request["turn_id"], prompted["turn_id"]);
            let path = format!("/interactions/{}/resolve", text(&request["interaction"]["interaction_id"]));
            let answered = self.insist(rounds[1], &path, "answer", json!({"approved": true}));
            assert_eq!(read_through("interaction_resolved")["interaction"], answered);
            read_through("turn_ended");
        }
        seen
    }

    fn insist(&self, round: usize, path: &str, key: &str, body: Value) -> Value {
        while self.round.load(SeqCst) < round {
            sleep(PAUSE);
        }
        let reply = wait_for(&format!("{path} to be taken"), || {
            let reply = self.proxy.call("POST", path).header("idempotency-key", key).json(body.clone()).try_send();
            reply.ok().filter(|reply| ![502, 503].contains(&reply.status)).or_else(pause)
        });
        self.acknowledged.fetch_add(1, SeqCst);
        reply.ok()
    }

    fn open(&self, path: &str) -> EventStream {
        wait_for(&format!("{path} to open"), || self.proxy.call("GET", path).try_stream().ok().or_else(pause))
    }

    /// Keeps a picture from the feed alone, until that shows every session at its end. After a snapshot no change may
    /// be older, and a request comes once, and is resolved once.
    fn watch_feed(&self) {
        let (mut sessions, mut pending) = (HashMap::<Value, Value>::new(), HashSet::<Value>::new());
        let mut stream = self.open("/events");
        loop {
            let Some(Frame { data: item, .. }) = stream.next_frame() else {
                stream = self.open("/events");
                continue;
            };
            let list = |name: &str| item[name].as_array().unwrap().iter();
            let request = &item["interaction"]["interaction_id"];
            match item["type"].as_str().unwrap_or_default() {
                "snapshot" => {
                    sessions = list("sessions").map(|one| (one["session_id"].clone(), one.clone())).collect();
                    pending = list("interactions").map(|one| one["interaction_id"].clone()).collect();
                }
                "session_changed" => {
                    let before = sessions.insert(item["session_id"].clone(), item["session"].clone()).unwrap();
                    assert!(before["last_seq"].as_u64() < item["seq"].as_u64(), "{item} came after {before}");
                }
                "interaction_requested" => assert!(pending.insert(request.clone()), "{item} came twice"),
                "interaction_resolved" => assert!(pending.remove(request), "{item} resolves nothing"),
                _ => {}
            }
            let is_calm = self.round.load(SeqCst) == usize::MAX;
            if is_calm && pending.is_empty() && sessions.values().all(|session| session["status"] == "idle") {
                return;
            }
        }
    }
}

fn pause<T>() -> Option<T> {
    sleep(PAUSE);
    None
}

/// A node is struck while it holds the executor, and is mended once another has taken over.
fn strike(cluster: &mut Cluster, fault: Fault) {
    match fault {
        Fault::Kill(executor) | Fault::Drain(executor) => {
            let node = cluster.wait_for_holder(executor, None);
            if matches!(fault, Fault::Kill(_)) {
                cluster.kill(node)
            } else {
                cluster.terminate(node)
            }
            cluster.wait_for_holder(executor, Some(node));
            cluster.start_node(node);
        }
        Fault::Freeze(executor) => {
            let node = cluster.wait_for_holder(executor, None);
            cluster.signal(node, Signal::STOP);
            cluster.wait_for_holder(executor, Some(node));
            cluster.signal(node, Signal::CONT);
        }
        Fault::RestartDatabase => {
            cluster.postgres.stop();
            cluster.postgres.start();
        }
        Fault::CrashDatabase => {
            cluster.postgres.crash();
            cluster.postgres.start();
        }
    }
}
