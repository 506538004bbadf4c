//! A session's messages, plan and spend as updates for the editor. History and live events take one path.

use sayso_core::api::EventBody;
use sayso_core::id::MessageId;
use sayso_core::message::Usage;
use sayso_core::tool::Todo;
use serde_json::{Value, json};

use super::view::View;
use crate::terminal::words;

const MESSAGE: &str = "agent_message_chunk";
const THOUGHT: &str = "agent_thought_chunk";
const PATHS_SHOWN: usize = 8;

pub struct Transcript {
    view: View,
    draft: Option<Draft>,
    /// The tokens of the last request and its reply.
    context: u64,
    spent: Usage,
    has_new_usage: bool,
}

/// How many bytes of a reply the editor has.
struct Draft {
    message_id: MessageId,
    text: usize,
    thinking: usize,
}

impl Transcript {
    pub fn new(view: View) -> Self {
        Self { view, draft: None, context: 0, spent: Usage::default(), has_new_usage: false }
    }

    pub fn take(&mut self, event: &EventBody) {
        match event {
            EventBody::UserMessage { message_id, text, .. } => {
                self.view.chunk("user_message_chunk", message_id.as_str(), text);
            }
            EventBody::TextDelta { message_id, text, .. } => {
                self.draft(message_id).text += text.len();
                self.view.chunk(MESSAGE, message_id.as_str(), text);
            }
            EventBody::ThinkingDelta { message_id, text, .. } => {
                self.draft(message_id).thinking += text.len();
                self.view.chunk(THOUGHT, message_id.as_str(), text);
            }
            EventBody::AssistantMessage { message_id, text, thinking, usage, .. } => {
                self.finish(message_id, text, thinking, *usage);
            }
            EventBody::AssistantStep { message_id, thinking, usage, .. } => {
                self.finish(message_id, "", thinking, *usage)
            }
            EventBody::MessageDiscarded { .. } => self.discard(),
            EventBody::TodosChanged { todos } => {
                let entry = |todo: &Todo| json!({"content": todo.content, "status": todo.status, "priority": "medium"});
                self.view.update("plan", json!({"entries": Value::from_iter(todos.iter().map(entry))}));
            }
            EventBody::SubagentEnded { usage, .. } => self.spend(*usage),
            EventBody::Compacted { usage, .. } => {
                self.context = usage.output_tokens;
                self.spend(*usage);
                self.view.tell("The older messages have been summarised for the model.");
            }
            other => remark(other).iter().for_each(|sentence| self.view.tell(sentence)),
        }
    }

    fn draft(&mut self, message_id: &MessageId) -> &mut Draft {
        if self.draft.as_ref().is_some_and(|draft| draft.message_id != *message_id) {
            self.discard();
        }
        self.draft.get_or_insert_with(|| Draft { message_id: message_id.clone(), text: 0, thinking: 0 })
    }

    /// The protocol cannot take text back.
    fn discard(&mut self) {
        if self.draft.take().is_some_and(|draft| draft.text > 0) {
            self.view.tell("That reply broke off, and does not count.");
        }
    }

    fn finish(&mut self, message_id: &MessageId, text: &str, thinking: &str, usage: Usage) {
        let &mut Draft { text: had_text, thinking: had_thinking, .. } = self.draft(message_id);
        self.draft = None;
        self.view.chunk(THOUGHT, message_id.as_str(), thinking.get(had_thinking..).unwrap_or_default());
        self.view.chunk(MESSAGE, message_id.as_str(), text.get(had_text..).unwrap_or_default());
        if usage != Usage::default() {
            self.context = usage.input_tokens.saturating_add(usage.output_tokens);
            self.spend(usage);
        }
    }

    fn spend(&mut self, usage: Usage) {
        self.spent += usage;
        self.has_new_usage = true;
    }

    pub fn show_usage(&mut self, context_window: Option<u64>) {
        if let (true, Some(size)) = (std::mem::take(&mut self.has_new_usage), context_window) {
            self.view.usage(self.context, size, self.spent.cost_usd);
        }
    }
}

fn remark(event: &EventBody) -> Option<String> {
    Some(match event {
        EventBody::Warning { message, .. } => format!("Warning: {message}"),
        EventBody::CompactionFailed { message } => format!("The older messages could not be summarised: {message}"),
        EventBody::Forked { from, .. } => format!("This goes on from session {}.", from.short()),
        EventBody::Restored { history, paths, .. } => {
            let files = if paths.is_empty() { "no file".to_owned() } else { words::some(paths, PATHS_SHOWN) };
            let model = if *history { "has forgotten" } else { "still remembers" };
            format!("Went back to a checkpoint, which changed {files}. The model {model} what came after it.")
        }
        EventBody::Reset { .. } => "The database was restored from a backup that ends here.".to_owned(),
        EventBody::SessionClosed => "This session is closed.".to_owned(),
        _ => return None,
    })
}
