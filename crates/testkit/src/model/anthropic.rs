//! Anthropic's Messages API: what it refuses, and how it streams.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::step::{Block, Stop};
use super::thinking::{Prefix, SIGNATURE_MARK, Thoughts};
use super::validation::{Checked, check_image, is_identifier, require, unknown_field};
use super::{ModelRequest, OUTPUT_TOKENS, Piece, Step};
use crate::items;

const FIELDS: &str = "max_tokens messages model cache_control container diagnostics inference_geo metadata \
    output_config service_tier speed stop_sequences stream system thinking tool_choice tools";
const TOOL_FIELDS: &str = "input_schema name allowed_callers cache_control defer_loading description \
    eager_input_streaming input_examples strict type";
const MAX_BREAKPOINTS: usize = 4;
const MIN_THINKING_BUDGET: u64 = 1024;

pub(super) fn error_body(status: u16, message: &str) -> Value {
    let kind = match status {
        401 => "authentication_error",
        402 => "billing_error",
        403 => "permission_error",
        404 => "not_found_error",
        413 => "request_too_large",
        429 => "rate_limit_error",
        504 => "timeout_error",
        529 => "overloaded_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    json!({"type": "error", "error": {"type": kind, "message": message}, "request_id": "req_scripted"})
}

pub(super) fn check(request: &ModelRequest, thoughts: &Thoughts) -> Checked {
    let body = &request.body;
    require(request.headers.get("anthropic-version").is_some(), || "anthropic-version: header is required".into())?;
    require(body.is_object(), || "The request body is not valid JSON".into())?;
    only(body, "", FIELDS)?;
    require(body["model"].is_string(), || "model: Field required".into())?;
    let max_tokens = body["max_tokens"].as_u64().filter(|count| *count > 0).ok_or("max_tokens: Field required")?;
    if body["thinking"]["type"] == "enabled" {
        let fits = |budget| (MIN_THINKING_BUDGET..max_tokens).contains(&budget);
        require(body["thinking"]["budget_tokens"].as_u64().is_some_and(fits), || {
            "thinking.budget_tokens: must be at least 1024 and less than `max_tokens`".into()
        })?;
    }
    check_tools(items(&body["tools"]))?;
    items(&body["system"]).iter().try_for_each(|block| check_block("system", "system", block))?;
    check_breakpoints(request)?;
    check_messages(request.messages())?;
    check_pairs(request.messages())?;
    check_thinking(request, thoughts)
}

fn only(object: &Value, path: &str, known: &str) -> Checked {
    unknown_field(object, known).map_or(Ok(()), |field| Err(format!("{path}{field}: Extra inputs are not permitted")))
}

fn check_tools(tools: &[Value]) -> Checked {
    let mut names = HashSet::new();
    for (index, tool) in tools.iter().enumerate() {
        only(tool, &format!("tools.{index}."), TOOL_FIELDS)?;
        require(is_identifier(&tool["name"]), || format!("tools.{index}.name: String should match pattern"))?;
        require(names.insert(&tool["name"]), || "tools: Tool names must be unique.".into())?;
        require(tool["input_schema"]["type"] == "object", || {
            format!("tools.{index}.input_schema.type: Input should be 'object'")
        })?;
    }
    Ok(())
}

fn check_breakpoints(request: &ModelRequest) -> Checked {
    let body = &request.body;
    let content = request.messages().iter().flat_map(|message| items(&message["content"]));
    let places = content.chain(items(&body["system"])).chain(items(&body["tools"])).chain([body]);
    let found = places.filter(|place| !place["cache_control"].is_null()).count();
    require(found <= MAX_BREAKPOINTS, || {
        format!("A maximum of {MAX_BREAKPOINTS} blocks with cache_control may be provided. Found {found}.")
    })
}

fn check_messages(messages: &[Value]) -> Checked {
    let last = messages.last().ok_or("messages: at least one message is required")?;
    for (index, message) in messages.iter().enumerate() {
        only(message, &format!("messages.{index}."), "role content")?;
        let role = message["role"].as_str().filter(|role| ["user", "assistant", "system"].contains(role));
        let role = role.ok_or_else(|| format!("messages.{index}.role: Unexpected role {}", message["role"]))?;
        let blocks = items(&message["content"]);
        require(has_words(&message["content"]) || !blocks.is_empty(), || {
            format!("messages.{index}: all messages must have non-empty content")
        })?;
        for (place, block) in blocks.iter().enumerate() {
            check_block(&format!("messages.{index}.content.{place}"), role, block)?;
        }
    }
    require(last["role"] != "assistant", || "The conversation must end with a user message.".into())
}

fn has_words(text: &Value) -> bool {
    text.as_str().is_some_and(|text| !text.trim().is_empty())
}

fn check_block(path: &str, role: &str, block: &Value) -> Checked {
    let only = |known| only(block, &format!("{path}."), known);
    let demand = |holds, reason| require(holds, || format!("{path}: {reason}"));
    match (block["type"].as_str().unwrap_or_default(), role) {
        ("text", _) => {
            only("type text cache_control citations")?;
            demand(has_words(&block["text"]), "text content blocks must contain non-whitespace text")
        }
        ("thinking", "assistant") => {
            only("type thinking signature")?;
            demand(block["thinking"].is_string(), "thinking: Field required")?;
            demand(block["signature"].is_string(), "signature: Field required")
        }
        ("redacted_thinking", "assistant") => only("type data"),
        ("tool_use", "assistant") => {
            only("type id name input cache_control caller toolset_name")?;
            demand(is_identifier(&block["id"]), "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'")?;
            demand(has_words(&block["name"]), "tool_use.name: String should have at least 1 character")?;
            demand(block["input"].is_object(), "tool_use.input: Input should be a valid dictionary")
        }
        ("tool_result", "user") => {
            only("type tool_use_id content is_error cache_control status toolset_name")?;
            let inner = items(&block["content"]);
            inner.iter().try_for_each(|inner| check_block(path, role, inner))?;
            let explained = block["is_error"] != true || has_words(&block["content"]) || !inner.is_empty();
            demand(explained, "tool_result: content cannot be empty if `is_error` is true")
        }
        ("image", "user") => {
            only("type source cache_control")?;
            let [kind, media_type, data] = ["type", "media_type", "data"].map(|key| block["source"][key].as_str());
            demand(kind == Some("base64"), "image.source.type: Input should be 'base64'")?;
            check_image(media_type.unwrap_or_default(), data.unwrap_or_default())
        }
        ("document", "user") => Ok(()),
        (kind, _) => Err(format!("{path}: `{kind}` blocks are not valid in `{role}` content")),
    }
}

/// Each call's one result must open the next message. Neighbours of one role count as one message.
fn check_pairs(messages: &[Value]) -> Checked {
    let mut seen = HashSet::new();
    let mut open: Vec<&Value> = Vec::new();
    let unanswered = |id| format!("`tool_use` ids were found without `tool_result` blocks immediately after: {id}");
    for run in messages.chunk_by(|one, next| one["role"] == next["role"]) {
        let mut due = std::mem::take(&mut open);
        let blocks = run.iter().flat_map(|message| match &message["content"] {
            Value::Array(blocks) => blocks,
            text => std::slice::from_ref(text),
        });
        for block in blocks {
            if block["type"] == "tool_result" {
                let id = &block["tool_use_id"];
                let place = due.iter().position(|due| *due == id);
                due.remove(
                    place.ok_or_else(|| format!("unexpected `tool_use_id` found in `tool_result` blocks: {id}"))?,
                );
            } else if let Some(id) = due.first() {
                return Err(unanswered(*id));
            } else if block["type"] == "tool_use" {
                require(seen.insert(&block["id"]), || format!("`tool_use` ids must be unique: {}", block["id"]))?;
                open.push(&block["id"]);
            }
        }
        due.first().map_or(Ok(()), |id| Err(unanswered(*id)))?;
    }
    Ok(())
}

fn check_thinking(request: &ModelRequest, thoughts: &Thoughts) -> Checked {
    let mut prefix = Prefix::before_messages(request);
    for (index, message) in request.messages().iter().enumerate() {
        let mut thought = String::new();
        for block in items(&message["content"]) {
            if let Some(thinking) = block["thinking"].as_str() {
                // Other signatures come from raw streams, which this model never signed.
                let ours =
                    block["signature"].as_str().is_some_and(|mark| mark.is_empty() || mark.starts_with(SIGNATURE_MARK));
                require(!ours || block["signature"] == prefix.sign(thinking), || {
                    format!("messages.{index}: Invalid `signature` in `thinking` block")
                })?;
                thought += thinking;
            } else if block["type"] == "tool_use" {
                require(thought.starts_with(&thoughts.behind(&prefix, &block["id"])), || {
                    format!("messages.{index}: Expected `thinking` or `redacted_thinking`, but found `tool_use`")
                })?;
            }
        }
        prefix.add(message);
    }
    Ok(())
}

pub(super) fn event(data: Value) -> Vec<u8> {
    format!("event: {}\ndata: {data}\n\n", crate::text(&data["type"])).into_bytes()
}

pub(super) fn pieces(request: &ModelRequest, step: &Step, blocks: &[Block], thoughts: &Thoughts) -> Vec<Piece> {
    let prefix = Prefix::whole(request);
    let mut thought = String::new();
    let mut pieces = vec![Piece::Framing(opening(request)), Piece::Framing(event(json!({"type": "ping"})))];
    for (index, block) in blocks.iter().enumerate() {
        let (start, kind, field, parts) = match block {
            Block::Text(text) => (json!({"type": "text", "text": ""}), "text_delta", "text", step.cut(text, 1)),
            Block::Thinking(text) => {
                thought += text;
                let start = json!({"type": "thinking", "thinking": "", "signature": ""});
                (start, "thinking_delta", "thinking", step.cut(text, 1))
            }
            Block::Call { id, name, arguments } => {
                let id = id.clone().unwrap_or_else(|| format!("toolu_{}_{index}", request.replies()));
                thoughts.remember(&prefix, &id, &thought);
                let start =
                    json!({"type": "tool_use", "id": id, "name": name, "input": {}, "caller": {"type": "direct"}});
                (start, "input_json_delta", "partial_json", step.cut(arguments, 2))
            }
        };
        let delta = |delta| event(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        pieces.push(Piece::Framing(event(
            json!({"type": "content_block_start", "index": index, "content_block": start}),
        )));
        pieces.extend(parts.iter().map(|part| Piece::Delta(delta(json!({"type": kind, field: part})))));
        if let Block::Thinking(text) = block {
            pieces.push(Piece::Framing(delta(json!({"type": "signature_delta", "signature": prefix.sign(text)}))));
        }
        pieces.push(Piece::Framing(event(json!({"type": "content_block_stop", "index": index}))));
    }
    pieces.extend([closing(step), event(json!({"type": "message_stop"}))].map(Piece::Framing));
    pieces
}

fn opening(request: &ModelRequest) -> Vec<u8> {
    event(json!({"type": "message_start", "message": {
        "id": format!("msg_{}", request.replies()),
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": [],
        "stop_reason": null,
        "stop_sequence": null,
        "usage": {
            "input_tokens": request.input_tokens,
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": 0,
            "output_tokens": 1,
        },
    }}))
}

fn closing(step: &Step) -> Vec<u8> {
    let reason = match step.stop {
        Some(Stop::Length) => "max_tokens",
        Some(Stop::Refusal) => "refusal",
        None if step.makes_calls() => "tool_use",
        None => "end_turn",
    };
    event(json!({
        "type": "message_delta",
        "delta": {"stop_reason": reason, "stop_sequence": null},
        "usage": {"output_tokens": OUTPUT_TOKENS},
    }))
}
