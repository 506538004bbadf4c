//! Turns what a tool returned into text and images for the model.

use sayso_core::image;
use sayso_core::message::Image;
use sayso_core::text::first_line;
use sayso_core::tool::{Outcome, ToolResult};
use serde_json::Value;

const MAX_IMAGES: usize = 8;

pub fn convert(returned: &Value) -> ToolResult {
    let mut images = Vec::new();
    let blocks = returned["content"].as_array().map_or(&[][..], Vec::as_slice);
    let mut parts: Vec<String> = blocks.iter().map(|block| describe(block, &mut images)).collect();
    // Most servers repeat their structured content as text. A text that is too short for that only sums it up.
    let text_bytes =
        blocks.iter().filter_map(|block| block["text"].as_str()).map(str::len).reduce(|sum, more| sum + more);
    let structured = &returned["structuredContent"];
    if !structured.is_null() && text_bytes.is_none_or(|bytes| bytes < least_bytes(structured)) {
        parts.push(structured.to_string());
    }
    let outcome = if returned["isError"] == true { Outcome::Error } else { Outcome::Ok };
    let output = if parts.is_empty() { "[The tool returned nothing.]".to_owned() } else { parts.join("\n") };
    ToolResult { images, ..ToolResult::new(outcome, output) }
}

/// The least that it takes to write out the values in it.
fn least_bytes(value: &Value) -> usize {
    match value {
        Value::Null => 0,
        Value::Bool(_) | Value::Number(_) => 1,
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(least_bytes).sum(),
        Value::Object(fields) => fields.values().map(least_bytes).sum(),
    }
}

fn describe(block: &Value, images: &mut Vec<Image>) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let mut attach = |media_type: &Value, data: &Value| {
        let image = Image { media_type: text(media_type), data: text(data) };
        let kind = first_line(&image.media_type, 80);
        let checked = match images.len() {
            _ if !kind.starts_with("image/") => Err("the model takes only text and images".to_owned()),
            MAX_IMAGES.. => Err(format!("a result holds at most {MAX_IMAGES} images")),
            _ => image::check(&image).map(|()| images.push(image)),
        };
        checked.map_or_else(
            |cause| format!("[Left out ({kind}): {cause}]"),
            |()| format!("[An image ({kind}) is attached.]"),
        )
    };
    let resource = &block["resource"];
    match block["type"].as_str().unwrap_or_default() {
        "text" => text(&block["text"]),
        "image" | "audio" => attach(&block["mimeType"], &block["data"]),
        "resource" => {
            let content = resource.get("text").map_or_else(|| attach(&resource["mimeType"], &resource["blob"]), text);
            format!("[Resource {}]\n{content}", text(&resource["uri"]))
        }
        "resource_link" => {
            let [name, uri, description] = ["name", "uri", "description"].map(|key| text(&block[key]));
            format!("[Resource {uri}: {name}] {description}").trim_end().to_owned()
        }
        other => format!("[Left out: content of the unknown type `{}`]", first_line(other, 80)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_kind_of_content_is_shown_or_accounted_for() {
        let result = convert(&json!({"isError": true, "structuredContent": {"n": 1}, "content": [
            {"type": "resource", "resource": {"uri": "a:b", "text": "inside"}},
            {"type": "resource_link", "uri": "a:c", "name": "notes"},
            {"type": "audio", "mimeType": "audio/wav", "data": "AAAA"},
            {"type": "smell"},
        ]}));
        let lines = [
            "[Resource a:b]\ninside",
            "[Resource a:c: notes]",
            "[Left out (audio/wav): the model takes only text and images]",
            "[Left out: content of the unknown type `smell`]",
            r#"{"n":1}"#,
        ];
        assert_eq!(result, ToolResult::new(Outcome::Error, lines.join("\n")));
    }

    #[test]
    fn structured_content_is_added_to_a_summary_but_not_to_its_copy() {
        let shown = |text: &str| {
            let structured = json!({"result": ["first.txt", "second.txt"]});
            convert(&json!({"content": [{"type": "text", "text": text}], "structuredContent": structured})).output
        };
        assert_eq!(shown("2 files"), "2 files\n{\"result\":[\"first.txt\",\"second.txt\"]}");
        assert_eq!(shown("first.txt\nsecond.txt"), "first.txt\nsecond.txt");
    }
}
