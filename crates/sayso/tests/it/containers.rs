//! `isolation: container`: the calls that an engine gets and a container's life, against a stand-in for docker.

use std::fs;

use sayso_testkit::*;

const IMAGES: &str = r#"images = ["first", "second", "missing"]"#;
/// Leaves its own pid in `pid`, and drops the variable by which a call's processes are found.
const LINGERS: &str = "echo $$ > draft; mv draft pid; exec env -i sleep 600";

fn settings(more: &str) -> String {
    format!("[containers]\nengine = \"{{root}}/out/engine\"\n{more}")
}

fn world_with(more: &str) -> World {
    let world = World::builder([]).unprivileged().policy("auto").settings(&settings(more)).start();
    world.write("../out/source", include_str!("containers/engine.sh"));
    world.bash("cd ../out; cp source engine; chmod +x engine; echo Docker > version; mkdir containers");
    world
}

fn contained() -> Value {
    json!({"isolation": "container"})
}

fn run(world: &World, command: &str) -> Ran {
    world.run_call(contained(), "shell", json!({"command": command}))
}

/// The arguments of each of the engine's calls that begins with these.
fn calls_of(world: &World, verb: &str) -> Vec<Vec<String>> {
    let files = fs::read_dir(world.out()).unwrap().flatten();
    let calls = files.filter(|file| file.file_name().to_string_lossy().starts_with("call."));
    let calls = calls.map(|file| world.read(file.path())).filter(|call| call.starts_with(verb));
    calls.map(|call| call.lines().map(str::to_owned).collect()).collect()
}

fn has(arguments: &[String], wanted: &str) -> bool {
    arguments.iter().any(|argument| argument == wanted)
}

fn containers(world: &World) -> Vec<String> {
    world.bash("ls ../out/containers").lines().map(str::to_owned).collect()
}

fn lingering_pid(world: &World) -> u32 {
    world.wait_for_file("pid");
    world.read("pid").trim().parse().unwrap()
}

#[test]
fn a_workspaces_commands_share_one_locked_down_container() {
    let world = world_with(&format!("{IMAGES}\ncpus = 1.5\nmemory_megabytes = 512\nmax_processes = 99"));
    assert_eq!(run(&world, "echo out; echo err >&2; pwd").unasked(), format!("out\nerr\n{}\n", world.ws().display()));
    assert!(run(&world, "exit 7").failed().contains("exit code 7"));
    assert_eq!(world.new_session(contained()).get()["sandbox"], "strict");

    let [started] = &calls_of(&world, "run")[..] else { panic!("not one container") };
    let user = format!("--user={}", world.bash("echo -n $(id -u):$(id -g)"));
    let bind = |path: &str| format!("--mount=type=bind,source={0}{path},target={0}{path}", world.ws().display());
    let walls = [&user, "--cap-drop=ALL", "--security-opt=no-new-privileges", "--network=none", "first"];
    let limits = ["--cpus=1.5", "--memory=512m", "--memory-swap=512m", "--pids-limit=99"];
    assert!(walls.iter().chain(&limits).all(|wanted| has(started, wanted)), "{started:#?}");
    let state = format!("source={}/executor/", world.home().display());
    let mounts: Vec<_> = started.iter().filter(|one| one.starts_with("--mount") && !one.contains(&state)).collect();
    let locked = |path| bind(path) + ",readonly";
    assert_eq!(mounts, [&bind(""), &bind("/.git"), &locked("/.git/config"), &locked("/.git/hooks")]);
}

#[test]
fn a_worktree_is_set_up_in_a_container_that_sees_its_repository() {
    let world = world_with(IMAGES);
    let session = world.new_session(json!({"isolation": "container", "workspace": "worktree", "setup": "touch ready"}));
    let path = text(&session.get()["workspace_path"]).to_owned();
    assert!(world.exists(format!("{path}/ready")));

    let started = calls_of(&world, "run").concat();
    let git = world.ws().join(".git").display().to_string();
    for wanted in [
        format!("source={path},target={path}"),
        format!("source={path}/.git,target={path}/.git,readonly"),
        format!("source={git},target={git}"),
        format!("source={git}/hooks,target={git}/hooks,readonly"),
    ] {
        assert!(has(&started, &format!("--mount=type=bind,{wanted}")), "{wanted} in {started:#?}");
    }
}

#[test]
fn a_hidden_file_in_the_workspace_is_covered() {
    let world = world_with(&format!("{IMAGES}\n[sandbox]\nhidden = [\"{{root}}/ws/secret\"]"));
    world.write("secret", "x");
    run(&world, "true").ok();
    let cover = format!("--mount=type=bind,source=/dev/null,target={}/secret,readonly", world.ws().display());
    assert!(has(&calls_of(&world, "run")[0], &cover));
}

