//! Writes a request. Cache marks aside, each one starts with the one before, as thinking and caches demand.

use std::borrow::Cow;

use sayso_core::message::{Block, Extra, Image, Message, ToolSpec};
use serde::Serialize;
use serde_json::{Value, json};

use crate::provider::wire::{Request, fields, is_plain, sendable_input, sendable_name};

const LEAST_THINKING_BUDGET: u32 = 1024;

#[derive(Serialize)]
struct Body<'a> {
    #[serde(flatten)]
    options: Extra,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    system: Vec<Part<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    tools: &'a [ToolSpec],
    messages: Vec<Turn<'a>>,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Vec<Part<'a>>,
}

#[derive(Serialize)]
struct Part<'a> {
    #[serde(flatten)]
    known: Option<Known<'a>>,
    #[serde(flatten)]
    opaque: Option<&'a Extra>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<CacheControl>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Known<'a> {
    Text { text: &'a str },
    Thinking { thinking: &'a str },
    ToolUse { id: Cow<'a, str>, name: Cow<'a, str>, input: Cow<'a, Value> },
    ToolResult { tool_use_id: Cow<'a, str>, content: Content<'a>, is_error: bool },
    Image { source: Source<'a> },
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(&'a str),
    Parts(Vec<Part<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Source<'a> {
    Base64 { media_type: &'a str, data: &'a str },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum CacheControl {
    Ephemeral,
}

impl<'a> From<Known<'a>> for Part<'a> {
    fn from(known: Known<'a>) -> Self {
        Self { known: Some(known), opaque: None, cache_control: None }
    }
}

/// Both versions read our requests alike, and other servers may know only the older.
pub fn version(host: &str) -> &'static str {
    if host == "api.anthropic.com" { "2026-10-21" } else { "2023-06-01" }
}

pub fn encode(request: &Request<'_>) -> serde_json::Result<Vec<u8>> {
    let context = request.context;
    let mut system = Vec::new();
    if !context.system.trim().is_empty() {
        system.push(Part::from(Known::Text { text: &context.system }));
    }
    let mut messages = turns(request);
    // The last mark writes the cache. The one before it reads what the previous request wrote, however many
    // blocks lie between them.
    let asked = messages.iter_mut().rev().filter(|turn| turn.role == "user").take(2);
    for part in asked.filter_map(|turn| turn.content.last_mut()).chain(&mut system) {
        part.cache_control = Some(CacheControl::Ephemeral);
    }
    serde_json::to_vec(&Body { options: options(request), system, tools: &context.tools, messages })
}

fn turns<'a>(request: &Request<'a>) -> Vec<Turn<'a>> {
    let mut turns: Vec<Turn<'a>> = Vec::new();
    for message in &request.context.messages {
        let (role, content) = match message {
            Message::User { text, images } => ("user", illustrated(text, images)),
            Message::Assistant { blocks } => {
                ("assistant", blocks.iter().filter_map(|block| part(block, request)).collect())
            }
            Message::Result { call_id, output, is_error, images } => {
                // A result that is an error may hold only text.
                let is_plain = images.is_empty() || *is_error;
                let content =
                    if is_plain { Content::Text(output) } else { Content::Parts(illustrated(output, images)) };
                let result = Known::ToolResult { tool_use_id: id(call_id), content, is_error: *is_error };
                ("user", vec![result.into()])
            }
        };
        match turns.last_mut() {
            Some(last) if last.role == role => last.content.extend(content),
            _ => turns.push(Turn { role, content }),
        }
    }
    turns
}

/// Models read a picture best when it comes before the words about it.
fn illustrated<'a>(text: &'a str, images: &'a [Image]) -> Vec<Part<'a>> {
    let images =
        images.iter().map(|Image { media_type, data }| Known::Image { source: Source::Base64 { media_type, data } });
    images.chain([Known::Text { text }]).map(Part::from).collect()
}

fn part<'a>(block: &'a Block, request: &Request<'a>) -> Option<Part<'a>> {
    let (known, opaque) = match block {
        Block::Text { text, .. } if text.trim().is_empty() => return None,
        Block::Text { text, extra } => (Some(Known::Text { text }), request.own(extra)),
        Block::Thinking { text, extra } => (Some(Known::Thinking { thinking: text }), Some(request.own(extra)?)),
        Block::Call { id: call_id, name, input, extra } => {
            let call = Known::ToolUse { id: id(call_id), name: sendable_name(name), input: sendable_input(input) };
            (Some(call), request.own(extra))
        }
        Block::Opaque { extra } => (None, Some(request.own(extra)?)),
    };
    Some(Part { known, opaque, cache_control: None })
}

/// Another provider's ids may hold characters that this API refuses.
fn id(id: &str) -> Cow<'_, str> {
    if id.chars().all(is_plain) {
        return id.into();
    }
    id.chars().map(|c| if is_plain(c) { c.to_string() } else { format!("_{:x}_", u32::from(c)) }).collect()
}

fn options(request: &Request<'_>) -> Extra {
    let chosen = request.options;
    let generation = generation(request.name);
    let max_tokens = chosen.max_output_tokens.unwrap_or(usual_max_tokens(request.name));
    let mut options = fields(json!({"model": request.name, "max_tokens": max_tokens, "stream": true}));
    let budget = max_tokens / 2;
    let thinking = match chosen.thinking.or((generation >= Some((4, 0))).then_some(true)) {
        None => None,
        // This model refuses the usual word.
        Some(false) if generation == Some((5, 5)) && request.name.contains("sonnet") => {
            Some(json!({"type": "between_tools"}))
        }
        Some(false) => Some(json!({"type": "disabled"})),
        Some(true) if generation >= Some((4, 6)) => Some(json!({"type": "adaptive", "display": "summarized"})),
        Some(true) => (budget >= LEAST_THINKING_BUDGET).then(|| json!({"type": "enabled", "budget_tokens": budget})),
    };
    options.extend(thinking.map(|thinking| ("thinking".to_owned(), thinking)));
    options.extend(chosen.effort.as_ref().map(|effort| ("output_config".to_owned(), json!({"effort": effort}))));
    options.extend(chosen.extra_body.clone());
    options
}

pub fn usual_max_tokens(name: &str) -> u32 {
    match generation(name) {
        None => 16_384,
        Some((..4, _)) => 8192,
        Some((4, ..5)) => 32_000,
        Some(_) => 64_000,
    }
}

/// (4, 5) for `claude-haiku-4-5-20251001`, also under a gateway's prefix. `None` for any other maker's model.
fn generation(name: &str) -> Option<(u8, u8)> {
    let (_, rest) = name.split_once("claude-")?;
    let mut numbers = rest.split(['-', '.', '@']).map(str::parse::<u8>).skip_while(Result::is_err);
    Some((numbers.next()?.ok()?, numbers.next().and_then(Result::ok).unwrap_or(0)))
}
