//! OpenAI's Responses API: what it refuses from a client that stores nothing, and how it streams.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::anthropic::event;
use super::request::{is_reply_item, words};
use super::step::{Block, Stop};
use super::thinking::{Prefix, SIGNATURE_MARK, Thoughts};
use super::validation::{Checked, check_image_url, is_identifier, require, unknown_field};
use super::{ModelRequest, OUTPUT_TOKENS, Piece, Step};
use crate::{items, text};

const FIELDS: &str = "background context_management include input instructions max_output_tokens max_tool_calls \
    metadata model moderation parallel_tool_calls prompt_cache_key prompt_cache_options prompt_cache_retention \
    reasoning safety_identifier service_tier store stream stream_options temperature text tool_choice tools \
    top_logprobs top_p truncation user";
const LONGEST_ID: usize = 64;

pub(super) fn check(request: &ModelRequest, thoughts: &Thoughts) -> Checked {
    let body = &request.body;
    require(body.is_object(), || "We could not parse the JSON body of your request.".into())?;
    only(body, FIELDS)?;
    only(&body["reasoning"], "context effort mode summary")?;
    require(body["model"].is_string(), || "Missing required parameter: 'model'.".into())?;
    require(body["store"] == false, || "store: the scripted model stores nothing".into())?;
    require(body["prompt_cache_key"].is_null() || is_id(&body["prompt_cache_key"]), || {
        "Invalid 'prompt_cache_key': string too long.".into()
    })?;
    for (index, tool) in items(&body["tools"]).iter().enumerate() {
        only(tool, "type name description parameters strict")?;
        require(tool["type"] == "function" && is_identifier(&tool["name"]) && tool["strict"].is_boolean(), || {
            format!("Invalid 'tools[{index}]': expected a function with a 'name' and 'strict'.")
        })?;
    }
    require(!request.messages().is_empty(), || "Invalid 'input': empty array.".into())?;
    for (index, item) in request.messages().iter().enumerate() {
        check_item(item).map_err(|reason| format!("Invalid 'input[{index}]': {reason}"))?;
    }
    check_pairs(request.messages())?;
    check_reasoning(request, thoughts)
}

fn only(object: &Value, known: &str) -> Checked {
    unknown_field(object, known).map_or(Ok(()), |field| Err(format!("Unknown parameter: '{field}'.")))
}

fn is_id(value: &Value) -> bool {
    value.as_str().is_some_and(|id| (1..=LONGEST_ID).contains(&id.len()))
}

fn check_item(item: &Value) -> Checked {
    match item["type"].as_str().unwrap_or("message") {
        "message" => {
            only(item, "type role content id status phase")?;
            let role = item["role"].as_str().filter(|role| ["system", "developer", "user", "assistant"].contains(role));
            check_content(&item["content"], role.ok_or("unknown role.")? == "assistant")
        }
        "function_call" => {
            only(item, "type call_id name arguments id status namespace caller")?;
            require(is_id(&item["call_id"]) && is_identifier(&item["name"]) && item["arguments"].is_string(), || {
                "a call needs a 'call_id' of up to 64 characters, a 'name' and a string of 'arguments'.".into()
            })
        }
        "function_call_output" => {
            only(item, "type call_id output id status")?;
            check_content(&item["output"], false)
        }
        "reasoning" => {
            only(item, "type id summary content encrypted_content status")?;
            require(item["summary"].is_array(), || "Missing required parameter: 'summary'.".into())?;
            require(item["encrypted_content"].is_string(), || {
                "Item not found. Items are not persisted when `store` is set to false.".into()
            })
        }
        kind => Err(format!("Invalid value: '{kind}'.")),
    }
}

fn check_content(content: &Value, is_assistants: bool) -> Checked {
    require(!words(content).is_empty() || !items(content).is_empty(), || "the content is empty.".into())?;
    items(content).iter().try_for_each(|part| match (part["type"].as_str().unwrap_or_default(), is_assistants) {
        ("input_text", false) => only(part, "type text"),
        ("input_image", false) => only(part, "type image_url detail").and(check_image_url(&part["image_url"])),
        ("output_text", true) => only(part, "type text annotations logprobs"),
        (kind, _) => Err(format!("Invalid value: '{kind}'.")),
    })
}

fn check_pairs(input: &[Value]) -> Checked {
    let (mut due, mut ids) = (HashSet::new(), HashSet::new());
    for item in input {
        let (id, call_id) = (&item["id"], &item["call_id"]);
        require(id.is_null() || ids.insert(id), || format!("Duplicate item found with id {id}."))?;
        if item["type"] == "function_call" {
            require(due.insert(call_id), || format!("Duplicate call_id {call_id}."))?;
        } else if item["type"] == "function_call_output" {
            require(due.remove(call_id), || format!("No tool call found for output with call_id {call_id}."))?;
        }
    }
    require(due.is_empty(), || format!("No tool output found for function call {due:?}."))
}

fn check_reasoning(request: &ModelRequest, thoughts: &Thoughts) -> Checked {
    let mut prefix = Prefix::before_messages(request);
    for run in request.messages().chunk_by(|one, next| is_reply_item(one) && is_reply_item(next)) {
        require(run[run.len() - 1]["type"] != "reasoning", || {
            "An item of type 'reasoning' was provided without its required following item.".into()
        })?;
        let mut thought = String::new();
        for item in run {
            if let Some(encrypted) = item["encrypted_content"].as_str() {
                let summary = words(&item["summary"]);
                require(!encrypted.starts_with(SIGNATURE_MARK) || encrypted == prefix.sign(&summary), || {
                    format!("The encrypted content for item {} could not be verified.", item["id"])
                })?;
                thought += &summary;
            } else if item["type"] == "function_call" {
                require(thought.starts_with(&thoughts.behind(&prefix, &item["call_id"])), || {
                    "An item of type 'function_call' was provided without its required 'reasoning' item.".into()
                })?;
            }
        }
        run.iter().for_each(|item| prefix.add(item));
    }
    Ok(())
}

