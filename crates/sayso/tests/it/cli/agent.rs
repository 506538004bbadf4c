//! Subagents, steering, budgets, pictures and extensions, as the command line shows and drives them.

use super::*;

const PRICED: &str = "model = \"anthropic/m\"\n[models.\"anthropic/m\"]\nprice = { input = 1000, output = 1000 }";
/// One pixel.
const GIF: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

#[test]
fn the_requests_of_subagents_are_asked_one_at_a_time_and_cleared() {
    let start = ["one", "two", "three"].map(|name| json!({"goal": format!("make {name}")}));
    let [first, second, third] = start;
    let parent = [calls("subagent", first).calls("subagent", second).calls("subagent", third), says("All done.")];
    let script = ["one", "two", "three"].into_iter().fold(Script::when("go", parent), |script, name| {
        script.or_when(&format!("make {name}"), [calls_shell(format!("touch {name}")), says(format!("Made {name}."))])
    });
    let world = World::with_model(script);
    let mut terminal = run_asking(&world).on_terminal();
    assert_has(&terminal.expect("2 more will be asked"), &["Asked by      subagent", "Its goal      make "]);
    world.resolve(&world.pending().pop().unwrap(), json!({"approved": true})).ok();
    terminal.expect("1 more will be asked");
    terminal.send("y");
    terminal.expect("Its goal");
    terminal.expect(CHOICES);
    terminal.send("y");
    assert_has(&terminal.wait().expect(0).plain(), &["│ Made one.", "│ Made two.", "│ Made three.", "All done."]);
    assert_eq!(world.bash("ls"), "one\nthree\ntwo\n");

    assert_eq!(world.cli(&["attach"]).run().ok(), "All done.\n");
    let listed = world.cli(&["sessions", "--json"]).run().json()["sessions"].clone();
    assert_eq!(listed.as_array().unwrap().len(), 1);
    assert_has(&world.cli(&["sessions", "--parent", short(&listed[0]["session_id"])]).run().ok(), &["make two"]);
}

#[test]
fn a_turn_is_steered_and_a_queued_prompt_withdrawn() {
    let gate = Gate::new();
    let world = World::with_model([calls("glob", json!({"pattern": "*"})).held_at(&gate), says("ok"), says("fine")]);
    let running = world.cli(&["run", "go"]).spawn();
    gate.wait_until_reached();
    let queued = world.cli(&["run", "-c", "-d", "--json", "never mind"]).run().json();
    assert_has(&world.cli(&["queue"]).run().ok(), &[short(&queued["turn_id"]), "never mind"]);
    assert_eq!(world.cli(&["queue", "withdraw", short(&queued["turn_id"])]).run().ok(), "Withdrew: never mind\n");
    assert_has(&world.cli(&["steer", "use", "staging"]).run().ok(), &["at its next step"]);
    gate.open();
    assert_eq!(running.wait().expect(0).stderr.matches("> use staging").count(), 1);
    let sent = json!(world.model.last_request().messages()).to_string();
    assert!(sent.contains("use staging") && !sent.contains("never mind"));
    assert_has(&world.cli(&["steer", "more"]).run().ok(), &["No turn was running"]);
}

#[test]
fn at_its_budget_a_session_asks_and_takes_another_amount() {
    let look = || calls("glob", json!({"pattern": "*"}));
    let world = World::builder([look(), look(), says("ok")]).settings(PRICED).start();
    let mut terminal = world.cli(&["run", "--budget", "0.05", "go"]).on_terminal();
    assert_has(&terminal.expect(CHOICES), &["budget $0.05", "Go on, up to $", "[e] another amount"]);
    terminal.send("e9\r");
    assert_has(&terminal.wait().expect(0).plain(), &["out · $0.33"]);
    assert_eq!(the_session(&world).get()["budget_usd"], 9.0);
    assert_has(&world.cli(&["usage", "--since", "2d"]).run().ok(), &["anthropic/m", "$0.33"]);
}

#[test]
fn a_budget_is_raised_from_another_terminal() {
    let world = World::builder([calls("glob", json!({"pattern": "*"})), says("ok")]).settings(PRICED).start();
    world.cli(&["run", "--budget", "0.05", "go"]).run().expect(3);
    world.cli(&["approve", text(&world.pending()[0]["interaction_id"]), "--budget", "7"]).run().ok();
    assert_eq!(the_session(&world).wait_for("status", "idle")["budget_usd"], 7.0);
}

#[test]
fn the_model_changes_between_turns_and_an_unknown_cost_is_not_zero() {
    let world = World::builder([says("one"), says("two")]).settings(PRICED).start();
    world.cli(&["run", "go"]).run().ok();
    assert_has(&world.cli(&["run", "-c", "-m", "anthropic/new", "more"]).run().expect(0).stderr, &["cost unknown"]);
    let usage = world.cli(&["usage"]).run().ok();
    assert!(usage.contains("$0.11 + unknown") && !usage.contains("$0.00"), "{usage}");
}

