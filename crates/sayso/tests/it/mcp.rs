//! MCP servers, played by a bash script: their tools, their questions and their failures.

mod consent;

use sayso_testkit::*;

const SERVER: &str = include_str!("mcp/server.sh");

/// `more` goes into the table of the server `kit`, whose notes are in `out`.
fn world_with_server(script: impl Into<Script>, more: &str) -> World {
    let world = World::builder(script).policy("yolo").env("KIT_SECRET", "a-secret-of-the-server").start();
    world.write("../out/server.sh", SERVER);
    world.write_settings(&table(&world, more));
    world
}

fn table(world: &World, more: &str) -> String {
    let out = world.out();
    let env = format!("env.NOTES = {out:?}\nenv.API_TOKEN = '${{KIT_SECRET}}'");
    format!("[mcp.kit]\ncommand = ['bash', {:?}]\n{env}\n{more}", out.join("server.sh"))
}

fn uses(tool: &str, text: &str) -> Step {
    calls(&format!("mcp__kit__{tool}"), json!({"text": text}))
}

fn offered(world: &World) -> Vec<String> {
    let tools = world.model.last_request().body["tools"].clone();
    tools
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|tool| Some(text(&tool["name"]).strip_prefix("mcp__")?.to_owned()))
        .collect()
}

fn outputs(turn: &Turn) -> Vec<String> {
    turn.wait_for_answer();
    turn.tool_results()
        .iter()
        .map(|result| format!("{}: {}", text(&result["outcome"]), text(&result["output"])))
        .collect()
}

pub fn warnings(session: &Session) -> String {
    session.events_of("warning").iter().map(|warning| format!("{}\n", text(&warning["message"]))).collect()
}

fn received(world: &World, method: &str) -> usize {
    world.read("../out/received").matches(method).count()
}

fn wait_for_the_new_tool(world: &World, session: &Session) {
    let listing = format!("/mcp/servers?session_id={}", session.id);
    wait_until("the new tool", || world.get(&listing).ok().to_string().contains("mcp__kit__grown"));
}

fn pid_of_server(world: &World) -> u32 {
    world.read("../out/starts").trim().parse().unwrap()
}

#[test]
fn tools_of_every_page_are_offered_and_called_under_the_policy() {
    let script = [uses("echo", "hi"), uses("odd_name", "ho"), uses("die", ""), says("done")];
    let world = world_with_server(script, "[policy]\ndeny = ['mcp(kit/d*)']\nallow = ['mcp(kit/odd_name)']");
    let turn = world.new_session(json!({"approval_policy": "auto"})).prompt("go");
    let request = turn.wait_for_request();
    assert_eq!((&request["request"]["tool"], received(&world, "tools/call")), (&json!("mcp__kit__echo"), 0));
    world.approve(&request);

    let outputs = outputs(&turn);
    assert_eq!(outputs[..2], ["ok: echo: hi", "ok: odd.name: ho"]);
    assert!(outputs[2].starts_with("denied"), "{outputs:?}");
    assert_eq!(offered(&world).len(), 10);
    assert!(warnings(&turn.session).contains("the tool `bad` is left out: its input is not an object"));
}

#[test]
fn a_server_gets_its_own_variables_but_no_key_no_other_secret_and_no_state() {
    let world = world_with_server([], "");
    let look = format!("env; cat {}/config.toml", world.home().display());
    world.model.set_script([uses("shell", &look), says("done")]);
    let env = json!({"PATH": "/usr/bin:/bin:/the/sessions", "FOR_ANOTHER": "x"});
    let session = world.new_session(json!({"env": env}));
    let seen = outputs(&session.prompt("go")).remove(0);
    assert!(seen.contains("API_TOKEN=[redacted]") && seen.contains(":/the/sessions"), "{seen}");
    assert!(!["FOR_ANOTHER", "ANTHROPIC", "SAYSO_"].iter().any(|name| seen.contains(name)), "{seen}");
    assert!(session.get()["sandbox"] == "none" || !seen.contains("[mcp.kit]"), "{seen}");

    world.write_settings(&table(&world, "env.KEY = '${ANTHROPIC_API_KEY}'"));
    let listed = world.get(&format!("/mcp/servers?session_id={}", session.id)).ok();
    assert!(text(&listed["servers"][0]["reason"]).contains("needs `${ANTHROPIC_API_KEY}`"), "{listed}");
}

#[test]
fn a_server_that_misbehaves_fails_its_call_alone_and_is_started_again() {
    let steps = ["junk", "die", "huge", "missing", "echo"].map(|tool| uses(tool, "still here"));
    let world = world_with_server(steps.into_iter().chain([says("done")]).collect::<Vec<_>>(), "");
    let outputs = outputs(&world.prompt("go"));
    let told =
        ["ok: after junk", "exited with code 3", "more than 16 MiB", "has no tool `missing`", "ok: echo: still here"];
    assert!(outputs.iter().zip(told).all(|(output, told)| output.contains(told)), "{outputs:#?}");
    assert!(outputs[1].starts_with("error") && outputs[1].contains("out of cheese, with [redacted]"), "{outputs:#?}");
    assert_eq!((received(&world, "tools/call"), world.read("../out/starts").lines().count()), (4, 3));
}

