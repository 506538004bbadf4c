//! Folds the log into what the model is sent. Within a context it only ever appends, because providers bind caches
//! and thinking to the unchanged history.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use crate::event::{Event, Record};
use crate::id::ToolCallId;
use crate::message::{Block, Context, Extra, Message};
use crate::text::head_and_tail;
use crate::tool::{MODEL_OUTPUT_BYTES, Outcome, ToolResult};

#[derive(Clone, Debug, Default)]
pub struct Transcript {
    context: Arc<Context>,
    call_ids: HashSet<String>,
    /// The last reply's calls, until all have results: those must follow it at once, in order.
    open: Vec<OpenCall>,
    held_notes: Vec<Message>,
}

#[derive(Clone, Debug)]
struct OpenCall {
    providers_id: String,
    ours: Option<ToolCallId>,
    result: Option<Message>,
}

impl Transcript {
    pub fn context(&self) -> Arc<Context> {
        self.context.clone()
    }

    pub fn apply(&mut self, record: &Record) {
        match &record.event {
            Event::ContextOpened { system, tools, .. } => {
                let context = Arc::make_mut(&mut self.context);
                context.system.clone_from(system);
                context.tools.clone_from(tools);
                self.call_ids = unbind(&mut context.messages);
            }
            Event::UserMessage { text, .. } => self.push(Message::User { text: text.clone(), images: Vec::new() }),
            Event::Note { text, .. } => {
                self.held_notes.push(Message::User { text: format!("<sayso>{text}</sayso>"), images: Vec::new() });
                self.release();
            }
            Event::AssistantMessage { blocks, .. } => self.reply(record.seq, blocks.clone()),
            Event::ToolCall { tool_call_id, .. } => {
                if let Some(call) = self.open.iter_mut().find(|call| call.ours.is_none()) {
                    call.ours = Some(tool_call_id.clone());
                }
            }
            Event::ToolResult { tool_call_id, result, .. } => {
                if let Some(call) = self.open.iter_mut().find(|call| call.ours.as_ref() == Some(tool_call_id)) {
                    let (call_id, is_error) = (call.providers_id.clone(), result.outcome != Outcome::Ok);
                    call.result = Some(Message::Result {
                        call_id,
                        output: told(result),
                        is_error,
                        images: result.images.clone(),
                    });
                }
                self.release();
            }
            Event::SessionCreated { .. }
            | Event::SessionUpdated { .. }
            | Event::SessionClosing
            | Event::SessionClosed
            | Event::TurnQueued { .. }
            | Event::TurnStarted
            | Event::InteractionRequested { .. }
            | Event::InteractionResolved { .. }
            | Event::ToolStarted { .. }
            | Event::TurnWaiting { .. }
            | Event::TurnResumed
            | Event::TurnCancelling { .. }
            | Event::Error { .. }
            | Event::TurnEnded { .. } => {}
        }
    }

    fn push(&mut self, message: Message) {
        Arc::make_mut(&mut self.context).messages.push(message);
    }

    fn reply(&mut self, seq: u64, mut blocks: Vec<Block>) {
        for (index, block) in blocks.iter_mut().enumerate() {
            let Block::Call { id, input, .. } = block else { continue };
            if id.is_empty() || self.call_ids.contains(id) {
                *id = format!("sayso_{seq}_{index}");
            }
            // Servers refuse a history with arguments that are no object. The result quotes what was sent.
            if !input.is_object() {
                *input = Value::Object(Extra::new());
            }
            self.call_ids.insert(id.clone());
            self.open.push(OpenCall { providers_id: id.clone(), ours: None, result: None });
        }
        let speaks = |block: &Block| matches!(block, Block::Text { text, .. } if !text.trim().is_empty());
        if !self.open.is_empty() || blocks.iter().any(speaks) {
            self.push(Message::Assistant { blocks });
        }
    }

    fn release(&mut self) {
        if self.open.iter().all(|call| call.result.is_some()) {
            let results = self.open.drain(..).filter_map(|call| call.result);
            Arc::make_mut(&mut self.context).messages.extend(results.chain(self.held_notes.drain(..)));
        }
    }
}

fn told(result: &ToolResult) -> String {
    let output = head_and_tail(&result.output, MODEL_OUTPUT_BYTES);
    let output = if output.trim().is_empty() { "(no output)" } else { &output };
    match result.outcome {
        Outcome::Interrupted => {
            format!("This call was interrupted after it had started, and may be partly done.\n{output}")
        }
        Outcome::Ok | Outcome::Error | Outcome::Denied | Outcome::Cancelled | Outcome::Unknown => output.to_owned(),
    }
}

/// Drops what only the last context's provider would accept, and gives the calls ids that any provider takes.
fn unbind(messages: &mut [Message]) -> HashSet<String> {
    let (mut calls, mut results) = (0, 0);
    let name = |count: &mut usize| {
        *count += 1;
        format!("past{count:05}")
    };
    let mut ids = HashSet::new();
    for message in messages {
        match message {
            Message::User { .. } => {}
            Message::Result { call_id, .. } => *call_id = name(&mut results),
            Message::Assistant { blocks } => blocks.retain_mut(|block| match block {
                Block::Text { extra, .. } => {
                    extra.clear();
                    true
                }
                Block::Call { id, extra, .. } => {
                    extra.clear();
                    *id = name(&mut calls);
                    ids.insert(id.clone())
                }
                Block::Thinking { .. } | Block::Opaque { .. } => false,
            }),
        }
    }
    ids
}
