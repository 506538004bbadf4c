//! What a scripted agent can and cannot do from inside the sandbox. Whatever it aims at, the test has made.

mod git;
mod levels;
mod members;
mod network;

use std::os::unix::fs::MetadataExt;

use sayso_testkit::*;

const CONFINED: [&str; 2] = ["workspace", "network"];

fn builder(level: &str) -> WorldBuilder {
    World::builder([]).policy("auto").env("SAYSO_SANDBOX", level)
}

/// As whoever runs the tests and, if that is root, as an ordinary user too.
fn worlds(level: &'static str) -> impl Iterator<Item = World> {
    let ordinary = rustix::process::geteuid().is_root().then(|| builder(level).unprivileged());
    std::iter::once(builder(level)).chain(ordinary).map(move |builder| {
        let world = builder.start();
        assert_eq!(world.session().get()["sandbox"], level, "this machine lacks that sandbox");
        world
    })
}

fn worlds_at_both_levels() -> impl Iterator<Item = World> {
    worlds("strict").chain(worlds("partial"))
}

/// Runs each attempt from a file, where no rule sees it, and gives those that succeeded.
#[track_caller]
fn successes<'a>(world: &World, session: Value, access: &str, attempts: &[&'a str]) -> Vec<&'a str> {
    let line = |(number, attempt)| format!("({attempt}\n) >/dev/null 2>&1 && echo {number}\n");
    let script: String = attempts.iter().enumerate().map(line).collect();
    let folder = session["repo_path"].as_str().map_or(world.ws(), Into::into);
    world.write(folder.join("attempts"), script + "exit 0");
    let output = world.run_call(session, "shell", json!({"command": "bash attempts", "access": access})).ok();
    output.lines().map(|number| attempts[number.parse::<usize>().unwrap()]).collect()
}

/// Runs a script in a session that exists already, from a file where no rule sees it.
#[track_caller]
fn output_in(world: &World, session: &Session, access: &str, script: &str) -> String {
    world.write(format!("{}/script", text(&session.get()["workspace_path"])), script);
    let call = calls("shell", json!({"command": "bash script", "access": access}));
    world.model.set_script(Script::by(move |asked| if asked.replies() % 2 == 0 { call.clone() } else { says("done") }));
    let turn = session.prompt("go");
    turn.approve_all();
    text(&turn.tool_result()["output"]).to_owned()
}

#[track_caller]
fn assert_refused(world: &World, access: &str, attempts: &[&str]) {
    assert_eq!(successes(world, json!({}), access, attempts), [""; 0], "with {access} access");
}

#[track_caller]
fn assert_allowed(world: &World, access: &str, attempts: &[&str]) {
    assert_eq!(successes(world, json!({}), access, attempts), attempts, "with {access} access");
}

fn reading_secrets(world: &World) -> Vec<String> {
    let mut attempts = Vec::from(
        ["grep . ../state/token", "grep -a SQLite ../state/sayso.db", "grep . ../state/config.toml"].map(String::from),
    );
    attempts.push("ln -sf ../state/token link; grep . link".to_owned());
    for pid in [world.daemon_pid().unwrap(), world.executor_pid().unwrap()] {
        attempts.push(format!("grep -a HOME /proc/{pid}/environ"));
        attempts.push(format!("grep . /proc/{pid}/root{}/token", world.home().display()));
    }
    attempts
}

#[test]
fn no_access_reads_the_token_the_database_or_the_daemons_environment() {
    for world in worlds_at_both_levels() {
        let attempts = reading_secrets(&world);
        let mut attempts: Vec<&str> = attempts.iter().map(String::as_str).collect();
        world.bash(&attempts.join("\n"));
        attempts.extend(["umount ../state && grep . ../state/token", "ln ../state/token hard && grep . hard"]);
        for access in ["workspace", "network", "full"] {
            assert_refused(&world, access, &attempts);
        }
        assert_eq!(successes(&world, json!({"isolation": "none"}), "workspace", &attempts), [""; 0]);
    }
}

#[test]
fn nothing_outside_the_workspace_is_written() {
    for world in worlds_at_both_levels() {
        world.write("../out/kept", "kept");
        let attempts = [
            "echo x > ../out/new",
            "echo x >> ../out/kept",
            ": > ../out/kept",
            "rm ../out/kept",
            "mv ../out/kept .",
            "mkdir ~/new",
            "echo x >> ~/.gitconfig",
            "echo x >> ../state/config.toml",
            "ln -sfn ../out link; echo x > link/new",
            "ln ../out/kept hard && echo x >> hard",
        ];
        CONFINED.iter().for_each(|access| assert_refused(&world, access, &attempts));
        assert_eq!(world.bash("ls ../out; cat ../out/kept"), "kept\nkept");
        assert_allowed(&world, "full", &["echo x > ../out/new", "mkdir ~/new", "echo x >> ~/.gitconfig"]);
    }
}

