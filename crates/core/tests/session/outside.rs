//! An outside agent's session: an answer is spent once and on the same request only, whatever dies and whenever.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use sayso_core::api::{Problem, TurnStatus, Waiting, WaitingFor};
use sayso_core::event::{Event, Record};
use sayso_core::id::{RunId, ToolCallId};
use sayso_core::message::Usage;
use sayso_core::outside::{Call, Ending, Frame, Reply};
use sayso_core::session::{Effect, Input, Life, Said, deadline, wanted};
use sayso_core::tool::{Outcome, ToolResult};
use serde_json::json;

use crate::any_order::{check_log, replay};
use crate::machine::{Machine, answer_input, inspection_input, person};

fn command(id: &str, command: &str) -> Call {
    Call { tool_call_id: id.into(), tool: "shell".to_owned(), input: json!({"command": command}) }
}

fn died() -> Frame {
    Frame::Ended(Ending::Failed { problem: Problem::new("agent_failed", "it died") })
}

fn finished(tool_call_id: ToolCallId, outcome: Outcome) -> Frame {
    Frame::Finished { tool_call_id, result: ToolResult::new(outcome, "") }
}

impl Machine {
    fn hear(&mut self, frames: Vec<Frame>) {
        let run = self.state.outside.run.as_ref().unwrap();
        self.feed(Input::AgentHeard { run_id: run.id.clone(), first: run.heard + 1, frames }).unwrap();
        self.inspect_all();
    }

    /// Its agent has asked about `make`, as the call `a`.
    fn asked_by_agent() -> Self {
        let mut machine = Self::of_agent(Some("other"), None);
        machine.hear(vec![Frame::Opened { agent_session: "theirs".to_owned() }, Frame::Asks(command("a", "make"))]);
        machine
    }

    fn reply_to(&self, id: &str) -> Option<&Reply> {
        self.state.outside.run.as_ref()?.reply(&id.into())
    }

    fn count(&self, is_meant: fn(&Event) -> bool) -> usize {
        self.log.iter().filter(|record| is_meant(&record.event)).count()
    }
}

#[test]
fn an_approval_that_was_unspent_at_a_backup_is_not_spent_after_its_restore() {
    let mut machine = Machine::asked_by_agent();
    machine.hear(vec![Frame::Ended(Ending::Unloaded)]);
    machine.answer(true).unwrap();
    assert_eq!(machine.state.owed_calls().count(), 1);
    let (to_seq, at) = (machine.state.seq, machine.now);
    machine.state.apply(&Record { seq: to_seq + 1, at, turn_id: None, event: Event::Reset { to_seq } });
    machine.set_executor(Some("restored"));
    assert_eq!((machine.state.owed_calls().count(), machine.outcomes()), (0, vec![Outcome::Unknown]));
}

#[test]
fn a_cost_that_no_message_can_have_is_not_stored() {
    let mut machine = Machine::asked_by_agent();
    let usage = Usage { cost_usd: Some(1e308), ..Usage::default() };
    machine.hear(vec![Frame::Said { message_id: "m".into(), text: "hi".to_owned(), thinking: String::new(), usage }]);
    assert_eq!(machine.state.spent_usd(), 0.0);
}

#[test]
fn an_agent_that_is_at_work_does_not_wait_for_capacity() {
    let mut machine = Machine::of_agent(Some("other"), None);
    let waiting = Some(Waiting { waiting_for: WaitingFor::Capacity, code: String::new(), message: String::new() });
    let held_back = Input::Capacity { turn_id: machine.state.turn_id().unwrap().clone(), waiting };
    machine.feed(held_back.clone()).unwrap();
    assert!(machine.state.waiting().is_some());
    machine.hear(vec![Frame::Opened { agent_session: "theirs".to_owned() }]);
    machine.feed(held_back).unwrap();
    assert_eq!(machine.state.waiting(), None);
}

#[test]
fn a_session_whose_agent_waits_for_a_person_wants_nothing_loaded_or_not() {
    let mut machine = Machine::asked_by_agent();
    assert_eq!((wanted(&machine.state), deadline(&machine.state)), (vec![], None));
    machine.hear(vec![Frame::Ended(Ending::Unloaded)]);
    assert_eq!((wanted(&machine.state), machine.state.pending().count()), (vec![], 1));
}

