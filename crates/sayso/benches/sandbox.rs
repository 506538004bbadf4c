//! What Sayso adds to a command, beside what bubblewrap adds for the same walls. The contenders take turns.
//! Sayso's time is a whole call to a real executor: messages, checkpoints, supervisor and sandbox.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use sayso_testkit::*;

const ROUNDS: usize = 200;
const SHELL: [&str; 4] = ["--noprofile", "--norc", "-c", "true"];
/// Stands for the model's thinking, and lets one contender's namespaces be taken down before the next is timed.
const REST: Duration = Duration::from_millis(30);
const TARGET: f64 = 0.5;

fn main() {
    let world = World::builder([]).without_daemon();
    world.bash("mkdir ~/.ssh ~/.aws; touch ~/.bashrc");
    let mut executors = ["none", "partial", "strict"].map(|level| Executor::start(&world, level, level));
    let mut times: [Vec<Duration>; 6] = Default::default();
    for round in 0..ROUNDS {
        times[0].push(time(|| succeed(world.command("/bin/bash").args(SHELL))));
        times[1].push(time(|| succeed(&mut bubblewrap(&world))));
        for (executor, times) in executors.iter_mut().zip(&mut times[2..]) {
            times.push(time(|| executor.run(round)));
        }
        // An executor that has been idle has no process ready.
        let mut idle = Executor::start(&world, "idle", "strict");
        times[5].push(time(|| idle.run(round)));
    }
    let [bare, others @ ..] = times.map(median_ms);
    let added @ [bubblewrap, none, _, strict, _] = others.map(|time| time - bare);
    println!("bash -c true takes {bare:.2} ms (medians of {ROUNDS}). Added to that:");
    let names = ["bubblewrap", "sayso, no sandbox", "sayso, partial", "sayso, strict", "sayso, strict, from idle"];
    for (name, time) in names.iter().zip(added) {
        println!("  {name:<25} {time:>6.2} ms  {:>5.2} of bubblewrap", time / bubblewrap);
    }
    let (time, ratio) = (strict - none, (strict - none) / bubblewrap);
    println!("The strict sandbox itself adds {time:.2} ms: {ratio:.2} of bubblewrap (target: at most {TARGET}).");
}

fn bubblewrap(world: &World) -> Command {
    let mut command = world.command("bwrap");
    command.args(["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--ro-bind", "/", "/"]);
    command.args(["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/run"]);
    for covered in [world.home(), world.user_home().join(".ssh"), world.user_home().join(".aws")] {
        command.arg("--tmpfs").arg(covered);
    }
    command.args(["--ro-bind", "/dev/null"]).arg(world.user_home().join(".bashrc"));
    for (how, name) in [("--bind", ""), ("--bind", ".git"), ("--ro-bind", ".git/hooks"), ("--ro-bind", ".git/config")] {
        command.arg(how).args([world.ws().join(name), world.ws().join(name)]);
    }
    command.arg("/bin/bash").args(SHELL);
    command
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap_or_else(|cause| panic!("cannot run {:?}: {cause}", command.get_program()));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn time(work: impl FnOnce()) -> Duration {
    std::thread::sleep(REST);
    let start = Instant::now();
    work();
    start.elapsed()
}

fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

struct Executor {
    process: Child,
    socket: BufReader<UnixStream>,
    place: Value,
}

impl Executor {
    fn start(world: &World, name: &str, level: &str) -> Self {
        let folder = world.home().join(name);
        std::fs::create_dir_all(&folder).unwrap();
        let mut command = world.command(sayso_binary());
        command.args(["__executor", "--folder"]).arg(&folder).arg("--hide").arg(world.home());
        command.arg("--workspaces").arg(world.home().join("workspaces"));
        let process = command.env("SAYSO_SANDBOX", level).stdout(Stdio::null()).spawn().unwrap();
        let socket = BufReader::new(wait_for("the executor", || UnixStream::connect(folder.join("socket")).ok()));
        let mut executor = Self { process, socket, place: Value::Null };
        let hello = executor.receive();
        assert_eq!(hello["sandbox"]["level"], level, "this machine lacks that sandbox: {hello}");
        let workspace = json!({
            "kind": "direct", "path": world.ws(), "project": world.ws(), "is_git": true,
            "os": std::env::consts::OS, "user_home": world.user_home(),
        });
        executor.place = json!({"workspace": workspace, "is_trusted": true, "isolation": "sandbox", "sandbox": {}});
        executor
    }

    fn run(&mut self, round: usize) {
        let call = json!({"session_id": "bench", "tool_call_id": format!("call{round}")});
        let action = json!({"tool": "shell", "input": {"command": SHELL[3]}});
        let place = &self.place;
        self.send(json!({"type": "start", "call": call, "place": place, "action": action, "env": {}, "limits": {}}));
        let finished = self.receive();
        assert_eq!(finished["result"]["outcome"], "ok", "{finished}");
    }

    fn send(&mut self, message: Value) {
        self.socket.get_mut().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.socket.read_line(&mut line).unwrap();
        line.parse().unwrap()
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
