//! Keeps a conversation within the model's window: first by dropping old output, then by a summary. Either is done
//! seldom and deeply, since each empties the provider's cache.

use std::sync::Arc;

use super::transcript::from_sayso;
use crate::message::{Block, Context, Message};
use crate::text::head_and_tail;
use crate::tool::Todo;

/// A share of the window.
const SHRINK_AT: f64 = 0.8;
/// Shares of what the system prompt and the tools leave of that, which in a small window is little.
const TRIM_MUST_REACH: f64 = 0.5;
const KEPT_WHOLE: f64 = 0.2;
const WORTH_A_SUMMARY: f64 = 0.2;

const USUAL_TOKENS_PER_BYTE: f64 = 0.3;
const BYTES_PER_IMAGE: usize = 6000;
const BYTES_PER_MESSAGE: usize = 30;
/// Providers refuse a request with many more, or with more bytes, whatever its tokens.
const MAX_IMAGES: usize = 20;
const MAX_IMAGE_BYTES: usize = 24 * 1024 * 1024;
const SHORT_OUTPUT_BYTES: usize = 200;
const TRIMMED: &str = "[Old output, left out to save room. Make the call again if you need it.]";
const SUMMARISE: &str = "The conversation is about to be replaced by your summary of it, and the work will go on from \
    that alone. Write it now, and call no tool. Cover: what the user wants and every constraint they gave, in their \
    own words where it matters; what has been done, with paths; what was learnt, and what failed and why; what the \
    user refused; the state of the work; the next steps. Be complete, and brief.";

/// Estimates tokens from bytes, corrected by what the provider last counted.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Gauge {
    bytes: usize,
    /// The part of `bytes` that the system prompt and the tools take.
    fixed_bytes: usize,
    images: usize,
    image_bytes: usize,
    /// Tokens and bytes of the last request, unless the context has been rewritten since.
    measured: Option<(u64, usize)>,
    tokens_per_byte: Option<f64>,
}

impl Gauge {
    pub fn add(&mut self, message: &Message) {
        self.bytes += size(message);
        self.images += images(message).len();
        self.image_bytes += images(message).iter().map(|image| image.data.len()).sum::<usize>();
    }

    pub fn measure(&mut self, input_tokens: u64) {
        if input_tokens > 0 && self.bytes > 0 {
            self.measured = Some((input_tokens, self.bytes));
            self.tokens_per_byte = Some((input_tokens as f64 / self.bytes as f64).clamp(0.15, 1.5));
        }
    }

    pub fn reset(&mut self, context: &Context) {
        let bytes = context.system.len() + serde_json::to_string(&context.tools).map_or(0, |tools| tools.len());
        *self = Self { bytes, fixed_bytes: bytes, tokens_per_byte: self.tokens_per_byte, ..Self::default() };
        context.messages.iter().for_each(|message| self.add(message));
    }

    fn tokens_in(&self, bytes: usize) -> f64 {
        bytes as f64 * self.tokens_per_byte.unwrap_or(USUAL_TOKENS_PER_BYTE)
    }

    fn tokens(&self) -> f64 {
        let (counted, bytes_then) = self.measured.unwrap_or_default();
        counted as f64 + self.tokens_in(self.bytes - bytes_then)
    }
}

/// The context at one step, and how full it is.
#[derive(Clone, Debug)]
pub struct Room {
    pub context: Arc<Context>,
    pub(super) gauge: Gauge,
    pub(super) prompts: Arc<Vec<String>>,
    pub(super) todos: Arc<Vec<Todo>>,
}

/// What to do with the messages before an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shrink {
    Trim(usize),
    Summarise(usize),
}

impl Room {
    pub fn is_nearly_full(&self, window: u64) -> bool {
        let Gauge { images, image_bytes, .. } = self.gauge;
        self.gauge.tokens() > SHRINK_AT * window as f64 || images > MAX_IMAGES || image_bytes > MAX_IMAGE_BYTES
    }

    /// The most that the window can be, now that a provider has refused this context.
    pub fn window_after_refusal(&self, window: u64) -> u64 {
        window.min(self.gauge.tokens().max(self.gauge.tokens_in(self.gauge.bytes)) as u64)
    }

    /// The gentlest way to make real room, if there is one.
    pub fn shrink(&self, window: u64) -> Option<Shrink> {
        let room = self.for_messages(window);
        let before = self.old_end(KEPT_WHOLE * room);
        let old = &self.context.messages[..before];
        let trimmed = |message: &Message| {
            let mut copy = message.clone();
            trim(&mut copy);
            size(message).saturating_sub(size(&copy))
        };
        let freed: usize = old.iter().map(trimmed).sum();
        let left = self.gauge.bytes - self.gauge.fixed_bytes - freed;
        if freed > 0 && self.gauge.tokens_in(left) < TRIM_MUST_REACH * room {
            return Some(Shrink::Trim(before));
        }
        let is_worth_it = self.gauge.tokens_in(old.iter().map(size).sum()) > WORTH_A_SUMMARY * room;
        is_worth_it.then_some(Shrink::Summarise(before))
    }

    fn for_messages(&self, window: u64) -> f64 {
        (SHRINK_AT * window as f64 - self.gauge.tokens_in(self.gauge.fixed_bytes)).max(0.1 * window as f64)
    }

