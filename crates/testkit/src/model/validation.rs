//! What the checks of every API are made of.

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

/// The type must be one that the APIs take, and the bytes must start as that type's do.
pub(super) fn check_image(media_type: &str, base64: &str) -> Checked {
    let starts =
        [("image/png", "iVBORw0KGg"), ("image/jpeg", "/9j/"), ("image/gif", "R0lGOD"), ("image/webp", "UklGR")];
    let is_base64 = base64.len().is_multiple_of(4)
        && base64.trim_end_matches('=').bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte));
    let is_its_type = starts.iter().any(|(kind, start)| *kind == media_type && base64.starts_with(start));
    require(is_base64 && is_its_type, || format!("The image is not valid base64 of a supported type: {media_type}"))
}

pub(super) fn check_image_url(url: &Value) -> Checked {
    let parts = url.as_str().and_then(|url| url.strip_prefix("data:")?.split_once(";base64,"));
    let (media_type, base64) = parts.ok_or("Expected a base64-encoded data URL for the image.")?;
    check_image(media_type, base64)
}
