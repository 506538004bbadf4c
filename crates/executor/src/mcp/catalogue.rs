//! Gives a server's tools names and schemas that every provider takes, since one that is refused fails the whole turn.

use std::collections::BTreeMap;

use sayso_core::message::ToolSpec;
use sayso_core::text::{first_line, head_and_tail};
use sayso_core::tool::MCP_PREFIX;
use serde_json::{Map, Value, json};

use super::project_file::sha256;

pub const MAX_TOOLS: usize = 1000;
const MAX_NAME_BYTES: usize = 64;
const MAX_DESCRIPTION_BYTES: usize = 8 * 1024;
const MAX_SCHEMA_BYTES: usize = 128 * 1024;
const MAX_SCHEMA_DEPTH: usize = 64;
const MAX_WARNINGS: usize = 20;
const HASH_DIGITS: usize = 6;

#[derive(Default)]
pub struct Catalogue {
    /// By the last part of the name that the model uses, each with the server's own name for it.
    tools: BTreeMap<String, (String, ToolSpec)>,
    pub warnings: Vec<String>,
}

impl Catalogue {
    pub fn new(server: &str, mut listed: Vec<Value>) -> Self {
        let mut catalogue = Self::default();
        let mut warn = |text| catalogue.warnings.push(format!("MCP server `{server}`: {text}"));
        if listed.len() > MAX_TOOLS {
            warn(format!("only its first {MAX_TOOLS} tools are used"));
            listed.truncate(MAX_TOOLS);
        }
        let prefix = format!("{MCP_PREFIX}{server}__");
        // A tool whose name is fine keeps it, and the outcome does not hang on the server's order.
        listed.sort_by_cached_key(|tool| tool["name"].as_str().map(|name| (plain(name) != name, name.to_owned())));
        listed.dedup_by(|one, other| one["name"] == other["name"]);
        for tool in &listed {
            let own = tool["name"].as_str().unwrap_or_default();
            let name = rename(own, MAX_NAME_BYTES.saturating_sub(prefix.len()), &catalogue.tools);
            match name.and_then(|name| Ok((name, schema(&tool["inputSchema"])?))) {
                Ok((name, input_schema)) => {
                    let description = tool["description"].as_str().or(tool["title"].as_str()).unwrap_or(own);
                    let description = head_and_tail(description, MAX_DESCRIPTION_BYTES).into_owned();
                    let spec = ToolSpec { name: format!("{prefix}{name}"), description, input_schema };
                    catalogue.tools.insert(name, (own.to_owned(), spec));
                }
                Err(cause) => warn(format!("the tool `{}` is left out: {cause}", first_line(own, 80))),
            }
        }
        catalogue.warnings.truncate(MAX_WARNINGS);
        catalogue
    }

    pub fn specs(&self) -> Vec<ToolSpec> {
        self.tools.values().map(|(_, spec)| spec.clone()).collect()
    }

    pub fn own_name(&self, name: &str) -> Option<&str> {
        self.tools.get(name).map(|(own, _)| own.as_str())
    }
}

pub fn plain(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
}

fn rename<T>(own: &str, room: usize, taken: &BTreeMap<String, T>) -> Result<String, String> {
    let mut name = plain(own);
    if name.is_empty() {
        return Err("it has no name".to_owned());
    }
    if name.len() > room || taken.contains_key(&name) {
        name.truncate(room.checked_sub(HASH_DIGITS + 1).ok_or("its name is too long; shorten the server's")?);
        name = format!("{name}_{}", &sha256(own)[..HASH_DIGITS]);
    }
    if taken.contains_key(&name) { Err("another tool has its name".to_owned()) } else { Ok(name) }
}

