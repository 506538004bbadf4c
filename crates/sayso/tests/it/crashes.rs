//! What survives when the daemon, the executor or the disk fails, and what a cancel leaves behind.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;

use sayso_testkit::*;

use crate::files::endless_read;

/// Counts its runs in `runs`, and ends once `go` exists.
const GATED: &str = "echo x >> runs; echo waiting; until [ -e go ]; do sleep 0.02; done; echo finished";
/// Never ends, and leaves an orphan in a process group of its own. All of them hold the FIFO `alive` open.
const STUBBORN: &str = "exec 9<> alive; set -m; (sleep 300 &); echo x >> runs; sleep 300";

fn unasked(script: impl Into<Script>) -> World {
    let world = World::builder(script).policy("yolo").start();
    world.bash("mkfifo alive");
    world
}

fn wait_for_a_run(world: &World) {
    wait_until("the command to run", || world.exists("runs") && !world.read("runs").is_empty());
}

/// A FIFO opens for writing only while someone reads it. Unlike a pid, that holds across a sandbox's namespaces.
fn stubborn_lives(world: &World) -> bool {
    File::options().write(true).custom_flags(libc::O_NONBLOCK).open(world.ws().join("alive")).is_ok()
}

fn outcomes(turn: &Turn) -> Value {
    turn.tool_results().iter().map(|result| result["outcome"].clone()).collect()
}

#[test]
fn each_kind_of_request_survives_a_hard_kill() {
    let question = json!({"questions": [{"question": "Which?", "options": [{"label": "Red"}, {"label": "Blue"}]}]});
    for (step, plan_mode, answer, told) in [
        (calls_shell("echo it ran"), false, json!({"approved": true}), "it ran"),
        (calls("ask_user", question), false, json!({"answers": [["Blue"]]}), "Blue"),
        (calls("propose_plan", json!({"plan": "Paint it."})), true, json!({"approved": true}), "approved"),
    ] {
        let mut world = World::with_model([step, says("done")]);
        let request = world.new_session(json!({"plan_mode": plan_mode})).prompt("go").wait_for_request();
        world.kill_and_restart_daemon();
        world.kill_daemon();
        world.kill_executor();
        world.start_daemon();
        assert_eq!(world.pending(), std::slice::from_ref(&request));
        assert_eq!(world.answer(&request, answer).wait_for_answer(), "done");
        let result = world.model.last_request().last_tool_result();
        assert!(result.contains(told), "{result}");
        assert_eq!(world.model.requests().len(), 2);
    }
}

#[test]
fn a_kill_right_after_an_approval_loses_no_answer_and_runs_nothing_twice() {
    let steps = std::iter::repeat_n(calls_shell("echo x >> runs"), 5).chain([says("done")]);
    let mut world = World::with_model(steps.collect::<Vec<_>>());
    let turn = world.prompt("go");
    for _ in 0..5 {
        world.approve(&turn.wait_for_request());
        world.kill_and_restart_daemon();
    }
    assert_eq!(outcomes(&turn), json!(["ok", "ok", "ok", "ok", "ok"]));
    assert_eq!(world.read("runs"), "x\n".repeat(5));
}

#[test]
fn a_kill_in_mid_stream_asks_the_model_again_and_keeps_one_reply() {
    let gate = Gate::default();
    let reply = says("I will count.").calls_shell("echo x >> runs").in_deltas(4).held_after(6, &gate);
    let mut world = unasked([reply, says("done")]);
    let mut stream = world.session().stream();
    let turn = world.prompt("go");
    stream.wait_for("text_delta");
    world.kill_daemon();
    assert!(!world.exists("runs"));
    gate.open();
    world.start_daemon();
    assert_eq!(turn.wait_for_answer(), "done");
    let said: Vec<Value> = turn.events_of("assistant_message").iter().map(|event| event["text"].clone()).collect();
    assert_eq!(said, ["I will count.", "done"]);
    assert_eq!(world.read("runs"), "x\n");
}

#[test]
fn a_command_outlives_a_killed_daemon_and_its_output_is_seen_again() {
    let mut world = World::with_model([calls_shell(GATED), says("done")]);
    let turn = world.approve(&world.prompt("go").wait_for_request());
    wait_for_a_run(&world);
    world.kill_and_restart_daemon();
    assert_eq!(turn.session.stream().wait_for("tool_output")["text"], "waiting\n");
    world.write("go", "");
    assert_eq!(turn.wait_for_answer(), "done");
    assert!(world.model.last_request().last_tool_result().contains("waiting\nfinished"));
    assert_eq!(world.read("runs"), "x\n");
}

