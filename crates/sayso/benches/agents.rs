//! What Sayso adds to a real outside agent's turn, beside the bare adapter, and what a waiting session costs once its
//! agent is unloaded. It needs `source scripts/tools.sh`. Arguments name the agents to measure.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use sayso_core::agent::preset;
use sayso_testkit::*;

const ROUNDS: usize = 30;
/// Lets one contender finish what it does after a turn before the next is timed.
const REST: Duration = Duration::from_millis(300);
const TARGET_PERCENT: f64 = 10.0;

fn main() {
    let named: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_wanted = |agent: &RealAgent| named.is_empty() || named.iter().any(|name| name == agent.name());
    offline(|| {
        for agent in RealAgent::ALL.into_iter().filter(is_wanted) {
            println!("{}", agent.name());
            turns(agent);
            waiting(agent);
        }
    });
}

/// Each turn is a prompt, a command that is asked about and approved, and an answer.
fn world(agent: RealAgent, settings: &str) -> World {
    let world = agent.world(settings);
    world.model.keep_requests(1);
    let call = agent.runs("echo x >> runs");
    world
        .model
        .set_script(agent.script(move |asked| if asked.replies() % 2 == 0 { call.clone() } else { says("done") }));
    world
}

/// The contenders take turns, each in a home of its own.
fn turns(agent: RealAgent) {
    let worlds = [world(agent, ""), world(agent, "")];
    let mut bare = Bare::start(agent, &worlds[0]);
    let session = agent.session(&worlds[1], json!({}));
    let mut events = session.stream();
    let mut through_sayso = || {
        session.prompt("go");
        worlds[1].approve(&events.wait_for("interaction_requested")["interaction"]);
        assert_eq!(events.wait_for("turn_ended")["status"], "completed");
    };
    // The first round starts the agent.
    let rounds: Vec<_> = (0..=ROUNDS).map(|_| [time(|| bare.turn()), time(&mut through_sayso)]).skip(1).collect();
    assert!(worlds.iter().all(|world| world.read("runs").lines().count() == ROUNDS + 1));
    let [bare, sayso] = [0, 1].map(|contender| median(rounds.iter().map(|round| round[contender]).collect()));
    let added = (sayso / bare - 1.0) * 100.0;
    println!("  a turn: {bare:.1} ms bare, {sayso:.1} ms through Sayso (medians of {ROUNDS})");
    println!("  added: {:.1} ms, {added:.1}% (target: under {TARGET_PERCENT}%)", sayso - bare);
}

fn waiting(agent: RealAgent) {
    let world = world(agent, "unload_after_seconds = 3");
    let request = agent.session(&world, json!({})).prompt("go").wait_for_request();
    let report = |state: &str| {
        let processes = world.executor_descendants();
        let megabytes = processes.iter().filter_map(|&pid| proportional_kib(pid)).sum::<u64>() / 1024;
        println!("  waiting, {state}: {} processes, {megabytes} MiB PSS", processes.len());
    };
    report("loaded");
    wait_until("the agent to be unloaded", || world.executor_descendants().is_empty());
    report("unloaded");
    let call = agent.runs("echo x >> runs");
    let file = world.ws().join("runs");
    world.model.set_script(agent.script(move |_| if file.exists() { says("done") } else { call.clone() }));
    let woken = time(|| drop(world.approve(&request).wait_for_answer()));
    assert_eq!(world.read("runs"), "x\n");
    println!("  from the answer to the turn's end, with a new start: {woken:.0} ms");
}

fn proportional_kib(pid: u32) -> Option<u64> {
    let rollup = std::fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).ok()?;
    rollup.lines().find_map(|line| line.strip_prefix("Pss:"))?.trim_end_matches("kB").trim().parse().ok()
}

/// The adapter with the preset's settings, no sandbox, and the least client that can drive it.
struct Bare {
    child: Child,
    output: BufReader<ChildStdout>,
    session: Value,
    calls: u64,
}

impl Bare {
    fn start(agent: RealAgent, world: &World) -> Self {
        let spec = preset(agent.name()).unwrap();
        let mut command = world.command(spec.program());
        command.args(&spec.command[1..]).envs(&spec.env).envs(agent.switches().map(|name| (name, "1")));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut bare = Self { child, output, session: Value::Null, calls: 0 };
        bare.call("initialize", json!({"protocolVersion": 1, "clientCapabilities": {}}));
        let made = bare.call("session/new", json!({"cwd": world.ws(), "mcpServers": [], "_meta": spec.session_meta}));
        bare.session = made["sessionId"].clone();
        bare.call("session/set_mode", json!({"sessionId": bare.session, "modeId": spec.mode}));
        bare
    }

    fn turn(&mut self) {
        let prompt = json!({"sessionId": self.session, "prompt": [{"type": "text", "text": "go"}]});
        assert_eq!(self.call("session/prompt", prompt)["stopReason"], "end_turn");
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        self.send(json!({"id": self.calls, "method": method, "params": params}));
        loop {
            let mut line = String::new();
            self.output.read_line(&mut line).unwrap();
            let mut message: Value = serde_json::from_str(&line).expect("the adapter has gone");
            if message["method"].is_null() {
                return message["result"].take();
            }
            let mut options = message["params"]["options"].as_array().into_iter().flatten();
            if let Some(once) = options.find(|option| option["kind"] == "allow_once") {
                let outcome = json!({"outcome": "selected", "optionId": once["optionId"]});
                self.send(json!({"id": message["id"], "result": {"outcome": outcome}}));
            }
        }
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.child.stdin.as_ref().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }
}

/// Each adapter leaves when its input closes, as it does here.
impl Drop for Bare {
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}

/// In milliseconds.
fn time(work: impl FnOnce()) -> f64 {
    std::thread::sleep(REST);
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e3
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
