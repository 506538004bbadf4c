//! A running turn and its open calls, and how events move them.

use std::sync::Arc;

use serde_json::Value;

use super::decide::Said;
use crate::api::Waiting;
use crate::event::{Event, Launch, Record, Topic};
use crate::id::{InteractionId, MessageId, SessionId, ToolCallId, TurnId};
use crate::interaction::{DecidedBy, DeciderKind, Interaction, InteractionStatus};
use crate::message::{Block, Usage, text_of};
use crate::protocol::Target;
use crate::text::first_line;
use crate::time::Timestamp;
use crate::tool::{Action, Outcome, SUMMARY_CHARS, Tool};

/// With no open call or request, it is the model's move.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Turn {
    pub id: TurnId,
    pub started_at: u64,
    pub replies: u32,
    pub subagents: u32,
    pub cut_offs_in_a_row: u32,
    pub shrinks_in_a_row: u32,
    /// The last call's tool and input, if it failed, and how many such calls have failed in a row.
    pub failing: Option<((String, Arc<Value>), u32)>,
    pub usage: Usage,
    pub last_words: Option<Arc<str>>,
    /// The calls of the last reply that have no result yet, in the model's order.
    pub calls: Vec<Call>,
    /// The requests that hold up no call of its own from starting.
    pub requests: Vec<OpenRequest>,
    pub steers: Vec<(MessageId, Arc<Said>)>,
    pub waiting: Option<Waiting>,
    pub cancelling: Option<(DecidedBy, Timestamp)>,
}

/// A subagent's request, the question of a running call (which has a `key`), or the one about the budget.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct OpenRequest {
    pub interaction: Arc<Interaction>,
    pub key: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub id: ToolCallId,
    pub name: String,
    /// The model's input, until a person edits it.
    pub input: Arc<Value>,
    pub phase: Phase,
    /// The answers to what it has asked while running, by key. `None` is a refusal.
    pub answers: Vec<(String, Option<Vec<Vec<String>>>)>,
    pub(super) tool: Arc<Result<Tool, String>>,
    /// Its request, once a person has been asked.
    pub(super) asked: Option<InteractionId>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Phase {
    /// An outside agent has made it and has not asked about it, so it may be running.
    Announced,
    Proposed,
    Asking {
        interaction: Arc<Interaction>,
        target: Option<Target>,
    },
    /// `target` is the file as the person saw it.
    Approved {
        by: DecidedBy,
        edited: bool,
        target: Option<Target>,
    },
    Started(Launch),
    Delegated(SessionId),
}

impl Call {
    pub fn action(&self) -> Option<&Action> {
        if let Ok(Tool::Action(action)) = &*self.tool { Some(action) } else { None }
    }

    pub(super) fn goal(&self) -> Option<&str> {
        if let Ok(Tool::Subagent(goal)) = &*self.tool { Some(goal) } else { None }
    }

    pub fn is_read(&self) -> bool {
        self.action().is_some_and(Action::is_read)
    }

    pub fn interaction(&self) -> Option<&Interaction> {
        if let Phase::Asking { interaction, .. } = &self.phase { Some(interaction) } else { None }
    }

    pub fn launch(&self) -> Option<&Launch> {
        if let Phase::Started(launch) = &self.phase { Some(launch) } else { None }
    }

    pub(super) fn child(&self) -> Option<&SessionId> {
        if let Phase::Delegated(child) = &self.phase { Some(child) } else { None }
    }

    pub(super) fn has_started(&self) -> bool {
        matches!(self.phase, Phase::Announced | Phase::Started(_) | Phase::Delegated(_))
    }

    /// One line. A call that is none of our tools' has only the title that its agent gave it.
    pub(super) fn summary(&self) -> String {
        match &*self.tool {
            Ok(tool) => tool.summary(),
            Err(_) => first_line(self.input["title"].as_str().unwrap_or(&self.name), SUMMARY_CHARS),
        }
    }

    /// Anything but an approval is followed by the call's result in the same commit.
    fn resolve(&mut self, interaction: &Interaction) {
        let Phase::Asking { mut target, .. } = std::mem::replace(&mut self.phase, Phase::Proposed) else { return };
        let (InteractionStatus::Approved, Some(by)) = (interaction.status, &interaction.resolved_by) else { return };
        let edit = interaction.response.as_ref().and_then(|answer| answer.input.as_ref());
        let edit = edit.filter(|input| **input != *self.input);
        if let Some(input) = edit {
            // What the person saw binds only if they still mean the same file.
            if input.get("path").is_none_or(|path| Some(path) != self.input.get("path")) {
                target = None;
            }
            self.tool = Arc::new(Tool::parse(&self.name, input));
            self.input = Arc::new(input.clone());
        }
        self.phase = Phase::Approved { by: by.clone(), edited: edit.is_some(), target };
    }
}