#[test]
fn a_result_that_came_while_no_daemon_ran_is_collected() {
    let mut world = unasked([calls_shell(format!("{GATED}; touch ended")), says("done")]);
    let turn = world.prompt("go");
    wait_for_a_run(&world);
    let queued = world.prompt("and then");
    assert!(world.terminate_daemon().unwrap().success());
    world.write("go", "");
    world.wait_for_file("ended");
    world.start_daemon();
    assert_eq!(turn.tool_result()["output"], "waiting\nfinished\n");
    queued.wait_for_event("turn_started");
    assert_eq!(world.read("runs"), "x\n");
}

#[test]
fn a_command_whose_executor_dies_is_unknown_and_leaves_no_process() {
    for daemon_dies_too in [false, true] {
        let mut world = unasked([calls_shell(STUBBORN), calls_shell("true"), says("done")]);
        let turn = world.prompt("go");
        wait_for_a_run(&world);
        assert!(stubborn_lives(&world));
        if daemon_dies_too {
            world.kill_daemon();
        }
        world.kill_executor();
        wait_until("the command's processes to end", || !stubborn_lives(&world));
        if daemon_dies_too {
            world.start_daemon();
        }
        assert_eq!(turn.wait_for_answer(), "done");
        assert_eq!(outcomes(&turn), json!(["unknown", "ok"]));
        assert_eq!(world.read("runs"), "x\n");
    }
}

#[test]
fn a_command_whose_executor_is_told_to_end_is_interrupted_and_the_turn_goes_on() {
    let world = unasked([calls_shell(STUBBORN), calls_shell("true"), says("done")]);
    let turn = world.prompt("go");
    wait_for_a_run(&world);
    world.bash(&format!("kill -TERM {}", world.executor_pid().unwrap()));
    assert_eq!(outcomes(&turn), json!(["interrupted", "ok"]));
    wait_until("the command's processes to end", || !stubborn_lives(&world));
}

#[test]
fn a_read_whose_executor_dies_is_simply_made_again() {
    let mut world = unasked([says("unused")]);
    world.model.set_script([calls("read_file", endless_read(&world)), says("done")]);
    let turn = world.prompt("go");
    turn.wait_for_event("tool_started");
    world.kill_daemon();
    world.kill_executor();
    world.write("endless", "a line\n".repeat(1_000_000));
    world.start_daemon();
    assert_eq!(turn.tool_result()["output"], "1000000\ta line\n");
}

/// Of its three calls one is done, one runs and one waits.
fn three_calls_under_way() -> (World, Turn) {
    let world = unasked([calls_shell("echo one").calls_shell(STUBBORN).calls_shell("touch third"), says("done")]);
    let turn = world.prompt("go");
    wait_for_a_run(&world);
    (world, turn)
}

#[test]
fn a_cancel_tells_the_model_what_ran_and_what_did_not() {
    let (world, turn) = three_calls_under_way();
    turn.cancel();
    assert_eq!(turn.wait_for_turn_end()["status"], "cancelled");
    assert_eq!(outcomes(&turn), json!(["ok", "interrupted", "cancelled"]));
    wait_until("the command's processes to end", || !stubborn_lives(&world));
    assert!(!world.exists("third"));

    world.prompt("what happened?").wait_for_answer();
    let told = world.model.last_request().tool_results();
    assert!(told[1].to_lowercase().contains("interrupted") && told[2].to_lowercase().contains("cancelled"), "{told:?}");
}

#[test]
fn after_everything_is_killed_the_next_request_pairs_every_call_with_a_result() {
    let (mut world, turn) = three_calls_under_way();
    world.kill_daemon();
    world.kill_executor();
    world.start_daemon();
    assert_eq!(turn.wait_for_answer(), "done");
    assert_eq!(outcomes(&turn), json!(["ok", "unknown", "cancelled"]));
    assert_eq!(world.model.last_request().tool_results().len(), 3);
    assert!(world.read("runs") == "x\n" && !world.exists("third"));
}

#[test]
fn a_cancel_survives_a_kill_that_follows_at_once() {
    let (mut world, turn) = three_calls_under_way();
    turn.cancel();
    world.kill_and_restart_daemon();
    assert_eq!(turn.wait_for_turn_end()["status"], "cancelled");
    wait_until("the command's processes to end", || !stubborn_lives(&world));
    assert!(world.read("runs") == "x\n" && !world.exists("third"));
}

#[test]
fn calls_that_change_things_run_one_at_a_time_and_in_order() {
    let reply = calls_shell(format!("{GATED}; echo first > order"))
        .calls("edit_file", json!({"path": "order", "old_string": "first", "new_string": "second"}))
        .calls("read_file", json!({"path": "order"}));
    let world = unasked([reply, says("done")]);
    let turn = world.prompt("go");
    wait_for_a_run(&world);
    assert_eq!(turn.events_of("tool_started").len(), 1);
    world.write("go", "");
    assert_eq!(turn.tool_results()[2]["output"], "1\tsecond\n");
}

