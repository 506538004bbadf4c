//! `sayso acp`, driven as an editor drives it.

mod bad_input;
mod questions;
mod requests;

use sayso_testkit::*;

const PIXEL: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const SAID: &str = "agent_message_chunk";

fn unattended(world: &World) -> Editor {
    world.editor_with(&["--policy", "yolo"], json!({}))
}

#[test]
fn a_turn_is_shown_as_it_goes_and_the_same_on_load() {
    let todos = json!({"todos": [{"content": "Mend it", "status": "in_progress"}]});
    let world = World::builder([
        thinks("Hm.").says("Voilà 🙂").calls("todo", todos).calls("read_file", json!({"path": "a.txt"})).in_deltas(4),
        calls("edit_file", json!({"path": "a.txt", "old_string": "old", "new_string": "new"})),
        calls_shell("echo '```' early; until [ -e go ]; do sleep 0.02; done; exit 3"),
        says(" Done."),
    ])
    .without_daemon();
    world.write("a.txt", "old\n");
    let mut editor = unattended(&world);
    let prompt = editor.prompt("mend a.txt");
    let live = editor.update("tool_call_update", "``` early\\n");
    assert_eq!(live["content"][0]["content"]["text"], "````\n``` early\n````");
    assert!(live["status"].is_null());
    world.write("go", "");
    assert_eq!(editor.stop_reason(prompt), "end_turn");

    let mut later = world.editor();
    later.load(&editor.session_id);
    assert_eq!((editor.text("user_message_chunk"), later.text("user_message_chunk")), ("".into(), "mend a.txt".into()));
    let path = world.ws().join("a.txt");
    for editor in [&mut editor, &mut later] {
        assert!(editor.text(SAID).ends_with("Voilà 🙂 Done.") && editor.text(SAID).matches("Voilà").count() == 1);
        assert_eq!(editor.text("agent_thought_chunk"), "Hm.");
        let calls = editor.updates("tool_call");
        assert_eq!(Vec::from_iter(calls.iter().map(|call| text(&call["kind"]))), ["read", "edit", "execute"]);
        assert_eq!(calls[0]["locations"][0]["path"], json!(path));
        assert_eq!(calls[1]["content"], json!([{"type": "diff", "path": path, "oldText": "old", "newText": "new"}]));
        let updates = editor.updates("tool_call_update");
        let ends =
            updates.iter().filter(|update| update["rawOutput"].is_object()).map(|update| text(&update["status"]));
        assert_eq!(Vec::from_iter(ends), ["completed", "completed", "failed"]);
        assert_eq!(editor.update("plan", "Mend it")["entries"][0]["status"], "in_progress");
        assert_eq!(editor.update("session_info_update", "")["title"], "mend a.txt");
        let usage = editor.update("usage_update", "USD");
        assert!(usage["used"].as_u64() > Some(0) && usage["size"].as_u64() > usage["used"].as_u64());
    }
}

#[test]
fn pictures_attachments_and_links_reach_the_model() {
    let world = World::with_model([says("seen")]);
    let mut editor = world.editor();
    editor.new_session();
    let prompt = json!([
        {"type": "text", "text": "Compare"},
        {"type": "resource_link", "name": "a b.rs", "uri": "file:///src/a%20b.rs"},
        {"type": "text", "text": " with "},
        {"type": "resource", "resource": {"uri": "file:///src/c.rs#L1:2", "text": "fn unsaved() {}"}},
        {"type": "text", "text": "."},
        {"type": "image", "mimeType": "image/png", "data": PIXEL},
    ]);
    editor.call("session/prompt", json!({"sessionId": editor.session_id, "prompt": prompt}));
    let request = world.model.last_request();
    let wanted = "Compare /src/a b.rs with /src/c.rs#L1:2.\n\n<attachment from=\"/src/c.rs#L1:2\">\nfn unsaved() {}\n</attachment>";
    assert!(request.first_prompt().contains(wanted), "{}", request.first_prompt());
    assert_eq!(request.images(), [format!("data:image/png;base64,{PIXEL}")]);
    editor.load(&editor.session_id.clone());
    assert_eq!(editor.update("user_message_chunk", "image/png")["content"], prompt[5]);
}

#[test]
fn sessions_are_listed_by_folder_even_through_a_symlink() {
    let world = World::with_model([says("done")]);
    world.bash("ln -s ws ../link");
    world.prompt("from elsewhere").wait_for_answer();
    world.new_session(json!({"repo_path": world.out()}));
    world.new_session(json!({})).close();
    let (mut editor, link) = (world.editor(), world.root().join("link"));
    let listed = editor.call("session/list", json!({"cwd": link}));
    let [session] = &listed["sessions"].as_array().unwrap()[..] else { panic!("{listed}") };
    assert_eq!((&session["title"], &session["cwd"]), (&json!("from elsewhere"), &json!(link)));
    assert_eq!(editor.call("session/list", json!({}))["sessions"].as_array().unwrap().len(), 2);
}

