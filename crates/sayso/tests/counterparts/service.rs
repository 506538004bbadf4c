//! The service's files are read as they are meant, whatever the paths in them hold.

use sayso_testkit::*;

const AWKWARD: &str = "a b %h $HOME \"<&>\" é";

fn printed(world: &World, manager: &str) -> String {
    world.cli(&["service", "print", "--for", manager]).env("SAYSO_HOME", world.out().join(AWKWARD)).run().ok()
}

#[test]
fn systemd_finds_no_fault_in_the_unit() {
    let world = World::builder([]).without_daemon();
    world.write("sayso.service", printed(&world, "systemd"));
    let verify = |level| {
        let analyze =
            Cli::new(world.command("systemd-analyze")).args(["verify", "--user", "--man=no", "sayso.service"]);
        analyze.env("XDG_RUNTIME_DIR", world.out()).env("SYSTEMD_LOG_LEVEL", level).run().expect(0)
    };
    let complaints = verify("warning").stderr;
    assert!(!complaints.contains("sayso.service"), "{complaints}");
    let (understood, home) = (verify("debug").stdout, world.out().join(AWKWARD).display().to_string());
    for line in [
        format!("Environment: SAYSO_HOME={home}\n"),
        format!("EnvironmentFile: -{home}/service.env\n"),
        format!("StandardOutputFileToAppend: {home}/daemon.log\n"),
        "KillMode: process\n".to_owned(),
    ] {
        assert!(understood.contains(&line), "{line} in {understood}");
    }
}

#[test]
fn the_property_list_parses_and_its_command_starts_a_daemon_with_the_variables() {
    let world = World::builder([]).without_daemon();
    let parse = "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))";
    let agent = Cli::new(world.command("python3")).args(["-c", parse]).stdin(printed(&world, "launchd")).run().json();
    let home = world.out().join(AWKWARD);
    assert_eq!(agent["EnvironmentVariables"]["SAYSO_HOME"], json!(home));

    world.write(home.join("service.env"), "SAYSO_ADMIN_TOKEN=from-the-file\n");
    let words: Vec<&str> = agent["ProgramArguments"].as_array().unwrap().iter().map(text).collect();
    let listen = format!("--listen={}", world.address());
    let daemon = Cli::new(world.command(words[0])).args(&words[1..]).args([&listen, "--no-executor"]);
    let _daemon = daemon.env("SAYSO_HOME", &home).spawn();
    let caller = wait_for("the daemon", || world.with_token("from-the-file").call("GET", "/whoami").try_send().ok());
    assert_eq!(caller.ok()["role"], "admin");
}
