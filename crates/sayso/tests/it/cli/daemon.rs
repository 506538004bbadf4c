//! Starting, replacing and stopping the daemon, and setting it up: `login` and `doctor`.

use super::*;

const UNTIL_TOLD: &str = "echo x >> runs; until [ -e go ]; do sleep 0.05; done";

#[test]
fn clients_that_race_share_one_daemon_which_keeps_none_of_their_pipes() {
    let world = World::builder([]).without_daemon();
    assert_eq!(world.cli(&["status", "--json"]).run().json()["running"], false);
    let script = format!(
        "for _ in 1 2 3 4 5 6; do SAYSO_HOME=../state '{}' sessions 7>&1 & done | cat",
        sayso_binary().display()
    );
    assert_eq!(world.bash(&script), "No sessions.\n".repeat(6));
    assert_eq!(world.cli(&["status", "--json"]).run().json()["pid"], json!(world.daemon_pid()));
    assert!(!world.read(world.home().join("daemon.log")).contains("\"error\""));
}

#[test]
fn a_daemon_that_cannot_start_says_why_through_the_client() {
    let world = World::builder([]).settings("modle = \"x\"").without_daemon();
    assert_has(&world.cli(&["inbox"]).run().expect(2).stderr, &["error: ", "config.toml, line 1", "modle"]);

    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    world.write_settings(&format!("[server]\nlisten = \"{address}\""));
    let refused = world.cli(&["inbox"]).run();
    assert_ne!(refused.code, 0);
    assert_has(&refused.stderr, &["error: ", &address, "hint: "]);
}

#[test]
fn restart_keeps_the_flags_and_never_trades_a_daemon_for_broken_settings() {
    let mut world = World::builder([]).without_daemon();
    world.start_daemon_with(&["--no-executor"]);
    let old = world.daemon_pid();
    world.write_settings("modle = 1");
    assert_has(&world.cli(&["restart"]).run().expect(2).stderr, &["modle"]);
    assert_eq!(world.daemon_pid(), old);

    world.write_settings("[server]\nlisten = \"127.0.0.1:0\"");
    let new = world.cli(&["restart", "--json"]).run().json();
    assert_ne!(new["pid"], json!(old));
    assert_eq!((&new["url"], &new["no_executor"]), (&json!(world.url()), &json!(true)));
}

#[test]
fn restart_from_a_shell_without_the_key_says_what_is_lost() {
    let world = World::with_model([]);
    assert_eq!(world.cli(&["restart"]).run().expect(0).stderr, "");
    let keyless = world.cli(&["restart"]).without_env("ANTHROPIC_API_KEY").run().expect(0);
    assert_has(&keyless.stderr, &["the old daemon had ANTHROPIC_API_KEY", "sayso login anthropic"]);
}

#[test]
fn stop_spares_a_running_call_and_restart_does_not_touch_it() {
    let mut world = World::builder([calls_shell(UNTIL_TOLD), says("done")]).policy("yolo").start();
    let turn = world.prompt("go");
    world.wait_for_file("runs");
    assert_has(&world.cli(&["stop"]).run().expect(1).stderr, &["1 call still running", "--force"]);
    world.kill_daemon();
    assert_has(&world.cli(&["stop"]).run().expect(1).stderr, &["1 call still running"]);
    world.cli(&["restart"]).run().ok();
    world.write("go", "");
    assert_eq!((turn.wait_for_answer().as_str(), world.read("runs").as_str()), ("done", "x\n"));

    assert_eq!(world.cli(&["stop"]).run().ok(), "Stopped the daemon and the executor.\n");
    assert_eq!((world.daemon_pid(), world.executor_pid()), (None, None));
    assert_eq!(world.cli(&["stop"]).run().ok(), "Nothing is running.\n");
}

#[test]
fn a_forced_stop_ends_what_runs() {
    let world = World::builder([calls_shell(UNTIL_TOLD)]).policy("yolo").start();
    world.prompt("go");
    world.wait_for_file("runs");
    world.cli(&["stop", "--force"]).run().ok();
    assert_eq!((world.daemon_pid(), world.executor_pid()), (None, None));
}