#[test]
fn a_background_command_runs_on_in_the_container_until_its_session_closes() {
    let world = world_with(IMAGES);
    let turn = world.start_call(contained(), "shell", json!({"command": LINGERS, "background": true}));
    turn.wait_for_answer();
    let pid = lingering_pid(&world);
    assert!(is_alive(pid) && containers(&world).len() == 1);
    turn.session.close();
    wait_until("the command to end", || !is_alive(pid));
}

#[test]
fn the_engines_arguments_hold_neither_the_command_nor_its_variables() {
    let world = world_with(IMAGES);
    let env = json!({"SECRET": "hunter2 'two'\nlines", "PATH": "/host/bin", "CARGO_HOME": "/host/cargo"});
    let command = "echo \"$SECRET|$CARGO_HOME|$ANTHROPIC_API_KEY|\"; [[ $PATH != */host/* ]] # swordfish";
    let ran = world.run_call(json!({"isolation": "container", "env": env}), "shell", json!({"command": command}));
    assert_eq!(ran.ok(), "hunter2 'two'\nlines|||\n");
    let arguments = calls_of(&world, "").concat().concat();
    assert!(arguments.contains("exec") && !arguments.contains("hunter2") && !arguments.contains("swordfish"));
}

#[test]
fn more_access_asks_and_gets_a_container_of_its_own_with_the_network() {
    let world = world_with(IMAGES);
    world.write("../out/version", "podman version 5.4.0");
    for access in ["network", "full"] {
        let ran = world.run_call(contained(), "shell", json!({"command": "echo hello", "access": access}));
        assert!(ran.asked && ran.ok() == "hello\n");
        wait_until("its container to go", || containers(&world).is_empty());
    }
    let started = calls_of(&world, "run");
    let is_right =
        |one: &Vec<String>| !has(one, "--network=none") && has(one, "--cap-drop=ALL") && has(one, "--userns=keep-id");
    assert!(started.len() == 2 && started.iter().all(is_right), "{started:#?}");
}

#[test]
fn a_cancel_ends_the_process_inside_and_spares_its_neighbour() {
    let world = world_with(IMAGES);
    let waits = json!({"command": "touch here; until [ -e go ]; do sleep 0.05; done"});
    let neighbour = world.start_call(contained(), "shell", waits);
    world.wait_for_file("here");
    let turn = world.start_call(contained(), "shell", json!({"command": LINGERS}));
    let pid = lingering_pid(&world);
    turn.cancel();
    turn.wait_for_turn_end();
    assert!(!is_alive(pid));

    world.write("go", "");
    neighbour.wait_for_turn_end();
    assert_eq!(
        (turn.tool_result()["outcome"].clone(), neighbour.tool_result()["outcome"].clone()),
        (json!("interrupted"), json!("ok"))
    );
}

#[test]
fn a_timeout_ends_the_process_inside_and_then_its_container() {
    let world = world_with(IMAGES);
    let told = world.run_call(contained(), "shell", json!({"command": LINGERS, "timeout_seconds": 2})).failed();
    assert!(told.contains("timed out after 2 s"), "{told}");
    // On a crowded machine, the time may be up before the command has begun.
    assert!(!world.exists("pid") || !is_alive(lingering_pid(&world)));
    wait_until("the container to go", || containers(&world).is_empty());
}

#[test]
fn what_a_command_leaves_running_ends_with_it() {
    let world = world_with(IMAGES);
    let pid = run(&world, "set -m; sleep 600 >/dev/null 2>&1 & echo $!").ok();
    assert!(!is_alive(pid.trim().parse().unwrap()));
}

#[test]
fn an_idle_container_goes_and_the_next_command_gets_a_new_one() {
    let world = world_with(&format!("{IMAGES}\nidle_seconds = 1"));
    run(&world, "true").ok();
    wait_until("the container to go", || containers(&world).is_empty());
    run(&world, "true").ok();
    assert_eq!(calls_of(&world, "run").len(), 2);
}

#[test]
fn a_config_that_the_host_has_replaced_is_locked_anew() {
    let world = world_with(IMAGES);
    run(&world, "true").ok();
    let before = containers(&world);
    world.bash("git config core.abbrev 9");
    run(&world, "true").ok();
    wait_until("a new container to take its place", || containers(&world).len() == 1 && containers(&world) != before);

    world.bash("rm -r .git/hooks; ln -s ../../out .git/hooks");
    assert!(run(&world, "true").failed().contains(".git/hooks is a link"));
}

#[test]
fn a_container_ends_with_its_executor() {
    let mut world = world_with(IMAGES);
    run(&world, "true").ok();
    world.kill_daemon();
    world.kill_executor();
    wait_until("the container to go", || containers(&world).is_empty());
}

