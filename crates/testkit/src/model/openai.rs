//! OpenAI's Chat Completions API: what it refuses, and how it streams.
//! Reasoning follows the compatible servers that send it, and want it back beside a call.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::request::words;
use super::step::{Block, Stop};
use super::thinking::{Prefix, Thoughts};
use super::validation::{Checked, check_image_url, is_identifier, require, unknown_field};
use super::{ModelRequest, OUTPUT_TOKENS, Piece, Step};
use crate::items;

const FIELDS: &str = "messages model audio frequency_penalty function_call functions logit_bias logprobs \
    max_completion_tokens max_tokens metadata modalities moderation n parallel_tool_calls prediction presence_penalty \
    prompt_cache_key prompt_cache_options prompt_cache_retention reasoning_effort response_format safety_identifier \
    seed service_tier stop store stream stream_options temperature tool_choice tools top_logprobs top_p user \
    verbosity web_search_options";

pub(super) fn error_body(status: u16, message: &str) -> Value {
    let (kind, code) = match status {
        401 => ("invalid_request_error", Some("invalid_api_key")),
        429 => ("requests", Some("rate_limit_exceeded")),
        500.. => ("server_error", None),
        _ => ("invalid_request_error", None),
    };
    json!({"error": {"message": message, "type": kind, "param": null, "code": code}})
}

pub(super) fn check(request: &ModelRequest, thoughts: &Thoughts) -> Checked {
    let body = &request.body;
    require(body.is_object(), || "We could not parse the JSON body of your request.".into())?;
    // Only a gateway serves Claude in this format.
    let is_gateway = body["model"].as_str().is_some_and(|model| model.starts_with("anthropic/"));
    let fields = format!("{FIELDS} {}", if is_gateway { "cache_control" } else { "" });
    unknown_field(body, &fields).map_or(Ok(()), |field| Err(format!("Unknown parameter: '{field}'.")))?;
    require(body["model"].is_string(), || "Missing required parameter: 'model'.".into())?;
    require(!request.messages().is_empty(), || "Invalid 'messages': empty array.".into())?;
    require(body["tools"] != json!([]), || "Invalid 'tools': empty array.".into())?;
    for (index, tool) in items(&body["tools"]).iter().enumerate() {
        require(tool["type"] == "function" && is_identifier(&tool["function"]["name"]), || {
            format!("Invalid 'tools[{index}]': expected a function whose name matches '^[a-zA-Z0-9_-]+$'.")
        })?;
    }
    let mut prefix = Prefix::before_messages(request);
    for (index, message) in request.messages().iter().enumerate() {
        check_message(message, &prefix, thoughts).map_err(|reason| format!("Invalid 'messages[{index}]': {reason}"))?;
        prefix.add(message);
    }
    check_pairs(request.messages())
}

fn check_message(message: &Value, prefix: &Prefix, thoughts: &Thoughts) -> Checked {
    let role = message["role"].as_str().unwrap_or_default();
    require(["system", "developer", "user", "assistant", "tool"].contains(&role), || {
        format!("unknown role '{role}'.")
    })?;
    require(message["tool_calls"] != json!([]), || "'tool_calls' is an empty array.".into())?;
    let calls = items(&message["tool_calls"]);
    let has_media = items(&message["content"]).iter().any(|part| part["type"] != "text");
    require(!calls.is_empty() || has_media || !words(&message["content"]).is_empty(), || "'content' is empty.".into())?;
    for image in items(&message["content"]).iter().filter(|part| part["type"] != "text") {
        require(role == "user", || "Image URLs are only allowed for messages with role 'user'.".into())?;
        check_image_url(&image["image_url"]["url"])?;
    }
    for call in calls {
        let filled = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
        require(call["type"] == "function" && filled(&call["id"]) && filled(&call["function"]["name"]), || {
            "a tool call needs an 'id', the 'type' function and a 'function.name'.".into()
        })?;
        let arguments = call["function"]["arguments"].as_str().unwrap_or_default();
        require(serde_json::from_str::<Value>(arguments).is_ok(), || "'arguments' must be a string of JSON.".into())?;
        let reasoning = message["reasoning_content"].as_str().unwrap_or_default();
        require(reasoning.starts_with(&thoughts.behind(prefix, &call["id"])), || {
            "the 'reasoning_content' of a tool call must be passed back.".into()
        })?;
    }
    Ok(())
}

