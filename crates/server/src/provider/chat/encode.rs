//! Writes a request with only the fields that every server knows, and those that this model itself sent.

use std::borrow::Cow;
use std::collections::BTreeMap;

use sayso_core::message::{Block, Extra, Image, Message, text_of};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::THINKING_FIELD;
use crate::provider::images::data_url;
use crate::provider::wire::{Concessions, Request, fields, sendable_input, sendable_name};

#[derive(Serialize)]
struct Body<'a> {
    #[serde(flatten)]
    options: Extra,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    messages: Vec<Turn<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", content = "function", rename_all = "snake_case")]
enum Tool<'a> {
    Function { name: &'a str, description: &'a str, parameters: &'a Value },
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Turn<'a> {
    System { content: &'a str },
    User { content: Said<'a> },
    Assistant(Answer<'a>),
    Tool { tool_call_id: &'a str, content: &'a str },
}

/// Plain text unless it has pictures, since not every server takes a list.
struct Said<'a> {
    text: Cow<'a, str>,
    images: Vec<&'a Image>,
}

impl Serialize for Said<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.images.is_empty() {
            return serializer.serialize_str(&self.text);
        }
        let images =
            self.images.iter().map(|image| json!({"type": "image_url", "image_url": {"url": data_url(image)}}));
        serializer.collect_seq([json!({"type": "text", "text": self.text})].into_iter().chain(images))
    }
}

#[derive(Default, Serialize)]
struct Answer<'a> {
    /// Empty, not null, beside calls: some chat templates fail on null.
    content: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Call<'a>>,
    #[serde(flatten)]
    thinking: BTreeMap<&'a str, &'a str>,
    #[serde(flatten)]
    opaque: Option<&'a Extra>,
}

#[derive(Serialize)]
struct Call<'a> {
    id: &'a str,
    r#type: &'static str,
    function: Function<'a>,
    /// Only where `opaque` has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<Value>,
    #[serde(flatten)]
    opaque: Option<&'a Extra>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: Cow<'a, str>,
    arguments: String,
}

pub fn encode(request: &Request<'_>) -> serde_json::Result<Vec<u8>> {
    let tools = request.context.tools.iter().map(|tool| Tool::Function {
        name: &tool.name,
        description: &tool.description,
        parameters: &tool.input_schema,
    });
    serde_json::to_vec(&Body { options: options(request), tools: tools.collect(), messages: turns(request) })
}

fn turns<'a>(request: &Request<'a>) -> Vec<Turn<'a>> {
    let context = request.context;
    let mut turns = Vec::new();
    if !context.system.trim().is_empty() {
        turns.push(Turn::System { content: &context.system });
    }
    for message in &context.messages {
        match message {
            Message::User { text, images } => say(&mut turns, text.into(), images),
            Message::Assistant { blocks } => turns.push(Turn::Assistant(answer(blocks, request))),
            Message::Result { call_id, output, images, .. } => {
                // A tool's message takes no pictures, so they follow the last result as the user's.
                let pictures = turns.pop_if(|turn| matches!(turn, Turn::User { .. }));
                turns.push(Turn::Tool { tool_call_id: call_id, content: output });
                turns.extend(pictures);
                if !images.is_empty() {
                    say(&mut turns, format!("[Attached: what the tool call {call_id} returned.]").into(), images);
                }
            }
        }
    }
    turns
}

/// Some chat templates insist that roles alternate.
fn say<'a>(turns: &mut Vec<Turn<'a>>, text: Cow<'a, str>, images: &'a [Image]) {
    if let Some(Turn::User { content }) = turns.last_mut() {
        content.text.to_mut().extend(["\n\n", &text]);
        content.images.extend(images);
    } else {
        turns.push(Turn::User { content: Said { text, images: images.iter().collect() } });
    }
}

fn answer<'a>(blocks: &'a [Block], request: &Request<'a>) -> Answer<'a> {
    let mut answer = Answer { content: text_of(blocks), ..Answer::default() };
    for block in blocks {
        match block {
            Block::Text { .. } => {}
            Block::Thinking { text, extra } => {
                let field = request.own(extra).and_then(|own| own.get(THINKING_FIELD)?.as_str());
                answer.thinking.extend(field.map(|field| (field, text.as_str())));
            }
            Block::Call { id, name, input, extra } => {
                let function = Function { name: sendable_name(name), arguments: sendable_input(input).to_string() };
                let opaque = request.own(extra);
                answer.tool_calls.push(Call { id, r#type: "function", function, extra_content: None, opaque });
            }
            Block::Opaque { extra } => answer.opaque = request.own(extra),
        }
    }
    add_stand_ins(&mut answer, request.concessions);
    answer
}

/// DeepSeek and Kimi refuse a reply without reasoning, and Gemini one whose first call is not signed.
fn add_stand_ins(answer: &mut Answer<'_>, concessions: Concessions) {
    if concessions.stand_in_reasoning && !concessions.no_opaque_fields {
        let reasoning = answer.thinking.entry("reasoning_content").or_default();
        if reasoning.is_empty() {
            *reasoning = " ";
        }
    }
    if concessions.stand_in_signatures
        && let Some(call) = answer.tool_calls.first_mut()
        && call.opaque.is_none_or(|opaque| !opaque.contains_key("extra_content"))
    {
        // Google's documented value for a call that Gemini did not make.
        call.extra_content = Some(json!({"google": {"thought_signature": "skip_thought_signature_validator"}}));
    }
}

fn options(request: &Request<'_>) -> Extra {
    let chosen = request.options;
    let mut options = fields(json!({"model": request.name, "stream": true}));
    if !request.concessions.no_stream_options {
        options.insert("stream_options".to_owned(), json!({"include_usage": true}));
    }
    if let Some(tokens) = chosen.max_output_tokens {
        // OpenAI's models refuse the older name, and many other servers ignore the newer.
        let is_openai =
            matches!(request.name.as_bytes(), [b'g', b'p', b't', b'-', b'0'..=b'9', ..] | [b'o', b'0'..=b'9', ..]);
        options.insert(if is_openai { "max_completion_tokens" } else { "max_tokens" }.to_owned(), tokens.into());
    }
    let is_off = chosen.thinking == Some(false) || request.concessions.no_reasoning;
    let effort = chosen.effort.as_deref().or(is_off.then_some("none"));
    options.extend(effort.map(|effort| ("reasoning_effort".to_owned(), effort.into())));
    options.extend(request.gateway_cache());
    options.extend(chosen.extra_body.clone());
    options
}
