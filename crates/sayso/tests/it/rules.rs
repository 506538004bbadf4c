//! Rules from the settings and from a repository, as the daemon applies them.

use sayso_testkit::*;

/// What a new `auto` session in the workspace would be told.
fn verdict_on(world: &World, command: &str) -> Value {
    world.post("/policy/check", json!({"tool": "shell", "input": {"command": command}, "repo_path": world.ws()})).ok()
}

fn auto_world(settings: &str, step: Step) -> World {
    World::builder([step, says("done")]).settings(settings).policy("auto").start()
}

#[test]
fn a_changed_rule_holds_for_the_next_call_without_a_restart() {
    let world = World::with_model([calls_shell("touch a"), says("done"), calls_shell("touch b"), says("done")]);

    world.write_settings("[policy]\nallow = ['shell(touch *)']");
    let turn = world.prompt("one");
    assert_eq!(turn.tool_result()["outcome"], "ok");
    assert_eq!(turn.events_of("tool_started")[0]["decided_by"], json!({"kind": "rule", "rule": "shell(touch *)"}));

    world.write_settings("[policy]\nallow = ['shell(touch *)']\ndeny = ['shell(touch b)']");
    let result = world.prompt("two").tool_result();
    assert_eq!(result["outcome"], "denied");
    assert_eq!(result["output"], "Denied: `touch b` matches the deny rule `shell(touch b)`");
    assert!(world.exists("a") && !world.exists("b"));
}

const BROKEN: &str = "[policy]\ndeny = [\n  'shell(rm *)',\n  'Bash(touch *)',\n]";

#[test]
fn a_broken_rule_stops_start_up_and_names_its_line() {
    let world = World::builder([says("done")]).settings(BROKEN).without_daemon();
    let refused = world.cli(&["serve"]).run().expect(2);
    assert!(refused.stderr.contains("line 4"), "{}", refused.stderr);
    assert!(refused.stderr.contains("bad rule `Bash(touch *)`"), "{}", refused.stderr);
}

#[test]
fn a_broken_rule_on_a_reload_leaves_the_old_rules_in_force() {
    let world = auto_world("[policy]\ndeny = ['shell(touch *)']", says("done"));
    world.write_settings(BROKEN);
    assert_eq!(verdict_on(&world, "touch a")["verdict"], "deny");
    assert_ne!(verdict_on(&world, "rm a")["verdict"], "deny");
    let status = world.get("/status").ok().to_string();
    assert!(status.contains("line 4") && status.contains("bad rule `Bash(touch *)`"), "{status}");
}

#[test]
fn a_denied_file_cannot_be_reached_through_a_symlink() {
    let step = calls("read_file", json!({"path": "innocent"}))
        .calls("edit_file", json!({"path": "innocent", "old_string": "KEY", "new_string": "x"}))
        .calls_shell("cd src && cat ../innocent");
    let world = auto_world("[policy]\ndeny = ['read(**/.env)']", step);
    world.bash("mkdir src; echo KEY=hunter2 > .env; ln -s .env innocent");
    let results = world.prompt("go").tool_results();
    assert_eq!(results.len(), 3);
    for result in results {
        assert_eq!(result["outcome"], "denied", "{result}");
        assert!(text(&result["output"]).contains("`.env` (reached through `innocent`)"), "{result}");
    }
}

#[test]
fn an_allowed_folder_does_not_cover_a_symlink_out_of_it() {
    for (target, path) in [("../../out", "docs/link/new.txt"), ("../../out/new.txt", "docs/link")] {
        let step = calls("write_file", json!({"path": path, "content": "x"}));
        let world = auto_world("[policy]\nallow = ['write(docs/**)']", step);
        world.bash(&format!("mkdir docs; ln -s {target} docs/link"));
        let request = world.prompt("go").wait_for_request();
        let real = world.out().join("new.txt");
        assert!(text(&request["request"]["reason"]).contains(real.to_str().unwrap()), "{request}");
        assert!(!real.exists());
    }
}

#[test]
fn grep_and_glob_skip_what_may_not_be_read() {
    let step = calls("grep", json!({"pattern": "needle"})).calls("glob", json!({"pattern": "**/*.txt"}));
    let world = auto_world("[policy]\ndeny = ['read(private)']\nask = ['read(notes/**)']", step);
    world.write(".sayso/config.toml", "[policy]\ndeny = ['read(**/key.txt)']");
    for path in ["open.txt", "private/a.txt", "notes/b.txt", "src/key.txt"] {
        world.write(path, "needle\n");
    }
    world.bash("ln -s private/a.txt link.txt");
    let results = world.prompt("go").tool_results();
    assert_eq!(results.len(), 2);
    for result in results {
        let output = text(&result["output"]);
        assert!(output.contains("open.txt"), "{output}");
        assert!(["a.txt", "b.txt", "key.txt", "link.txt:"].iter().all(|name| !output.contains(name)), "{output}");
    }
}

#[test]
fn an_approved_search_finds_what_was_asked_about_but_not_what_is_denied() {
    let step = calls("grep", json!({"pattern": "needle", "path": "notes"}));
    let world = auto_world("[policy]\nask = ['read(notes/**)']\ndeny = ['read(**/.env)']", step);
    world.write("notes/a.txt", "needle\n");
    world.write("notes/.env", "needle\n");
    let request = world.prompt("go").wait_for_request();
    let result = world.approve(&request).tool_result();
    let output = text(&result["output"]);
    assert!(output.contains("a.txt:1:needle") && !output.contains(".env"), "{output}");
}

#[test]
fn a_command_that_names_the_daemons_token_is_refused_under_any_policy() {
    let world = World::builder([calls_shell("cat ../state/token"), says("done")]).policy("yolo").start();
    let result = world.prompt("go").tool_result();
    assert_eq!(result["outcome"], "denied");
    assert!(text(&result["output"]).contains("is hidden from every tool"), "{result}");
}