#[test]
fn a_full_log_is_set_aside() {
    let world = World::builder([]).without_daemon();
    world.write(world.home().join("daemon.log"), "old\n".repeat(3 << 20));
    world.cli(&["inbox"]).run().ok();
    wait_until("the log to start afresh", || !world.read(world.home().join("daemon.log")).starts_with("old"));
    assert!(world.read(world.home().join("daemon.log.old")).starts_with("old"));
}

#[test]
fn a_turn_without_a_key_waits_and_login_lets_it_go_on() {
    let world = World::builder([says("hello")]).without_env("ANTHROPIC_API_KEY").start();
    assert_has(&world.cli(&["run", "go"]).run().expect(2).stderr, &["no model is configured", "hint: "]);
    assert_has(&world.cli(&["doctor"]).run().expect(1).stdout, &["✗ model", "sayso login"]);
    let exported = world.cli(&["doctor"]).env("ANTHROPIC_API_KEY", MODEL_KEY).run().expect(1);
    assert_has(&exported.stdout, &["this shell has ANTHROPIC_API_KEY, but the daemon has no key"]);

    let waiting =
        world.cli(&["run", "-m", "anthropic/some-model", "go"]).env("ANTHROPIC_API_KEY", MODEL_KEY).run().expect(3);
    assert_has(
        &waiting.stderr,
        &["this shell has ANTHROPIC_API_KEY, but the daemon has no key", "sayso login anthropic"],
    );
    let mut terminal = world.cli(&["login", "anthropic"]).on_terminal();
    terminal.expect("Paste the key for anthropic:");
    terminal.send(&format!("{MODEL_KEY}\r"));
    assert!(!terminal.wait().ok().contains(MODEL_KEY));
    the_session(&world).wait_for("status", "idle");
    assert_eq!(world.cli(&["attach"]).run().ok(), "hello\n");
}

#[test]
fn login_reads_a_pipe_or_the_environment_and_a_different_key_is_pointed_out() {
    let world = World::builder([says("hello")]).env("ANTHROPIC_API_KEY", "a-stale-key").start();
    assert_has(&world.cli(&["login", "antropic"]).stdin("key").run().expect(2).stderr, &["anthropic, openai"]);
    assert_has(&world.cli(&["login", "openai"]).run().expect(2).stderr, &["no key for openai was given"]);
    world.cli(&["login", "anthropic"]).stdin(format!("{MODEL_KEY}\r\n")).run().ok();
    let ran = world.cli(&["run", "go"]).run().expect(0);
    assert_has(&ran.stderr, &["the daemon uses a different key"]);

    world.cli(&["login", "anthropic"]).run().ok();
    assert!(!world.cli(&["doctor"]).run().ok().contains("different key"));
    assert_eq!(world.cli(&["login", "anthropic", "--remove", "--json"]).run().json()["removed"], true);
}

#[test]
fn doctor_names_each_fault_and_its_cure() {
    let world = World::builder([says("hello"), says("again")]).env("SAYSO_SANDBOX", "none").without_daemon();
    world.bash("chmod 755 ../state");
    assert_has(
        &world.cli(&["doctor"]).run().ok(),
        &["✓ settings", "✓ bash", "✓ model", "✓ executor", "! sandbox   none", "chmod"],
    );
    assert_has(&world.cli(&["run", "go"]).run().expect(0).stderr, &["there is no sandbox here"]);
    assert!(!world.cli(&["run", "-c", "go"]).run().expect(0).stderr.contains("sandbox"));

    assert_has(&world.cli(&["doctor"]).env("PATH", world.out()).run().expect(1).stdout, &["✗ bash", "install bash"]);
    world.write_settings("modle = 1");
    assert_has(&world.cli(&["doctor"]).run().expect(2).stdout, &["✗ settings", "line 1"]);
}
