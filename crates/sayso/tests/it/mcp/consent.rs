//! A project's `.mcp.json`, and what members get.

use sayso_testkit::*;

use super::{SERVER, offered, outputs, table, uses, warnings, world_with_server};

/// The server `kit` keeps its notes in the workspace.
fn write_project(world: &World, more: Value) {
    let kit = json!({"command": "bash", "args": ["server.sh"], "env": {"NOTES": ".", "MORE": more}});
    world.write("server.sh", SERVER);
    world.write(".mcp.json", format!("{{\"mcpServers\": {{\n\"kit\": {kit},\n\"broken\": {{\"command\": 7}}\n}}}}"));
}

fn listed(client: &Client, session: &Session) -> Value {
    client.get(&format!("/mcp/servers?session_id={}", session.id)).ok()["servers"][0].clone()
}

fn consent(client: &Client, session: &Session, hash: &Value) -> Response {
    client
        .call("PUT", &format!("/mcp/servers/kit/consent?session_id={}", session.id))
        .json(json!({"hash": hash}))
        .send()
}

fn member_session(world: &World, settings: &str) -> (Client, Session) {
    world.write_settings(&format!("[workspaces]\nroots = [{:?}]\n{settings}", world.ws()));
    let member = world.as_caller("ada", "member");
    let env = json!({"PATH": "/usr/bin:/bin:/chosen", "KIT_SECRET": "chosen"});
    let session = member.create_session(json!({"repo_path": world.ws(), "approval_policy": "yolo", "env": env}));
    (member, session)
}

#[test]
fn a_projects_server_runs_only_with_consent_to_its_very_entry() {
    let world = World::builder([uses("echo", "hi"), says("done")]).policy("yolo").start();
    let attempt = || {
        let session = world.new_session(json!({}));
        (outputs(&session.prompt("go")).remove(0), session)
    };
    write_project(&world, json!(1));
    let (output, session) = attempt();
    assert!(output.starts_with("error") && offered(&world).is_empty() && !world.exists("starts"), "{output}");
    let warned = warnings(&session);
    assert!(warned.contains("`sayso mcp trust kit`") && warned.contains(".mcp.json:3: invalid type"), "{warned}");

    let seen = listed(&world, &session);
    assert!(seen["state"] == "needs_consent" && text(&seen["entry"]).contains("server.sh"), "{seen}");
    consent(&world, &session, &seen["hash"]).ok();
    assert_eq!(attempt().0, "ok: echo: hi");

    write_project(&world, json!(2));
    let (output, session) = attempt();
    assert!(output.starts_with("error") && warnings(&session).contains("has changed"), "{output}");
    assert_eq!(consent(&world, &session, &seen["hash"]).expect(409)["error"]["code"], "entry_changed");

    write_project(&world, json!(1));
    assert_eq!(listed(&world, &session)["state"], "running");
    world.delete(&format!("/mcp/servers/kit/consent?repo_path={}", world.ws().display())).expect(204);
    assert!(attempt().0.starts_with("error"));
    assert_eq!(world.read("starts").lines().count(), 1);
}

#[test]
fn the_command_line_checks_a_server_with_the_shells_own_variables() {
    let world = World::builder([]).settings("[shell]\npass_env = ['WANTED']").start();
    write_project(&world, json!("${WANTED}"));
    world.cli(&["mcp", "trust", "--yes"]).run().ok();
    assert!(world.cli(&["mcp"]).run().ok().contains("stopped"));
    assert!(world.cli(&["mcp", "check", "kit"]).run().expect(1).stderr.contains("needs `${WANTED}`"));
    assert!(world.cli(&["mcp", "check", "kit"]).env("WANTED", "1").run().ok().contains("mcp__kit__echo"));
    assert!(world.cli(&["mcp"]).run().ok().contains("running"));
}

#[test]
fn the_settings_win_a_name_clash() {
    let world = world_with_server([uses("echo", "hi"), says("done")], "");
    write_project(&world, json!(1));
    let turn = world.prompt("go");
    assert_eq!(outputs(&turn), ["ok: echo: hi"]);
    assert!(warnings(&turn.session).contains("the settings have one so named") && !world.exists("starts"));
}

#[test]
fn a_members_project_server_needs_their_own_consent_and_stays_in_the_sandbox() {
    let world = World::with_model([]);
    let reach = format!(
        "touch {}/left; exec 3<>/dev/tcp/127.0.0.1/{} && echo reached",
        world.out().display(),
        world.address().port()
    );
    world.model.set_script([uses("shell", &reach), says("done")]);
    write_project(&world, json!(1));
    let (member, session) = member_session(&world, "");
    let hash = listed(&member, &session)["hash"].clone();
    consent(&world, &world.session(), &hash).ok();
    assert_eq!(listed(&member, &session)["state"], "needs_consent");
    consent(&world.as_caller("eve", "member"), &session, &hash).expect(404);

    consent(&member, &session, &hash).ok();
    let output = outputs(&session.prompt("go")).remove(0);
    assert!(output.starts_with("ok") && !output.contains("reached") && !world.exists("../out/left"), "{output}");

    world.write(".mcp.json", json!({"mcpServers": {"kit": {"url": world.url()}}}).to_string());
    let seen = listed(&member, &session);
    assert_eq!(seen["state"], "unavailable");
    consent(&member, &session, &seen["hash"]).expect(403);
}

#[test]
fn a_member_has_no_say_in_how_a_server_from_the_settings_runs() {
    let world = world_with_server([uses("shell", "pwd; echo $PATH $API_TOKEN"), says("done")], "");
    let (_, session) = member_session(&world, &table(&world, ""));
    let output = outputs(&session.prompt("go")).remove(0);
    assert!(
        output.starts_with(&format!("ok: {} ", world.user_home().display())) && !output.contains("chosen"),
        "{output}"
    );
}

#[test]
fn servers_from_the_settings_stay_off_a_members_executor() {
    let world = world_with_server([uses("echo", "hi"), says("done")], "");
    let member = world.as_caller("ada", "member");
    let _far = world.lend("box", &member.executor_token());
    let session = member.create_session(json!({"executor": "box", "approval_policy": "yolo"}));
    assert!(outputs(&session.prompt("go"))[0].starts_with("error") && !world.exists("../out/starts"));
    assert_eq!(listed(&member, &session)["state"], "unavailable");
}
