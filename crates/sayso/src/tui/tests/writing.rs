//! From keys to prompts and commands.

use super::*;
use crate::failure::Failure;

fn prompt(id: &str, text: &str) -> Job {
    Job::Prompt(id.into(), made(json!({"prompt": text})))
}

#[test]
fn choices_before_the_first_prompt_make_the_session_and_prompts_keep_their_order() {
    let mut rig = Rig::new();
    rig.jobs();
    rig.keys("/model local/big\r/pol\ryo\r\x1b[Zone\rtwo\r");
    let new = json!({"model": "local/big", "approval_policy": "yolo", "plan_mode": true});
    assert_eq!(rig.jobs(), [Job::Create(made(new))]);
    rig.tell(News::Created(Ok(made(session("s", "idle")))));
    assert_eq!(rig.jobs(), [prompt("s", "one")]);
    rig.tell(News::Sent(Ok(())));
    assert_eq!(rig.jobs(), [prompt("s", "two")]);
}

#[test]
fn prompts_that_were_refused_come_back_before_what_was_written_since() {
    let mut rig = Rig::on_session("idle");
    rig.keys("one\rtwo\rthree");
    assert_eq!(rig.app.draft(), "one\ntwo\nthree");
    rig.tell(News::Sent(Err(Failure::failed("the disk is full"))));
    assert_has(&rig.screen(), &["error: the disk is full", "> one\n   two\n   three"]);
}

#[test]
fn a_path_is_a_prompt_and_a_mistyped_command_is_kept() {
    let mut rig = Rig::on_session("idle");
    rig.keys("/etc/hosts is wrong\r");
    assert_eq!(rig.jobs(), [prompt("s", "/etc/hosts is wrong")]);
    rig.keys("/modle x\r");
    assert_has(&rig.screen(), &["there is no /modle", "> /modle x"]);
}

#[test]
fn the_history_is_searched_and_never_costs_the_draft() {
    let mut rig = Rig::on_session("idle");
    rig.keys("fix the parser\rfix the lexer\rdraft\x1b[A\x1b[A\r");
    assert_eq!(rig.app.composer.text(), "draft");
    rig.keys("\x03\x12LEX\r");
    assert_eq!(rig.app.composer.text(), "fix the lexer");
}

#[test]
fn files_are_ranked_by_name_and_a_folder_opens() {
    let mut rig = Rig::new();
    rig.keys("@ma");
    rig.tell(News::Files(["docs/", "docs/format.md", "src/", "src/main.rs", "src/my app.rs"].map(String::from).into()));
    assert_has(&rig.screen(), &["❯ src/main.rs\n   docs/format.md\n   src/my app.rs"]);
    rig.keys("\x17@sr\t\x1b[B\r");
    assert_eq!(rig.app.composer.text(), "@\"src/my app.rs\" ");
}

#[test]
fn a_large_paste_is_a_label_that_one_key_removes() {
    let mut rig = Rig::new();
    rig.keys(&format!("a\x1b[200~{}\x1b[201~", "line\r".repeat(99)));
    assert_eq!(rig.app.draft(), format!("a{}", "line\n".repeat(99)));
    rig.keys("\x7f");
    assert_eq!(rig.app.draft(), "a");
}

#[test]
fn escape_cancels_the_running_turn_and_not_the_queue() {
    let mut rig = Rig::on_session("running");
    rig.event(json!({"type": "turn_started"}));
    rig.event(json!({"type": "turn_queued", "turn_id": "later", "prompt": "next"}));
    rig.jobs();
    rig.keys("\x1b");
    assert_eq!(rig.jobs(), [Job::Cancel("s".into(), "t".into())]);
}

#[test]
fn a_queued_prompt_stays_in_view_until_the_daemon_has_dropped_it() {
    let mut rig = Rig::on_session("running");
    rig.event(json!({"type": "turn_started"}));
    rig.event(json!({"type": "turn_queued", "turn_id": "later", "prompt": "tidy up"}));
    rig.jobs();
    rig.keys("\x1b[A");
    assert_eq!(rig.jobs(), [Job::Withdraw("s".into(), "later".into(), "tidy up".to_owned())]);
    assert_has(&rig.screen(), &["tidy up"]);
}
