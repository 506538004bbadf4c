//! Joins the streamed pieces of fields that Sayso does not interpret, into what a whole reply would have held.

use sayso_core::message::Extra;
use serde_json::Value;

use crate::provider::fault::Fault;
use crate::provider::wire::{Draft, fields, text_at};

pub(super) fn merge(
    held: &mut Extra,
    pieces: impl Iterator<Item = (String, Value)>,
    draft: &mut Draft<'_>,
) -> Result<(), Fault> {
    for (key, piece) in pieces.filter(|(_, piece)| !is_empty(piece)) {
        draft.count(key.len() + piece.to_string().len())?;
        match (held.entry(key).or_insert(Value::Null), piece) {
            (Value::String(text), Value::String(more)) if *text != more => text.push_str(&more),
            (Value::Array(list), Value::Array(more)) => more.into_iter().for_each(|item| append(list, item)),
            (Value::Object(object), Value::Object(more)) => object.extend(more),
            (value, piece) => *value = piece,
        }
    }
    Ok(())
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

/// OpenRouter's `reasoning_details` and LiteLLM's `thinking_blocks` stream a block as many items, with the signature
/// in the last. The signature holds only for the joined text.
fn append(list: &mut Vec<Value>, item: Value) {
    let text_key = match text_at(&item, "type") {
        "reasoning.text" => "text",
        "reasoning.summary" => "summary",
        "thinking" => "thinking",
        _ => return list.push(item),
    };
    let open = list.last_mut().filter(|last| {
        last["type"] == item["type"] && last["index"] == item["index"] && text_at(last, "signature").is_empty()
    });
    let Some(Value::Object(open)) = open else { return list.push(item) };
    for (key, piece) in fields(item).into_iter().filter(|(_, piece)| !is_empty(piece)) {
        let is_text = key == text_key;
        match (open.entry(key).or_insert(Value::Null), piece) {
            (Value::String(text), Value::String(more)) if is_text => text.push_str(&more),
            (value, piece) => *value = piece,
        }
    }
}
