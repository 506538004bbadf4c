//! `sayso service`, and how the other commands leave the daemon to it. A script stands in for systemd.
#![cfg(target_os = "linux")]

use std::fs;

use sayso_testkit::*;

fn world_with_systemctl(script: impl Into<Script>) -> World {
    let mut world = World::builder(script).policy("yolo").without_daemon();
    world.write("../out/bin/systemctl", include_str!("service/systemctl.sh"));
    world.write("../out/bin/loginctl", "#!/bin/sh\necho \"$2\" >>\"$HOME/calls\"\n");
    world.bash("chmod +x ../out/bin/*");
    world.set_env("PATH", format!("{}/bin:{}", world.out().display(), std::env::var("PATH").unwrap()));
    world
}

fn is_run_by_the_service(world: &World) -> bool {
    let environment = fs::read_to_string(format!("/proc/{}/environ", world.daemon_pid().unwrap())).unwrap();
    environment.contains("STARTED_BY=service")
}

fn last_call(world: &World) -> String {
    world.read("../home/calls").lines().last().unwrap().to_owned()
}

#[test]
fn the_service_takes_over_and_a_running_command_goes_on() {
    let world = world_with_systemctl([
        calls_shell("touch began; until [ -e go ]; do sleep 0.05; done; echo whole"),
        says("done"),
    ]);
    world.cli(&["sessions"]).run().ok();
    let turn = world.prompt("go");
    world.wait_for_file("began");
    let executor = world.executor_pid();

    let installed = world.cli(&["service", "install", "--json"]).run();
    assert!(installed.stderr.contains("`sayso login anthropic`"), "{}", installed.stderr);
    let unit = text(&installed.json()["file"]).to_owned();
    assert!(world.read(&unit).contains("\nKillMode=process\n") && !world.read(&unit).contains(MODEL_KEY));
    assert_eq!(world.read("../home/calls"), "daemon-reload\nenable\nstop\nrestart\nenable-linger\n");
    let first = world.daemon_pid();
    world.cli(&["restart"]).run().ok();
    assert!(is_run_by_the_service(&world) && world.daemon_pid() != first && world.executor_pid() == executor);
    world.write("go", "");
    assert!(text(&turn.wait_for_event("tool_result")["output"]).contains("whole"));

    world.cli(&["stop"]).run().ok();
    assert_eq!((last_call(&world), world.daemon_pid()), ("stop".to_owned(), None));
    world.cli(&["service", "uninstall"]).run().ok();
    assert!(last_call(&world) == "disable" && !world.exists(&unit));
    world.cli(&["sessions"]).run().ok();
    assert!(!is_run_by_the_service(&world));
}

#[test]
fn with_no_service_manager_nothing_is_installed_and_nothing_stops_working() {
    let world = world_with_systemctl([]);
    world.write("../home/no-bus", "");
    assert!(world.cli(&["service", "install"]).run().expect(1).stderr.contains("Failed to connect to bus"));
    assert_eq!(world.bash("rm ~/no-bus; ls ~/.config/systemd/user"), "");
    assert_eq!(world.cli(&["service", "status", "--json"]).run().json(), json!({"installed": false}));

    world.cli(&["service", "install"]).run().ok();
    world.write("../home/no-bus", "");
    assert!(world.cli(&["restart"]).run().expect(0).stderr.contains("without its service"));
}

#[test]
fn a_daemon_that_the_service_cannot_start_says_why() {
    let world = world_with_systemctl([]);
    world.cli(&["service", "install"]).run().ok();
    world.cli(&["stop"]).run().ok();
    let taken = std::net::TcpListener::bind(world.address()).unwrap();
    assert!(world.cli(&["sessions"]).run().expect(1).stderr.contains("cannot listen on"));
    drop(taken);
}