impl Turn {
    pub fn new(id: TurnId, started_at: u64) -> Self {
        Self {
            id,
            started_at,
            replies: 0,
            subagents: 0,
            cut_offs_in_a_row: 0,
            shrinks_in_a_row: 0,
            failing: None,
            usage: Usage::default(),
            last_words: None,
            calls: Vec::new(),
            requests: Vec::new(),
            steers: Vec::new(),
            waiting: None,
            cancelling: None,
        }
    }

    pub fn failures(&self) -> u32 {
        self.failing.as_ref().map_or(0, |(_, times)| *times)
    }

    pub fn apply(&mut self, record: &Record) {
        match &record.event {
            Event::AssistantMessage { blocks, usage, .. } => self.reply(blocks, *usage),
            Event::Note { topic: Topic::CutOff, .. } => self.cut_offs_in_a_row += 1,
            Event::Trimmed { .. } => self.shrinks_in_a_row += 1,
            Event::Compacted { usage, .. } => {
                self.shrinks_in_a_row += 1;
                self.usage += *usage;
            }
            Event::SteerQueued { message_id, text, images } => {
                self.steers.push((message_id.clone(), Arc::new(Said { text: text.clone(), images: images.clone() })));
            }
            Event::UserMessage { message_id, .. } => {
                self.steers.retain(|(id, _)| id != message_id);
                self.failing = None;
            }
            Event::ToolCall { tool_call_id, tool, input } => self.calls.push(Call {
                id: tool_call_id.clone(),
                name: tool.clone(),
                input: Arc::new(input.clone()),
                phase: Phase::Proposed,
                answers: Vec::new(),
                tool: Arc::new(Tool::parse(tool, input)),
                asked: None,
            }),
            Event::InteractionRequested { interaction, target, key } => self.ask(interaction, target, key),
            Event::InteractionResolved { interaction, .. } => self.resolve(interaction),
            Event::ToolStarted { tool_call_id, launch, .. } => {
                self.move_on(tool_call_id, Phase::Started(launch.clone()))
            }
            Event::SubagentStarted { tool_call_id, child_id, .. } => {
                self.subagents += 1;
                self.move_on(tool_call_id, Phase::Delegated(child_id.clone()));
            }
            Event::SubagentEnded { usage, .. } => self.usage += *usage,
            Event::ToolResult { tool_call_id, result, decided_by } => {
                let by_person = decided_by.as_ref().is_some_and(|by| by.kind == DeciderKind::Person);
                self.end_call(tool_call_id, matches!(result.outcome, Outcome::Error | Outcome::Denied) && !by_person);
            }
            Event::TurnWaiting { waiting } => self.waiting = Some(waiting.clone()),
            Event::TurnResumed => self.waiting = None,
            Event::TurnCancelling { by } => self.cancelling = Some((by.clone(), record.at)),
            _ => {}
        }
    }

    fn reply(&mut self, blocks: &[Block], usage: Usage) {
        self.replies += 1;
        self.shrinks_in_a_row = 0;
        self.usage += usage;
        if blocks.iter().any(|block| matches!(block, Block::Call { .. })) {
            self.cut_offs_in_a_row = 0;
        }
        let words = text_of(blocks);
        if !words.trim().is_empty() {
            self.last_words = Some(words.into());
        }
    }

    fn ask(&mut self, interaction: &Interaction, target: &Option<Target>, key: &Option<String>) {
        let interaction = Arc::new(interaction.clone());
        match self.call_mut(interaction.tool_call_id.as_ref()).filter(|_| key.is_none()) {
            Some(call) => {
                call.asked = Some(interaction.interaction_id.clone());
                call.phase = Phase::Asking { interaction, target: target.clone() };
            }
            None => self.requests.push(OpenRequest { interaction, key: key.clone() }),
        }
    }

    fn resolve(&mut self, interaction: &Interaction) {
        let is_it = |open: &mut OpenRequest| open.interaction.interaction_id == interaction.interaction_id;
        let open = self.requests.extract_if(.., is_it).next();
        let Some(call) = self.call_mut(interaction.tool_call_id.as_ref()) else { return };
        match open.and_then(|open| open.key) {
            Some(key) => call.answers.push((key, interaction.response.clone().and_then(|answer| answer.answers))),
            None => call.resolve(interaction),
        }
    }

    fn end_call(&mut self, id: &ToolCallId, has_failed: bool) {
        let Some(call) = self.calls.extract_if(.., |call| call.id == *id).next() else { return };
        let what = (call.name, call.input);
        let before = self.failing.take().filter(|(last, _)| *last == what).map_or(0, |(_, times)| times);
        self.failing = has_failed.then_some((what, before + 1));
    }

    fn move_on(&mut self, id: &ToolCallId, phase: Phase) {
        if let Some(call) = self.call_mut(Some(id)) {
            call.phase = phase;
        }
    }

    fn call_mut(&mut self, id: Option<&ToolCallId>) -> Option<&mut Call> {
        self.calls.iter_mut().find(|call| Some(&call.id) == id)
    }
}