fn check_pairs(messages: &[Value]) -> Checked {
    let mut due = HashSet::new();
    let all_answered = |due: &HashSet<&Value>| {
        require(due.is_empty(), || {
            format!("An assistant message with 'tool_calls' must be followed by tool messages for each of {due:?}.")
        })
    };
    for message in messages {
        if message["role"] == "tool" {
            require(due.remove(&message["tool_call_id"]), || {
                "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'.".into()
            })?;
            continue;
        }
        all_answered(&due)?;
        for call in items(&message["tool_calls"]) {
            require(due.insert(&call["id"]), || format!("Duplicate value for 'tool_call_id' of {}.", call["id"]))?;
        }
    }
    all_answered(&due)
}

pub(super) fn pieces(request: &ModelRequest, step: &Step, blocks: &[Block], thoughts: &Thoughts) -> Vec<Piece> {
    let delta = |delta| event(request, json!([{"index": 0, "delta": delta, "finish_reason": null}]), Value::Null);
    let (prefix, mut thought, mut index) = (Prefix::whole(request), String::new(), 0);
    let mut pieces = vec![Piece::Framing(delta(json!({"role": "assistant", "content": "", "refusal": null})))];
    for block in blocks {
        let deltas: Vec<Value> = match block {
            Block::Text(text) => step.cut(text, 1).iter().map(|part| json!({"content": part})).collect(),
            Block::Thinking(text) => {
                thought += text;
                step.cut(text, 1).iter().map(|part| json!({"reasoning_content": part})).collect()
            }
            Block::Call { id, name, arguments } => {
                let id = id.clone().unwrap_or_else(|| format!("call_{}_{index}", request.replies()));
                thoughts.remember(&prefix, &id, &thought);
                let start =
                    json!({"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": ""}});
                pieces.push(Piece::Framing(delta(json!({"tool_calls": [start]}))));
                let part = |part| json!({"tool_calls": [{"index": index, "function": {"arguments": part}}]});
                let parts = step.cut(arguments, 2).into_iter().map(part).collect();
                index += 1;
                parts
            }
        };
        pieces.extend(deltas.into_iter().map(delta).map(Piece::Delta));
    }
    pieces.extend(closing(request, step).into_iter().map(Piece::Framing));
    pieces
}

fn closing(request: &ModelRequest, step: &Step) -> Vec<Vec<u8>> {
    let reason = match step.stop {
        Some(Stop::Length) => "length",
        Some(Stop::Refusal) => "content_filter",
        None if step.makes_calls() => "tool_calls",
        None => "stop",
    };
    let mut events = vec![event(request, json!([{"index": 0, "delta": {}, "finish_reason": reason}]), Value::Null)];
    if request.body["stream_options"]["include_usage"] == true {
        let usage = json!({
            "prompt_tokens": request.input_tokens,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": request.input_tokens + OUTPUT_TOKENS,
            "prompt_tokens_details": {"cached_tokens": 0},
        });
        events.push(event(request, json!([]), usage));
    }
    events.push(b"data: [DONE]\n\n".to_vec());
    events
}

fn event(request: &ModelRequest, choices: Value, usage: Value) -> Vec<u8> {
    let data = json!({
        "id": "chatcmpl-scripted",
        "object": "chat.completion.chunk",
        "created": 1_700_000_000,
        "model": request.body["model"],
        "choices": choices,
        "usage": usage,
    });
    format!("data: {data}\n\n").into_bytes()
}
