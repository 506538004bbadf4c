//! An outside agent with its part of the executor. It asks, works, dies and is unloaded at any step.

use std::collections::{BTreeMap, BTreeSet};

use sayso_core::api::Problem;
use sayso_core::id::{RunId, ToolCallId};
use sayso_core::outside::{Call, Ending, Frame, News, Reply, RunRef};
use sayso_core::protocol::{CallRef, FromExecutor};
use sayso_core::session::{Effect, State};
use sayso_core::tool::{Outcome, ToolResult};
use serde_json::json;

use crate::checks;
use crate::world::World;

#[derive(Clone, Debug)]
pub enum AgentOrder {
    Prompt { owed: Vec<Call> },
    Join,
    Reply(ToolCallId, Reply),
    Interrupt,
    Stop,
    Ack { frame: u64, is_over: bool },
}

#[derive(Default)]
pub struct Agent {
    runs: BTreeMap<RunId, Run>,
    forgotten: BTreeSet<RunId>,
}

#[derive(Default)]
struct Run {
    frames: Vec<Frame>,
    committed: usize,
    is_in_flight: bool,
    is_unheard: bool,
    owed: Vec<Call>,
    asking: Vec<Call>,
    working: Vec<ToolCallId>,
    must_end: bool,
}

impl Run {
    fn has_ended(&self) -> bool {
        matches!(self.frames.last(), Some(Frame::Ended(_)))
    }

    fn finish(&mut self, tool_call_id: ToolCallId, outcome: Outcome) {
        self.frames.push(Frame::Finished { tool_call_id, result: ToolResult::new(outcome, "") });
    }

    /// Its requests stay open.
    fn cut(&mut self, ending: Ending) {
        if !self.has_ended() {
            std::mem::take(&mut self.working).into_iter().for_each(|id| self.finish(id, Outcome::Unknown));
            self.asking.clear();
            self.frames.push(Frame::Ended(ending));
        }
    }

    fn stop(&mut self) {
        self.must_end = true;
        std::mem::take(&mut self.asking)
            .into_iter()
            .for_each(|call| self.finish(call.tool_call_id, Outcome::Cancelled));
    }
}

impl Agent {
    pub fn is_idle(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn attach(&mut self) {
        self.runs.values_mut().for_each(|run| (run.is_in_flight, run.is_unheard) = (false, true));
    }

    /// Gives the calls that were under way.
    pub fn hand_over(&mut self) -> Vec<ToolCallId> {
        let working = self.runs.values().flat_map(|run| run.working.clone()).collect();
        self.runs.values_mut().for_each(|run| run.cut(Ending::Lost));
        working
    }
}

/// What a node sends for an effect, if the run's own incarnation is attached.
pub fn order_for(effect: &Effect, state: &State) -> Option<AgentOrder> {
    let run = state.outside.run.as_ref()?;
    let owed = state.owed_calls().map(|it| Call {
        tool_call_id: it.id.clone(),
        tool: it.name.clone(),
        input: (*it.input).clone(),
    });
    Some(match effect {
        Effect::Converse(_) if run.heard == 0 => AgentOrder::Prompt { owed: owed.collect() },
        Effect::Converse(_) => AgentOrder::Join,
        Effect::Reply(_, id) => AgentOrder::Reply(id.clone(), run.reply(id)?.clone()),
        Effect::Interrupt(_) => AgentOrder::Interrupt,
        _ => AgentOrder::Stop,
    })
}

impl World {
    pub fn agent_obeys(&mut self, run_id: RunId, order: AgentOrder) {
        let agent = &mut self.executor.agent;
        match (agent.runs.get_mut(&run_id), order) {
            (None, AgentOrder::Prompt { owed }) if !agent.forgotten.contains(&run_id) => {
                let frames = vec![Frame::Opened { agent_session: "its own".to_owned() }];
                agent.runs.insert(run_id, Run { frames, owed, ..Run::default() });
            }
            (None, AgentOrder::Prompt { .. } | AgentOrder::Join | AgentOrder::Stop) => {
                agent.forgotten.insert(run_id.clone());
                let run = RunRef { session_id: self.root.clone(), run_id };
                self.executor.say(FromExecutor::Agent { run, news: News::Forgotten });
            }
            (Some(run), AgentOrder::Ack { frame, is_over }) => {
                run.is_in_flight &= frame as usize <= run.committed;
                run.committed = run.committed.max(frame as usize);
                if is_over || (run.has_ended() && run.committed == run.frames.len()) {
                    agent.runs.remove(&run_id);
                    agent.forgotten.insert(run_id);
                }
            }
            (Some(run), AgentOrder::Reply(id, reply)) => {
                let Some(call) = run.asking.extract_if(.., |call| call.tool_call_id == id).next() else { return };
                run.frames.push(Frame::Replied(id.clone()));
                if reply == Reply::Allow && call.tool == "shell" {
                    run.working.push(id.clone());
                    *self.executor.runs.entry(id.clone()).or_default() += 1;
                    checks::calls::may_run(self, &CallRef { session_id: self.root.clone(), tool_call_id: id });
                }
            }
            (Some(run), AgentOrder::Interrupt) => run.must_end = true,
            (Some(run), AgentOrder::Stop) => run.stop(),
            (_, _) => {}
        }
    }

