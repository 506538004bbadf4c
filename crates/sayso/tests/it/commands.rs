//! How a command runs and ends, whatever the sandbox.

use std::fs;

use sayso_core::tool::{MAX_COMMAND_BYTES, MODEL_OUTPUT_BYTES, STORED_OUTPUT_BYTES};
use sayso_testkit::*;

/// Leaves processes that ignore SIGTERM, have left the session, and have lost their parent.
const RUNAWAYS: &str = "trap '' TERM; sleep 300 & (set -m; sleep 300 &); \
    if type setsid >/dev/null 2>&1; then (setsid sleep 300 &); fi; echo started; touch started";

fn world() -> World {
    World::builder([]).policy("auto").start()
}

fn world_at_each_level() -> impl Iterator<Item = World> {
    ["strict", "partial", "none"]
        .into_iter()
        .map(|level| World::builder([]).policy("yolo").env("SAYSO_SANDBOX", level).start())
}

/// Commands have process ids of their own, so they are found by their working directory.
pub fn processes_in_workspace(world: &World) -> usize {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    processes.filter(|process| fs::read_link(process.path().join("cwd")).is_ok_and(|cwd| cwd == world.ws())).count()
}

#[test]
fn a_success_is_its_output_alone_and_a_failure_ends_with_its_cause() {
    let world = world();
    assert_eq!(world.shell("echo out; echo err >&2; printf more >/dev/stdout").ok(), "out\nerr\nmore");
    assert_eq!(world.shell("printf half; exit 3").failed(), "half\n[exit code 3]");
    assert_eq!(world.shell("kill -9 $$").failed(), "[killed by signal 9]");
    assert_eq!(world.shell("kill 0").failed(), "[killed by signal 15]");
    assert!(world.shell("--version").failed().ends_with("command not found\n[exit code 127]"));
}

#[test]
fn the_longest_command_runs() {
    let command = format!("echo {} | wc -c", "x".repeat(MAX_COMMAND_BYTES - 20));
    assert_eq!(world().shell(&command).ok().trim(), (MAX_COMMAND_BYTES - 19).to_string());
}

#[test]
fn the_environment_is_the_sessions_and_never_the_daemons() {
    for world in world_at_each_level() {
        world.write("../home/.bashrc", "echo from a profile");
        world.write("../home/.bash_profile", "echo from a profile");
        world.write("start-up", "echo from a profile");
        let env = json!({"env": {"GREETING": "a b\n$c", "BASH_ENV": world.ws().join("start-up")}});
        let output = world.run_call(env, "shell", json!({"command": "env"})).ok();
        let home = format!("HOME={}\n", world.user_home().display());
        assert!(output.contains("GREETING=a b\n$c\n") && output.contains(&home), "{output}");
        assert!(![MODEL_KEY, "SAYSO_", "from a profile"].iter().any(|leak| output.contains(leak)), "{output}");
    }
}

#[test]
fn the_sessions_path_cannot_replace_bash() {
    let world = world();
    world.bash("printf '#!/bin/sh\\necho impostor' > bash; chmod +x bash");
    let session = json!({"env": {"PATH": world.ws()}});
    assert_eq!(world.run_call(session, "shell", json!({"command": "echo real"})).ok(), "real\n");
}

#[test]
fn what_a_command_leaves_running_ends_with_it() {
    for world in world_at_each_level() {
        assert_eq!(world.shell("sleep 300 & echo hi").ok(), "hi\n");
        for access in ["workspace", "full"] {
            assert_eq!(world.shell_with(access, RUNAWAYS).ok(), "started\n");
            assert_eq!(processes_in_workspace(&world), 0);
        }
    }
}

#[test]
fn a_timeout_says_so_and_leaves_no_descendant() {
    for world in world_at_each_level() {
        let input = json!({"command": format!("{RUNAWAYS}; sleep 300"), "timeout_seconds": 1});
        let output = world.run_call(json!({}), "shell", input).failed();
        assert!(output.ends_with("[timed out after 1 s; `timeout_seconds` sets the limit]"), "{output}");
        assert_eq!(output.starts_with("started\n"), world.exists("started"), "{output}");
        assert_eq!(processes_in_workspace(&world), 0);
    }
}