#[test]
fn an_approval_that_crosses_an_unloading_is_kept_for_the_retry() {
    let mut machine = Machine::asked_by_agent();
    machine.answer(true).unwrap();
    machine.inspect_all();
    assert_eq!(machine.reply_to("a"), Some(&Reply::Allow));
    machine.hear(vec![Frame::Ended(Ending::Unloaded)]);
    assert_eq!(machine.state.owed_calls().count(), 1);
    machine.hear(vec![Frame::Asks(command("a", "make"))]);
    assert_eq!(machine.reply_to("a"), Some(&Reply::Allow));
    assert_eq!(machine.count(|event| matches!(event, Event::ToolStarted { .. })), 1);
}

#[test]
fn an_approved_calls_id_does_not_carry_another_command() {
    let mut machine = Machine::asked_by_agent();
    machine.hear(vec![died()]);
    machine.answer(true).unwrap();
    machine.hear(vec![Frame::Asks(command("a", "make uninstall"))]);
    assert_eq!((machine.reply_to("a"), machine.outcomes()), (Some(&Reply::Refuse), vec![Outcome::Cancelled]));
}

#[test]
fn an_answer_waits_for_an_executor_that_is_away() {
    let mut machine = Machine::asked_by_agent();
    machine.hear(vec![died()]);
    machine.set_executor(None);
    machine.answer(true).unwrap();
    assert!(machine.state.session().waiting_for.is_some() && wanted(&machine.state) == [Effect::AwaitExecutor]);
    machine.set_executor(Some("second"));
    assert!(matches!(wanted(&machine.state)[..], [Effect::Converse(_)]));
}

#[test]
fn a_prompt_that_may_never_have_arrived_is_sent_again_but_not_for_ever() {
    let mut machine = Machine::of_agent(Some("other"), None);
    let first = machine.state.outside.run.clone().unwrap();
    machine.set_executor(Some("second"));
    assert!(machine.state.outside.run.as_ref().unwrap().prompt.starts_with(&first.prompt));
    machine.set_executor(Some("third"));
    machine.set_executor(Some("fourth"));
    assert!(matches!(machine.log.last().unwrap().event, Event::TurnEnded { status: TurnStatus::Error, .. }));
}

/// An executor and its agent, which keep to the protocol and do anything within it.
#[derive(Default)]
struct Far {
    run: Option<RunId>,
    frames: Vec<Frame>,
    owed: Vec<Call>,
    asking: Vec<ToolCallId>,
    running: Vec<ToolCallId>,
    made: HashMap<ToolCallId, Call>,
    allowed: HashSet<ToolCallId>,
    sent: Vec<Input>,
}

impl Far {
    fn is_live(&self) -> bool {
        self.run.is_some() && !matches!(self.frames.last(), Some(Frame::Ended(_)))
    }

    fn serve(&mut self, machine: &mut Machine, effect: Effect) {
        match effect {
            Effect::Inspect(id) => machine.feed(inspection_input(&machine.state, id)).unwrap(),
            Effect::StopBackground => machine.feed(Input::BackgroundStopped).unwrap(),
            Effect::Converse(id) if self.run.as_ref() != Some(&id) => {
                self.owed = machine.state.owed_calls().map(|call| self.made[&call.id].clone()).collect();
                (self.run, self.frames) = (Some(id), vec![Frame::Opened { agent_session: "theirs".to_owned() }]);
                (self.asking, self.running) = Default::default();
            }
            Effect::Reply(run, id) if self.run == Some(run.clone()) && self.is_live() && self.asking.contains(&id) => {
                self.asking.retain(|asked| *asked != id);
                self.frames.push(Frame::Replied(id.clone()));
                let reply = machine.state.outside.run.as_ref().unwrap().reply(&id);
                if reply == Some(&Reply::Allow) && self.made[&id].tool != "propose_plan" {
                    assert!(self.allowed.insert(id.clone()), "one answer let a call run twice");
                    self.running.push(id);
                }
            }
            Effect::Interrupt(_) | Effect::StopRun(_) => self.end(Ending::Done),
            _ => {}
        }
    }

