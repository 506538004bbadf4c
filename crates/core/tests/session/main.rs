//! The session machine on a fake clock, with no daemon around it.

mod any_order;
mod machine;
mod outside;

use std::time::Duration;

use machine::{Machine, call, shell};
use sayso_core::api::{SessionPatch, TurnStatus};
use sayso_core::event::Event;
use sayso_core::message::{Block, Message, Stop};
use sayso_core::session::{Effect, Input, Life, Refusal, deadline, wanted};
use sayso_core::tool::Outcome;
use serde_json::json;

#[test]
fn a_clean_up_does_not_close_a_session_that_was_prompted_since_it_looked() {
    let mut machine = Machine::prompted(None);
    machine.cancel();
    let seen_seq = machine.state.seq;
    machine.prompt();
    assert_eq!(machine.feed(Input::CloseUnused { seen_seq }), Err(Refusal::Busy));
    machine.cancel();
    machine.feed(Input::CloseUnused { seen_seq: machine.state.seq }).unwrap();
    assert_eq!(machine.state.life, Life::Closed);
}

#[test]
fn a_week_of_silence_is_no_answer() {
    let mut machine = Machine::asking(None);
    let before = machine.log.len();
    machine.pass(Duration::from_secs(7 * 24 * 3600));
    assert_eq!((machine.log.len(), machine.state.pending().count()), (before, 1));
    assert_eq!((wanted(&machine.state), deadline(&machine.state)), (vec![], None));
}

#[test]
fn an_answer_after_the_deadline_loses_even_before_any_timer_has_fired() {
    let mut machine = Machine::asking(Some(60));
    machine.now = machine.now.plus(Duration::from_secs(60));
    assert_eq!(machine.answer(true), Err(Refusal::NotPending));
}

#[test]
fn a_started_command_is_sent_again_only_to_its_own_incarnation() {
    let mut machine = Machine::running();
    machine.set_executor(None);
    assert!(machine.state.session().waiting_for.is_some());
    machine.set_executor(Some("first"));
    assert!(matches!(wanted(&machine.state)[..], [Effect::Run(_)]));
    machine.set_executor(Some("second"));
    assert_eq!(machine.outcomes(), [Outcome::Unknown]);
    assert!(matches!(wanted(&machine.state)[..], [Effect::AskModel(_)]));
}

#[test]
fn a_read_simply_runs_again_on_a_new_incarnation() {
    let mut machine = Machine::prompted(None);
    machine.reply(vec![call("read_file", json!({"path": "a"}))], Stop::Done);
    machine.inspect_all();
    machine.set_executor(Some("second"));
    assert!(matches!(wanted(&machine.state)[..], [Effect::Run(_)]));
}

#[test]
fn a_cancel_does_not_wait_for_ever_on_a_frozen_executor() {
    let mut machine = Machine::running();
    machine.cancel();
    assert!(matches!(wanted(&machine.state)[..], [Effect::Stop(_)]));
    machine.pass(deadline(&machine.state).unwrap().since(machine.now));
    assert_eq!(machine.outcomes(), [Outcome::Unknown]);
    assert!(matches!(machine.log.last().unwrap().event, Event::TurnEnded { status: TurnStatus::Cancelled, .. }));
}

#[test]
fn plan_mode_that_comes_on_during_a_request_is_told_only_after_its_reply() {
    let mut machine = Machine::prompted(None);
    let sent = machine.context();
    machine.feed(Input::Update(SessionPatch { plan_mode: Some(true), ..SessionPatch::default() })).unwrap();
    assert_eq!(machine.context(), sent);
    machine.reply(vec![shell()], Stop::Done);
    machine.inspect_all();
    assert_eq!(machine.outcomes(), [Outcome::Denied]);
    assert!(
        matches!(machine.context().messages.last(), Some(Message::User { text, .. }) if text.contains("Plan mode is on"))
    );
}

#[test]
fn a_reply_that_was_cut_off_runs_not_even_its_whole_calls() {
    let mut machine = Machine::prompted(None);
    machine.reply(vec![Block::text("so"), shell(), call("shell", json!("{\"comm"))], Stop::Length);
    assert!(machine.state.calls().is_empty());
    assert!(matches!(wanted(&machine.state)[..], [Effect::AskModel(_)]));
}