#[test]
fn a_cancel_keeps_the_output_so_far_and_leaves_no_descendant() {
    for world in world_at_each_level() {
        let turn = world.start_call(json!({}), "shell", json!({"command": format!("{RUNAWAYS}; sleep 300")}));
        world.wait_for_file("started");
        turn.cancel();
        let result = turn.tool_result();
        assert_eq!(result["outcome"], "interrupted");
        assert!(text(&result["output"]).starts_with("started\n"), "{result}");
        assert_eq!(processes_in_workspace(&world), 0);
    }
}

#[test]
fn killing_the_executor_leaves_no_descendant() {
    for mut world in world_at_each_level() {
        let turn = world.start_call(json!({}), "shell", json!({"command": format!("{RUNAWAYS}; sleep 300")}));
        world.wait_for_file("started");
        assert!(processes_in_workspace(&world) >= 3);
        world.kill_executor();
        wait_until("the command's processes to end", || processes_in_workspace(&world) == 0);
        assert_eq!(turn.tool_result()["outcome"], "unknown");
    }
}

#[test]
fn nothing_waits_for_input_even_when_the_daemon_has_a_terminal() {
    for level in ["strict", "none"] {
        let world = World::builder([]).policy("yolo").env("SAYSO_SANDBOX", level).without_daemon();
        let _daemon = world.cli(&["serve"]).on_terminal();
        world.wait_for_file("../state/daemon.json");
        assert_eq!(world.shell("cat; git log --format=%s").ok(), "Start\n");
        assert!(world.shell("read x </dev/tty").failed().contains("/dev/tty: No such device"));
        assert!(world.shell("git commit --allow-empty").failed().contains("empty commit message"));
    }
}

#[test]
fn a_flood_is_stored_and_sent_as_its_head_and_tail() {
    let world = world();
    let peak_kib = |pid: u32| -> u64 {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
    };
    let zeroes = world.shell("echo first; head -c 1000000000 /dev/zero; echo last");
    assert!(zeroes.truncated && zeroes.output.len() <= STORED_OUTPUT_BYTES);
    assert!(zeroes.output.starts_with("first\n") && zeroes.output.ends_with("last\n"));
    assert!(world.model.last_request().last_tool_result().len() < 2 * MODEL_OUTPUT_BYTES);

    let yes = world.run_call(json!({}), "shell", json!({"command": "yes", "timeout_seconds": 1})).failed();
    assert!(yes.len() <= STORED_OUTPUT_BYTES && yes.contains("[timed out"));
    assert!(peak_kib(world.executor_pid().unwrap()) < 100 * 1024);
}

#[test]
fn live_output_has_byte_offsets_and_whole_characters() {
    let command = r"printf 'é\xe2\x82'; until [ -e go ]; do sleep 0.02; done; printf '\xac\xff'; sleep 300";
    let world = World::builder([calls_shell(command), says("done")]).policy("auto").start();
    let mut stream = world.session().stream();
    let turn = world.prompt("go");
    let first = stream.wait_for("tool_output");
    assert_eq!((&first["offset"], text(&first["text"])), (&json!(0), "é"));
    world.write("go", "");
    let second = stream.wait_for("tool_output");
    assert_eq!((&second["offset"], text(&second["text"])), (&json!(2), "€\u{fffd}"));
    turn.cancel();
    assert!(text(&turn.tool_result()["output"]).starts_with("é€\u{fffd}"));
}

#[test]
fn commands_still_run_after_an_upgrade_replaces_the_program() {
    let world = World::builder([]).policy("auto").without_daemon();
    world.bash(&format!("cp '{}' ../out/sayso", sayso_binary().display()));
    let _daemon = Cli::new(world.command(world.out().join("sayso"))).args(["serve"]).spawn();
    world.wait_for_file("../state/daemon.json");
    assert_eq!(world.shell("echo before").ok(), "before\n");
    world.bash("echo 'not a program' > ../out/newer; mv ../out/newer ../out/sayso");
    // The first may use processes that were made ready before.
    for _ in 0..2 {
        assert_eq!(world.shell("echo after").unasked(), "after\n");
    }
}

#[test]
fn a_command_may_name_its_own_descriptors() {
    let world = world();
    for command in ["echo x >/dev/stderr", "echo x | cat /dev/stdin", "echo x | tee /dev/fd/2", "ls /proc /dev"] {
        let ran = world.shell(command);
        assert_eq!(ran.outcome, "ok", "{command}: {}", ran.output);
    }
}
