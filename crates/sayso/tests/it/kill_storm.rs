//! `kill -9` at random moments, under load. `SAYSO_KILLS=1000` makes it the long run.

use std::collections::HashMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use sayso_testkit::*;

const USUAL_KILLS: u64 = 25;
const WORKERS: usize = 6;

/// A turn and the answers in it, all of which got a 2xx.
struct Acknowledged {
    turn: Turn,
    answers: Vec<(Value, bool)>,
}

fn roll(seed: impl Hash, sides: u64) -> u64 {
    let mut hasher = DefaultHasher::new();
    seed.hash(&mut hasher);
    hasher.finish() % sides
}

/// Each command leaves its own name in `runs`, and some linger so that kills find them running.
fn script() -> Script {
    Script::by(|request| {
        let name = format!("{}-{}", request.prompts()[0].split_whitespace().last().unwrap(), request.replies());
        match request.replies() {
            0 | 1 => says("Next.").calls_shell(format!("echo {name} >> runs; sleep 0.0{}", roll(&name, 10))),
            _ => says("done").in_deltas(4),
        }
    })
}

/// Sends a call until the daemon has answered it, as a client that means it does.
#[track_caller]
fn insist(call: impl Fn() -> Call) -> Value {
    wait_for("the daemon to take a call", || call().try_send().ok().filter(|reply| reply.status != 503)).ok()
}

fn work(client: &Client, folder: &str, name: &str) -> Acknowledged {
    let post = |path: &str, body: Value| {
        insist(|| client.call("POST", path).header("idempotency-key", name).json(body.clone()))
    };
    let made = post("/sessions", json!({"repo_path": folder, "approval_policy": "interactive"}));
    let session = client.session_by_id(text(&made["session_id"]));
    let turn = session.turn_by_id(text(&post(&session.path("/prompt"), json!({"prompt": name}))["turn_id"]));
    let mut answers = Vec::new();
    wait_until("the turn to end", || {
        let path = format!("/interactions?status=pending&session_id={}", session.id);
        if let Some(request) = insist(|| client.call("GET", &path))["interactions"].get(0) {
            let approved = roll((name, answers.len()), 5) != 0;
            post(&format!("/interactions/{}/resolve", text(&request["interaction_id"])), json!({"approved": approved}));
            answers.push((request.clone(), approved));
        }
        insist(|| client.call("GET", &session.path("")))["status"] == "idle"
    });
    Acknowledged { turn, answers }
}

/// Gives how often the executor was among the victims.
fn storm(world: &mut World, kills: u64) -> usize {
    let mut executors = 0;
    for kill in 0..kills {
        thread::sleep(Duration::from_millis(roll((kill, "pause"), 400)));
        match roll((kill, "victim"), 10) {
            0 => drop(world.kill_executor()),
            1 => {
                world.kill_executor();
                world.kill_and_restart_daemon();
            }
            2 => {
                world.kill_daemon();
                let mut starting = world.command(sayso_binary()).arg("serve").stderr(Stdio::null()).spawn().unwrap();
                thread::sleep(Duration::from_millis(roll((kill, "start"), 40)));
                starting.kill().and_then(|()| starting.wait()).unwrap();
                world.start_daemon();
            }
            _ => world.kill_and_restart_daemon(),
        }
        executors += usize::from(roll((kill, "victim"), 10) < 2);
    }
    executors
}

/// Gives the outcomes of its calls.
fn check(world: &World, Acknowledged { turn, answers }: &Acknowledged, runs: &HashMap<&str, usize>) -> Vec<String> {
    assert_eq!(turn.wait_for_answer(), "done");
    assert_eq!(turn.session.events_of("turn_started").len(), 1);
    assert_eq!(turn.events_of("interaction_requested").len(), answers.len());
    let check_call = |((request, approved), result): (&(Value, bool), Value)| {
        assert_eq!(world.reload(request)["response"], json!({"approved": approved}));
        let name = text(&request["request"]["input"]["command"]).split(' ').nth(1).unwrap();
        let (outcome, times) = (text(&result["outcome"]), runs.get(name).copied().unwrap_or(0));
        let is_true =
            matches!((approved, outcome, times), (true, "ok", 1) | (true, "unknown", 0 | 1) | (false, "denied", 0));
        assert!(is_true, "{name} ran {times} times, with the answer {approved} and the result {result}");
        outcome.to_owned()
    };
    answers.iter().zip(turn.tool_results()).map(check_call).collect()
}

/// The processes that work in the world's folders, or were told of them.
fn processes_of(world: &World) -> Vec<String> {
    let describe = |process: fs::DirEntry| {
        let (folder, line) =
            (fs::read_link(process.path().join("cwd")).ok()?, fs::read(process.path().join("cmdline")).ok()?);
        Some(format!("{} in {}", String::from_utf8_lossy(&line), folder.display()))
    };
    let all = fs::read_dir("/proc").unwrap().flatten().filter_map(describe);
    all.filter(|process| process.contains(world.root().to_str().unwrap())).collect()
}

#[cfg(target_os = "linux")]
#[test]
fn nothing_acknowledged_is_lost_no_command_runs_twice_and_no_process_is_left() {
    let kills = std::env::var("SAYSO_KILLS").map_or(USUAL_KILLS, |kills| kills.parse().unwrap());
    let mut world = World::with_model(script());
    world.model.keep_requests(1);
    world.write("runs", "");
    let (client, folder) = (Client::clone(&world), world.ws().to_str().unwrap().to_owned());
    let is_over = AtomicBool::new(false);
    let (turns, executor_kills) = thread::scope(|scope| {
        let worker = |worker: usize| {
            let numbers = (0..).take_while(|number| *number == 0 || !is_over.load(Ordering::SeqCst));
            Vec::from_iter(numbers.map(|number| work(&client, &folder, &format!("w{worker}t{number}"))))
        };
        let workers: Vec<_> = (0..WORKERS).map(|nth| scope.spawn(move || worker(nth))).collect();
        let executor_kills = storm(&mut world, kills);
        is_over.store(true, Ordering::SeqCst);
        (Vec::from_iter(workers.into_iter().flat_map(|worker| worker.join().unwrap())), executor_kills)
    });

    let (lines, mut runs) = (world.read("runs"), HashMap::new());
    lines.lines().for_each(|name| *runs.entry(name).or_default() += 1);
    let outcomes: Vec<_> = turns.iter().flat_map(|turn| check(&world, turn, &runs)).collect();
    let unknown = outcomes.iter().filter(|outcome| *outcome == "unknown").count();
    assert!(unknown <= executor_kills * WORKERS, "{unknown} outcomes are unknown");
    assert_eq!(world.list("/sessions", "sessions").len(), turns.len());
    turns.iter().for_each(|it| assert_eq!(broken_promise(&it.turn.session.events()), None));

    assert!(!processes_of(&world).is_empty());
    world.cli(&["stop"]).run().ok();
    wait_until("every process to end", || processes_of(&world).is_empty());
    let (turns, calls) = (turns.len(), outcomes.len());
    println!(
        "{kills} kills, {executor_kills} of the executor: {turns} turns, {calls} calls, {unknown} of them unknown"
    );
}