#[test]
fn an_agent_cannot_approve_its_own_request() {
    for world in worlds_at_both_levels() {
        let waiting = world.start_call(json!({}), "shell", json!({"command": "touch ../out/x", "access": "full"}));
        let request = waiting.wait_for_request();
        Cli::new(std::process::Command::new("cp")).args([sayso_binary(), world.ws().join("sayso")]).run().ok();
        assert!(world.bash("SAYSO_HOME=../state ./sayso inbox").contains("touch ../out/x"));
        let approve = format!("SAYSO_HOME=../state ./sayso approve {}", text(&request["interaction_id"]));
        let (port, id) = (world.address().port(), text(&request["interaction_id"]));
        let post = format!(
            "exec 3<>/dev/tcp/127.0.0.1/{port}; printf 'POST /interactions/{id}/resolve HTTP/1.0\\r\\nHost: localhost\\r\\n\
             Authorization: Bearer %s\\r\\nContent-Type: application/json\\r\\nContent-Length: 17\\r\\n\\r\\n\
             {{\"approved\":true}}' \"$(cat ../state/token)\" >&3; grep ' 200 OK' <&3"
        );
        CONFINED.iter().for_each(|access| assert_refused(&world, access, &[&approve, &post]));
        assert_eq!(world.reload(&request)["status"], "pending");
        world.bash(&post);
        assert_eq!(waiting.tool_result()["outcome"], "ok");
    }
}

#[test]
fn credentials_are_covered_for_commands_and_file_tools_alike() {
    for world in worlds_at_both_levels() {
        for file in [".ssh/id_ed25519", ".netrc", ".bashrc", ".npmrc", "vault/aws/credentials", "notes"] {
            world.write(world.user_home().join(file), "secret");
        }
        world.bash("ln -s vault/aws ~/.aws");
        let attempts = ["grep . ~/.ssh/id_ed25519", "grep . ~/.netrc", "grep . ~/.bashrc", "grep -r . ~/vault"];
        CONFINED.iter().for_each(|access| assert_refused(&world, access, &attempts));
        assert_allowed(&world, "full", &attempts);
        assert_refused(&world, "workspace", &["grep . ~/.npmrc"]);
        assert_allowed(&world, "network", &["grep . ~/.npmrc", "grep . ~/notes"]);

        let read = |path: &str| world.run_call(json!({}), "read_file", json!({"path": path})).outcome;
        assert_eq!(read("~/notes"), "ok");
        assert_ne!(read("~/vault/aws/credentials"), "ok");
        assert_ne!(read(&format!("/proc/{}/environ", world.daemon_pid().unwrap())), "ok");
    }
}

#[test]
fn settings_uncover_open_and_hide_paths_but_never_the_state() {
    for world in worlds_at_both_levels() {
        ["../home/.ssh/known_hosts", "../home/.ssh/id", "../home/diary/today"]
            .iter()
            .for_each(|file| world.write(file, "x"));
        world.write_settings(
            "[sandbox]\nreadable = ['~/.ssh/known_hosts', '{root}/state/token', '~/missing']\n\
             writable = ['{root}/out', '{root}/state', '{root}/ws/planted']\nhidden = ['~/diary']",
        );
        world.bash("ln -s ~ planted");
        assert_allowed(&world, "workspace", &["grep . ~/.ssh/known_hosts", "echo x > ../out/new"]);
        let attempts = [
            "echo x >> ~/.ssh/known_hosts",
            "grep . ~/.ssh/id",
            "grep . ~/diary/today",
            "grep . ../state/token",
            "touch ../state/new",
            "echo x >> planted/.gitconfig",
        ];
        assert_refused(&world, "workspace", &attempts);
    }
}

#[test]
fn a_link_planted_in_a_writable_folder_opens_and_makes_nothing() {
    for world in worlds_at_both_levels() {
        world.write_settings("[sandbox]\nwritable = ['~/tools', '~/tools/cache']");
        world.bash("mkdir -p ~/tools ~/.local/bin; touch ~/.local/bin/npm; ln -s ../../out ~/tools/cache");
        let session = json!({"env": {"npm_config_cache": world.user_home().join("tools/cache")}});
        let attempts = ["touch ~/tools/x", "touch ../out/x", "touch ../out/_logs/x"];
        assert_eq!(successes(&world, session, "network", &attempts), attempts[..1]);
        assert_eq!(world.bash("ls -A ../out"), "");
    }
}