#[test]
fn modes_and_models_are_set_from_either_side() {
    let world = World::builder([says("done")]).settings("[models.'anthropic/own']\ncontext_window = 9000").start();
    let mut editor = world.editor();
    let made = editor.new_session();
    let (id, session) = (editor.session_id.clone(), world.session_by_id(&editor.session_id));
    assert_eq!(made["modes"]["currentModeId"], "interactive");
    let models = made["configOptions"][1]["options"].to_string();
    assert!(models.contains("anthropic/own") && models.contains("anthropic/claude-") && !models.contains("openai/"));

    editor.call("session/set_mode", json!({"sessionId": id, "modeId": "plan"}));
    assert_eq!(session.get()["plan_mode"], true);
    let set = |option, value| json!({"sessionId": id, "configId": option, "value": value});
    assert_eq!(
        editor.call("session/set_config_option", set("mode", "yolo"))["configOptions"][0]["currentValue"],
        "yolo"
    );
    editor.call("session/set_config_option", set("model", "anthropic/own"));
    let now = session.get();
    assert_eq!(
        json!([now["plan_mode"], now["approval_policy"], now["model"]]),
        json!([false, "yolo", "anthropic/own"])
    );
    assert_eq!(editor.refusal("session/set_config_option", set("model", "nobody/m"))["code"], -32602);
    assert_eq!(editor.refusal("session/set_mode", json!({"sessionId": id, "modeId": "fast"}))["code"], -32602);

    session.update(json!({"approval_policy": "auto"}));
    editor.update("current_mode_update", "auto");
    editor.converse("/model anthropic/unlisted");
    editor.update("config_option_update", "\"currentValue\":\"anthropic/unlisted\"");
}

#[test]
fn a_cancel_ends_the_editors_turn_and_a_late_one_touches_no_other() {
    let gate = Gate::new();
    let world = World::with_model([calls_shell("touch began; sleep 300"), says("theirs").held_at(&gate)]);
    let mut editor = unattended(&world);
    let prompt = editor.prompt("go");
    world.wait_for_file("began");
    editor.cancel();
    assert_eq!(editor.stop_reason(prompt), "cancelled");
    assert_eq!(editor.updates("tool_call_update").pop().unwrap()["rawOutput"]["outcome"], "interrupted");

    let theirs = world.session_by_id(&editor.session_id).prompt("from the phone");
    editor.update("user_message_chunk", "from the phone");
    editor.cancel();
    editor.call("session/set_mode", json!({"sessionId": editor.session_id, "modeId": "auto"}));
    gate.open();
    assert_eq!(theirs.wait_for_answer(), "theirs");
}

#[test]
fn a_reply_that_a_restart_cuts_off_is_marked_and_the_prompt_still_ends() {
    let gate = Gate::new();
    let mut world = World::with_model([says("one two").in_deltas(2).held_after(1, &gate)]);
    let mut editor = world.editor_with(&[], json!({"session": {"notices": {}}}));
    let prompt = editor.prompt("go");
    editor.update(SAID, "one");
    world.model.set_script([says("afresh")]);
    world.restart_daemon();
    assert_eq!(editor.stop_reason(prompt), "end_turn");
    editor.update("notice", "Reconnected");
    assert!(editor.text(SAID).ends_with("broke off, and does not count.\n\nafresh"), "{}", editor.text(SAID));
    gate.open();
}

#[test]
fn slash_commands_undo_and_compact_and_a_path_is_no_command() {
    let world = World::with_model([calls("write_file", json!({"path": "new", "content": "x"})), says("done")]);
    let mut editor = unattended(&world);
    editor.converse("/etc/hosts is odd");
    editor.update("available_commands_update", "undo");
    assert!(world.exists("new"));
    editor.converse("/undo");
    assert!(!world.exists("new") && editor.text(SAID).contains("which changed new"));
    editor.converse("/undo");
    editor.update(SAID, "no turn to undo");

    world.model.set_script([says("in short")]);
    editor.converse("again");
    editor.converse("/compact");
    assert!(editor.text(SAID).contains("have been summarised"), "{}", editor.text(SAID));
}

#[test]
fn a_limit_and_a_failure_end_the_prompt_and_say_why() {
    let script = Script::when("loop", [calls_shell("true")]).or_when("fail", [fails(400, "no such model")]);
    let script = script.or_when("ramble", [says("And").cut_off()]);
    let world = World::builder(script).settings("[turns]\nmax_steps = 1").start();
    let mut editor = unattended(&world);
    let prompt = editor.prompt("loop");
    assert_eq!(editor.stop_reason(prompt), "max_turn_requests");
    editor.new_session();
    let prompt = editor.prompt("ramble");
    assert_eq!(editor.stop_reason(prompt), "max_tokens");
    editor.new_session();
    let prompt = editor.prompt("fail");
    assert!(text(&editor.response(prompt)["error"]["message"]).contains("no such model"));
}