#[test]
fn after_a_crash_this_executors_containers_are_removed_and_no_others() {
    let mut world = world_with(IMAGES);
    world
        .bash("cd ../out; touch forgetful; mkdir containers/other; echo sayso.executor=other > containers/other/label");
    run(&world, "true").ok();
    assert_eq!(containers(&world).len(), 2);
    world.kill_executor();
    wait_until("its container to go", || containers(&world) == ["other"]);
}

#[test]
fn only_a_listed_image_runs_and_nothing_falls_back_to_the_host() {
    let world = world_with(IMAGES);
    let refused = |body| world.post("/sessions", body).expect(422)["error"].clone();
    let unlisted = refused(json!({"isolation": "container", "image": "other"}));
    assert_eq!(unlisted["hint"], "choose one of these: first, second, missing");
    assert_eq!(refused(json!({"image": "first"}))["message"], "`image` needs `isolation: container`");
    let touch = json!({"command": "touch ran"});
    let told = world.run_call(json!({"isolation": "container", "image": "missing"}), "shell", touch.clone()).failed();
    assert!(told.contains("Unable to find image"), "{told}");

    let session = world.new_session(json!({"isolation": "container", "image": "second"}));
    world.write_settings(&settings(r#"images = ["first"]"#));
    wait_until("the settings to apply", || {
        world.post("/sessions", json!({"isolation": "container", "image": "second"})).status == 422
    });
    world.model.set_script([calls("shell", touch), says("done")]);
    let turn = session.prompt("go");
    turn.wait_for_answer();
    assert!(text(&turn.tool_result()["output"]).contains("no longer in `[containers] images`"));

    world.bash("rm ../out/engine");
    assert!(run(&world, "touch ran").failed().contains("cannot find"));
    assert!(!world.exists("ran"));
}

#[test]
fn file_tools_stay_inside_the_workspace_under_any_policy() {
    let world = world_with(IMAGES);
    let yolo = json!({"isolation": "container", "approval_policy": "yolo"});
    let write = |path| world.run_call(yolo.clone(), "write_file", json!({"path": path, "content": "x"}));
    write("inside").ok();
    assert!(write("../out/outside").failed().contains("outside the workspace"));
    assert!(world.exists("inside") && !world.exists("../out/outside"));
}

/// The image is this machine's bash and sleep, with their libraries.
const IMPORT: &str = r#"
    programs=$(type -P bash sleep)
    libraries=$(ldd $programs | grep -o '/[^ ]* (0x' | cut -d' ' -f1)
    tar -chf - $(printf '%s\n' $programs $libraries | sort -u) | "$1" import - localhost/sayso-test"#;

#[test]
#[ignore = "needs an engine: set SAYSO_TEST_ENGINE to docker or podman, and run it as an ordinary user"]
fn a_real_engine_confines_commands() {
    let engine = std::env::var("SAYSO_TEST_ENGINE").expect("SAYSO_TEST_ENGINE must name an engine");
    let settings = format!("[containers]\nengine = {engine:?}\nimages = [\"localhost/sayso-test\"]\nidle_seconds = 1");
    let mut world = World::builder([]).policy("auto").settings(&settings);
    for name in ["DOCKER_HOST", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"] {
        world = match std::env::var_os(name) {
            Some(value) => world.env(name, value),
            None => world,
        };
    }
    let world = world.start();
    let engine_says = |arguments: &[&str]| Cli::new(world.command(&engine)).args(arguments).run().ok();
    Cli::new(world.command("bash")).args(["-ec", IMPORT, "import", &engine]).run().ok();

    let facts = run(&world, "echo made > made; echo $UID /sys/class/net/e*; echo \"$(</proc/self/status)\"").unasked();
    assert!(facts.starts_with(&format!("{} /sys/class/net/e*\n", world.bash("echo -n $UID"))), "{facts}");
    assert!(facts.contains("CapBnd:\t0000000000000000") && facts.contains("NoNewPrivs:\t1"), "{facts}");
    assert_eq!(world.read("made"), "made\n");
    world.write("../out/outside", "");
    run(&world, "[ ! -e ../out/outside ] && [ ! -w .git/hooks ] && [ ! -w .git/config ]").ok();

    let slow = json!({"command": "sleep 600", "timeout_seconds": 2});
    assert!(world.run_call(contained(), "shell", slow).failed().contains("timed out"));
    let ours = ["ps", "--all", "--quiet", "--filter", "ancestor=localhost/sayso-test"];
    wait_until("the containers to go", || engine_says(&ours).is_empty());
    engine_says(&["rmi", "localhost/sayso-test"]);
}

#[test]
fn the_command_line_can_ask_for_a_container() {
    let world = world_with(IMAGES);
    world.model.set_script([calls_shell("echo x > made"), says("done")]);
    assert_eq!(world.cli(&["run", "--isolation", "container", "go"]).run().ok(), "done\n");
    assert_eq!((world.read("made"), containers(&world).len()), ("x\n".to_owned(), 1));
}
