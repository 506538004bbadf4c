//! Writes a request. Each one holds the whole conversation and starts with the one before.

use std::borrow::Cow;

use sayso_core::message::{Block, Context, Extra, Image, Message};
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::provider::images::data_url;
use crate::provider::wire::{Request, fields, sendable_input, sendable_name};

const LONGEST_ID: usize = 64;

#[derive(Serialize)]
struct Body<'a> {
    #[serde(flatten)]
    options: Extra,
    #[serde(skip_serializing_if = "str::is_empty")]
    instructions: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    input: Vec<Item<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Tool<'a> {
    Function { name: &'a str, description: &'a str, parameters: &'a Value, strict: bool },
}

#[derive(Serialize)]
struct Item<'a> {
    #[serde(flatten)]
    known: Option<Known<'a>>,
    #[serde(flatten)]
    opaque: Option<&'a Extra>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Known<'a> {
    Message { role: &'static str, content: Content<'a> },
    FunctionCall { call_id: Cow<'a, str>, name: Cow<'a, str>, arguments: String },
    FunctionCallOutput { call_id: Cow<'a, str>, output: Content<'a> },
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(&'a str),
    Parts(Vec<Part<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    InputText { text: &'a str },
    InputImage { image_url: String, detail: &'static str },
    OutputText { text: &'a str, annotations: [(); 0] },
}

pub fn encode(request: &Request<'_>) -> serde_json::Result<Vec<u8>> {
    let context = request.context;
    // Strict is the default, and would make every optional argument a required one.
    let tools = context.tools.iter().map(|tool| Tool::Function {
        name: &tool.name,
        description: &tool.description,
        parameters: &tool.input_schema,
        strict: false,
    });
    let (mut instructions, mut input) = (context.system.as_str(), items(request));
    if !instructions.is_empty() && caches_only_input(request.name) {
        let content = Content::Text(std::mem::take(&mut instructions));
        input.insert(0, Item { known: Some(Known::Message { role: "developer", content }), opaque: None });
    }
    serde_json::to_vec(&Body { options: options(request), instructions, tools: tools.collect(), input })
}

/// GPT-6.2 and later read `instructions` after the input, so every request would pay for them in full.
/// Other makers' models may not know the role `developer`.
fn caches_only_input(name: &str) -> bool {
    name.split_once("gpt-").is_some_and(|(_, version)| matches!(version.as_bytes(), [b'6'..=b'9', ..]))
}

fn items<'a>(request: &Request<'a>) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    let plain = |known| Item { known: Some(known), opaque: None };
    for message in &request.context.messages {
        match message {
            Message::User { text, images } => {
                items.push(plain(Known::Message { role: "user", content: content(text, images) }));
            }
            Message::Assistant { blocks } => {
                items.extend(blocks.iter().filter_map(|block| item(block, request)));
                // Reasoning that led to nothing is refused.
                while items.pop_if(|item| item.known.is_none()).is_some() {}
            }
            Message::Result { call_id, output, images, .. } => {
                items.push(plain(Known::FunctionCallOutput { call_id: id(call_id), output: content(output, images) }));
            }
        }
    }
    items
}

fn content<'a>(text: &'a str, images: &[Image]) -> Content<'a> {
    if images.is_empty() {
        return Content::Text(text);
    }
    let images = images.iter().map(|image| Part::InputImage { image_url: data_url(image), detail: "auto" });
    Content::Parts([Part::InputText { text }].into_iter().chain(images).collect())
}

fn item<'a>(block: &'a Block, request: &Request<'a>) -> Option<Item<'a>> {
    let (known, opaque) = match block {
        Block::Text { text, .. } if text.is_empty() => return None,
        Block::Text { text, extra } => {
            let own = request.own(extra);
            let content = match own.filter(|own| own.contains_key("id")) {
                Some(_) => Content::Parts(vec![Part::OutputText { text, annotations: [] }]),
                None => Content::Text(text),
            };
            (Some(Known::Message { role: "assistant", content }), own)
        }
        Block::Call { id: call_id, name, input, extra } => {
            let arguments = sendable_input(input).to_string();
            (
                Some(Known::FunctionCall { call_id: id(call_id), name: sendable_name(name), arguments }),
                request.own(extra),
            )
        }
        Block::Thinking { extra, .. } | Block::Opaque { extra } => (None, Some(request.own(extra)?)),
    };
    Some(Item { known, opaque })
}

/// Another provider's ids may be longer than this API allows.
fn id(id: &str) -> Cow<'_, str> {
    if id.len() <= LONGEST_ID { id.into() } else { format!("call_{}", digest([id])).into() }
}

fn options(request: &Request<'_>) -> Extra {
    let (chosen, concessions) = (request.options, request.concessions);
    let key = cache_key(request.context);
    let mut options = fields(json!({"model": request.name, "stream": true, "store": false, "prompt_cache_key": key}));
    options.extend(chosen.max_output_tokens.map(|tokens| ("max_output_tokens".to_owned(), tokens.into())));
    let effort = chosen.effort.as_deref().or((chosen.thinking == Some(false)).then_some("none"));
    let mut reasoning = Extra::from_iter(effort.map(|effort| ("effort".to_owned(), effort.into())));
    let never_reasons = ["gpt-3", "gpt-4"].iter().any(|family| request.name.starts_with(family));
    if !never_reasons && !concessions.no_reasoning_items && effort != Some("none") {
        options.insert("include".to_owned(), json!(["reasoning.encrypted_content"]));
        reasoning.extend((!concessions.no_summary).then(|| ("summary".to_owned(), "auto".into())));
    }
    options.extend((!reasoning.is_empty()).then(|| ("reasoning".to_owned(), reasoning.into())));
    options.extend(request.gateway_cache());
    options.extend(chosen.extra_body.clone());
    options
}

/// The same for all requests that can share a cache, also across a restart.
fn cache_key(context: &Context) -> String {
    let opening = if let Some(Message::User { text, .. }) = context.messages.first() { text } else { "" };
    digest([&context.system, opening])
}

fn digest<const N: usize>(texts: [&str; N]) -> String {
    let hash = texts.iter().fold(Sha256::new(), Sha256::chain_update).finalize();
    hash.iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}
