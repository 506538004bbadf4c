//! `sayso acp` under the real `acpx`, and its frames against the protocol's published schema.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use sayso_testkit::*;

use crate::python;

fn installed(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("SAYSO_TEST_ACPX").expect("scripts/tools.sh sets SAYSO_TEST_ACPX")).join(path)
}

fn faults(world: &World, frames: &[Value], methods: &BTreeMap<String, String>) -> String {
    let schema = installed("node_modules/@agentclientprotocol/sdk/schema/v1/schema.json");
    let given = json!({"frames": frames, "methods": methods}).to_string();
    python(world, "editors.py").args([schema]).stdin(given).run().ok()
}

/// Runs the agent through a script that keeps each run's input and output.
fn acpx(world: &World, args: &[&str]) -> Cli {
    let (agent, out) = (world.out().join("agent"), world.out());
    let (sayso, out) = (sayso_binary().display().to_string(), out.display());
    world.write(&agent, format!("tee {out}/$$.in | {sayso} acp --policy interactive | tee {out}/$$.out"));
    let program = Cli::new(world.command(installed("node"))).args([installed("node_modules/.bin/acpx")]);
    program.args(["--agent", &format!("sh {}", agent.display()), "--ttl", "1"]).args(args)
}

/// Checks all that `acpx` was sent, and gives the methods that it called.
fn check_runs(world: &World) -> BTreeSet<String> {
    let frames = |path: PathBuf| Vec::from_iter(world.read(path).lines().map(|line| line.parse::<Value>().unwrap()));
    let mut called = BTreeSet::new();
    for input in world.bash("ls ../out/*.in").lines().map(PathBuf::from) {
        let requests = frames(input.clone()).into_iter().filter(|frame| frame["method"].is_string());
        let methods: BTreeMap<_, _> =
            requests.map(|one| (one["id"].to_string(), text(&one["method"]).to_owned())).collect();
        assert_eq!(faults(world, &frames(input.with_extension("out")), &methods), "");
        called.extend(methods.into_values());
    }
    called
}

/// `acpx` keeps an agent for a while, with a file for it in this folder.
fn wait_for_agents_to_end(world: &World) {
    let (runs, queues) = (world.bash("basename -s .in ../out/*.in"), world.user_home().join(".acpx/queues"));
    wait_until("acpx to end its agents", || {
        runs.lines().all(|pid| !is_alive(pid.parse().unwrap())) && queues.read_dir().unwrap().next().is_none()
    });
}

#[test]
fn acpx_approves_and_rejects_and_leaves_the_daemon_that_it_started_running() {
    let world = World::builder([calls_shell("echo x >> runs"), says("all done")]).without_daemon();
    assert!(acpx(&world, &["--approve-all", "exec", "go"]).run().ok().contains("all done"));
    assert_eq!(world.read("runs"), "x\n");
    let started = [world.daemon_pid().unwrap(), world.executor_pid().unwrap()];
    assert!(acpx(&world, &["--deny-all", "exec", "go"]).run().plain().contains("all done"));
    assert_eq!(world.read("runs"), "x\n");
    assert!(world.model.last_request().last_tool_result().contains("rejected"));
    assert_eq!([world.daemon_pid(), world.executor_pid()], started.map(Some));
    check_runs(&world);
}

#[test]
fn acpx_reloads_a_session_and_answers_the_request_that_came_while_it_was_away() {
    let mut world = World::with_model([says("hello"), calls_shell("echo x >> runs"), says("ran"), says("and more")]);
    acpx(&world, &["sessions", "new"]).run().ok();
    assert!(acpx(&world, &["prompt", "hi"]).run().ok().contains("hello"));
    wait_for_agents_to_end(&world);
    let sessions = world.list("/sessions", "sessions");
    assert_eq!(sessions.len(), 1);
    let request = world.session_by_id(text(&sessions[0]["session_id"])).prompt("run it").wait_for_request();
    world.kill_and_restart_daemon();

    let said = acpx(&world, &["--approve-all", "prompt", "go on"]).run().ok();
    assert!(said.contains("and more"), "{said}");
    assert_eq!((&world.reload(&request)["status"], world.read("runs")), (&json!("approved"), "x\n".into()));
    wait_for_agents_to_end(&world);
    assert!(check_runs(&world).contains("session/load"));
}

#[test]
fn every_kind_of_frame_fits_the_schema() {
    let options = json!([{"label": "a", "description": "first"}, {"label": "b"}]);
    let questions = [false, true].map(|multi| json!({"question": "Which?", "options": options, "multi_select": multi}));
    let mut world = World::with_model([
        thinks("Hm.")
            .says("Asking.")
            .calls("ask_user", json!({"questions": [questions[0], questions[1], {"question": "Why?"}]})),
        calls("todo", json!({"todos": [{"content": "Write", "status": "pending"}]}))
            .calls("propose_plan", json!({"plan": "Write."})),
        calls("write_file", json!({"path": "a", "content": "a\n"}))
            .calls("read_file", json!({"path": "a", "offset": 1})),
        calls_shell("echo early; until [ -e go ]; do sleep 0.02; done"),
        says("done"),
    ]);
    let can = json!({"elicitation": {"form": {}}, "session": {"notices": {}}, "auth": {"terminal": true}});
    let mut editor = world.editor_with(&["--plan"], can);
    let prompt = editor.prompt("go");
    let form = editor.next("elicitation/create");
    editor.reply(&form, json!({"action": "decline"}));
    for button in ["approve_interactive", "allow_once"] {
        let dialog = editor.dialog();
        editor.choose(&dialog, button);
    }
    editor.dialog();
    world.restart_daemon();
    world.approve(&world.pending()[0]);
    editor.update("tool_call_update", "```\\nearly");
    world.write("go", "");
    editor.stop_reason(prompt);
    let id = editor.session_id.clone();
    editor.load(&id);
    editor.call("session/list", json!({}));
    editor.call("session/set_mode", json!({"sessionId": id, "modeId": "auto"}));
    editor.call("session/set_config_option", json!({"sessionId": id, "configId": "mode", "value": "plan"}));
    editor.refusal("session/set_mode", json!({"sessionId": id, "modeId": "fast"}));

    let kind = |frame: &Value| {
        Some(frame["params"]["update"]["sessionUpdate"].as_str().or(frame["method"].as_str())?.to_owned())
    };
    let kinds = Vec::from_iter(BTreeSet::from_iter(editor.frames.iter().filter_map(kind))).join(" ");
    let all = "$/cancel_request agent_message_chunk agent_thought_chunk available_commands_update config_option_update \
        current_mode_update elicitation/create notice plan session/request_permission session_info_update tool_call \
        tool_call_update usage_update user_message_chunk";
    assert_eq!(kinds, all);
    let methods = editor.methods.iter().enumerate().map(|(id, method)| (id.to_string(), method.clone())).collect();
    assert_eq!(faults(&world, &editor.frames, &methods), "");

    let misspelt = json!(editor.frames).to_string().replace("\"in_progress\"", "\"running\"").parse::<Value>().unwrap();
    assert!(faults(&world, misspelt.as_array().unwrap(), &methods).contains("SessionNotification"));
}