/// Numbers the events of one reply.
#[derive(Default)]
struct Events(Vec<Piece>);

impl Events {
    fn send(&mut self, kind: &str, place: &Value, mut data: Value) {
        data["type"] = format!("response.{kind}").into();
        data["sequence_number"] = self.0.len().into();
        place.as_object().into_iter().flatten().for_each(|(key, value)| data[key] = value.clone());
        self.0.push(if kind.ends_with(".delta") { Piece::Delta } else { Piece::Framing }(event(data)));
    }

    /// Streams a whole item, which `said` is the text, summary or arguments of.
    fn item(&mut self, index: usize, item: &Value, said: &str, step: &Step) {
        let (field, part_events, text_events, position) = match text(&item["type"]) {
            "message" => ("content", Some("content_part"), "output_text", "content_index"),
            "reasoning" => ("summary", Some("reasoning_summary_part"), "reasoning_summary_text", "summary_index"),
            _ => ("arguments", None, "function_call_arguments", "output_index"),
        };
        let place = json!({position: 0, "output_index": index, "item_id": item["id"]});
        let mut begun = item.clone();
        begun[field] = if part_events.is_some() { json!([]) } else { json!("") };
        if let Some(encrypted) = begun.get_mut("encrypted_content") {
            *encrypted = SIGNATURE_MARK.into();
        }
        self.send("output_item.added", &Value::Null, json!({"output_index": index, "item": begun}));
        if let Some(events) = part_events {
            let mut empty = item[field][0].clone();
            empty["text"] = "".into();
            self.send(&format!("{events}.added"), &place, json!({"part": empty}));
        }
        let with_logprobs = |mut data: Value| {
            if field == "content" {
                data["logprobs"] = json!([]);
            }
            data
        };
        for delta in step.cut(said, if part_events.is_some() { 1 } else { 2 }) {
            self.send(&format!("{text_events}.delta"), &place, with_logprobs(json!({"delta": delta})));
        }
        let whole = if part_events.is_some() { json!({"text": said}) } else { json!({"arguments": said}) };
        self.send(&format!("{text_events}.done"), &place, with_logprobs(whole));
        if let Some(events) = part_events {
            self.send(&format!("{events}.done"), &place, json!({"part": item[field][0]}));
        }
        self.send("output_item.done", &Value::Null, json!({"output_index": index, "item": item}));
    }
}

pub(super) fn pieces(request: &ModelRequest, step: &Step, blocks: &[Block], thoughts: &Thoughts) -> Vec<Piece> {
    let (prefix, mut thought, mut events) = (Prefix::whole(request), String::new(), Events::default());
    let mut output = Vec::new();
    events.send("created", &Value::Null, json!({"response": response(request, "in_progress", &[])}));
    for (index, block) in blocks.iter().enumerate() {
        // Unique even after the conversation has been shortened.
        let id = |kind| format!("{kind}_{}", prefix.sign(&index.to_string()).trim_end_matches('='));
        let (item, said) = match block {
            Block::Text(text) => {
                let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
                let item = json!({
                    "type": "message", "id": id("msg"), "role": "assistant", "status": "completed", "content": content,
                });
                (item, text)
            }
            Block::Thinking(text) => {
                thought += text;
                let (summary, sealed) = (json!([{"type": "summary_text", "text": text}]), prefix.sign(text));
                (json!({"type": "reasoning", "id": id("rs"), "summary": summary, "encrypted_content": sealed}), text)
            }
            Block::Call { id: call_id, name, arguments } => {
                let call_id = call_id.clone().unwrap_or_else(|| format!("call_{}_{index}", request.replies()));
                thoughts.remember(&prefix, &call_id, &thought);
                let item = json!({
                    "type": "function_call", "id": id("fc"), "call_id": call_id, "name": name, "arguments": arguments,
                    "status": "completed",
                });
                (item, arguments)
            }
        };
        events.item(index, &item, said, step);
        output.push(item);
    }
    let (status, details) = match step.stop {
        Some(Stop::Length) => ("incomplete", json!({"reason": "max_output_tokens"})),
        Some(Stop::Refusal) => ("incomplete", json!({"reason": "content_filter"})),
        None => ("completed", Value::Null),
    };
    let mut whole = response(request, status, &output);
    whole["incomplete_details"] = details;
    whole["usage"] = json!({
        "input_tokens": request.input_tokens,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": OUTPUT_TOKENS,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": request.input_tokens + OUTPUT_TOKENS,
    });
    events.send(status, &Value::Null, json!({"response": whole}));
    events.0
}

/// This API finds an input too long only once its stream has begun.
pub(super) fn too_long(request: &ModelRequest) -> [Vec<u8>; 2] {
    let mut failed = response(request, "failed", &[]);
    let message = "Your input exceeds the context window of this model. Please adjust your input and try again.";
    failed["error"] = json!({"code": "context_length_exceeded", "message": message});
    let begun = response(request, "in_progress", &[]);
    [
        event(json!({"type": "response.created", "sequence_number": 0, "response": begun})),
        event(json!({"type": "response.failed", "sequence_number": 1, "response": failed})),
    ]
}

fn response(request: &ModelRequest, status: &str, output: &[Value]) -> Value {
    json!({
        "id": "resp_scripted",
        "object": "response",
        "created_at": 1_700_000_000,
        "status": status,
        "error": null,
        "model": request.body["model"],
        "output": output,
        "parallel_tool_calls": true,
        "tool_choice": "auto",
        "tools": [],
    })
}
