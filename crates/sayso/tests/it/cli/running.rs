//! `run`, `attach`, `log` and the other commands on sessions.

use super::*;

#[test]
fn piped_output_is_the_final_answer_alone_and_piped_input_joins_the_prompt() {
    let world =
        World::with_model([says("Looking.").calls("glob", json!({"pattern": "*"})), says("The answer.\n\tIndented")]);
    let ran = world.cli(&["run", "explain", "this"]).stdin(b"a l\xf6g\n").run().expect(0);
    assert_eq!(ran.stdout, "The answer.\n\tIndented\n");
    assert_has(&ran.stderr, &["Looking.", "● List * in .", "✓ Done"]);
    assert!(!ran.stderr.contains("The answer") && !ran.stderr.contains('\x1b'), "{}", ran.stderr);
    assert_has(&world.model.last_request().first_prompt(), &["explain this\n\na l\u{fffd}g"]);
}

#[test]
fn json_is_the_turns_events_one_on_each_line() {
    let world = World::with_model([says("hello")]);
    let printed = world.cli(&["run", "--json", "go"]).run().ok();
    let stored = |printed: &str| -> Vec<Value> {
        printed
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .filter(|event| event["seq"].is_u64())
            .collect()
    };
    let events = the_session(&world).events();
    assert_eq!(stored(&printed), events[events.iter().position(|event| event["turn_id"].is_string()).unwrap()..]);
    assert_eq!(stored(&world.cli(&["log", "--json"]).run().ok()), events);
}

#[test]
fn without_a_terminal_a_request_ends_the_command_and_not_the_turn() {
    let world = World::with_model([calls_shell("touch made"), says("done")]);
    let ran = run_asking(&world).run().expect(3);
    let request = the_request(&world);
    assert_eq!(ran.stdout, "");
    assert_has(&ran.stderr, &["│ touch made", &format!("`sayso approve {}`", short(&request["interaction_id"]))]);
    world.cli(&["attach"]).run().expect(3);
    assert_eq!(world.approve(&request).wait_for_answer(), "done");
}

#[test]
fn a_failed_turn_and_a_limit_exit_with_1_and_print_no_answer() {
    let world = World::with_model(
        Script::when("fail", [fails(400, "the moon is wrong")])
            .or_when("loop", Script::by(|_| says("Again.").calls("glob", json!({"pattern": "*"})))),
    );
    let failed = world.cli(&["run", "fail"]).run().expect(1);
    assert_has(&failed.stderr, &["error: ", "the moon is wrong"]);
    let limited = world.cli(&["run", "--max-steps", "2", "loop"]).run().expect(1);
    assert_has(&limited.stderr, &["Stopped"]);
    assert_eq!(failed.stdout + &limited.stdout, "");
}

#[test]
fn bad_usage_exits_with_2_and_starts_no_session() {
    let world = World::with_model([]);
    for (args, told) in [
        (&["run"][..], "there is no prompt"),
        (&["run", "--repo", "nowhere", "go"], "cannot use the folder nowhere"),
        (&["run", "--policy", "reckless", "go"], "interactive, auto, yolo"),
        (&["run", "--model", "nobody/x", "go"], "nobody"),
        (&["run", "-c", "--isolation", "none", "go"], "cannot be used with"),
    ] {
        assert_has(&world.cli(args).run().expect(2).stderr, &["error: ", told]);
    }
    assert_has(&world.cli(&["run", "go"]).stdin([0, 1, 2]).run().expect(2).stderr, &["binary"]);
    assert_eq!(world.cli(&["sessions", "--json"]).run().json(), json!({"sessions": []}));
}

#[test]
fn continuing_uses_this_folders_latest_session_and_this_shells_variables() {
    let show = || calls_shell("echo \"[$JAVA_HOME|$WANTED|$UNWANTED|$ANTHROPIC_API_KEY|$SAYSO_TOKEN]\"");
    let settings = "[shell]\npass_env = [\"WANTED\", \"SAYSO_TOKEN\"]";
    let world = World::builder([show(), says("one"), show(), says("two")]).settings(settings).start();
    let run = |args, java: &str| {
        let shell = world.cli(args).env("JAVA_HOME", java).env("WANTED", "yes").env("UNWANTED", "no");
        shell.env("SAYSO_TOKEN", world.token()).run().ok()
    };
    assert_eq!(run(&["run", "--policy", "yolo", "go"], "/jdk17"), "one\n");
    assert_has(&world.model.last_request().last_tool_result(), &["[/jdk17|yes|||]"]);
    world.new_session(json!({"repo_path": world.out()}));
    assert_eq!(run(&["run", "-c", "again"], "/jdk21"), "two\n");
    assert_has(&world.model.last_request().last_tool_result(), &["[/jdk21|yes|||]"]);
}

