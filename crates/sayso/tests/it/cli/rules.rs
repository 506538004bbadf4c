//! `policy`, `grants` and `decisions`.

use super::*;

fn verdict(world: &World, args: &[&str]) -> Value {
    world.cli(&["policy", "check", "--policy", "interactive", "--json"]).args(args).run().json()["verdict"].clone()
}

#[test]
fn check_explains_a_verdict_and_runs_nothing() {
    let settings = "[policy]\nallow = [\"shell(touch *)\"]\ndeny = [\"read(**/.env)\"]";
    let world = World::builder([]).settings(settings).start();
    assert_has(&world.cli(&["policy", "check", "--read", ".env"]).run().ok(), &["deny: ", "rule read(**/.env)"]);
    assert_eq!(verdict(&world, &["touch made"]), "allow");
    assert_eq!(verdict(&world, &["--access", "network", "touch made"]), "ask");
    assert_eq!(verdict(&world, &["--write", "made"]), "ask");
    assert!(!world.exists("made"));
}

#[test]
fn a_repositorys_allow_rules_count_only_after_consent() {
    let world = World::with_model([says("ok")]);
    world.write(".sayso/config.toml", "[policy]\nallow = [\"shell(make test *)\"]");
    assert_has(&world.cli(&["run", "go"]).run().expect(0).stderr, &["1 allow rule not yet trusted"]);
    assert_has(
        &world.cli(&["policy", "trust"]).stdin("y\n").run().expect(3).stderr,
        &["│ shell(make test *)", "--yes"],
    );
    for (keys, exit, then) in [("\r", 1, "ask"), ("y\r", 0, "allow")] {
        let mut terminal = world.cli(&["policy", "trust"]).on_terminal();
        terminal.expect("[y/N]");
        terminal.send(keys);
        terminal.wait().expect(exit);
        assert_eq!(verdict(&world, &["make test"]), then);
    }
    assert!(!world.cli(&["run", "go"]).run().expect(0).stderr.contains("trust"));
}

#[test]
fn import_prints_rules_and_merges_them_once_keeping_comments() {
    let settings = "# mine\n[policy]\nallow = [\n    \"shell(ls *)\" # harmless\n]\n";
    let world = World::builder([]).settings(settings).without_daemon();
    let permissions = json!({"allow": ["Bash(ls:*)", "Bash(npm run test:*)", "Mystery(x)"], "deny": ["Bash(curl:*)"]});
    world.write("../home/.claude/settings.json", format!("\u{feff}{}", json!({"permissions": permissions})));
    let before = world.read(world.home().join("config.toml"));

    let shown = world.cli(&["policy", "import"]).run().expect(0);
    assert_has(&shown.stdout, &["[policy]", "\"shell(npm run test *)\""]);
    assert_has(&shown.stderr, &["skipped Mystery(x)", "--write"]);
    assert_eq!(world.read(world.home().join("config.toml")), before);

    for added in [2, 0] {
        assert_eq!(world.cli(&["policy", "import", "--write", "--json"]).run().json()["added"], added);
    }
    assert_has(
        &world.read(world.home().join("config.toml")),
        &["# mine\n", "\"shell(ls *)\", # harmless\n    \"shell(npm run test *)\",\n]"],
    );
    assert_eq!(verdict(&world, &["curl example.com"]), "deny");
    assert_has(&world.cli(&["policy", "import", "missing.json"]).run().expect(2).stderr, &["cannot read missing.json"]);
}

#[test]
fn a_grant_is_given_listed_used_revoked_and_accounted_for() {
    let world =
        World::with_model([calls_shell("git status"), calls_shell("git status -s"), calls_shell("rm x"), says("ok")]);
    let turn = world.prompt("go");
    let request = turn.wait_for_request();
    world.cli(&["approve", short(&request["interaction_id"]), "--scope", "always"]).run().ok();
    world.deny(&the_request(&world)).wait_for_answer();

    let exported = |filter: &[&str]| -> Vec<Value> {
        let lines = world.cli(&["decisions", "--json"]).args(filter).run().ok();
        lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["input"]["command"].clone()).collect()
    };
    assert_eq!(
        exported(&["--since", "1h", "--session", short(&request["session_id"])]),
        ["git status", "git status -s", "rm x"]
    );
    assert_eq!(exported(&["--by", "grant"]), ["git status -s"]);
    assert_eq!(exported(&["--refused", "--person", "local"]), ["rm x"]);
    assert_eq!(world.cli(&["decisions", "--tool", "glob"]).run().ok(), "No decisions.\n");
    assert_has(&world.cli(&["decisions"]).run().ok(), &["grant shell(git status *)", "refused"]);

    let listed = world.cli(&["grants"]).run().ok();
    assert_has(&listed, &["always", "shell(git status *)"]);
    assert_eq!(verdict(&world, &["git status"]), "allow");
    world.cli(&["grants", "revoke", &listed.lines().nth(1).unwrap()[..8]]).run().ok();
    assert_eq!(verdict(&world, &["git status"]), "ask");
}
