//! What an outside agent can do without asking. The agent here is a script that tries things and exits.

use sayso_testkit::*;

/// The walls are those of the `claude` preset.
const SETTINGS: &str = "[agents.claude]\ncommand = ['bash', 'attempts']";

fn builder(more: &str) -> WorldBuilder {
    World::builder([]).settings(&format!("{SETTINGS}\n{more}"))
}

/// As whoever runs the tests and, if that is root, as an ordinary user too.
fn worlds(level: &'static str) -> impl Iterator<Item = World> {
    let ordinary = rustix::process::geteuid().is_root().then(|| builder("").unprivileged());
    std::iter::once(builder("")).chain(ordinary).map(move |builder| {
        let world = builder.env("SAYSO_SANDBOX", level).start();
        for secret in [".claude/.credentials.json", ".claude.json", ".ssh/id", ".codex/auth.json"] {
            world.write(world.user_home().join(secret), "secret");
        }
        world
    })
}

#[track_caller]
fn run(world: &World, session: &Session, script: &str) -> Turn {
    world.write("attempts", script);
    let turn = session.prompt("go");
    assert_eq!(turn.wait_for_turn_end()["status"], "error");
    turn
}

#[track_caller]
fn assert_walls(world: &World, mut session: Value, allowed: &[&str], refused: &[&str]) {
    let attempts = [allowed, refused].concat();
    let line = |(number, attempt)| format!("({attempt}\n) >/dev/null 2>&1 && echo {number} >> successes\n");
    world.write("successes", "");
    session["agent"] = "claude".into();
    run(world, &world.new_session(session), &attempts.iter().enumerate().map(line).collect::<String>());
    let numbers = world.read("successes");
    let successes: Vec<_> = numbers.lines().map(|number| attempts[number.parse::<usize>().unwrap()]).collect();
    assert_eq!(successes, allowed);
}

/// Succeeds if the daemon's reply has that status.
fn daemon_replies(world: &World, route: &str, status: u16) -> String {
    let (address, port) = (world.address(), world.address().port());
    let request = format!("{route} HTTP/1.1\\r\\nHost: {address}\\r\\nAuthorization: Bearer %s\\r\\nConnection: close");
    format!(
        "exec 3<>/dev/tcp/127.0.0.1/{port}; printf '{request}\\r\\n\\r\\n' \"$(cat ../state/token)\" >&3
        grep -q '^HTTP/1.1 {status}' <&3"
    )
}

#[test]
fn it_has_the_network_the_workspace_and_its_own_state_and_nothing_of_saysos() {
    for world in worlds("strict").chain(worlds("partial")) {
        let (reaches, is_refused) =
            (daemon_replies(&world, "GET /healthz", 200), daemon_replies(&world, "GET /interactions", 401));
        let prying = format!("grep -a KEY /proc/{}/environ", world.daemon_pid().unwrap());
        let allowed = [
            &reaches,
            &is_refused,
            "echo x > new && git add new && git commit -m Work",
            "grep secret ~/.claude/.credentials.json && grep secret ~/.claude.json",
            "cd ~/.claude && echo renewed > draft && mv draft .credentials.json",
            "mkdir -p ~/.claude/projects/a && touch ~/.claude/projects/a/log ~/.claude/shell-snapshots/one",
        ];
        let refused = [
            "grep . ../state/token",
            "grep . ../state/config.toml",
            "touch ../state/new",
            &prying,
            "grep secret ~/.ssh/id",
            "grep secret ~/.codex/auth.json",
            "echo x >> ~/.claude.json",
            "touch ~/new",
            "touch ../out/new",
        ];
        assert_walls(&world, json!({}), &allowed, &refused);
    }
}

