//! The agent's questions, in an editor with forms and in one without.

use sayso_testkit::*;

use super::SAID;

fn world() -> World {
    let options = json!([{"label": "red", "description": "warm"}, {"label": "blue"}]);
    let questions = json!([
        {"question": "Which?", "options": options},
        {"question": "And also?", "options": options, "multi_select": true},
        {"question": "Why?"},
    ]);
    World::with_model([calls("ask_user", json!({"questions": questions})), says("done")])
}

#[test]
fn a_form_answers_and_one_that_is_closed_or_empty_does_not() {
    let world = world();
    let mut editor = world.editor_with(&[], json!({"elicitation": {"form": {}}}));
    let mut prompt = editor.prompt("go");
    for reply in [json!({"action": "cancel"}), json!({"action": "accept", "content": {}})] {
        let form = editor.next("elicitation/create");
        editor.reply(&form, reply);
        assert_eq!((editor.stop_reason(prompt), world.pending().len()), ("end_turn".into(), 1));
        prompt = editor.prompt("/pending");
    }
    let (form, request) = (editor.next("elicitation/create"), world.pending().remove(0));
    let fields = &form["params"]["requestedSchema"]["properties"];
    assert_eq!(fields["question_1"]["oneOf"][0], json!({"const": "red", "title": "red", "description": "warm"}));
    let content = json!({"question_1_other": "green", "question_2": ["red", "blue"], "question_3": "taste"});
    editor.reply(&form, json!({"action": "accept", "content": content}));
    assert_eq!(editor.stop_reason(prompt), "end_turn");
    assert_eq!(world.reload(&request)["response"]["answers"], json!([["green"], ["red", "blue"], ["taste"]]));

    editor.new_session();
    let prompt = editor.prompt("go");
    let (form, request) = (editor.next("elicitation/create"), world.pending().remove(0));
    editor.reply(&form, json!({"action": "decline"}));
    assert_eq!(
        (editor.stop_reason(prompt), &world.reload(&request)["status"]),
        ("end_turn".into(), &json!("rejected"))
    );
}

#[test]
fn without_forms_each_question_is_put_in_words_and_the_next_prompt_answers() {
    let world = world();
    let mut first = world.editor();
    first.converse("go");
    assert!(first.text(SAID).contains("**Question 1 of 3:** Which?\n\n1. red: warm\n2. blue"), "{}", first.text(SAID));
    first.quit();

    let (mut editor, request) = (world.editor(), world.pending().remove(0));
    editor.load(&first.session_id);
    editor.update(SAID, "Question 1 of 3");
    ["2", "2, 1", "3"].into_iter().for_each(|words| editor.converse(words));
    assert!(editor.text(SAID).ends_with("done"));
    assert_eq!(world.reload(&request)["response"]["answers"], json!([["blue"], ["blue", "red"], ["3"]]));
    assert!(editor.frames.iter().all(|frame| frame["method"] != "session/request_permission"));
}

#[test]
fn a_file_that_the_editor_attaches_spoils_no_command_and_no_number() {
    let world = world();
    let mut editor = world.editor();
    editor.converse("go");
    let request = world.pending().remove(0);
    for words in ["/pending", "2", "1", "because of"] {
        let prompt =
            json!([{"type": "text", "text": words}, {"type": "resource_link", "name": "a", "uri": "file:///a"}]);
        editor.call("session/prompt", json!({"sessionId": editor.session_id, "prompt": prompt}));
    }
    assert_eq!(world.reload(&request)["response"]["answers"], json!([["blue"], ["red"], ["because of /a"]]));
}