#[test]
fn a_detached_turn_can_be_listed_read_cancelled_and_closed() {
    let world = World::with_model([says("First this.").calls_shell("touch made")]);
    let printed = run_asking(&world).args(["--detach", "--title", "Chores"]).run().ok();
    let request = the_request(&world);
    assert_eq!(printed, format!("{}\n", text(&request["session_id"])));
    let id = short(&request["session_id"]);

    assert_has(&world.cli(&["sessions"]).run().ok(), &[id, "needs_input", "Chores"]);
    world.write("sub/file", "");
    assert_has(
        &world.cli(&["log"]).in_folder(world.ws().join("sub")).run().ok(),
        &["> go", "  First this.", "│ touch made"],
    );
    assert_has(&world.cli(&["log"]).in_folder(world.out()).run().expect(1).stderr, &["there is no session in"]);
    assert_has(&world.cli(&["cancel", id]).run().ok(), &["Cancelled 1 turn"]);
    assert_has(&world.cli(&["attach", id]).run().expect(1).stderr, &["Cancelled"]);
    assert_eq!(world.cli(&["close", "--json"]).run().json()["status"], "closed");
    world.cli(&["close", id, "--purge"]).run().ok();
    assert_eq!(world.cli(&["sessions"]).run().ok(), "No sessions.\n");
}

#[test]
fn attaching_to_a_session_with_no_turn_returns() {
    let world = World::with_model([]);
    world.session();
    assert_eq!(world.cli(&["attach"]).run().ok(), "");
}

#[test]
fn a_prompt_behind_a_waiting_turn_asks_that_turns_request_first() {
    let world = World::with_model([calls_shell("touch made"), says("first done"), says("second done")]);
    world.prompt("first").wait_for_request();
    let mut terminal = world.cli(&["run", "-c", "second"]).on_terminal();
    assert_has(&terminal.expect(CHOICES), &["queued behind", "touch made"]);
    terminal.send("y");
    assert_has(&terminal.wait().expect(0).plain(), &["first done", "second done"]);
}

#[test]
fn ctrl_c_cancels_a_run_but_only_leaves_an_attach() {
    let world = World::with_model([calls_shell("echo started; sleep 600")]);
    let mut running = world.cli(&["run", "--policy", "yolo", "go"]).on_terminal();
    running.expect("│ started");
    let mut watching = world.cli(&["attach"]).on_terminal();
    watching.expect("│ started");
    watching.send("\x03");
    assert_has(&watching.wait().expect(130).plain(), &["The session goes on"]);
    assert_eq!(the_session(&world).get()["status"], "running");

    running.send("\x03");
    assert_has(&running.wait().expect(130).plain(), &["Interrupted", "Cancelled"]);
    assert_eq!(the_session(&world).events_of("turn_ended")[0]["status"], "cancelled");
}

#[test]
fn a_follower_restarts_a_crashed_daemon_and_prints_nothing_twice() {
    let mut world = World::with_model([
        says("Only once.").calls_shell("touch began; until [ -e go ]; do sleep 0.05; done"),
        says("end"),
    ]);
    let running = world.cli(&["run", "--policy", "yolo", "go"]).spawn();
    world.wait_for_file("began");
    running.expect_stderr("● Run");
    world.kill_daemon();
    running.expect_stderr("Reconnected");
    world.write("go", "");
    let ran = running.wait().expect(0);
    assert_eq!(
        (ran.stdout.as_str(), ran.stderr.matches("Only once.").count(), ran.stderr.matches("● Run").count()),
        ("end\n", 1, 1)
    );
}

#[test]
fn a_reply_that_a_crash_cuts_off_is_marked_and_the_answer_comes_whole() {
    let gate = Gate::new();
    let mut world = World::with_model([says("one two six ten ").in_deltas(4).held_after(2, &gate)]);
    let mut terminal = world.cli(&["run", "go"]).on_terminal();
    terminal.expect("one two");
    world.kill_daemon();
    terminal.expect("That reply broke off");
    gate.open();
    terminal.expect("one two six ten\n");
    terminal.wait().expect(0);
}

#[test]
fn a_follower_waits_for_a_daemon_that_was_stopped_on_purpose() {
    let mut world = World::with_model([calls_shell("true"), says("end")]);
    let mut terminal = run_asking(&world).on_terminal();
    terminal.expect(CHOICES);
    world.cli(&["stop"]).run().ok();
    terminal.expect("The daemon is away");
    // The answer is tried again and again, and still starts nothing.
    terminal.send("y");
    terminal.expect("Sending");
    assert_eq!(world.cli(&["status", "--json"]).run().json()["running"], false);
    world.start_daemon();
    assert_has(&terminal.wait().expect(0).plain(), &["Approved", "end"]);
}

#[test]
fn a_long_reply_in_many_deltas_comes_whole_even_as_one_line() {
    for word in ["twenty bytes a line\n", "and no line ends it "] {
        let reply = word.repeat(10_000);
        let world = World::with_model([says(&reply).in_deltas(10_000)]);
        assert_eq!(world.cli(&["run", "go"]).run().ok().trim_end(), reply.trim_end());
        assert_has(&world.cli(&["run", "go"]).on_terminal().wait().ok(), &["Done"]);
    }
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let world = World::with_model([says("line\n".repeat(50_000))]);
    world.prompt("go").wait_for_answer();
    for command in ["log", "log --json", "completions zsh", "attach"] {
        let script = format!("set -o pipefail; '{}' {command} 2> ../out/errors | true", sayso_binary().display());
        world.bash(&script);
        assert!(
            !world.read("../out/errors").contains("error") && !world.read("../out/errors").contains("panic"),
            "{command}"
        );
    }
}
