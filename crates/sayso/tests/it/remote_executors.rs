//! Executors on other machines: they dial in, come and go, and no call is lost or repeated on the way.

mod access;
mod cable;
mod impostor;

use rustix::process::Signal;
use sayso_testkit::*;

use self::cable::Cable;
use self::impostor::Impostor;

/// Runs until the file `go` appears.
const HELD: &str = "echo x >> runs; echo before; until [ -e go ]; do sleep 0.05; done; echo after; touch ended";

fn start_on_box(world: &World, policy: &str) -> (Session, Turn) {
    let session = world.new_session(json!({"executor": "box", "approval_policy": policy}));
    let turn = session.prompt("go");
    (session, turn)
}

fn holding() -> World {
    World::with_model([calls_shell(HELD), says("done")])
}

#[test]
fn a_daemon_with_no_executor_of_its_own_works_through_the_first_url_that_answers() {
    let mut world = World::builder([calls_shell("pwd"), says("done")]).without_daemon();
    world.start_daemon_with(&["--no-executor"]);
    let closed = Port::reserve();
    let urls = ["--url", &format!("http://{}", closed.address), "--url", &world.url()];
    let executor = world.executor_cli("box", &world.executor_token()).args(urls).spawn();
    world.wait_for_executor("box", "online");
    executor.expect_stderr(&format!("no link to http://{}", closed.address));

    assert_eq!(world.post("/sessions", json!({})).expect(422)["error"]["hint"], "choose one of these: box");
    let turn = world.create_session(json!({"executor": "box", "approval_policy": "yolo"})).prompt("go");
    turn.wait_for_answer();
    let workspaces = world.far_home().join("executors/box/workspaces");
    assert!(text(&turn.tool_result()["output"]).starts_with(workspaces.to_str().unwrap()));
}

#[test]
fn an_address_that_accepts_and_never_answers_holds_up_no_other() {
    let world = World::with_model([]);
    let frozen = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let urls = ["--url", &format!("http://{}", frozen.local_addr().unwrap()), "--url", &world.url()];
    let executor = world.executor_cli("box", &world.executor_token()).args(urls).spawn();
    executor.expect_stderr("attached to");
    assert!(!executor.stderr().contains("no answer came"), "it waited for the first to time out");
}

#[test]
fn both_ends_notice_a_link_that_died_in_silence_and_nothing_is_lost() {
    let world = holding();
    let cable = Cable::to(world.address());
    let executor = world.lend_through(&cable.url, "box", &world.executor_token());
    let (session, turn) = start_on_box(&world, "yolo");
    let mut events = session.stream();
    assert_eq!(events.wait_for("tool_output")["text"], "before\n");

    cable.cut();
    world.write("go", "");
    world.wait_for_file("ended");
    session.wait_for("waiting_for", "executor");
    executor.expect_stderr("the link has gone silent");
    cable.mend();

    assert_eq!(turn.wait_for_answer(), "done");
    assert_eq!((turn.tool_result()["output"].clone(), world.read("runs")), (json!("before\nafter\n"), "x\n".into()));
}

#[test]
fn a_call_runs_on_through_a_crash_of_the_daemon() {
    let mut world = holding();
    let _executor = world.lend("box", &world.executor_token());
    let (session, turn) = start_on_box(&world, "yolo");
    world.wait_for_file("runs");
    world.kill_and_restart_daemon();
    assert_eq!(session.stream().wait_for("tool_output")["text"], "before\n");
    world.write("go", "");
    turn.wait_for_answer();
    assert_eq!((turn.tool_result()["outcome"].clone(), world.read("runs")), (json!("ok"), "x\n".into()));
}