    /// Summarises all but the user's words that the model has not yet replied to, if there is anything else.
    pub fn shrink_all(&self) -> Option<Shrink> {
        Some(self.old_end(0.0)).filter(|before| *before > 0).map(Shrink::Summarise)
    }

    /// Where the newest messages begin that fit in `tokens`. It never parts a call from its result, and the user's
    /// last words always stay.
    fn old_end(&self, tokens: f64) -> usize {
        let messages = &self.context.messages;
        let is_prompt =
            |message: &Message| matches!(message, Message::User { text, .. } if self.prompts.contains(text));
        let unanswered = messages.iter().rev().take_while(|message| matches!(message, Message::User { .. })).count();
        let first_unanswered = (messages.len() - unanswered..messages.len()).find(|index| is_prompt(&messages[*index]));
        let mut end = first_unanswered.unwrap_or(messages.len());
        let (mut bytes, mut pictures) = (0, 0);
        for (index, message) in messages.iter().enumerate().rev() {
            bytes += size(message);
            pictures += images(message).len();
            if self.gauge.tokens_in(bytes) > tokens || pictures > MAX_IMAGES / 5 {
                break;
            }
            if !matches!(message, Message::Result { .. }) {
                end = end.min(index);
            }
        }
        end
    }

    /// The requests to try for a summary, in order. The first extends the last request, and so is mostly cached.
    /// The others are ever shorter plain text, for when that does not fit.
    pub fn summary_requests(&self, before: usize, window: u64) -> impl Iterator<Item = Context> {
        let extended = (self.gauge.tokens() < window as f64).then(|| {
            let mut context = (*self.context).clone();
            context.messages.push(from_sayso(SUMMARISE));
            context
        });
        let window_bytes = (window as f64 / self.gauge.tokens_in(1)) as usize;
        let flat = [2, 6, 20].into_iter().map(move |share| {
            let record: String = self.context.messages[..before].iter().map(as_text).collect();
            let text = format!("<conversation>\n{}</conversation>", head_and_tail(&record, window_bytes / share));
            let system = "You summarise a coding agent's conversation, so that it can go on with its work.".to_owned();
            Context {
                system,
                tools: Vec::new(),
                messages: vec![Message::User { text, images: Vec::new() }, from_sayso(SUMMARISE)],
            }
        });
        extended.into_iter().chain(flat)
    }

    /// What takes the place of the old messages.
    pub fn around_summary(&self, summary: &str, before: usize, window: u64) -> String {
        let share = (KEPT_WHOLE * window as f64 / self.gauge.tokens_in(1)) as usize;
        let mut text =
            format!("The conversation so far was summarised to save room:\n\n{}", head_and_tail(summary.trim(), share));
        let kept = &self.context.messages[before..];
        let is_gone = |prompt: &&String| {
            !kept.iter().any(|message| matches!(message, Message::User { text, .. } if text == *prompt))
        };
        let gone: Vec<&str> = self.prompts.iter().filter(is_gone).map(String::as_str).collect();
        if !gone.is_empty() {
            text += &format!(
                "\n\nThe user's latest request, in their words:\n{}",
                head_and_tail(&gone.join("\n\n"), share)
            );
        }
        if !self.todos.is_empty() {
            text += &format!("\n\nYour todo list: {}", serde_json::json!(*self.todos));
        }
        text
    }
}

/// Its outcome is part of the stored `Trimmed` event, so it must never change.
pub(super) fn trim(message: &mut Message) {
    match message {
        Message::Result { output, images, .. } if output.len() > SHORT_OUTPUT_BYTES || !images.is_empty() => {
            TRIMMED.clone_into(output);
            images.clear();
        }
        Message::User { text, images } if !images.is_empty() => {
            *text += "\n[Its pictures were left out to save room.]";
            images.clear();
        }
        Message::Result { .. } | Message::User { .. } | Message::Assistant { .. } => {}
    }
}

fn images(message: &Message) -> &[crate::message::Image] {
    match message {
        Message::User { images, .. } | Message::Result { images, .. } => images,
        Message::Assistant { .. } => &[],
    }
}

fn size(message: &Message) -> usize {
    let of_block = |block: &Block| match block {
        Block::Text { text, .. } | Block::Thinking { text, .. } => text.len(),
        Block::Call { name, input, .. } => BYTES_PER_MESSAGE + name.len() + input.to_string().len(),
        Block::Opaque { .. } => 0,
    };
    let words = match message {
        Message::User { text, .. } | Message::Result { output: text, .. } => text.len(),
        Message::Assistant { blocks } => blocks.iter().map(of_block).sum(),
    };
    BYTES_PER_MESSAGE + words + images(message).len() * BYTES_PER_IMAGE
}

fn as_text(message: &Message) -> String {
    const PART_BYTES: usize = 2000;
    let of_block = |block: &Block| match block {
        Block::Text { text, .. } => format!("Agent: {text}\n"),
        Block::Call { name, input, .. } => {
            format!("Agent calls {name}: {}\n", head_and_tail(&input.to_string(), PART_BYTES))
        }
        Block::Thinking { .. } | Block::Opaque { .. } => String::new(),
    };
    match message {
        Message::User { text, .. } => format!("User: {text}\n"),
        Message::Assistant { blocks } => blocks.iter().map(of_block).collect(),
        Message::Result { output, .. } => format!("Result: {}\n", head_and_tail(output, PART_BYTES)),
    }
}