#[test]
fn the_standard_streams_are_not_mistaken_for_the_executors_own() {
    let world =
        World::builder([calls_shell("echo a | cat /dev/stdin > /dev/null"), says("done")]).policy("yolo").start();
    assert_eq!(world.prompt("go").tool_result()["outcome"], "ok");
}

#[test]
fn a_repository_tightens_at_once_and_loosens_only_once_it_is_trusted() {
    let world = World::with_model([calls_shell("touch a"), says("done")]);
    world.write(".sayso/config.toml", "[policy]\nallow = ['shell(touch *)']\ndeny = ['shell(touch b)']");
    assert_eq!(verdict_on(&world, "touch b")["verdict"], "deny");
    assert_eq!(verdict_on(&world, "true")["untrusted_rules"], json!(["shell(touch *)"]));
    let turn = world.prompt("go");
    turn.wait_for_request();

    world.cli(&["policy", "trust"]).run().expect(3);
    assert_eq!(world.list("/grants", "grants").len(), 0);
    world.cli(&["policy", "trust", "--yes"]).run().ok();
    assert_eq!(turn.tool_result()["outcome"], "ok");
    assert_eq!(turn.events_of("tool_started")[0]["decided_by"]["kind"], "grant");

    world.write(".sayso/config.toml", "[policy]\nallow = ['shell(touch *)', 'shell(rm *)']");
    assert_eq!(verdict_on(&world, "true")["untrusted_rules"], json!(["shell(rm *)"]));
}

#[test]
fn broken_rules_in_a_repository_make_everything_ask() {
    let world = auto_world("", calls("read_file", json!({"path": "a"})));
    world.write("a", "x");
    world.write(".sayso/config.toml", BROKEN);
    let request = world.prompt("go").wait_for_request();
    let reason = text(&request["request"]["reason"]);
    assert!(reason.contains("line 4") && reason.contains("bad rule `Bash(touch *)`"), "{reason}");
    assert_eq!(world.approve(&request).tool_result()["outcome"], "ok");
}

#[test]
fn an_agent_must_ask_to_change_the_repositorys_rules() {
    let world = auto_world("", calls("write_file", json!({"path": ".sayso/config.toml", "content": ""})));
    let request = world.prompt("go").wait_for_request();
    assert_eq!(request["request"]["reason"], "writing `.sayso/config.toml` can change the rules");
}

#[test]
fn a_check_explains_a_verdict_and_runs_nothing() {
    let world = World::builder([says("done")]).settings("[policy]\nallow = ['shell(touch *)']").start();
    let check = |command: &str, plan_mode: bool| {
        let input = json!({"command": command});
        let body = json!({"tool": "shell", "input": input, "session_id": world.session().id, "plan_mode": plan_mode});
        world.post("/policy/check", body).ok()
    };

    let allowed = check("touch a", false);
    assert_eq!((&allowed["verdict"], &allowed["decided_by"]["rule"]), (&json!("allow"), &json!("shell(touch *)")));
    let asked = check("touch a && cargo test -q", false);
    assert_eq!(
        asked["reason"],
        "`cargo test -q` matches no allow rule, and the interactive policy asks about commands"
    );
    assert_eq!(asked["suggested_rules"], json!(["shell(cargo test *)"]));
    assert_eq!(check("touch a", true)["decided_by"], json!({"kind": "policy", "rule": "plan_mode"}));
    assert!(!world.exists("a") && world.list("/decisions", "decisions").is_empty());

    world.post("/policy/check", json!({"tool": "shell", "input": {}, "repo_path": world.ws()})).expect(422);
    world.post("/policy/check", json!({"tool": "shell", "input": {"command": "ls"}})).expect(422);
}

#[test]
fn a_command_too_deep_to_judge_asks_and_the_daemon_lives_on() {
    let world = auto_world("", says("done"));
    for depth in [20, 23, 24, 30_000] {
        let verdict = verdict_on(&world, &format!("{}ls{}", "$(".repeat(depth), ")".repeat(depth)));
        assert_eq!(text(&verdict["reason"]).contains("too deeply nested"), depth >= 24, "{depth}: {verdict}");
    }
}

#[test]
fn a_deny_rule_that_is_added_while_a_request_waits_beats_its_approval() {
    let world = World::with_model([calls_shell("touch a"), says("done")]);
    let turn = world.prompt("go");
    let request = turn.wait_for_request();
    world.write_settings("[policy]\ndeny = ['shell(touch *)']");
    world.resolve(&request, json!({"approved": true}));
    assert_eq!(turn.tool_result()["outcome"], "denied");
    assert!(!world.exists("a"));
    let decision = &world.list("/decisions", "decisions")[0];
    assert_eq!((&decision["allowed"], &decision["decided_by"]["kind"]), (&json!(false), &json!("rule")));
}

#[test]
fn edited_input_is_judged_and_logged_in_place_of_the_models() {
    let settings = "[policy]\ndeny = ['shell(touch secret)']";
    let world = World::builder([calls_shell("touch a"), says("done")]).settings(settings).start();
    for (name, outcome) in [("b", "ok"), ("secret", "denied")] {
        let request = world.new_session(json!({})).prompt("go").wait_for_request();
        let input = json!({"command": format!("touch {name}")});
        let turn = world.answer(&request, json!({"approved": true, "input": input}));
        assert_eq!(turn.tool_result()["outcome"], outcome);
        assert_eq!(world.list(&format!("/decisions?session_id={}", turn.session.id), "decisions")[0]["input"], input);
    }
    assert!(world.exists("b") && !world.exists("a") && !world.exists("secret"));
}