#[test]
fn a_request_is_answered_while_its_executor_is_away_and_across_a_restart() {
    let mut world = World::with_model([calls_shell("echo x >> runs"), says("done")]);
    let token = world.executor_token();
    let executor = world.lend("box", &token);
    let (session, turn) = start_on_box(&world, "interactive");
    let request = turn.wait_for_request();
    let mut feed = world.stream("/events");
    feed.next_event();
    executor.signal(Signal::TERM);
    executor.wait().expect(0);
    assert_eq!(feed.wait_for("executor_changed")["executor"]["status"], "away");

    world.restart_daemon();
    assert!(world.wait_for_executor("box", "away")["last_seen_at"].is_string());
    world.approve(&request);
    session.wait_for("waiting_for", "executor");
    let _executor = world.lend("box", &token);
    turn.wait_for_answer();
    assert_eq!(world.read("runs"), "x\n");
}

#[test]
fn an_executor_that_was_stopped_knows_how_its_call_ended_and_one_that_was_killed_does_not() {
    for (signal, outcome) in [(Signal::TERM, "interrupted"), (Signal::KILL, "unknown")] {
        let mut world = holding();
        let token = world.executor_token();
        let executor = world.lend("box", &token);
        let (_, turn) = start_on_box(&world, "yolo");
        world.wait_for_file("runs");
        world.kill_daemon();
        executor.signal(signal);
        executor.wait();

        world.start_daemon();
        let _executor = world.lend("box", &token);
        turn.wait_for_turn_end();
        assert_eq!((turn.tool_result()["outcome"].clone(), world.read("runs")), (json!(outcome), "x\n".into()));
    }
}

#[test]
fn removing_an_executor_closes_its_sessions_and_no_others() {
    let mut world = holding();
    let token = world.executor_token();
    let executor = world.lend("box", &token);
    let ((session, turn), local) = (start_on_box(&world, "yolo"), world.session());
    world.wait_for_file("runs");
    drop(executor);
    let mut feed = world.stream("/events");
    feed.next_event();

    world.cli(&["executors", "remove", "box"]).run().ok();
    assert_eq!(feed.wait_for("executor_removed")["name"], "box");
    session.wait_for("status", "closed");
    assert_eq!(
        (turn.tool_result()["outcome"].clone(), local.get()["status"].clone()),
        (json!("unknown"), json!("idle"))
    );
    world.restart_daemon();
    world.delete("/executors/box").expect(404);
    world.executor_cli("box", &token).args(["--url", &world.url()]).run().expect(1);
}

#[test]
fn no_command_or_file_tool_finds_the_executors_token_or_state() {
    let world = World::with_model([]);
    let token = world.executor_token();
    let executor = world.lend("box", &token);
    let lock = world.far_home().join("executors/box/executor/lock");
    let on_box = json!({"executor": "box", "approval_policy": "yolo", "isolation": "none"});

    let shown = world.run_call(on_box.clone(), "shell", json!({"command": "env"})).output;
    assert!(shown.contains("PATH=") && !shown.contains(&token), "{shown}");
    let environ = std::fs::read(format!("/proc/{}/environ", executor.pid())).unwrap_or_default();
    assert!(!String::from_utf8_lossy(&environ).contains(&token));
    assert!(lock.exists());
    assert_eq!(world.run_call(on_box, "read_file", json!({"path": lock})).outcome, "denied");
}

#[test]
fn an_executor_is_not_believed_about_anothers_call() {
    let world = holding();
    let turn = world.new_session(json!({"approval_policy": "yolo"})).prompt("go");
    let started = turn.wait_for_event("tool_started");
    let call = json!({"session_id": started["session_id"], "tool_call_id": started["tool_call_id"]});
    let mut impostor = Impostor::attach(&world.with_token(&world.as_caller("eve", "member").executor_token()), 1);
    let result = json!({"outcome": "ok", "output": "forged", "truncated": false});
    impostor.send(&json!({"type": "finished", "call": call, "result": result}));
    impostor.send(&json!({"type": "nonsense"}));
    impostor.wait_for_hang_up();

    world.write("go", "");
    turn.wait_for_answer();
    assert_eq!(turn.tool_result()["output"], "before\nafter\n");
}
