//! Folds events into state. It is all that replay calls and it judges nothing, so no later policy rewrites history.

use std::sync::Arc;

use super::state::{Call, Life, Phase, State, Turn};
use crate::event::{Event, Record, Topic};
use crate::id::{SessionId, ToolCallId};
use crate::interaction::{Interaction, InteractionStatus};
use crate::message::{Block, Usage};
use crate::text::first_line;
use crate::tool::Tool;

const TITLE_CHARS: usize = 80;

impl State {
    /// The state after a log's first record, which must be `SessionCreated`.
    pub fn open(session_id: SessionId, first: &Record) -> Option<Self> {
        let Event::SessionCreated { origin, options } = &first.event else { return None };
        Some(Self {
            session_id,
            origin: Arc::new((**origin).clone()),
            options: Arc::new(options.clone()),
            life: Life::Open,
            seq: first.seq,
            usage: Usage::default(),
            created_at: first.at,
            updated_at: first.at,
            first_words: None,
            turn: None,
            queue: Vec::new(),
            context_model: None,
            model_knows_plan_mode: false,
        })
    }

    pub fn apply(&mut self, record: &Record) {
        self.seq = record.seq;
        self.updated_at = record.at;
        match &record.event {
            Event::SessionUpdated { options } => self.options = Arc::new(options.clone()),
            Event::SessionClosing => self.life = Life::Closing,
            Event::SessionClosed => self.life = Life::Closed,
            Event::TurnQueued { prompt } => self.queue.extend(record.turn_id.clone().map(|id| (id, prompt[..].into()))),
            Event::TurnStarted => {
                self.queue.retain(|(id, _)| Some(id) != record.turn_id.as_ref());
                self.turn = record.turn_id.clone().map(|id| Turn {
                    id,
                    replies: 0,
                    cut_offs_in_a_row: 0,
                    usage: Usage::default(),
                    calls: Vec::new(),
                    waiting: None,
                    cancelling: None,
                });
            }
            Event::TurnEnded { .. } => {
                self.queue.retain(|(id, _)| Some(id) != record.turn_id.as_ref());
                self.turn.take_if(|turn| Some(&turn.id) == record.turn_id.as_ref());
            }
            Event::ContextOpened { model, .. } => self.context_model = Some(model.clone()),
            Event::UserMessage { text, .. } => {
                self.first_words.get_or_insert_with(|| first_line(text, TITLE_CHARS));
            }
            Event::Note { topic: Topic::PlanModeOn, .. } => self.model_knows_plan_mode = true,
            Event::Note { topic: Topic::PlanModeOff, .. } => self.model_knows_plan_mode = false,
            Event::AssistantMessage { usage, .. } => self.usage += *usage,
            Event::SessionCreated { .. }
            | Event::Note { .. }
            | Event::ToolCall { .. }
            | Event::InteractionRequested { .. }
            | Event::InteractionResolved { .. }
            | Event::ToolStarted { .. }
            | Event::ToolResult { .. }
            | Event::TurnWaiting { .. }
            | Event::TurnResumed
            | Event::TurnCancelling { .. }
            | Event::Error { .. } => {}
        }
        if let Some(turn) = &mut self.turn {
            turn.apply(record);
        }
    }
}

impl Turn {
    fn apply(&mut self, record: &Record) {
        match &record.event {
            Event::AssistantMessage { blocks, usage, .. } => {
                self.replies += 1;
                self.usage += *usage;
                if blocks.iter().any(|block| matches!(block, Block::Call { .. })) {
                    self.cut_offs_in_a_row = 0;
                }
            }
            Event::Note { topic: Topic::CutOff, .. } => self.cut_offs_in_a_row += 1,
            Event::ToolCall { tool_call_id, tool, input } => self.calls.push(Call {
                id: tool_call_id.clone(),
                name: tool.clone(),
                input: Arc::new(input.clone()),
                tool: Arc::new(Tool::parse(tool, input)),
                phase: Phase::Proposed,
                asked: None,
            }),
            Event::InteractionRequested { interaction, target } => {
                if let Some(call) = self.call_mut(interaction.tool_call_id.as_ref()) {
                    call.asked = Some(interaction.interaction_id.clone());
                    call.phase =
                        Phase::Asking { interaction: Arc::new((**interaction).clone()), target: target.clone() };
                }
            }
            Event::InteractionResolved { interaction, .. } => {
                if let Some(call) = self.call_mut(interaction.tool_call_id.as_ref()) {
                    call.resolve(interaction);
                }
            }
            Event::ToolStarted { tool_call_id, launch, .. } => {
                if let Some(call) = self.call_mut(Some(tool_call_id)) {
                    call.phase = Phase::Started(launch.clone());
                }
            }
            Event::ToolResult { tool_call_id, .. } => self.calls.retain(|call| call.id != *tool_call_id),
            Event::TurnWaiting { waiting } => self.waiting = Some(waiting.clone()),
            Event::TurnResumed => self.waiting = None,
            Event::TurnCancelling { by } => self.cancelling = Some((by.clone(), record.at)),
            Event::SessionCreated { .. }
            | Event::SessionUpdated { .. }
            | Event::SessionClosing
            | Event::SessionClosed
            | Event::TurnQueued { .. }
            | Event::TurnStarted
            | Event::ContextOpened { .. }
            | Event::UserMessage { .. }
            | Event::Note { .. }
            | Event::Error { .. }
            | Event::TurnEnded { .. } => {}
        }
    }

    fn call_mut(&mut self, id: Option<&ToolCallId>) -> Option<&mut Call> {
        self.calls.iter_mut().find(|call| Some(&call.id) == id)
    }
}

impl Call {
    /// Anything but an approval is followed by the call's result in the same commit.
    fn resolve(&mut self, interaction: &Interaction) {
        let Phase::Asking { mut target, .. } = std::mem::replace(&mut self.phase, Phase::Proposed) else { return };
        let (InteractionStatus::Approved, Some(by)) = (interaction.status, &interaction.resolved_by) else { return };
        let edit = interaction.response.as_ref().and_then(|answer| answer.input.as_ref());
        let edit = edit.filter(|input| **input != *self.input);
        if let Some(input) = edit {
            if input.get("path") != self.input.get("path") {
                target = None;
            }
            self.tool = Arc::new(Tool::parse(&self.name, input));
            self.input = Arc::new(input.clone());
        }
        self.phase = Phase::Approved { by: by.clone(), edited: edit.is_some(), target };
    }
}
