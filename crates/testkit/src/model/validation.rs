//! What the checks of both APIs are made of.

use serde_json::Value;

/// `Err` holds the API's own words for why it refuses.
pub(super) type Checked = Result<(), String>;

pub(super) fn require(holds: bool, reason: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(reason()) }
}

/// The first field of `object` that is not among the space-separated `known`.
pub(super) fn unknown_field<'a>(object: &'a Value, known: &str) -> Option<&'a str> {
    object.as_object()?.keys().map(String::as_str).find(|field| !known.split_whitespace().any(|name| name == *field))
}

/// Whether it matches `^[a-zA-Z0-9_-]+$`.
pub(super) fn is_identifier(value: &Value) -> bool {
    let allowed = |character: char| character.is_ascii_alphanumeric() || "_-".contains(character);
    value.as_str().is_some_and(|text| !text.is_empty() && text.chars().all(allowed))
}
