//! Turns a run's frames into events. Their number is committed with those, so a frame that comes twice counts once.

use super::{Commit, WITHDRAWN};
use crate::api::{ContextUse, Problem, WaitingFor};
use crate::event::Event;
use crate::id::{MessageId, RunId, ToolCallId};
use crate::interaction::{DeciderKind, InteractionStatus};
use crate::message::{Block, Extra, Usage};
use crate::nesting::is_too_deep;
use crate::outside::{self, Ending, Frame};
use crate::session::turn::Phase;
use crate::tool::{Outcome, ToolResult};

/// More than an executor lets an agent have, so only a broken executor meets it.
const MAX_OPEN_CALLS: usize = 2000;
/// A larger figure for one message is taken for unknown, so that no sum of them can overflow.
const MAX_COST_USD: f64 = 1e6;
const ANOTHER_CALL: &str = "It did not run: the agent asked for something else in its place.";

/// What a batch leaves for its `AgentHeard`.
#[derive(Default)]
struct Gist {
    agent_session: Option<String>,
    asking: Vec<ToolCallId>,
    fill: Option<ContextUse>,
    changes: Vec<ToolCallId>,
    ending: Option<Ending>,
}

impl Commit<'_> {
    pub(in super::super) fn hear_agent(&mut self, run_id: &RunId, first: u64, frames: Vec<Frame>) {
        let Some(run) = self.state.outside.run.as_ref().filter(|run| run.id == *run_id) else { return };
        // Frames that were acknowledged are missing here, so this log is older than the one that took them.
        let Some(known) = (run.heard + 1).checked_sub(first) else { return self.lose_run(run_id) };
        let mut gist = Gist { asking: run.asking.iter().map(|asking| asking.id.clone()).collect(), ..Gist::default() };
        let (before, mut frame) = (run.heard, run.heard);
        for next in frames.into_iter().skip(known as usize) {
            if gist.ending.is_none() {
                frame += 1;
                self.hear_frame(next, &mut gist);
            }
        }
        let Gist { agent_session, asking, fill, changes, ending } = gist;
        if frame > before {
            self.emit(Event::AgentHeard { frame, agent_session, asking, fill, changes });
            if self.state.waiting().is_some_and(|waiting| waiting.waiting_for == WaitingFor::Capacity) {
                self.wait(None);
            }
        }
        if let Some((by, _)) = self.state.turn.as_ref().and_then(|turn| turn.cancelling.clone()) {
            self.cancel_unstarted(super::super::cancel::NEVER_STARTED, &by);
        }
        if let Some(ending) = ending {
            self.end_run(ending);
        }
    }

    /// The daemon could not even send the run.
    pub(in super::super) fn fail_run(&mut self, run_id: &RunId, problem: Problem) {
        if self.state.outside.run.as_ref().is_some_and(|run| run.id == *run_id && run.heard == 0) {
            self.end_run(Ending::Failed { problem });
        }
    }

    fn hear_frame(&mut self, frame: Frame, gist: &mut Gist) {
        match frame {
            Frame::Opened { agent_session } => {
                gist.agent_session = Some(agent_session).filter(|new| self.state.outside.session.as_ref() != Some(new));
            }
            Frame::Said { message_id, text, thinking, usage } => self.agent_says(message_id, text, thinking, usage),
            Frame::Todos(todos) => self.emit(Event::TodosChanged { todos }),
            Frame::Fill(fill) => gist.fill = Some(fill),
            Frame::Changes(id) => gist.changes.push(id),
            Frame::Announced(call) => self.announce(call),
            Frame::Asks(call) => {
                gist.asking.retain(|id| *id != call.tool_call_id);
                gist.asking.push(call.tool_call_id.clone());
                self.take_request(call);
            }
            Frame::Replied(id) => gist.asking.retain(|asked| *asked != id),
            Frame::Runs(id) => {
                if self.state.call(&id).is_some_and(|call| call.phase == Phase::Announced) && !gist.asking.contains(&id)
                {
                    self.start_unasked(&id);
                }
            }
            Frame::Finished { tool_call_id, result } => {
                let was_asking = gist.asking.extract_if(.., |id| *id == tool_call_id).count() > 0;
                self.take_result(&tool_call_id, result, was_asking);
            }
            Frame::Warning(problem) => self.warn(problem.code.clone(), super::told(problem)),
            Frame::Ended(ending) => gist.ending = Some(ending),
        }
    }

    fn agent_says(&mut self, message_id: MessageId, text: String, thinking: String, usage: Usage) {
        let usage = Usage { cost_usd: usage.cost_usd.filter(|usd| (0.0..=MAX_COST_USD).contains(usd)), ..usage };
        let thinking = (!thinking.is_empty()).then(|| Block::Thinking { text: thinking, extra: Extra::new() });
        let blocks = thinking.into_iter().chain((!text.is_empty()).then(|| Block::text(text))).collect();
        let model = format!("{}/{}", self.state.origin.agent_name(), self.state.options.model);
        self.emit(Event::AssistantMessage { message_id, model, blocks, usage });
    }

    fn announce(&mut self, outside::Call { tool_call_id, tool, input }: outside::Call) {
        if self.state.call(&tool_call_id).is_none() && self.state.calls().len() < MAX_OPEN_CALLS {
            let input = if is_too_deep(&input) { input.to_string().into() } else { input };
            self.emit(Event::ToolCall { tool_call_id, tool, input });
        }
    }

    /// A request under the id of an open call gets that call's answer only if it is the very same.
    fn take_request(&mut self, asked: outside::Call) {
        match self.state.call(&asked.tool_call_id).cloned() {
            None => self.announce(asked),
            Some(call) if asked.is_same_as(&call.name, &call.input) => {}
            Some(call) => self.drop_call(&call, ANOTHER_CALL, DeciderKind::System),
        }
    }

    fn take_result(&mut self, id: &ToolCallId, result: ToolResult, was_asking: bool) {
        let Some(mut call) = self.state.call(id).cloned() else { return };
        if result.outcome == Outcome::Cancelled {
            return self.drop_call(&call, if was_asking { WITHDRAWN } else { &result.output }, DeciderKind::Agent);
        }
        // It did not wait for the answer, so the decision was its own.
        if call.launch().is_none() {
            self.withdraw(&call, InteractionStatus::Cancelled, &DeciderKind::Agent.into());
            call.phase = Phase::Announced;
        }
        self.finish_agents_call(&call, result);
    }
}