#[test]
fn a_picture_reaches_the_model_and_another_file_is_refused_first() {
    let world = World::with_model([says("a dot")]);
    world.write("dot.gif", GIF);
    world.write("notes.png", "text");
    assert_has(&world.cli(&["run", "--image", "notes.png", "look"]).run().expect(2).stderr, &["notes.png"]);
    assert!(world.list("/sessions", "sessions").is_empty());
    world.cli(&["run", "--image", "dot.gif", "look"]).run().ok();
    assert_has(&json!(world.model.last_request().messages()).to_string(), &["image/gif"]);
    assert_has(&world.cli(&["log"]).run().ok(), &["> look\n  [image/gif, 35 B]"]);
}

#[test]
fn the_transcript_shows_a_checklist_a_patch_and_a_summary() {
    let todos =
        json!({"todos": [{"content": "Read", "status": "completed"}, {"content": "Fix", "status": "in_progress"}]});
    let patch = json!({"input": "*** Begin Patch\n*** Add File: a\n+hello\n*** End Patch"});
    let world = World::with_model([calls("todo", todos), calls("apply_patch", patch), says("ok")]);
    let shown = world.cli(&["run", "go"]).run().expect(0).stderr;
    assert_has(&shown, &["● To do: 1 of 2 done\n  [x] Read\n  [>] Fix\n● Patch a\n  │ *** Add File: a\n  │ +hello\n"]);
    world.model.set_script(Script::by(|_| says("It went well.")));
    assert_has(&world.cli(&["compact"]).run().ok(), &["│ It went well."]);
    assert_has(&world.cli(&["log"]).run().ok(), &["were summarised"]);
}

#[test]
fn a_background_command_is_listed_shown_and_stopped() {
    let serve = json!({"command": "echo listening; sleep 600", "background": true});
    let world = World::with_model([calls("shell", serve), says("ok")]);
    world.cli(&["run", "--policy", "yolo", "go"]).run().ok();
    let listed = world.cli(&["background", "--json"]).run().json();
    let id = short(&listed["commands"][0]["tool_call_id"]);
    wait_until("its output", || world.cli(&["background", "show", id]).run().ok().contains("running\n  │ listening"));
    assert_has(&world.cli(&["background", "stop", id]).run().ok(), &["Stopped: echo listening"]);
    assert_has(&world.cli(&["background"]).run().ok(), &[id, "stopped"]);
}

#[test]
fn a_projects_mcp_server_is_shown_before_it_is_trusted_and_its_skills_are_listed() {
    let world = World::with_model([]);
    world.write(".mcp.json", json!({"mcpServers": {"tracker": {"command": "false", "args": ["--all"]}}}).to_string());
    world.write(".claude/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: Ships it\n---\nSteps");
    assert_has(&world.cli(&["skills"]).run().ok(), &["deploy", "Ships it"]);
    for report in ["mcp", "status"] {
        assert_has(&world.cli(&[report]).run().ok(), &["tracker", "needs_consent"]);
    }
    assert_has(&world.cli(&["doctor"]).run().stdout, &["tracker, needs_consent: see `sayso mcp trust`"]);
    assert_has(&world.cli(&["mcp", "trust"]).run().expect(3).stderr, &["--all", "--yes"]);
    world.cli(&["mcp", "trust", "tracker", "--yes"]).run().ok();
    assert_has(&world.cli(&["mcp", "check", "tracker"]).run().expect(1).stderr, &["tracker does not run (failed)"]);
    world.cli(&["mcp", "revoke", "tracker"]).run().ok();
    assert_has(&world.cli(&["mcp", "list"]).run().ok(), &["needs_consent"]);
}

#[test]
fn a_diff_that_is_cut_cannot_be_approved_unawares() {
    let content = "a harmless line of text\n".repeat(12_000) + "the hidden end\n";
    let world = World::with_model([calls("write_file", json!({"path": "big", "content": content})), says("ok")]);
    let mut terminal = run_asking(&world).on_terminal();
    let shown = terminal.expect(CHOICES);
    assert_has(&shown, &["NOT SHOWN", "[y] yes, with what is not shown"]);
    assert!(!shown.contains("the hidden end"));
    terminal.send("v");
    terminal.expect("│ the hidden end");

    let request = the_request(&world);
    let approve = ["approve", short(&request["interaction_id"])];
    assert_has(&world.cli(&approve).run().expect(2).stderr, &["which leaves out", "--unseen"]);
    assert!(!world.exists("big"));
    world.cli(&approve).args(["--unseen"]).run().ok();
    terminal.wait().expect(0);
}

#[test]
fn a_stored_key_stays_with_the_server_that_was_in_force() {
    let mut world = World::with_model([says("ok")]);
    let elsewhere = Model::start([]);
    let login = |world: &World| {
        world.cli(&["login", "anthropic"]).without_env("ANTHROPIC_BASE_URL").stdin(MODEL_KEY).run().ok()
    };
    assert_has(&login(&world), &[&world.model.url()]);
    world.set_env("ANTHROPIC_BASE_URL", elsewhere.url());
    world.restart_daemon();
    assert_eq!(world.cli(&["run", "go"]).run().ok(), "ok\n");
    assert!(elsewhere.requests().is_empty());

    world.terminate_daemon();
    assert_has(&login(&world), &["at https://api.anthropic.com"]);
}
