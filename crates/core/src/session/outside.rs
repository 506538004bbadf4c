//! Where an outside agent stands, and how events move it. The agent keeps its own conversation, so this holds only
//! what it has yet to hear and what it waits for.

use std::sync::Arc;

use super::decide::Said;
use super::state::{Background, State};
use super::turn::{Call, Phase};
use super::wanted::Effect;
use crate::api::ContextUse;
use crate::event::{Event, Record};
use crate::id::{Incarnation, RunId, ToolCallId};
use crate::interaction::{DeciderKind, Interaction, InteractionKind, InteractionStatus};
use crate::outside::{Ending, Reply};

/// Notes pile up only while no turn runs, and the newest say the most.
const MAX_UNTOLD_NOTES: usize = 100;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outside {
    /// The agent's own name for the session.
    pub session: Option<String>,
    pub run: Option<Run>,
    pub(super) fill: Option<ContextUse>,
    pub(super) untold: Vec<Words>,
    /// How the turn's last run ended, until the next begins.
    pub(super) ending: Option<Ending>,
    pub(super) runs_in_turn: u32,
    /// How many runs in a row have failed or been lost, with no person's answer between them.
    pub(super) mishaps: u32,
}

/// One prompt to the agent, up to its reply.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub id: RunId,
    /// Only this incarnation may ever start it.
    pub incarnation: Incarnation,
    pub prompt: Vec<Words>,
    /// The number of the last frame that is in the log.
    pub heard: u64,
    pub(super) asking: Vec<Asking>,
}

/// A call that the agent waits to hear about.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Asking {
    pub id: ToolCallId,
    reply: Option<Reply>,
    /// A question or a plan that is settled. If the agent never gets the reply, the next one is told.
    pub settled: Option<Arc<Interaction>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Words {
    User(Arc<Said>),
    Note(Arc<str>),
}

impl Run {
    pub fn reply(&self, id: &ToolCallId) -> Option<&Reply> {
        self.asking(id)?.reply.as_ref()
    }

    fn asking(&self, id: &ToolCallId) -> Option<&Asking> {
        self.asking.iter().find(|asking| asking.id == *id)
    }
}

impl State {
    pub fn is_outside(&self) -> bool {
        self.origin.agent.is_some()
    }

    /// Whether a live agent waits to hear about this call.
    pub(super) fn is_awaited(&self, id: &ToolCallId) -> bool {
        self.outside.run.as_ref().is_some_and(|run| run.asking(id).is_some())
    }

    /// The calls that were allowed for an agent that was gone before it heard.
    pub fn owed_calls(&self) -> impl Iterator<Item = &Call> {
        let is_allowed = |call: &Call| matches!(call.phase, Phase::Approved { .. } | Phase::Started(_));
        self.calls().iter().filter(move |call| is_allowed(call) && !self.is_awaited(&call.id))
    }

    /// After the turn has taken the record.
    pub(super) fn apply_outside(&mut self, record: &Record) {
        let outside = &mut self.outside;
        match &record.event {
            Event::TurnStarted => (outside.ending, outside.runs_in_turn, outside.mishaps) = (None, 0, 0),
            // What the user wanted of a turn ends with it. What became of its calls stays true.
            Event::TurnEnded { .. } if self.turn.is_none() => {
                outside.untold.retain(|words| matches!(words, Words::Note(_)));
                outside.untold.drain(..outside.untold.len().saturating_sub(MAX_UNTOLD_NOTES));
            }
            Event::UserMessage { text, images, .. } => {
                outside.untold.push(Words::User(Arc::new(Said { text: text.clone(), images: images.clone() })));
            }
            Event::Note { text, .. } => outside.untold.push(Words::Note(text.as_str().into())),
            Event::AgentPrompted { run_id, incarnation } => {
                let (id, incarnation, prompt) =
                    (run_id.clone(), incarnation.clone(), std::mem::take(&mut outside.untold));
                outside.run = Some(Run { id, incarnation, prompt, heard: 0, asking: Vec::new() });
                outside.ending = None;
                outside.runs_in_turn += 1;
                self.background = Background::MayRun;
            }
            Event::AgentHeard { frame, agent_session, asking, fill, .. } => {
                outside.session = agent_session.clone().or(outside.session.take());
                outside.fill = fill.or(outside.fill);
                self.hear_agent(*frame, asking);
            }
            Event::AgentStopped { ending } => outside.stop(ending),
            Event::ToolCall { .. } => {
                if let Some(call) = self.turn.as_mut().and_then(|turn| turn.calls.last_mut()) {
                    call.phase = Phase::Announced;
                }
            }
            Event::InteractionResolved { interaction, .. } => outside.resolve(interaction),
            Event::ToolStarted { tool_call_id, .. } => outside.set_reply(tool_call_id, Reply::Allow, None),
            Event::ToolResult { tool_call_id, .. } => outside.set_reply(tool_call_id, Reply::Refuse, None),
            _ => {}
        }
    }

