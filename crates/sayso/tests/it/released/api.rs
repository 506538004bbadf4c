//! `api.txt` holds one fact of the released OpenAPI file on each line. Facts may be added, and none may go.

use std::collections::BTreeSet;
use std::fs;

use sayso_testkit::*;

use super::{fixture, may_bless};

const PROSE: [&str; 6] = ["description", "summary", "example", "examples", "info", "tags"];

fn facts_of(document: &Value) -> BTreeSet<String> {
    let mut facts = BTreeSet::new();
    gather("", document, &mut facts);
    facts
}

fn gather(place: &str, value: &Value, facts: &mut BTreeSet<String>) {
    match value {
        Value::Object(fields) => {
            // Only requests refuse unknown fields, and a request may not come to need one more.
            if value["additionalProperties"] == false {
                facts.insert(format!("{place} needs only {}", value["required"]));
            }
            let are_names = place.ends_with(".properties");
            for (name, inner) in fields.iter().filter(|(name, _)| are_names || !PROSE.contains(&name.as_str())) {
                gather(format!("{place}.{name}").trim_start_matches('.'), inner, facts);
            }
        }
        Value::Array(items) => {
            if place.ends_with(".parameters") {
                let needed = items.iter().filter(|item| item["required"] == true).map(|item| &item["name"]);
                facts.insert(format!("{place} needs only {}", json!(Vec::from_iter(needed))));
            }
            items.iter().for_each(|item| gather(&format!("{place}[{}]", name_of(item)), item, facts));
        }
        _ => drop(facts.insert(format!("{place} = {value}"))),
    }
}

/// What tells an item from its neighbours, wherever it stands among them.
fn name_of(item: &Value) -> &str {
    let tags = ["type", "kind"].map(|tag| &item["properties"][tag]["enum"][0]);
    let inner =
        item["allOf"].as_array().into_iter().flatten().flat_map(|part| [&part["properties"]["type"]["enum"][0]]);
    tags.into_iter().chain(inner).chain([&item["name"]]).find_map(Value::as_str).unwrap_or_default()
}

#[test]
fn the_openapi_file_has_lost_and_changed_nothing() {
    let document = fs::read(fixture("../../../../../docs/openapi.json")).unwrap();
    let now = facts_of(&serde_json::from_slice(&document).unwrap());
    let released = fs::read_to_string(fixture("api.txt")).unwrap();
    let broken: Vec<_> = released.lines().filter(|fact| !now.contains(*fact)).collect();
    assert!(broken.is_empty(), "programs rely on these, so keep them true: {broken:#?}");
    if may_bless() {
        fs::write(fixture("api.txt"), String::from_iter(now.iter().map(|fact| format!("{fact}\n")))).unwrap();
    } else {
        assert!(released.lines().count() > 1000);
    }
}

#[test]
fn a_loss_or_a_change_breaks_a_fact_and_growth_does_not() {
    let released = json!({
        "Request": {"additionalProperties": false, "required": ["a"], "properties": {"a": {"type": "string"}}},
        "Reply": {"description": "old", "required": ["b"], "properties": {"description": {"enum": ["x", "y"]}}},
    });
    for (pointer, value, is_kept) in [
        ("/Reply/description", json!("new"), true),
        ("/Reply/required", json!(["c", "b"]), true),
        ("/Reply/properties/description/enum", json!(["z", "y", "x"]), true),
        ("/Reply/properties/description/enum", json!(["x"]), false),
        ("/Reply/required", json!([]), false),
        ("/Request/required", json!(["a", "b"]), false),
        ("/Request/properties/a/type", json!("integer"), false),
        ("/Request/properties", json!({}), false),
    ] {
        let mut next = released.clone();
        *next.pointer_mut(pointer).unwrap() = value;
        assert_eq!(facts_of(&released).is_subset(&facts_of(&next)), is_kept, "{next}");
    }
}
