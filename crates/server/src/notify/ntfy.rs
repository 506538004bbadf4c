//! Publishes to an ntfy topic. The message is plain text, and a tap on it opens the request.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::RequestBuilder;
use reqwest::header::CONTENT_TYPE;

use super::notice::Notice;

/// The priority at which phones show a message over whatever is open.
const HIGH: &str = "4";

pub fn fill(mut request: RequestBuilder, notice: &Notice, has_details: bool, token: Option<String>) -> RequestBuilder {
    let (title, body) = notice.words(has_details);
    if let Some(token) = token {
        request = request.bearer_auth(token);
    }
    if notice.is_request() {
        request = request.header("x-priority", HIGH);
    }
    let request = request.header("title", header_text(title)).header("click", &notice.url);
    request.header(CONTENT_TYPE, "text/plain; charset=utf-8").body(body.to_owned())
}

/// ntfy decodes RFC 2047 in headers. So text that looks encoded is encoded too, and comes out as it went in.
fn header_text(text: &str) -> String {
    if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) && !text.contains("=?") {
        return text.to_owned();
    }
    format!("=?UTF-8?B?{}?=", STANDARD.encode(text))
}