    fn hear_agent(&mut self, frame: u64, asking: &[ToolCallId]) {
        let (Some(run), Some(turn)) = (&mut self.outside.run, &mut self.turn) else { return };
        let mut with_reply = |id: &ToolCallId| {
            let reply = match turn.calls.iter_mut().find(|call| call.id == *id).map(|call| &mut call.phase) {
                Some(phase @ Phase::Announced) => {
                    *phase = Phase::Proposed;
                    None
                }
                Some(Phase::Started(_)) => Some(Reply::Allow),
                Some(_) => None,
                None => Some(Reply::Refuse),
            };
            run.asking(id).cloned().unwrap_or(Asking { id: id.clone(), reply, settled: None })
        };
        run.asking = asking.iter().map(&mut with_reply).collect();
        run.heard = frame;
    }

    /// Nothing while the agent only waits for a person: its executor speaks up by itself.
    pub(super) fn wanted_of_agent(&self) -> Vec<Effect> {
        let Some(turn) = &self.turn else { return Vec::new() };
        let run = self.outside.run.as_ref();
        if turn.cancelling.is_some() {
            return run.map(|run| Effect::StopRun(run.id.clone())).into_iter().collect();
        }
        let is_due = |call: &&Call| match call.phase {
            Phase::Proposed => true,
            Phase::Approved { .. } => self.is_awaited(&call.id),
            Phase::Announced | Phase::Asking { .. } | Phase::Started(_) | Phase::Delegated(_) => false,
        };
        let due = turn.calls.iter().filter(is_due).filter(|call| call.action().is_some());
        let mut effects: Vec<Effect> = due.map(|call| Effect::Inspect(call.id.clone())).collect();
        let is_parked = self.pending().next().is_some();
        let Some(run) = run else {
            effects.extend((!is_parked && effects.is_empty()).then_some(Effect::AwaitExecutor));
            return effects;
        };
        if !is_parked || turn.calls.iter().any(|call| call.launch().is_some()) {
            effects.push(Effect::Converse(run.id.clone()));
        }
        let replied = run.asking.iter().filter(|asking| asking.reply.is_some());
        effects.extend(replied.map(|asking| Effect::Reply(run.id.clone(), asking.id.clone())));
        if !is_parked && run.heard > 0 && !self.outside.untold.is_empty() {
            effects.push(Effect::Interrupt(run.id.clone()));
        }
        effects
    }
}

impl Outside {
    /// Whether the agent is known to have its prompt, and so cannot be held back any more.
    pub fn is_under_way(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.heard > 0)
    }

    /// The first reply stands: the result that follows an answer is no refusal.
    fn set_reply(&mut self, id: &ToolCallId, reply: Reply, settled: Option<&Interaction>) {
        let mut all = self.run.iter_mut().flat_map(|run| &mut run.asking);
        if let Some(asking) = all.find(|asking| asking.id == *id && asking.reply.is_none()) {
            (asking.reply, asking.settled) = (Some(reply), settled.cloned().map(Arc::new));
        }
    }

    fn resolve(&mut self, interaction: &Interaction) {
        if interaction.resolved_by.as_ref().is_some_and(|by| by.kind == DeciderKind::Person) {
            self.mishaps = 0;
        }
        let answers = interaction.response.as_ref().and_then(|answer| answer.answers.clone());
        let reply = match (interaction.request.kind(), interaction.status) {
            (InteractionKind::Question, InteractionStatus::Answered) => answers.map(Reply::Answers),
            (InteractionKind::PlanApproval, InteractionStatus::Approved) => Some(Reply::Allow),
            _ => None,
        };
        if let Some((id, reply)) = interaction.tool_call_id.as_ref().zip(reply) {
            self.set_reply(id, reply, Some(interaction));
        }
    }

    fn stop(&mut self, ending: &Ending) {
        let Some(run) = self.run.take() else { return };
        let is_mishap = matches!(ending, Ending::Failed { .. } | Ending::Lost);
        self.mishaps = if is_mishap { self.mishaps + 1 } else { 0 };
        // An agent that gave no sign of life after it was opened may never have had the prompt.
        if *ending == Ending::Lost && run.heard <= 1 {
            self.untold.splice(..0, run.prompt);
        }
        self.ending = Some(ending.clone());
    }
}