fn schema(given: &Value) -> Result<Value, String> {
    let mut schema = match given {
        Value::Null => Map::new(),
        Value::Object(schema) if schema.get("type").is_none_or(|kind| kind == "object") => schema.clone(),
        _ => return Err("its input is not an object".to_owned()),
    };
    if depth(given) > MAX_SCHEMA_DEPTH || given.to_string().len() > MAX_SCHEMA_BYTES {
        return Err(format!("its schema is over {MAX_SCHEMA_BYTES} bytes or {MAX_SCHEMA_DEPTH} levels"));
    }
    let mut properties = schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    // Providers take no alternatives at the top, so their fields are offered side by side. The server still checks.
    let alternatives = ["anyOf", "oneOf", "allOf"].map(|key| schema.shift_remove(key).unwrap_or_default());
    for branch in alternatives.iter().filter_map(Value::as_array).flatten() {
        let target = branch["$ref"].as_str().and_then(|path| given.pointer(path.strip_prefix('#')?));
        for (name, field) in target.unwrap_or(branch)["properties"].as_object().into_iter().flatten() {
            let known = properties.entry(name).or_insert_with(|| field.clone());
            if known != field {
                *known = json!({"anyOf": [known.take(), field]});
            }
        }
    }
    let is_fine = |name: &str| (1..=MAX_NAME_BYTES).contains(&name.len()) && plain(name) == name.replace('.', "_");
    if let Some(name) = properties.keys().find(|name| !is_fine(name)) {
        return Err(format!("providers refuse the name of its parameter `{}`", first_line(name, 80)));
    }
    schema.retain(|key, _| !["$schema", "enum", "not"].contains(&key.as_str()));
    schema.extend([("type".to_owned(), "object".into()), ("properties".to_owned(), properties.into())]);
    let mut schema = Value::Object(schema);
    mend(&mut schema);
    Ok(schema)
}

/// Mends what servers often get wrong: an array with no `items`, and a `required` that is not a list.
fn mend(schema: &mut Value) {
    let Value::Object(schema) = schema else { return };
    if schema.get("type").is_some_and(|kind| kind == "array" || kind[0] == "array") {
        schema.entry("items").or_insert_with(|| json!({}));
    }
    schema.retain(|key, value| key != "required" || value.is_array());
    for (key, value) in schema {
        match (key.as_str(), value) {
            ("properties" | "$defs" | "definitions", Value::Object(inner)) => inner.values_mut().for_each(mend),
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(inner)) => inner.iter_mut().for_each(mend),
            ("items" | "additionalProperties", inner) => mend(inner),
            _ => {}
        }
    }
}

fn depth(value: &Value) -> usize {
    let deepest = match value {
        Value::Object(fields) => fields.values().map(depth).max(),
        Value::Array(items) => items.iter().map(depth).max(),
        _ => None,
    };
    deepest.map_or(0, |deepest| deepest + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_made_plain_short_and_distinct_in_any_order() {
        let long = "x".repeat(100);
        let mut listed: Vec<Value> = ["a.b", "a_b", "a/b", &long].map(|name| json!({"name": name})).into();
        let catalogue = Catalogue::new("s", listed.clone());
        assert_eq!(catalogue.own_name("a_b"), Some("a_b"));
        assert_eq!(catalogue.specs().len(), 4);
        assert!(catalogue.specs().iter().all(|spec| spec.name.len() <= 64 && plain(&spec.name) == spec.name));
        listed.reverse();
        assert_eq!(Catalogue::new("s", listed).specs(), catalogue.specs());
    }

    #[test]
    fn schemas_are_mended_or_refused() {
        let either =
            json!({"oneOf": [{"properties": {"a": {"type": "array", "required": true}}}, {"properties": {"b": {}}}]});
        let mended = json!({"type": "object", "properties": {"a": {"type": "array", "items": {}}, "b": {}}});
        assert_eq!(schema(&either), Ok(mended));
        assert!(schema(&json!({"type": "string"})).unwrap_err().contains("not an object"));
        assert!(schema(&json!({"properties": {"$filter": {}}})).unwrap_err().contains("`$filter`"));
        assert!(schema(&(0..70).fold(json!({}), |inner, _| json!({"items": inner}))).unwrap_err().contains("levels"));
    }
}