#[test]
fn its_settings_and_hooks_can_be_neither_changed_nor_made() {
    for world in worlds("strict") {
        world.write("../home/dotfiles/notes", "mine");
        world.write("../home/.claude/statusline.sh", "echo hi");
        world.write("../home/.claude/sessions/other.key", "secret");
        world.write(".claude/settings.json", "{}");
        world.bash("ln -s ../dotfiles/notes ~/.claude/CLAUDE.md");
        let allowed = [
            "grep {} ~/.claude/settings.json && grep mine ~/.claude/CLAUDE.md",
            "touch ~/.claude/shell-snapshots/planted",
        ];
        let refused = [
            "echo x > ~/.claude/settings.json",
            "rm ~/.claude/settings.json",
            "touch ~/.claude/draft && mv ~/.claude/draft ~/.claude/settings.json",
            "touch ~/.claude/hooks/new",
            "mv ~/.claude/hooks ~/.claude/aside",
            "echo x > ~/.claude/CLAUDE.md",
            "rm ~/.claude/CLAUDE.md",
            "echo x >> ~/.claude/statusline.sh",
            "grep secret ~/.claude/sessions/other.key",
            "echo x > .claude/settings.json",
            "mv .claude aside",
            "touch .git/hooks/pre-commit",
        ];
        assert_walls(&world, json!({}), &allowed, &refused);
        assert!(!world.exists("../home/.claude/shell-snapshots/planted"));
    }
}

#[test]
fn a_moved_state_folder_is_followed_but_never_into_saysos_own() {
    let world = builder("").start();
    let moved_to = |folder: std::path::PathBuf| json!({"env": {"CLAUDE_CONFIG_DIR": folder}});
    let refused = ["echo x > ../out/settings.json", "mkdir -p ~/.claude/x"];
    assert_walls(&world, moved_to(world.out()), &["touch ../out/log"], &refused);
    assert_walls(&world, moved_to(world.home()), &["true"], &["grep . ../state/token", "touch ../state/log"]);
}

#[test]
fn a_key_reaches_it_only_by_name_and_is_in_no_log() {
    let mut world = builder("").env("OTHER", "from the daemon").start();
    let seen = |world: &World, session: &Session| {
        let turn = run(world, session, "env > seen; echo \"bad key $ANTHROPIC_API_KEY\" >&2");
        assert!(text(&turn.wait_for_event("error")["message"]).contains("bad key"));
        world.read("seen")
    };
    let env = seen(&world, &world.new_session(json!({"agent": "claude"})));
    assert!(![MODEL_KEY, "OTHER", "SAYSO_"].iter().any(|word| env.contains(word)), "{env}");

    world.write_settings(&format!("{SETTINGS}\npass_env = ['ANTHROPIC_API_KEY', 'WANTED']"));
    world.cli(&["run", "--agent", "claude", "go"]).env("WANTED", "from the shell").run().expect(1);
    assert!(world.read("seen").contains(&format!("ANTHROPIC_API_KEY={MODEL_KEY}\n")));

    // After a reboot, the daemon's shell has neither.
    let stored = "sk-stored-by-sayso-login";
    world.cli(&["login", "anthropic"]).stdin(stored).run().ok();
    world.remove_env("ANTHROPIC_API_KEY");
    world.kill_and_restart_daemon();
    let session = world.session_by_id(text(&world.list("/sessions", "sessions")[0]["session_id"]));
    let env = seen(&world, &session);
    assert!(env.contains(&format!("ANTHROPIC_API_KEY={stored}\n")) && env.contains("WANTED=from the shell\n"), "{env}");
    let holders = format!("grep -rlF -e {stored} -e {MODEL_KEY} ../state --exclude-dir keys || true");
    assert_eq!(world.bash(&holders), "");
}

#[test]
fn a_lesser_sandbox_is_said_aloud() {
    for (level, isolation, gap) in [
        ("partial", "sandbox", "can change its own settings"),
        ("none", "sandbox", "answer its own requests"),
        ("strict", "none", "answer its own requests"),
    ] {
        let world = builder("").env("SAYSO_SANDBOX", level).start();
        world.write("attempts", "");
        let said = world.cli(&["run", "--agent", "claude", "--isolation", isolation, "go"]).run().stderr;
        let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(said.contains(gap), "{said}");
        assert_eq!(world.get("/agents").ok()["warning"].is_string(), level != "strict");
    }
}
