//! Real MCP servers over both transports: the protocol's own test server, which has a handshake, and one on the Python
//! SDK, which is stateless.

use std::net::TcpStream;

use sayso_testkit::*;

use crate::{fixture, python};

/// The test server listens on every interface, and has no setting for that.
const ON_LOOPBACK: &str = "const { prototype } = require('net').Server, { listen } = prototype;
    prototype.listen = function (port, done) { return listen.call(this, Number(port), '127.0.0.1', done) };";

fn uses(tool: &str, input: Value) -> Step {
    calls(&format!("mcp__real__{tool}"), input)
}

fn new_world() -> World {
    World::builder([]).policy("yolo").start()
}

fn session_with(world: &World, table: &str) -> Session {
    world.write_settings(&format!("[mcp.real]\n{table}"));
    let session = world.new_session(json!({"env": {"PATH": std::env::var("PATH").unwrap()}}));
    let checked = world.post(&format!("/mcp/servers/real/check?session_id={}", session.id), json!({})).ok();
    assert_eq!(checked["state"], "running", "{checked}");
    session
}

fn listening(server: Cli, port: &Port) -> (Running, String) {
    let mut server = server.spawn();
    wait_until("the server to listen", || {
        assert!(!server.has_exited(), "{}", server.stderr());
        TcpStream::connect(port.address).is_ok()
    });
    (server, format!("url = 'http://{}/mcp'", port.address))
}

fn everything_on(world: &World, port: &Port) -> (Running, String) {
    world.write("../out/loopback.cjs", ON_LOOPBACK);
    let server = Cli::new(world.command("mcp-server-everything")).args(["streamableHttp"]);
    let server = server.env("NODE_OPTIONS", format!("--require {}", world.out().join("loopback.cjs").display()));
    listening(server.env("PORT", port.address.port().to_string()), port)
}

fn check_outputs(turn: &Turn, expected: &[(&str, &str)]) {
    turn.wait_for_answer();
    let results = turn.tool_results();
    assert_eq!(results.len(), expected.len());
    for (result, (outcome, words)) in results.iter().zip(expected) {
        assert!(result["outcome"] == *outcome && text(&result["output"]).contains(words), "{words}: {result}");
    }
    assert_eq!(turn.session.events_of("warning"), [] as [Value; 0]);
}

fn use_everything(world: &mut World, table: &str) {
    world.model.set_script([
        uses("echo", json!({"message": "héllo"})),
        uses("get-sum", json!({"a": "two"})),
        uses("get-tiny-image", json!({})),
        uses("get-structured-content", json!({"location": "Chicago"})),
        uses("get-resource-reference", json!({})),
        uses("trigger-long-running-operation", json!({"duration": 2, "steps": 4})),
        uses("trigger-elicitation-request", json!({})),
        says("done"),
    ]);
    let session = session_with(world, table);
    let mut events = session.stream();
    let turn = session.prompt("go");
    assert!(text(&events.wait_for("tool_output")["text"]).starts_with("[1/4]"));

    let question = turn.wait_for_request();
    let mut answers = vec![json!([]); question["request"]["questions"].as_array().unwrap().len()];
    (answers[0], answers[1]) = (json!(["Ada"]), json!(["Yes"]));
    world.kill_and_restart_daemon();
    world.answer(&question, json!({"answers": answers}));
    let told = ["Echo: héllo", "validation", "is attached", "temperature", "[Resource demo:", "completed", "Name: Ada"];
    check_outputs(&turn, &told.map(|words| (if words == "validation" { "error" } else { "ok" }, words)));
    assert!(world.model.last_request().body.to_string().contains(r#""media_type":"image/png""#));
}

fn use_the_kitchen(world: &mut World, table: &str) {
    let steps = [uses("add", json!({"a": 2, "b": 3})), uses("burn", json!({})), uses("take_order", json!({}))];
    world.model.set_script(steps.into_iter().chain([uses("extend_menu", json!({})), says("done")]).collect::<Vec<_>>());
    let turn = session_with(world, table).prompt("go");
    let question = turn.wait_for_request();
    world.kill_and_restart_daemon();
    world.answer(&question, json!({"answers": [["large"], ["2"], []]}));
    check_outputs(
        &turn,
        &[("ok", "5"), ("error", "the toast is burnt"), ("ok", "2 large, to go: False"), ("ok", "extended")],
    );
    let listing = format!("/mcp/servers?session_id={}", turn.session.id);
    wait_until("the new tool", || world.get(&listing).ok().to_string().contains("mcp__real__special"));
}

#[test]
fn the_test_server_works_over_stdio() {
    use_everything(&mut new_world(), "command = ['mcp-server-everything', 'stdio']");
}

#[test]
fn the_test_server_works_over_http() {
    let (mut world, port) = (new_world(), Port::reserve());
    let (_server, table) = everything_on(&world, &port);
    use_everything(&mut world, &table);
}

#[test]
fn an_http_server_that_dies_fails_its_call_and_is_found_again() {
    let (world, port, gate) = (new_world(), Port::reserve(), Gate::new());
    let (server, table) = everything_on(&world, &port);
    world.model.set_script([
        uses("trigger-long-running-operation", json!({"duration": 600, "steps": 6000})),
        uses("echo", json!({"message": "back"})).held_at(&gate),
        says("done"),
    ]);
    let session = session_with(&world, &table);
    let mut events = session.stream();
    let turn = session.prompt("go");
    events.wait_for("tool_output");
    drop(server);
    events.wait_for("tool_result");
    let _server = everything_on(&world, &port);
    gate.open();
    check_outputs(&turn, &[("error", "was not repeated"), ("ok", "Echo: back")]);
}

#[test]
fn a_python_server_works_over_stdio() {
    use_the_kitchen(&mut new_world(), &format!("command = ['python3', {:?}]", fixture("mcp_server.py")));
}

#[test]
fn a_python_server_works_over_http() {
    let (mut world, port) = (new_world(), Port::reserve());
    let (_server, table) = listening(python(&world, "mcp_server.py").args([port.address.port().to_string()]), &port);
    use_the_kitchen(&mut world, &table);
}