    pub fn agent_dies(&mut self) {
        for run in self.executor.agent.runs.values_mut() {
            self.executor.killed.extend(run.working.iter().cloned());
            let is_parked = !run.asking.is_empty() && run.working.is_empty() && self.chance.percent(50);
            run.cut(if is_parked {
                Ending::Unloaded
            } else {
                Ending::Failed { problem: Problem::new("died", "it died") }
            });
        }
    }

    pub fn agent_steps(&mut self) -> bool {
        let (chance, runs) = (&mut self.chance, &mut self.executor.agent.runs);
        let can_step = |run: &&mut Run| !run.has_ended() && (run.asking.is_empty() || !run.working.is_empty());
        let Some(run) = runs.values_mut().find(can_step) else { return false };
        if let Some(id) = run.working.pop() {
            run.finish(id, Outcome::Ok);
        } else if run.must_end || chance.percent(20) {
            run.frames.push(Frame::Ended(Ending::Done));
        } else if !run.owed.is_empty() && chance.percent(80) {
            let call = run.owed.remove(0);
            run.frames.push(Frame::Asks(call.clone()));
            run.asking.push(call);
            self.count("an agent made an approved call again");
        } else {
            for _ in 0..=chance.below(2) {
                let (tool, input) = match chance.below(8) {
                    0 => ("read_file", json!({"path": "inside"})),
                    1 => ("ask_user", json!({"questions": [{"question": "Which?"}]})),
                    2 => ("propose_plan", json!({"plan": "this"})),
                    _ => ("shell", json!({"command": "make"})),
                };
                let call = Call { tool_call_id: chance.ids().fresh(), tool: tool.to_owned(), input };
                if tool == "read_file" {
                    run.frames.extend([Frame::Announced(call.clone()), Frame::Runs(call.tool_call_id.clone())]);
                    run.working.push(call.tool_call_id);
                } else {
                    run.frames.push(Frame::Asks(call.clone()));
                    run.asking.push(call);
                }
            }
        }
        true
    }

    /// One batch of a run is on its way at a time.
    pub fn agent_reports(&mut self) -> bool {
        let is_due = |run: &Run| !run.is_in_flight && (run.committed < run.frames.len() || run.is_unheard);
        let due = self.executor.agent.runs.iter_mut().find(|(_, run)| is_due(run));
        let (Some((run_id, run)), Some(link)) = (due, &mut self.executor.link) else { return false };
        (run.is_in_flight, run.is_unheard) = (run.committed < run.frames.len(), false);
        let frames = run.frames[run.committed..].iter().take(1 + self.chance.below(6)).cloned().collect();
        let news = News::Frames { first: run.committed as u64 + 1, frames };
        link.news.push_back(FromExecutor::Agent {
            run: RunRef { session_id: self.root.clone(), run_id: run_id.clone() },
            news,
        });
        true
    }
}
