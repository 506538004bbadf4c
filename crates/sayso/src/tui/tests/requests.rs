//! Which keys answer a request, and which must not.

use super::*;

/// Those that have been sent once the keyboard has rested.
fn answers(rig: &mut Rig) -> Vec<Value> {
    rig.wait(500);
    let answer = |job| if let Job::Answer(id, answer) = job { Some(json!([id, answer])) } else { None };
    rig.jobs().into_iter().filter_map(answer).collect()
}

fn asked(command: &str) -> Rig {
    let mut rig = Rig::on_session("needs_input");
    rig.ask(&permission("p", command));
    rig.wait(500);
    rig
}

fn approve_elsewhere(rig: &mut Rig, id: &str) {
    let mut resolved = permission(id, "make");
    (resolved["status"], resolved["response"]) = ("approved".into(), json!({"approved": true}));
    resolved["resolved_by"] = json!({"kind": "person", "owner": "ada"});
    rig.feed("interaction_resolved", "interaction", &resolved);
}

fn fail_to_send(rig: &mut Rig, cause: &str) {
    let Some(Job::Answer(id, answer)) = rig.jobs().pop() else { panic!("no answer is on its way") };
    rig.tell(News::Answered(id, answer, Err(crate::failure::Failure::failed(cause))));
}

#[test]
fn keys_that_come_with_a_request_go_to_the_prompt() {
    let mut rig = Rig::on_session("needs_input");
    rig.ask(&permission("p", "make"));
    rig.keys("\ty\x13");
    rig.wait(5000);
    rig.keys("es");
    assert_eq!(rig.jobs(), []);
    assert_has(&rig.screen(), &["> yes", "[Tab] answer it"]);
    rig.keys("\ty");
    assert_eq!(answers(&mut rig), [json!(["p", {"approved": true}])]);
}

#[test]
fn a_request_that_has_not_been_drawn_takes_no_key_however_late() {
    let mut rig = Rig { size: (20, 5), ..Rig::on_session("needs_input") };
    rig.ask(&permission("p", "make"));
    rig.wait(5000);
    rig.keys("\ty");
    assert!(answers(&mut rig).is_empty());
}

#[test]
fn a_key_meant_for_one_request_never_answers_the_next() {
    let mut rig = asked("make one");
    rig.ask(&permission("next", "rm -rf two"));
    assert_has(&rig.screen(), &["│ make one", "1 more waiting"]);
    approve_elsewhere(&mut rig, "p");
    rig.keys("y");
    assert!(answers(&mut rig).is_empty());
    assert_has(&rig.screen(), &["│ rm -rf two", "Approved by ada"]);
}

#[test]
fn nor_does_it_in_the_inbox() {
    let mut rig = asked("make one");
    rig.ask(&permission("next", "rm -rf two"));
    rig.keys("\x1bOR");
    rig.wait(500);
    approve_elsewhere(&mut rig, "p");
    rig.keys("\ry");
    assert!(answers(&mut rig).is_empty());
    rig.keys("y\ry\r");
    assert_eq!(answers(&mut rig), [json!(["next", {"approved": true}])]);
}

#[test]
fn words_and_pastes_at_the_choices_become_the_draft() {
    for typed in ["also say yes", "please, yes", "you should", "explain it", "now stop", "\x1b[200~y\x1b[201~"] {
        let mut rig = asked("make");
        rig.keys(typed);
        assert!(answers(&mut rig).is_empty());
        assert_eq!(rig.app.draft(), if typed.contains('~') { "y" } else { typed });
    }
}

#[test]
fn a_lasting_answer_shows_its_rule_and_takes_enter() {
    let mut rig = asked("make");
    rig.keys("s");
    assert_has(&rig.screen(), &["shell+full(make *)", "rest of this session?"]);
    assert!(answers(&mut rig).is_empty());
    rig.keys("\r");
    assert_eq!(answers(&mut rig), [json!(["p", {"approved": true, "scope": "session"}])]);
}

#[test]
fn a_long_command_scrolls_under_its_access_and_every_line_can_be_seen() {
    let mut rig = asked(&(0..200).map(|line| format!("echo {line};\n")).collect::<String>());
    let mut seen = String::new();
    while rig.screen().contains("↓ more below") {
        assert_has(&rig.screen(), &["it runs outside the sandbox", "shell+full(make *)", "[y] yes"]);
        seen += &rig.screen();
        rig.keys("\x1b[6~");
    }
    seen += &rig.screen();
    assert!((0..200).all(|line| seen.contains(&format!("│ echo {line};"))));
}