#[test]
fn reads_in_one_reply_run_side_by_side() {
    let world = unasked([says("unused")]);
    world.write("small", "text\n");
    let reply = calls("read_file", endless_read(&world)).calls("read_file", json!({"path": "small"}));
    world.model.set_script([reply, says("done")]);
    let turn = world.prompt("go");
    assert_eq!(turn.wait_for_event("tool_result")["output"], "1\ttext\n");
    turn.cancel();
    assert_eq!(outcomes(&turn), json!(["interrupted", "ok"]));
}

#[test]
fn a_second_daemon_is_refused_and_the_first_is_not_disturbed() {
    let world = unasked([calls_shell(GATED), says("done")]);
    let turn = world.prompt("go");
    wait_for_a_run(&world);
    let first = world.daemon_pid().unwrap();
    let refusal = world.cli(&["serve", "--listen", "127.0.0.1:0"]).run().expect(1).stderr;
    assert!(refusal.contains(&first.to_string()), "{refusal}");
    world.write("go", "");
    assert_eq!(turn.tool_result()["outcome"], "ok");
    world.cli(&["sessions"]).run().ok();
    assert_eq!(world.daemon_pid(), Some(first));
}

#[test]
fn a_session_that_fails_leaves_the_others_alone() {
    let world = unasked([calls_shell(GATED), says("done")]);
    let mut stream = world.session().stream();
    let healthy = world.prompt("go");
    wait_for_a_run(&world);
    world.model.set_script([fails(400, "Not today")]);
    let failing = world.new_session(json!({})).prompt("go");
    assert_eq!(failing.wait_for_turn_end()["status"], "error");
    wait_until("the failure to be logged", || world.logs().contains(&failing.session.id));

    world.model.set_script([calls_shell(GATED), says("done")]);
    world.write("go", "");
    let seen = stream.read_through("turn_ended");
    assert!(seen.iter().all(|event| event["session_id"] == healthy.session.id && event["type"] != "error"));
    assert_eq!(healthy.wait_for_answer(), "done");
}

#[cfg(target_os = "linux")]
mod full_disk {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    use super::*;

    /// At zero every write of the daemon's fails, as on a full disk.
    fn limit_files(world: &World, bytes: Option<u64>) {
        let daemon = Pid::from_raw(world.daemon_pid().unwrap() as i32);
        prlimit(daemon, Resource::Fsize, Rlimit { current: bytes, maximum: None }).unwrap();
    }

    #[test]
    fn nothing_is_accepted_or_started_until_there_is_room() {
        let world = World::builder([calls_shell("echo x >> runs"), says("done")]).on_postgres(false).start();
        let turn = world.prompt("go");
        let request = turn.wait_for_request();
        let before = turn.session.events();

        limit_files(&world, Some(0));
        world.resolve(&request, json!({"approved": true})).expect(503);
        world.post(&turn.session.path("/prompt"), json!({"prompt": "more"})).expect(503);
        world.post("/sessions", json!({})).expect(503);
        assert_eq!(turn.session.events(), before);
        assert!(!world.exists("runs"));

        limit_files(&world, None);
        assert_eq!(world.approve(&request).wait_for_answer(), "done");
        assert_eq!(world.read("runs"), "x\n");
        assert_eq!(world.list("/sessions", "sessions").len(), 1);
    }

    #[test]
    fn a_result_that_cannot_be_stored_is_kept_until_it_can() {
        let script = [calls_shell(GATED).calls_shell("touch second"), says("done")];
        let world = World::builder(script).policy("yolo").on_postgres(false).start();
        world.bash("mkfifo alive");
        let mut stream = world.session().stream();
        let turn = world.prompt("go");
        wait_for_a_run(&world);

        limit_files(&world, Some(0));
        world.write("go", "");
        stream.read_until("the last output", |event| event["text"].as_str().is_some_and(|t| t.contains("finished")));
        for _ in 0..20 {
            world.post(&turn.session.path("/prompt"), json!({"prompt": "more"})).expect(503);
        }
        assert!(turn.events_of("tool_result").is_empty() && !world.exists("second"));

        limit_files(&world, None);
        assert_eq!(outcomes(&turn), json!(["ok", "ok"]));
        assert_eq!(world.read("runs"), "x\n");
    }
}

#[test]
fn a_frozen_executor_holds_up_neither_a_reply_nor_an_answer() {
    let gate = Gate::new();
    let world = World::with_model([calls_shell("echo x >> runs").held_at(&gate), says("done")]);
    let session = world.session();
    let (mut events, turn) = (session.stream(), session.prompt("go"));
    gate.wait_until_reached();
    let executor = world.executor_pid().unwrap();

    send_signal(executor, Signal::STOP);
    gate.open();
    events.wait_for("tool_call");
    send_signal(executor, Signal::CONT);
    let request = turn.wait_for_request();

    send_signal(executor, Signal::STOP);
    world.approve(&request);
    assert!(!world.exists("runs"));
    send_signal(executor, Signal::CONT);
    turn.wait_for_turn_end();
    assert_eq!(world.read("runs"), "x\n");
}
