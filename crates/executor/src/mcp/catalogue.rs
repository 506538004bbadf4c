//! Gives a server's tools names and schemas that every provider takes, since one that is refused fails the whole turn.

use std::collections::{BTreeMap, HashSet};

use sayso_core::message::ToolSpec;
use sayso_core::text::{first_line, head_and_tail};
use sayso_core::tool::MCP_PREFIX;
use sayso_core::tool::mcp_name::plain;
use serde_json::{Map, Value, json};

use super::dialect::mend;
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
    let properties = fields(given);
    let is_fine = |name: &str| (1..=MAX_NAME_BYTES).contains(&name.len()) && plain(name) == name.replace('.', "_");
    if let Some(name) = properties.keys().find(|name| !is_fine(name)) {
        return Err(format!("providers refuse the name of its parameter `{}`", first_line(name, 80)));
    }
    schema.retain(|key, _| !["$schema", "enum", "not", "anyOf", "oneOf", "allOf"].contains(&key.as_str()));
    schema.extend([("type".to_owned(), "object".into()), ("properties".to_owned(), properties.into())]);
    let mut schema = Value::Object(schema);
    mend(&mut schema);
    Ok(schema)
}

/// Providers take no alternatives at the top, so their fields are offered side by side. The server still checks.
fn fields(schema: &Value) -> Map<String, Value> {
    let branches = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    let branches = branches.map(|branch| {
        branch["$ref"].as_str().and_then(|path| schema.pointer(path.strip_prefix('#')?)).unwrap_or(branch)
    });
    // Many branches may refer to one large part.
    let mut seen = HashSet::new();
    let parts = [schema].into_iter().chain(branches).filter(|part| seen.insert(std::ptr::from_ref(*part)));
    let (mut kinds, mut known) = (Map::new(), HashSet::new());
    for (name, field) in parts.filter_map(|part| part["properties"].as_object()).flatten() {
        if known.insert((name, field))
            && let Value::Array(kinds) = kinds.entry(name).or_insert_with(|| json!([]))
        {
            kinds.push(field.clone());
        }
    }
    let merge = |mut kinds: Value| if kinds.get(1).is_none() { kinds[0].take() } else { json!({"anyOf": kinds}) };
    kinds.into_iter().map(|(name, kinds)| (name, merge(kinds))).collect()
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
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;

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

    #[test]
    fn a_field_that_differs_in_every_branch_gets_one_flat_list() {
        let kinds: Vec<Value> = (0..200).map(|number| json!({"const": number})).collect();
        let branches: Vec<Value> = kinds.iter().map(|kind| json!({"properties": {"kind": kind, "id": {}}})).collect();
        let merged = schema(&json!({"oneOf": branches})).unwrap();
        assert_eq!(merged["properties"], json!({"kind": {"anyOf": kinds}, "id": {}}));
    }

    fn any_schema() -> impl Strategy<Value = Value> {
        let leaves =
            [json!({"type": "array"}), json!({"$ref": "#"}), json!({"$ref": "#/$defs/a"}), json!({}), json!(true)];
        select(leaves.to_vec()).prop_recursive(4, 12, 3, |inner| {
            (inner.clone(), inner, 0..4_u8).prop_map(|(one, other, kind)| match kind {
                0 => json!({"properties": {"a": one, "required": other}}),
                1 => json!({"oneOf": [one, other], "required": true}),
                2 => json!({"$defs": {"a": one}, "allOf": [other], "properties": {"a": {}}}),
                _ => json!({"items": one, "additionalProperties": other}),
            })
        })
    }

    proptest! {
        #![proptest_config(Config { cases: 64, rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn every_tool_is_offered_in_a_form_that_providers_take_or_is_warned_of(
            tools in prop::collection::btree_map(
                vec(select(&["a", "_", ".", "é", "a-very-long-part-of-a-name"]), 0..5).prop_map(|parts| parts.concat()),
                any_schema(),
                1..5,
            ),
        ) {
            let listed = tools.iter().map(|(name, schema)| json!({"name": name, "inputSchema": schema}));
            let catalogue = Catalogue::new("s", listed.collect());
            prop_assert_eq!(catalogue.specs().len() + catalogue.warnings.len(), tools.len());
            for ToolSpec { name, input_schema, .. } in catalogue.specs() {
                prop_assert!(name.len() <= MAX_NAME_BYTES && plain(&name) == name);
                let given = &tools[catalogue.own_name(&name["mcp__s__".len()..]).unwrap()];
                prop_assert!(input_schema["type"] == "object" && input_schema.get("oneOf").is_none());
                prop_assert!(depth(&input_schema) <= depth(given) + 3);
                prop_assert_eq!(schema(&input_schema), Ok(input_schema));
            }
        }
    }
}