#[test]
fn a_command_shows_what_it_can_really_reach() {
    for (agent, sandbox, shown) in [
        ("builtin", "strict", None),
        ("claude", "strict", Some("network: it can reach other machines")),
        ("builtin", "none", Some("full: this session has no sandbox")),
    ] {
        let (mut rig, mut open, mut request) = (Rig::new(), session("s", "needs_input"), permission("p", "make"));
        (open["agent"], open["sandbox"]) = (agent.into(), sandbox.into());
        request["request"]["input"]["access"] = "workspace".into();
        rig.tell(News::Opened(made(open), Vec::new()));
        rig.ask(&request);
        let screen = rig.screen();
        assert_has(&screen, &["│ make"]);
        assert_eq!(screen.lines().find_map(|line| Some(line.split_once("Access")?.1.trim())), shown);
    }
}

#[test]
fn feedback_that_came_too_late_is_kept_and_a_stale_snapshot_revives_nothing() {
    let mut rig = asked("make");
    rig.keys("n\rtry ninja");
    approve_elsewhere(&mut rig, "p");
    let (interactions, none) = ([permission("p", "make")], json!([]));
    rig.tell(News::Feed(made(json!({
        "type": "snapshot", "interactions": interactions, "interactions_total": 1, "sessions": none, "sessions_total": 0,
        "executors": none, "usage": usage(),
    }))));
    let screen = rig.screen();
    assert!(screen.contains("> try ninja") && !screen.contains("Run this command?"), "{screen}");
}

#[test]
fn a_refused_answer_says_why_and_can_be_given_again() {
    let mut rig = asked("make");
    rig.keys("y\r");
    fail_to_send(&mut rig, "a viewer answers nothing");
    assert_has(&rig.screen(), &["a viewer answers nothing", "[y] yes"]);
}

#[test]
fn feedback_that_fails_to_arrive_after_the_person_has_moved_on_goes_to_the_prompt() {
    let mut rig = asked("make");
    rig.keys("n\rtry ninja\r");
    rig.tell(News::Opened(made(session("other", "idle")), Vec::new()));
    fail_to_send(&mut rig, "the daemon is away");
    assert_eq!(rig.app.draft(), "try ninja");
}

#[test]
fn an_edit_of_one_request_never_becomes_the_command_of_the_next() {
    let mut rig = asked("make one\nmake two");
    rig.ask(&permission("next", "rm -rf three"));
    rig.keys("e");
    // The letter comes to count with the very news that its request has ended.
    rig.now += Duration::from_millis(500);
    approve_elsewhere(&mut rig, "p");
    let Some(Order::Edit(whose, text)) = rig.app.orders.pop() else { panic!("no editor was opened") };
    rig.tell(News::Edited(whose, text + " -j"));
    assert_has(&rig.screen(), &["│ rm -rf three"]);
    assert_eq!(rig.app.composer.text(), "make one\nmake two -j");
}

#[test]
fn a_look_at_the_changes_keeps_the_feedback_and_its_keys_answer_nothing() {
    let mut rig = asked("make");
    rig.keys("n\rtoo wide\x1bOSy\r\x1bOS\r");
    assert!(answers(&mut rig).is_empty());
    rig.keys("\r");
    assert_eq!(answers(&mut rig), [json!(["p", {"approved": false, "feedback": "too wide"}])]);
}

#[test]
fn a_prompt_from_the_editor_never_becomes_the_command_of_a_request_that_came_meanwhile() {
    let mut rig = asked("make");
    rig.tell(News::Edited(crate::tui::app::Text::Prompt, "my words".to_owned()));
    assert_has(&rig.screen(), &["│ make", "> my words"]);
}

#[test]
fn another_sessions_request_is_mentioned_and_takes_no_key() {
    let (mut rig, mut request) = (Rig::on_session("idle"), permission("p", "make"));
    request["session_id"] = "other".into();
    rig.ask(&request);
    rig.wait(500);
    assert_has(&rig.screen(), &["F3 inbox 1", "another session asks. [full] Run it"]);
    rig.keys("\ty");
    assert!(answers(&mut rig).is_empty());
}

#[test]
fn a_heading_that_is_wider_than_the_screen_is_shown_whole() {
    let (mut rig, mut request) = (Rig::on_session("needs_input"), permission("p", ""));
    request["request"]["tool"] = format!("mcp__{}__delete_all", "server".repeat(15)).into();
    rig.ask(&request);
    assert_has(&rig.screen(), &["delete_all"]);
}