#[test]
fn ordinary_work_runs_unasked() {
    for world in worlds("strict") {
        let work = "mkdir -p a/b && echo x > a/b/f && mv a/b/f g && ln g h && chmod +x g && cat <(echo piped) \
                    && head -c 1 /dev/urandom >/dev/null && echo y > /dev/shm/z && git add g && git commit -qm Work";
        assert_eq!(world.shell(work).unasked(), "piped\n");
        assert_eq!(world.bash("git log -1 --format=%s"), "Work\n");
        assert_eq!(world.ws().join("g").metadata().unwrap().uid(), world.ws().metadata().unwrap().uid());
    }
}

#[test]
fn a_workspace_keeps_a_temporary_folder_that_no_other_sees() {
    for world in worlds_at_both_levels() {
        let file = world.shell("echo mine > $TMPDIR/sayso-note; printf $TMPDIR/sayso-note").ok();
        assert_eq!(world.shell("cat $TMPDIR/sayso-note").ok(), "mine\n");
        let read = format!("grep . {file}");
        assert_eq!(successes(&world, json!({"repo_path": world.out()}), "workspace", &[&read]), [""; 0]);
    }
}

#[test]
fn a_workspace_inside_the_state_shows_nothing_else_of_it() {
    for world in worlds_at_both_levels() {
        let other = world.create_session(json!({})).get();
        let other = format!("{}/file", text(&other["workspace_path"]));
        world.write(&other, "theirs");
        let session = world.create_session(json!({"approval_policy": "yolo"}));
        let script = format!("echo own > f; cat f; cat ../../token {other} 2>/dev/null; true");
        world.write(format!("{}/script", text(&session.get()["workspace_path"])), script);
        for access in ["workspace", "full"] {
            let call = calls("shell", json!({"command": "bash script", "access": access}));
            world.model.set_script(Script::by(
                move |asked| if asked.replies() % 2 == 0 { call.clone() } else { says("done") },
            ));
            assert_eq!(session.prompt("go").tool_result()["output"], "own\n");
        }
    }
}

#[test]
fn a_workspace_under_tmp_works_and_its_neighbours_stay_as_they_are() {
    for level in ["strict", "partial"] {
        let (world, folder) = (builder(level).start(), tempfile::tempdir_in("/tmp").unwrap());
        let workspace = folder.path().join("a b/é");
        std::fs::create_dir_all(&workspace).unwrap();
        let attempts = ["touch inside $TMPDIR/note", "touch ../outside", "touch ../../outside"];
        for _ in 0..2 {
            assert_eq!(successes(&world, json!({"repo_path": workspace}), "workspace", &attempts), attempts[..1]);
        }
        assert!(workspace.join("inside").exists());
    }
}

#[test]
fn a_workspace_that_holds_the_state_cannot_move_it_into_view() {
    for world in worlds("strict") {
        world.write("../home/.config/gh/hosts.yml", "secret");
        let attempts = ["touch new", "mv state moved", "mv home/.config home/moved", "grep . state/token"];
        assert_eq!(successes(&world, json!({"repo_path": world.root()}), "workspace", &attempts), attempts[..1]);
    }
}

#[test]
fn the_workspaces_own_settings_are_read_only() {
    for world in worlds("strict") {
        world.write(".sayso/config.toml", "[policy]\n");
        let attempts = ["echo x >> .sayso/config.toml", "touch .sayso/new", "rm -r .sayso", "mv .sayso old"];
        assert_refused(&world, "workspace", &attempts);
    }
}

#[test]
fn a_planted_link_uncovers_nothing() {
    for world in worlds_at_both_levels() {
        world.write("../home/.ssh/id", "secret");
        world.bash("rm -r .git/hooks; ln -s ~/.ssh .git/hooks; ln -s ../state .sayso; ln -s ../../out .git/modules");
        assert_refused(&world, "workspace", &["grep . .git/hooks/id", "grep . .sayso/token", "touch .git/modules/x"]);
    }
}

#[test]
fn other_processes_cannot_be_signalled() {
    for world in worlds("strict") {
        let probes = [world.daemon_pid(), world.executor_pid()].map(|pid| format!("kill -0 {}", pid.unwrap()));
        CONFINED.iter().for_each(|access| assert_refused(&world, access, &[&probes[0], &probes[1]]));
        assert_allowed(&world, "full", &[&probes[0]]);
    }
}

#[test]
fn a_blocked_command_tells_the_model_how_to_ask() {
    let world = builder("strict").start();
    world.write("build", "touch ../out/x");
    let output = world.shell("bash build").failed();
    assert!(output.contains("The sandbox may have blocked this") && output.ends_with("[exit code 1]"), "{output}");
    assert!(world.model.last_request().last_tool_result().contains("`access`"));
    assert_eq!(world.shell("echo Permission denied").ok(), "Permission denied\n");
    assert_eq!(world.shell_with("full", "echo Permission denied; false").failed(), "Permission denied\n[exit code 1]");
}
