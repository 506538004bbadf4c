//! Folds the log into what the model is sent. Within a context it only ever appends, because providers bind caches
//! and thinking to the unchanged history.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;

use super::room::{Gauge, Room, trim};
use crate::event::{Event, Record};
use crate::id::ToolCallId;
use crate::message::{Block, Context, Extra, Message};
use crate::text::head_and_tail;
use crate::tool::{MODEL_OUTPUT_BYTES, Outcome, Todo, ToolResult};

const RESET: &str = "Sayso's database was restored from a backup at this point. Work may have been done since that \
                     this conversation does not show, so look at the files before you rely on it.";
const REWOUND: &str = "The conversation was taken back to this point, so this call has no result.";

#[derive(Debug, Default)]
pub struct Transcript {
    context: Arc<Context>,
    gauge: Gauge,
    call_ids: HashSet<String>,
    /// The last reply's calls, until all have results: those must follow it at once, in order.
    open: Vec<OpenCall>,
    /// What was said to the model meanwhile.
    held: Vec<Message>,
    /// The last turn's prompt and steering, and the list of things to do. A summary keeps both word for word.
    prompts: Arc<Vec<String>>,
    todos: Arc<Vec<Todo>>,
}

#[derive(Debug)]
struct OpenCall {
    providers_id: String,
    ours: Option<ToolCallId>,
    result: Option<Message>,
}

impl Transcript {
    pub fn room(&self) -> Room {
        Room {
            context: self.context.clone(),
            gauge: self.gauge,
            prompts: self.prompts.clone(),
            todos: self.todos.clone(),
        }
    }

    /// For another session to go on from.
    pub fn into_messages(mut self) -> Vec<Message> {
        self.abandon_calls();
        Arc::unwrap_or_clone(self.context).messages
    }

    /// Only for the records that [`super::Rewinds`] keeps.
    pub fn apply(&mut self, record: &Record) {
        match &record.event {
            Event::ContextOpened { system, tools, .. } => self.rewrite(|context| {
                context.system.clone_from(system);
                context.tools.clone_from(tools);
            }),
            Event::Forked { messages, .. } => self.rewrite(|context| context.messages.clone_from(messages)),
            Event::Trimmed { before, .. } => {
                self.rewrite(|context| context.messages.iter_mut().take(*before).for_each(trim))
            }
            Event::Compacted { before, text, .. } => self.rewrite(|context| {
                context.messages.splice(..context.messages.len().min(*before), [from_sayso(text)]);
            }),
            Event::Restored { restore, .. } if restore.history => self.abandon_calls(),
            Event::TurnStarted => self.prompts = Arc::default(),
            Event::UserMessage { text, images, .. } => {
                Arc::make_mut(&mut self.prompts).push(text.clone());
                self.say(Message::User { text: text.clone(), images: images.clone() });
            }
            Event::Note { text, .. } => self.say(from_sayso(text)),
            Event::Reset { .. } => self.say(from_sayso(RESET)),
            Event::TodosChanged { todos } => self.todos = Arc::new(todos.clone()),
            Event::AssistantMessage { blocks, usage, .. } => {
                self.gauge.measure(usage.input_tokens);
                self.reply(record.seq, blocks.clone());
            }
            Event::ToolCall { tool_call_id, .. } => {
                if let Some(call) = self.open.iter_mut().find(|call| call.ours.is_none()) {
                    call.ours = Some(tool_call_id.clone());
                }
            }
            Event::ToolResult { tool_call_id, result, .. } => {
                if let Some(call) = self.open.iter_mut().find(|call| call.ours.as_ref() == Some(tool_call_id)) {
                    call.end(result);
                }
                self.release();
            }
            _ => {}
        }
    }

    fn push(&mut self, message: Message) {
        self.gauge.add(&message);
        Arc::make_mut(&mut self.context).messages.push(message);
    }

    fn say(&mut self, message: Message) {
        self.held.push(message);
        self.release();
    }

    /// The only way to change more than the end.
    fn rewrite(&mut self, change: impl FnOnce(&mut Context)) {
        let context = Arc::make_mut(&mut self.context);
        change(context);
        self.call_ids = unbind(&mut context.messages);
        self.gauge.reset(context);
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
            let results = std::mem::take(&mut self.open).into_iter().filter_map(|call| call.result);
            results.chain(std::mem::take(&mut self.held)).for_each(|message| self.push(message));
        }
    }

    fn abandon_calls(&mut self) {
        let abandoned = ToolResult::new(Outcome::Cancelled, REWOUND);
        self.open.iter_mut().filter(|call| call.result.is_none()).for_each(|call| call.end(&abandoned));
        self.release();
    }
}

impl OpenCall {
    fn end(&mut self, result: &ToolResult) {
        let output = head_and_tail(&result.output, MODEL_OUTPUT_BYTES);
        let output = if output.trim().is_empty() { "(no output)" } else { &output };
        let output = match result.outcome {
            Outcome::Interrupted => {
                format!("This call was interrupted after it had started, and may be partly done.\n{output}")
            }
            Outcome::Ok | Outcome::Error | Outcome::Denied | Outcome::Cancelled | Outcome::Unknown => output.to_owned(),
        };
        let (call_id, is_error) = (self.providers_id.clone(), result.outcome != Outcome::Ok);
        self.result = Some(Message::Result { call_id, output, is_error, images: result.images.clone() });
    }
}

pub(super) fn from_sayso(text: &str) -> Message {
    Message::User { text: format!("<sayso>{text}</sayso>"), images: Vec::new() }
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
