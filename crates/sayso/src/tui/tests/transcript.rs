//! How a session's events look.

use super::*;

fn shell_call(id: &str) -> Value {
    json!({"type": "tool_call", "tool_call_id": id, "tool": "shell", "input": {"command": "make"}})
}

fn started(id: &str) -> Value {
    json!({"type": "tool_started", "tool_call_id": id, "decided_by": {"kind": "policy"}})
}

fn result(id: &str, output: &str) -> Value {
    json!({"type": "tool_result", "tool_call_id": id, "outcome": "ok", "output": output, "truncated": false})
}

fn said(number: usize) -> Value {
    json!({"type": "user_message", "message_id": "m", "text": format!("words {number}.")})
}

#[test]
fn a_turn_streams_and_its_output_folds() {
    let mut rig = Rig::on_session("running");
    rig.event(json!({"type": "turn_started"}));
    rig.event(json!({"type": "text_delta", "message_id": "dead", "offset": 0, "text": "Lost with the daemon"}));
    rig.event(json!({"type": "text_delta", "message_id": "m", "offset": 0, "text": "I **will**"}));
    assert_has(&rig.screen(), &["  I will\n", "Writing"]);
    rig.event(json!({"type": "assistant_message", "message_id": "m", "text": "I will build.", "thinking": "hmm", "usage": usage()}));
    [shell_call("c"), started("c")].into_iter().for_each(|event| rig.event(event));
    rig.event(json!({"type": "tool_output", "tool_call_id": "c", "offset": 0, "text": "compiling"}));
    rig.event(json!({"type": "todos_changed", "todos": [{"content": "Build", "status": "in_progress"}]}));
    assert_has(&rig.screen(), &["│ compiling", "Running", "[>] Build", "40% of 200k · $0.25"]);

    rig.event(result("c", "one\ntwo\nthree\nfour\nfive\nsix"));
    let folded = rig.screen();
    assert_has(&folded, &["I will build.", "⋮ 2 earlier lines", "│ six"]);
    assert!(["Lost with", "hmm", "│ one", "compiling"].iter().all(|gone| !folded.contains(gone)), "{folded}");
    rig.size.1 = 40;
    rig.keys("\x0f");
    assert_has(&rig.screen(), &["┊ hmm", "│ one"]);
}

#[test]
fn a_view_that_was_scrolled_up_stays_still_and_follows_again_from_the_end() {
    let mut rig = Rig::on_session("idle");
    (0..50).for_each(|number| rig.event(said(number)));
    rig.keys("\x1b[5~");
    let before = rig.screen();
    rig.event(said(50));
    assert_eq!(rig.screen(), before);
    rig.keys("\x1b[6~\x1b[6~");
    rig.event(said(51));
    assert_has(&rig.screen(), &["words 51."]);
}

#[test]
fn an_older_page_is_asked_for_once_and_completes_a_call_that_the_pages_split() {
    let mut rig = Rig { seq: 499, ..Rig::new() };
    let newer = made(json!([rig.stamped(result("c", "its output")), rig.stamped(said(2))]));
    rig.jobs();
    rig.tell(News::Opened(made(session("s", "running")), newer));
    rig.wait(1);
    assert_eq!(rig.jobs(), [Job::ReadBack("s".into(), 500)]);

    rig.seq = 0;
    let older = [said(1), shell_call("c"), started("c")].map(|event| rig.stamped(event));
    rig.tell(News::ReadBack("s".into(), 500, Ok(made(json!(older)))));
    assert_has(&rig.screen(), &["> words 1.\n\n ● Run make\n   │ its output\n\n > words 2."]);
    assert_eq!(rig.jobs(), []);
}

#[test]
fn a_frame_lays_out_only_what_is_in_view() {
    let (mut scroll, mut looks) = (crate::tui::scroll::Scroll::following(), 0);
    let window = scroll.window(10_000, 20, |_| {
        looks += 1;
        vec![crate::terminal::line::Line::plain("row"); 2].into()
    });
    assert!(window.rows.len() == 20 && window.has_above && looks < 30, "{looks}");
}

#[test]
fn what_is_undone_is_folded_away_until_it_is_redone() {
    let restored = |to_seq: u64| json!({"type": "restored", "checkpoint_id": "c", "to_seq": to_seq, "files": true, "history": true, "paths": []});
    let mut rig = Rig::on_session("idle");
    [said(2), said(3), restored(2)].into_iter().for_each(|event| rig.event(event));
    assert!(rig.screen().contains("words 2.") && !rig.screen().contains("words 3."));
    rig.event(restored(3));
    assert_has(&rig.screen(), &["words 2.", "words 3."]);
}

#[test]
fn a_log_that_jumps_is_read_anew() {
    let mut rig = Rig { seq: 0, ..Rig::on_session("idle") };
    [said(1), said(2)].into_iter().for_each(|event| rig.event(event));
    assert_eq!(rig.jobs(), []);
    rig.seq = 1 << 40;
    rig.event(json!({"type": "reset", "to_seq": 1}));
    assert_eq!(rig.jobs(), [Job::Open("s".to_owned())]);
}