#[test]
fn a_result_that_ends_in_half_a_character_is_read() {
    let world = world_with_server([uses("echo", "half"), says("done")], "");
    assert_eq!(outputs(&world.prompt("go")), ["ok: cut \u{fffd}"]);
}

#[test]
fn a_server_that_cannot_start_is_a_warning_and_the_others_work() {
    let broken =
        "[mcp.absent]\ncommand = ['no-such-program']\n[mcp.sulky]\ncommand = ['bash', '-c', 'echo no licence >&2']";
    let nobody = Port::reserve();
    let far = format!("[mcp.far]\nurl = 'http://{}/a-secret-path'", nobody.address);
    let world = world_with_server([uses("echo", "hi"), says("done")], &format!("{broken}\n{far}"));
    let turn = world.prompt("go");
    assert_eq!(outputs(&turn), ["ok: echo: hi"]);
    let warnings = warnings(&turn.session);
    for told in ["cannot run no-such-program", "It last printed:\nno licence", "`far` is left out: Connection refused"]
    {
        assert!(warnings.contains(told) && !warnings.contains("a-secret-path"), "{warnings}");
    }
}

#[test]
fn a_slow_server_misses_one_turn_and_joins_a_later_one() {
    let world = world_with_server([says("one"), says("two")], "");
    world.write("../out/server.sh", format!("until [[ -e $NOTES/go ]]; do sleep 0.1; done\n{SERVER}"));
    let session = world.session();
    session.prompt("go").wait_for_answer();
    assert!(offered(&world).is_empty() && warnings(&session).contains("still starting"));
    world.write("../out/go", "");
    assert_eq!(
        world.post(&format!("/mcp/servers/kit/check?session_id={}", session.id), json!({})).ok()["state"],
        "running"
    );
    session.prompt("again").wait_for_answer();
    assert_eq!(offered(&world).len(), 10);
}

#[test]
fn a_changed_list_of_tools_reaches_the_next_turn() {
    let world = world_with_server([uses("grow", ""), says("one"), says("two")], "");
    let session = world.session();
    session.prompt("go").wait_for_answer();
    wait_for_the_new_tool(&world, &session);
    session.prompt("again").wait_for_answer();
    assert!(offered(&world).contains(&"kit__grown".to_owned()));
}

#[test]
fn a_stateless_server_is_subscribed_to_and_again_when_it_hangs_up() {
    let gate = Gate::new();
    let script = [uses("echo", "hang-up"), uses("grow", "").held_at(&gate), says("done")];
    let world = world_with_server(script, "env.STATELESS = '1'\nenv.LIST_CHANGED = 'true'");
    let turn = world.prompt("go");
    wait_until("a second subscription, and the list that follows it", || {
        let received = std::fs::read_to_string(world.out().join("received")).unwrap_or_default();
        received.split("subscriptions/listen").nth(2).is_some_and(|since| since.contains("\"cursor\""))
    });
    gate.open();
    wait_for_the_new_tool(&world, &turn.session);
}

#[test]
fn a_list_that_has_run_out_is_fetched_again_for_the_next_turn() {
    for (ttl, is_fetched) in [(0, true), (3_600_000, false)] {
        let table = format!("env.STATELESS = '1'\nenv.LAST_PAGE = ',\"ttlMs\":{ttl}'");
        let world = world_with_server([uses("grow", ""), says("one"), says("two")], &table);
        let session = world.session();
        session.prompt("go").wait_for_answer();
        session.prompt("again").wait_for_answer();
        assert_eq!(offered(&world).contains(&"kit__grown".to_owned()), is_fetched);
        assert_eq!(received(&world, "subscriptions/listen"), 0);
    }
}

#[test]
fn a_stopped_server_is_started_for_a_list_that_has_run_out() {
    let table = "env.STATELESS = '1'\nenv.LAST_PAGE = ',\"ttlMs\":0'";
    let world = world_with_server([uses("die", ""), says("one"), says("two")], table);
    let session = world.session();
    session.prompt("go").wait_for_answer();
    assert_eq!(world.read("../out/starts").lines().count(), 1);
    session.prompt("again").wait_for_answer();
    wait_until("a second start", || world.read("../out/starts").lines().count() == 2);
}

