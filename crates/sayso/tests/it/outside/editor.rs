//! An outside agent behind `sayso acp`.

use sayso_testkit::*;

use super::puppet::Stage;

#[test]
fn an_editor_drives_an_outside_agent_and_its_dialog_outlives_that_agent() {
    let stage = Stage::new();
    let mut editor = stage.editor_with(&["--agent", "puppet", "--policy", "interactive"], json!({}));
    let prompt = editor.prompt("build it");
    let mut agent = stage.agent();
    agent.ask_to_run("a", "make all");
    let dialog = editor.dialog();
    assert_eq!(dialog["params"]["toolCall"]["title"], "Run make all");
    drop(agent);
    let session = stage.session_by_id(&editor.session_id);
    wait_until("the agent's end to be stored", || !session.events_of("agent_stopped").is_empty());

    editor.choose(&dialog, "allow_once");
    let mut agent = stage.agent();
    agent.ask_to_run("b", "make all");
    assert_eq!(agent.verdict(), "allow_once");
    agent.complete("b", "built");
    agent.update("usage_update", json!({"used": 70, "size": 1000}));
    agent.end("It is built.");
    assert_eq!(editor.stop_reason(prompt), "end_turn");
    assert!(editor.text("agent_message_chunk").ends_with("It is built."));
    assert_eq!(editor.updates("tool_call").len(), 1);
    assert_eq!(editor.update("usage_update", "")["size"], 1000);

    editor.converse("/undo");
    editor.converse("/undo");
    editor.update("agent_message_chunk", "no turn to undo");
}
