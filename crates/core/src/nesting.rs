//! Bounds how deep JSON from outside may be. Parsers stop at 128 levels, and events and replies add some of their
//! own, so a value that only just parsed could be stored and then never be read again.

use serde_json::Value;

pub const MAX_DEPTH: usize = 64;

pub fn is_too_deep(value: &Value) -> bool {
    exceeds(value, MAX_DEPTH)
}

fn exceeds(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(|item| exceeds(item, levels - 1)),
        Value::Object(fields) => levels == 0 || fields.values().any(|field| exceeds(field, levels - 1)),
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => false,
    }
}
