//! Each stated limit at its edge and one past it, under the memory cap. The figures are the manual's, not the code's.

mod api;
mod counts;
mod files;
mod peers;
mod settings;
mod tools;
mod trees;

use std::io::Write;

use sayso_testkit::*;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// The error is what the person or the model was told.
type Outcome = Result<(), String>;

/// `attempt` must work with `limit`, and with one more be refused or cut in words that hold `told`.
#[track_caller]
fn edge(limit: usize, told: &str, mut attempt: impl FnMut(usize) -> Outcome) {
    if let Err(refusal) = attempt(limit) {
        panic!("{limit} is within the limit, and got: {refusal:.2000}");
    }
    refused(told, attempt(limit + 1));
}

#[track_caller]
fn refused(told: &str, outcome: Outcome) {
    let Err(refusal) = outcome else { panic!("it was taken, in place of {told:?}") };
    assert!(refusal.contains(told), "{told:?} is not in: {refusal:.2000}");
}

/// Afterwards the same daemon and the same executor must still run a command. A new executor would hide a crash.
fn in_world(builder: WorldBuilder, try_limits: impl FnOnce(&World)) {
    let world = builder.policy("yolo").start();
    world.model.keep_requests(1);
    let pids = || (world.daemon_pid(), wait_for("an executor", || world.executor_pid()));
    let before = pids();
    try_limits(&world);
    assert_eq!(pids(), before);
    let in_an_empty_workspace = json!({"repo_path": null});
    assert!(world.run_call(in_an_empty_workspace, "shell", json!({"command": "echo alive"})).ok().contains("alive"));
}

fn in_plain_world(try_limits: impl FnOnce(&World)) {
    in_world(World::builder([says("done")]), try_limits);
}

fn x(bytes: usize) -> String {
    "x".repeat(bytes)
}

fn padded(text: &str, bytes: usize) -> String {
    text.to_owned() + &" ".repeat(bytes - text.len())
}

fn several(count: usize, item: impl Fn(usize) -> Value) -> Value {
    (0..count).map(item).collect()
}

fn nested(levels: usize) -> Value {
    (0..levels).fold(json!(0), |inner, _| json!([inner]))
}

#[track_caller]
fn reply(response: Response) -> Outcome {
    assert!(response.status < 500, "{}", response.text);
    if response.status < 300 { Ok(()) } else { Err(response.text) }
}

fn exit(output: Output) -> Outcome {
    if output.code == 0 { Ok(()) } else { Err(output.stdout + &output.stderr) }
}

fn unless(is_cut: bool, told: impl ToString) -> Outcome {
    if is_cut { Err(told.to_string()) } else { Ok(()) }
}

/// Waits until the turn has ended or asks, without reading its events, which may be large. Gives whether it asks.
fn asks(turn: &Turn) -> bool {
    let status = || Some(turn.session.get()["status"].clone()).filter(|status| status != "running");
    wait_for("the turn to end or ask", status) == "needs_input"
}

/// A call that gets as far as a person has been taken. A result that is cut has not.
fn call(world: &World, tool: &str, input: Value) -> Outcome {
    let turn = world.start_call(json!({"isolation": "none"}), tool, input);
    if asks(&turn) {
        return Ok(());
    }
    let result = turn.wait_for_event("tool_result");
    unless(result["outcome"] != "ok" || result["truncated"] == true, text(&result["output"]))
}

/// Sends `piece` until the other end hangs up, which it must do long before it has had four times the cap.
fn flood(mut socket: impl Write, piece: &[u8]) {
    let pieces = 4 * MEMORY_CAP as usize / piece.len();
    assert!((0..pieces).any(|_| socket.write_all(piece).is_err()), "the whole flood was read");
}

#[test]
#[cfg(target_os = "linux")]
fn the_cap_binds_the_daemon_the_executor_and_their_commands() {
    in_plain_world(|world| {
        for pid in [world.daemon_pid(), world.executor_pid()] {
            let limits = world.read(format!("/proc/{}/limits", pid.unwrap()));
            let line = limits.lines().find(|line| line.starts_with("Max data size")).unwrap();
            assert_eq!(line.matches(&format!(" {MEMORY_CAP} ")).count(), 2, "{line}");
        }
        let allocate = |bytes| world.shell(&format!("dd if=/dev/zero of=/dev/null count=1 bs={bytes}"));
        allocate(MEMORY_CAP / 16).ok();
        assert!(allocate(MEMORY_CAP).failed().contains("memory"));
    });
}
