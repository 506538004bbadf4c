//! Puts a tool's schema in the JSON Schema that every provider takes. The server still checks its input against its own.

use serde_json::{Map, Value, json};

/// OpenAI's APIs refuse a pattern with any of these.
const UNKNOWN_IN_PATTERNS: [&str; 6] = ["(?=", "(?!", "(?<=", "(?<!", r"\p{", r"\P{"];

pub fn mend(schema: &mut Value) {
    let Value::Object(schema) = schema else { return };
    update_tuple(schema);
    update_bounds(schema);
    if schema.get("type").is_some_and(|kind| kind == "array" || kind[0] == "array") {
        schema.entry("items").or_insert_with(|| json!({}));
    }
    schema.retain(|key, value| match (key.as_str(), value) {
        ("required", names) => names.is_array(),
        ("pattern", Value::String(pattern)) => !UNKNOWN_IN_PATTERNS.iter().any(|part| pattern.contains(part)),
        _ => true,
    });
    for (key, value) in schema {
        match (key.as_str(), value) {
            ("properties" | "patternProperties" | "$defs" | "definitions", Value::Object(inner)) => {
                inner.values_mut().for_each(mend);
            }
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(inner)) => inner.iter_mut().for_each(mend),
            (
                "items" | "additionalProperties" | "propertyNames" | "contains" | "not" | "if" | "then" | "else",
                inner,
            ) => {
                mend(inner);
            }
            ("$ref", Value::String(path)) if path.starts_with('#') => *path = through_updated_tuples(path),
            _ => {}
        }
    }
}

/// Anthropic's API takes only the draft of 2020, and the TypeScript SDK writes tuples as draft 7 does.
fn update_tuple(schema: &mut Map<String, Value>) {
    if let Some(parts) = schema.get_mut("items").filter(|items| items.is_array()).map(Value::take) {
        let rest = schema.shift_remove("additionalItems").filter(Value::is_object);
        schema.insert("items".to_owned(), rest.unwrap_or_else(|| json!({})));
        if parts.get(0).is_some() {
            schema.insert("prefixItems".to_owned(), parts);
        }
    }
}

fn through_updated_tuples(path: &str) -> String {
    let steps: Vec<&str> = path.split('/').collect();
    let renamed = steps.iter().enumerate().map(|(at, step)| match *step {
        "items" if steps.get(at + 1).is_some_and(|next| next.parse::<usize>().is_ok()) => "prefixItems",
        "additionalItems" => "items",
        step => step,
    });
    renamed.collect::<Vec<_>>().join("/")
}

/// Draft 4 has a flag beside the bound.
fn update_bounds(schema: &mut Map<String, Value>) {
    for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if schema.get(exclusive).is_some_and(Value::is_boolean)
            && schema.shift_remove(exclusive) == Some(true.into())
            && let Some(bound) = schema.shift_remove(bound)
        {
            schema.insert(exclusive.to_owned(), bound);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_provider_would_refuse_is_rewritten_or_dropped() {
        for (mut given, mended) in [
            (
                json!({"type": "array", "items": [{"type": "array"}], "additionalItems": false}),
                json!({"type": "array", "prefixItems": [{"type": "array", "items": {}}], "items": {}}),
            ),
            (
                json!({"items": [{}], "additionalItems": {"$ref": "#/properties/items/items/0"}}),
                json!({"prefixItems": [{}], "items": {"$ref": "#/properties/items/prefixItems/0"}}),
            ),
            (
                json!({"minimum": 0, "exclusiveMinimum": true, "maximum": 9, "exclusiveMaximum": false}),
                json!({"exclusiveMinimum": 0, "maximum": 9}),
            ),
            (
                json!({"properties": {"pattern": {"pattern": "^a+$"}, "mail": {"pattern": r"^(?!\.)"}}}),
                json!({"properties": {"pattern": {"pattern": "^a+$"}, "mail": {}}}),
            ),
            (json!({"propertyNames": {"pattern": r"^\p{L}+$"}}), json!({"propertyNames": {}})),
        ] {
            mend(&mut given);
            assert_eq!(given, mended);
        }
    }
}
