//! Writes a message for Slack's incoming webhooks. A session's words can mention nobody and forge no link.

use serde_json::{Value, json};

use super::notice::Notice;

pub fn message(notice: &Notice, has_details: bool) -> Value {
    let (title, body) = notice.words(has_details);
    let link = format!("<{}|Open in Sayso>", escaped(&notice.url).replace('|', "%7C"));
    let section =
        |text: &str| json!({"type": "section", "text": {"type": "plain_text", "text": inert(text), "emoji": false}});
    json!({
        // Phones show this, and so do servers that only imitate Slack.
        "text": format!("{}\n{}\n{link}", inert(title), inert(body)),
        "blocks": [
            section(title),
            section(body),
            {"type": "section", "text": {"type": "mrkdwn", "text": link, "verbatim": true}},
        ],
        "unfurl_links": false,
        "unfurl_media": false,
    })
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// The imitators take a bare `@channel` for a mention, unless something invisible parts it.
fn inert(text: &str) -> String {
    escaped(text).replace('@', "@\u{200b}")
}
