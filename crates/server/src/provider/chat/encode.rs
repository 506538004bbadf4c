//! Writes a request with only the fields that every server knows, and those that this model itself sent.

use std::borrow::Cow;
use std::collections::BTreeMap;

use sayso_core::message::{Block, Extra, Message, text_of};
use serde::Serialize;
use serde_json::{Value, json};

use super::THINKING_FIELD;
use crate::provider::wire::{Request, fields, sendable_input, sendable_name};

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
    User { content: Cow<'a, str> },
    Assistant(Answer<'a>),
    Tool { tool_call_id: &'a str, content: &'a str },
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
        match (message, turns.last_mut()) {
            // Some chat templates insist that roles alternate.
            (Message::User { text, .. }, Some(Turn::User { content })) => content.to_mut().extend(["\n\n", text]),
            (Message::User { text, .. }, _) => turns.push(Turn::User { content: text.into() }),
            (Message::Assistant { blocks }, _) => turns.push(Turn::Assistant(answer(blocks, request))),
            (Message::Result { call_id, output, .. }, _) => {
                turns.push(Turn::Tool { tool_call_id: call_id, content: output });
            }
        }
    }
    turns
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
                answer.tool_calls.push(Call { id, r#type: "function", function, opaque: request.own(extra) });
            }
            Block::Opaque { extra } => answer.opaque = request.own(extra),
        }
    }
    answer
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
    options.extend(chosen.extra_body.clone());
    options
}
