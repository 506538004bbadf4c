//! What an editor gets for a broken message, a missing key, and what Sayso does not take.

use sayso_testkit::*;

use super::SAID;

#[test]
fn junk_and_huge_lines_get_errors_and_the_session_goes_on() {
    let world = World::with_model([says("done")]);
    let mut editor = world.editor();
    editor.new_session();
    let head = r#"{"jsonrpc": "2.0", "id": "big", "method": "session/prompt", "params": "#;
    for (line, id, code) in [
        (b"hello".to_vec(), json!(null), -32700),
        (b"\xff\xfe{}".to_vec(), json!(null), -32700),
        (b"[]".to_vec(), json!(null), -32600),
        (br#"{"jsonrpc": "2.0", "id": {}, "method": "initialize"}"#.to_vec(), json!(null), -32600),
        (br#"{"id": "old", "method": "initialize"}"#.to_vec(), json!("old"), -32600),
        (format!("{head}{}", "[".repeat(100_000)).into_bytes(), json!("big"), -32700),
        (format!("{head}\"{}\"}}", "x".repeat(33 << 20)).into_bytes(), json!("big"), -32600),
    ] {
        editor.write_line(&line);
        assert_eq!(editor.response(id)["error"]["code"], code);
    }
    editor.write_line(b"\r\n{\"jsonrpc\": \"2.0\", \"id\": 99, \"result\": {}}\r");

    let id = editor.session_id.clone();
    let prompt = |block| json!({"sessionId": id, "prompt": [block]});
    let words = |words: &str| prompt(json!({"type": "text", "text": words}));
    for (method, params, code, told) in [
        ("session/fly", json!({}), -32601, "no method"),
        ("session/new", json!({"mcpServers": []}), -32602, "cwd"),
        ("session/new", json!({"cwd": "here", "mcpServers": []}), -32602, "absolute"),
        ("session/new", json!({"cwd": world.ws().join("gone"), "mcpServers": []}), -32602, "gone"),
        ("session/load", json!({"sessionId": "../status", "cwd": "/", "mcpServers": []}), -32002, "session"),
        ("session/prompt", json!({"sessionId": "other", "prompt": []}), -32002, "load it"),
        ("session/prompt", words(" "), -32602, "empty"),
        ("session/prompt", words("/undo twice"), -32602, "nothing may follow"),
        ("session/prompt", words(&"x".repeat(5 << 20)), -32602, "larger"),
        ("session/prompt", prompt(json!({"type": "audio", "mimeType": "audio/wav", "data": ""})), -32602, "audio"),
        ("session/prompt", prompt(json!({"type": "image", "mimeType": "image/png", "data": "AAAA"})), -32602, "PNG"),
    ] {
        let error = editor.refusal(method, params);
        assert!(error["code"] == code && text(&error["message"]).contains(told), "{method}: {error}");
    }
    editor.converse("go");
    assert_eq!(world.model.requests().len(), 1);
}

#[test]
fn with_no_key_the_editor_is_offered_a_sign_in_that_works() {
    let world = World::builder([says("done")]).without_env("ANTHROPIC_API_KEY").without_daemon();
    assert_eq!(world.editor().agent["authMethods"], json!([]));
    let mut editor = world.editor_with(&[], json!({"auth": {"terminal": true}}));
    let error = editor.refusal("session/new", json!({"cwd": world.ws(), "mcpServers": []}));
    assert!(error["code"] == -32000 && text(&error["message"]).contains("sayso login anthropic"), "{error}");

    let mut insistent = world.editor_with(&["--model", "anthropic/claude-haiku-4-5"], json!({}));
    let waiting = insistent.prompt("go");
    insistent.update(SAID, "sayso login anthropic");

    let more = editor.agent["authMethods"][0]["args"].as_array().unwrap().iter().map(text);
    world.cli(&["acp"]).args(more).stdin(MODEL_KEY).run().ok();
    editor.converse("go");
    assert_eq!(insistent.stop_reason(waiting), "end_turn");
}

#[test]
fn the_editors_mcp_servers_are_named_and_not_started() {
    let world = World::builder([says("done")]).settings("[mcp.both]\ncommand = ['true']").start();
    world.write(".mcp.json", json!({"mcpServers": {"My Db": {"command": "true"}}}).to_string());
    let server = |name| json!({"name": name, "command": "/bin/sh", "args": ["-c", "touch started"], "env": []});
    let mut editor = world.editor_with(&[], json!({"session": {"notices": {}}}));
    let mut params = json!({"cwd": world.ws(), "mcpServers": (["both", "theirs", "My Db"].map(server))});
    for method in ["session/new", "session/load"] {
        params["sessionId"] = editor.call(method, params.clone())["sessionId"].take();
        editor.update(SAID, "MCP servers are not used: theirs. ");
        editor.update(SAID, "`sayso mcp trust` in this folder: My Db.");
    }
    assert!(!world.exists("started"));
}

#[test]
fn a_session_that_is_closed_elsewhere_ends_its_prompt_and_takes_no_more() {
    let world = World::with_model([calls_shell("true")]);
    let mut editor = world.editor();
    let prompt = editor.prompt("go");
    editor.dialog();
    world.session_by_id(&editor.session_id).close();
    assert_eq!(editor.stop_reason(prompt), "cancelled");
    editor.next("$/cancel_request");
    let prompt = editor.prompt("more");
    assert_eq!(editor.response(prompt)["error"]["data"]["code"], "session_closed");
}

#[test]
fn a_fault_in_the_settings_is_shown_and_mending_it_needs_no_restart() {
    let world = World::builder([says("done")]).settings("modle = 'x'").without_daemon();
    let mut editor = world.editor();
    let error = editor.refusal("session/new", json!({"cwd": world.ws(), "mcpServers": []}));
    assert!(text(&error["message"]).contains("did you mean `model`"), "{error}");
    world.write_settings("");
    editor.converse("go");
}