    fn call(&mut self, choice: u8) {
        let (tool, input) = match choice % 6 {
            0 => ("ask_user", json!({"questions": [{"question": "Which?"}]})),
            1 => ("propose_plan", json!({"plan": "this"})),
            2 => ("agent__other", json!({"title": "Other"})),
            _ => ("shell", json!({"command": "make"})),
        };
        let fresh = Call { tool_call_id: self.made.len().to_string().into(), tool: tool.to_owned(), input };
        let is_asked = !choice.is_multiple_of(5);
        let call = self.owed.pop_if(|_| is_asked).unwrap_or(fresh);
        self.made.insert(call.tool_call_id.clone(), call.clone());
        if is_asked { &mut self.asking } else { &mut self.running }.push(call.tool_call_id.clone());
        self.frames.push(if is_asked { Frame::Asks(call) } else { Frame::Announced(call) });
    }

    fn end(&mut self, ending: Ending) {
        if self.is_live() {
            self.frames.extend(self.running.drain(..).map(|id| finished(id, Outcome::Unknown)));
            self.frames.push(Frame::Ended(ending));
        }
    }

    /// From any frame that is not yet known to be committed, to any later one.
    fn deliver(&mut self, machine: &mut Machine, choice: u8) {
        let Some(run) = machine.state.outside.run.as_ref().filter(|run| self.run.as_ref() == Some(&run.id)) else {
            return;
        };
        let from = (run.heard as usize).saturating_sub(usize::from(choice % 3));
        let frames = self.frames[from..].iter().take(1 + usize::from(choice % 7)).cloned().collect();
        self.sent.push(Input::AgentHeard { run_id: run.id.clone(), first: from as u64 + 1, frames });
        machine.feed(self.sent[self.sent.len() - 1].clone()).unwrap();
    }

    fn act(&mut self, machine: &mut Machine, action: u8, choice: u8) {
        let pick = |count: usize| usize::from(choice) % count.max(1);
        let input = match action {
            0..=7 => {
                let effects = wanted(&machine.state);
                return effects
                    .get(pick(effects.len()))
                    .into_iter()
                    .for_each(|effect| self.serve(machine, effect.clone()));
            }
            8..=13 => return self.deliver(machine, choice),
            14..=16 if self.is_live() => return self.call(choice),
            17 if self.is_live() => return self.frames.extend(self.running.pop().map(|id| finished(id, Outcome::Ok))),
            18 => {
                let failed = Ending::Failed { problem: Problem::new("agent_failed", "it died") };
                return self.end([Ending::Done, Ending::Unloaded, Ending::Lost, failed][pick(4)].clone());
            }
            19..=22 => answer_input(&machine.state, !choice.is_multiple_of(4)),
            23 => self.sent.get(pick(self.sent.len())).cloned(),
            24 if choice < 60 => Some(Input::Cancel { turn_id: None, by: person() }),
            24 if choice < 120 => Some(Input::Steer { said: Said::text("rather"), by: person() }),
            24 => return machine.prompt(),
            25 if choice < 128 => return machine.pass(Duration::from_secs(u64::from(choice % 40))),
            25 => {
                self.run = None;
                return machine.set_executor(Some(&format!("after {}", machine.log.len())));
            }
            _ => None,
        };
        input.into_iter().for_each(|input| drop(machine.feed(input)));
    }
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_promises_hold_for_an_outside_agent(actions in prop::collection::vec((0..26_u8, any::<u8>()), 0..250)) {
        let (mut machine, mut far) = (Machine::of_agent(Some("other"), Some(60)), Far::default());
        for (action, choice) in actions {
            far.act(&mut machine, action, choice);
            let is_stuck = wanted(&machine.state).is_empty() && machine.state.pending().next().is_none();
            prop_assert!(machine.state.turn_id().is_none() || !is_stuck, "the turn waits for nothing");
        }
        machine.feed(Input::Close { by: person() }).unwrap();
        machine.pass(Duration::from_secs(60));
        prop_assert_eq!(machine.state.life, Life::Closed);
        prop_assert_eq!(&replay(&machine.state.session_id, &machine.log), &machine.state);
        check_log(&machine.log);
        for record in &machine.log {
            if let Event::ToolResult { tool_call_id, result, .. } = &record.event {
                let says_it_never_ran = matches!(result.outcome, Outcome::Cancelled | Outcome::Denied);
                prop_assert!(!says_it_never_ran || !far.allowed.contains(tool_call_id), "{record:?}");
            }
        }
    }
}
