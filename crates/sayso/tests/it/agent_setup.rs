//! How outside agents are found, who may use them, and what is said of those that cannot be used.

mod confinement;

use sayso_testkit::*;

const SYSTEM_PATH: &str = "/usr/bin:/bin";
const SETTINGS: &str = "[agents.mine]\ncommand = ['my-agent', '--acp']\n[agents.claude]\ncommand = ['my-claude']";

fn install(world: &World, path: &str) {
    world.write(path, "#!/bin/sh\n");
    world.bash(&format!("chmod +x '{path}'"));
}

#[track_caller]
fn listed(client: &Client, query: &str, name: &str) -> Value {
    let list = client.get(&format!("/agents{query}")).ok();
    list["agents"].as_array().unwrap().iter().find(|agent| agent["name"] == name).unwrap().clone()
}

#[test]
fn the_list_says_what_is_ready_and_how_to_get_the_rest() {
    let world = World::builder([]).settings(SETTINGS).start();
    let list = world.get("/agents").ok();
    let names: Vec<_> = list["agents"].as_array().unwrap().iter().map(|agent| text(&agent["name"])).collect();
    assert_eq!(names, ["builtin", "claude", "codex", "gemini", "mine", "opencode", "qwen"]);
    assert_eq!(list["agents"][0]["status"], "ready");
    let claude = listed(&world, "", "claude");
    assert_eq!(claude["status"], "missing");
    assert!(text(&claude["hint"]).contains("npm install -g @agentclientprotocol/claude-agent-acp"), "{claude}");

    install(&world, "../home/.nvm/versions/node/v24.1.0/bin/my-claude");
    assert_eq!(listed(&world, "", "claude")["status"], "ready");
}

#[test]
fn the_callers_path_counts_and_the_daemons_does_not() {
    let mut world = World::builder([]).settings(SETTINGS).without_daemon();
    install(&world, "../out/my-agent");
    world.set_env("PATH", format!("{}:{SYSTEM_PATH}", world.out().display()));
    world.start_daemon();
    assert_eq!(listed(&world, "", "mine")["status"], "missing");
    let shown = world.cli(&["agents"]).run().ok();
    let row = shown.lines().find(|line| line.starts_with("mine")).unwrap();
    assert!(row.contains("ready") && row.contains("out/my-agent"), "{shown}");
}

#[test]
fn doctor_asks_for_no_model_if_there_is_an_agent() {
    let world = World::builder([]).settings(SETTINGS).without_env("ANTHROPIC_API_KEY").start();
    let report = world.cli(&["doctor"]).env("PATH", SYSTEM_PATH).run().stdout;
    assert!(report.contains("`my-agent` was not found") && report.contains("npm install -g"), "{report}");
    install(&world, "../home/.local/bin/my-agent");
    let report = world.cli(&["doctor"]).run().ok();
    assert!(report.contains("mine: ~/.local/bin/my-agent"), "{report}");
}

#[test]
fn a_session_whose_agent_cannot_start_is_never_made() {
    let world = World::builder([]).settings(SETTINGS).start();
    install(&world, "../home/.local/bin/my-agent");
    for (body, expected) in [
        (json!({"agent": "cluade"}), "did you mean `claude`?"),
        (json!({"agent": "claude"}), "npm install -g"),
        (json!({"agent": "mine", "isolation": "container"}), "cannot run in a container"),
        (json!({"agent": "mine", "plan_mode": true}), "has no mode for planning"),
    ] {
        let error = world.post("/sessions", body).expect(422).to_string();
        assert!(error.contains(expected), "{error}");
    }
    assert!(world.list("/sessions", "sessions").is_empty());

    let session = world.new_session(json!({"agent": "mine"}));
    let error = world.patch(&session.path(""), json!({"plan_mode": true})).expect(422).to_string();
    assert!(error.contains("has no mode for planning"), "{error}");
}

#[test]
fn a_member_gets_no_agent_with_the_operators_sign_in() {
    let world = World::builder([]).settings(SETTINGS).start();
    install(&world, "../home/.local/bin/my-agent");
    let member = world.as_caller("ada", "member");
    let shown = listed(&member, "", "mine");
    assert_eq!((&shown["status"], &shown["program"]), (&json!("unavailable"), &Value::Null));
    let error = member.post("/sessions", json!({"agent": "mine"})).expect(403);
    assert!(text(&error["error"]["hint"]).contains("sayso executor"), "{error}");

    world.write_settings(&format!("{SETTINGS}\n[members]\nallow_full_access = true"));
    assert_eq!(listed(&member, "", "mine")["status"], "ready");
}

#[test]
fn a_members_own_executor_gets_the_presets_and_nothing_from_the_settings() {
    let world = World::builder([]).settings(SETTINGS).start();
    for name in ["my-agent", "my-claude", "claude-agent-acp"] {
        install(&world, &format!("../home/.local/bin/{name}"));
    }
    let member = world.as_caller("ada", "member");
    let _executor = world.lend("laptop", &member.executor_token());
    assert!(text(&listed(&member, "?executor=laptop", "claude")["program"]).ends_with("/claude-agent-acp"));
    assert_eq!(listed(&member, "?executor=laptop", "mine")["status"], "unavailable");
}