#[test]
fn an_empty_cursor_is_followed_and_does_no_harm_where_it_meant_the_end() {
    let ends_empty = r#"env.LAST_PAGE = ',"nextCursor":""'"#;
    for (table, pages) in [("env.CURSOR = ''", 2), (ends_empty, 3), (&format!("{ends_empty}\nenv.STRICT = '1'"), 3)] {
        let world = world_with_server([says("done")], table);
        world.prompt("go").wait_for_answer();
        assert_eq!((offered(&world).len(), received(&world, "tools/list")), (10, pages), "{table}");
    }
}

#[test]
fn a_batch_is_read_an_unknown_result_is_an_error_and_stale_headers_renew_the_list() {
    let script = [uses("echo", "batch"), uses("echo", "later"), uses("echo", "mismatch"), says("done")];
    let world = world_with_server(script, "");
    let turn = world.prompt("go");
    let outputs = outputs(&turn);
    assert_eq!(outputs[0], "ok: batched");
    assert!(outputs[1].starts_with("error") && outputs[1].contains("unknown type `later`"), "{outputs:?}");
    wait_for_the_new_tool(&world, &turn.session);
}

#[test]
fn progress_is_live_output_and_a_cancel_reaches_the_server() {
    let world = world_with_server([uses("wait", "")], "");
    let mut events = world.session().stream();
    let turn = world.prompt("go");
    assert_eq!(events.wait_for("tool_output")["text"], "[1/2] half\n");
    turn.cancel();
    turn.wait_for_turn_end();
    assert_eq!(turn.tool_result()["outcome"], "interrupted");
    wait_until("the server to be told", || received(&world, "notifications/cancelled") == 1);
}

#[test]
fn a_call_outlives_the_daemon_and_runs_once() {
    let mut world = world_with_server([uses("wait", ""), says("done")], "");
    let mut events = world.session().stream();
    let turn = world.prompt("go");
    events.wait_for("tool_output");
    world.kill_and_restart_daemon();
    world.write("../out/go", "");
    assert_eq!((outputs(&turn), received(&world, "tools/call")), (vec!["ok: waited".to_owned()], 1));
}

#[test]
fn no_server_outlives_the_executor_and_its_question_is_cancelled() {
    let mut world = world_with_server([uses("ask", ""), says("done")], "");
    world.write("../out/server.sh", format!("{SERVER}\ntrap '' TERM; sleep 600"));
    let turn = world.prompt("go");
    let question = turn.wait_for_request();
    let pid = pid_of_server(&world);
    world.kill_executor();
    assert!(outputs(&turn)[0].starts_with("unknown"));
    assert_eq!((&world.reload(&question)["status"], received(&world, "tools/call")), (&json!("cancelled"), 1));
    wait_until("the server to end", || !is_alive(pid));
}

#[test]
fn a_question_survives_the_daemon_and_a_bad_answer_is_asked_again() {
    for era in ["", "env.STATELESS = '1'"] {
        let mut world = world_with_server([uses("ask", ""), says("done")], era);
        let turn = world.prompt("go");
        let question = turn.wait_for_request();
        let first = &question["request"]["questions"][0];
        assert_eq!(first["question"], "The MCP server `kit` asks: Deploy?\n\nwhere");
        assert_eq!(first["options"][1]["label"], "live");

        world.kill_and_restart_daemon();
        let again = world.answer(&question, json!({"answers": [["live"], ["12"], []]})).wait_for_request();
        assert!(text(&again["request"]["questions"][0]["question"]).contains("at most 9"), "{again}");
        world.answer(&again, json!({"answers": [["3"]]}));
        let output = outputs(&turn).remove(0);
        assert!(output.contains(r#"{"action":"accept","content":{"where":"live","copies":3}}"#), "{output}");
        assert_eq!(turn.events_of("interaction_requested").len(), 2);
    }
}

#[test]
fn the_timeout_ends_a_hung_call_but_stands_still_for_a_person() {
    let script = Script::when("ask", [uses("ask", ""), says("done")]).or_when("hang", [uses("hang", ""), says("done")]);
    let world = world_with_server(script, "timeout_seconds = 3");
    let asking = world.prompt("ask");
    let question = asking.wait_for_request();
    let hanging = world.new_session(json!({"repo_path": null})).prompt("hang");
    assert!(outputs(&hanging)[0].contains("no answer within 3 s"));
    wait_until("the server to be told", || received(&world, "notifications/cancelled") == 1);
    world.answer(&question, json!({"approved": false}));
    assert!(outputs(&asking)[0].starts_with(r#"ok: {"action":"decline"}"#));
}

#[test]
fn a_question_is_cancelled_when_its_server_dies() {
    let world = world_with_server([uses("ask", ""), says("done")], "");
    let turn = world.prompt("go");
    let question = turn.wait_for_request();
    world.bash(&format!("kill -9 {}", pid_of_server(&world)));
    assert!(outputs(&turn)[0].contains("killed by signal 9"));
    assert_eq!(world.reload(&question)["status"], "cancelled");
}
