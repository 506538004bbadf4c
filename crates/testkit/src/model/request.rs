//! A request as the model received it, readable in the same way for every API.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use serde_json::Value;

use super::Api;
use crate::{Headers, items, text, wait_for};

#[derive(Clone, Debug)]
pub struct ModelRequest {
    pub api: Api,
    pub headers: Headers,
    pub body: Value,
    /// What the reply reports as its input.
    pub input_tokens: u64,
    /// When its last byte had been read.
    pub arrived_at: Instant,
    /// How many requests before it had the same first prompt and the same number of replies.
    pub attempt: usize,
    pub(super) last_byte_at: Arc<OnceLock<Instant>>,
}

impl ModelRequest {
    pub fn messages(&self) -> &[Value] {
        items(&self.body[if self.api == Api::Responses { "input" } else { "messages" }])
    }

    /// How many of the model's replies the conversation holds.
    pub fn replies(&self) -> usize {
        match self.api {
            Api::Anthropic | Api::OpenAi => self.by_role("assistant").count(),
            Api::Responses => {
                let runs = self.messages().chunk_by(|one, next| is_reply_item(one) == is_reply_item(next));
                runs.filter(|run| is_reply_item(&run[0])).count()
            }
        }
    }

    pub fn system(&self) -> String {
        match self.api {
            Api::Anthropic => words(&self.body["system"]),
            Api::Responses => words(&self.body["instructions"]),
            Api::OpenAi => self
                .by_role("system")
                .chain(self.by_role("developer"))
                .map(|message| words(&message["content"]))
                .collect(),
        }
    }

    /// The text of each user message that has any.
    pub fn prompts(&self) -> Vec<String> {
        self.by_role("user").map(|message| words(&message["content"])).filter(|text| !text.is_empty()).collect()
    }

    /// All that the user said before the first reply.
    pub fn first_prompt(&self) -> String {
        let opening = self.messages().iter().take_while(|message| !is_reply_item(message));
        let said = opening.filter(|message| message["role"] == "user").map(|message| words(&message["content"]));
        said.collect::<Vec<_>>().join("\n")
    }

    /// The text of each tool result, oldest first.
    pub fn tool_results(&self) -> Vec<String> {
        let blocks = self.by_role("user").flat_map(|message| items(&message["content"]));
        let results = blocks.filter(|block| block["type"] == "tool_result").chain(self.by_role("tool"));
        let outputs = self.messages().iter().filter_map(|item| item.get("output"));
        results.map(|result| &result["content"]).chain(outputs).map(words).collect()
    }

    /// Each picture as a `data:` URL, oldest first.
    pub fn images(&self) -> Vec<String> {
        self.messages().iter().flat_map(images_in).collect()
    }

    #[track_caller]
    pub fn last_tool_result(&self) -> String {
        self.tool_results().pop().expect("the model was sent no tool result")
    }

    /// When the last piece of the reply was handed to the socket. Waits for that.
    #[track_caller]
    pub fn last_byte_at(&self) -> Instant {
        wait_for("the model to finish its reply", || self.last_byte_at.get().copied())
    }

    /// Tells the retries of one step from other requests. Later prompts do not count, so that a step which failed
    /// one turn can succeed in the next.
    pub(super) fn place(&self) -> (String, usize) {
        let first = self.by_role("user").next().map_or(&Value::Null, |message| &message["content"]);
        (words(items(first).iter().find_map(|block| block.get("text")).unwrap_or(first)), self.replies())
    }

    fn by_role(&self, role: &'static str) -> impl Iterator<Item = &Value> {
        self.messages().iter().filter(move |message| message["role"] == role)
    }
}

/// Whether the model wrote this message or item.
pub(super) fn is_reply_item(item: &Value) -> bool {
    item["role"] == "assistant" || item["type"] == "reasoning" || item["type"] == "function_call"
}

fn images_in(part: &Value) -> Vec<String> {
    let source = &part["source"];
    match part["type"].as_str() {
        Some("image") => vec![format!("data:{};base64,{}", text(&source["media_type"]), text(&source["data"]))],
        Some("image_url") => vec![text(&part["image_url"]["url"]).to_owned()],
        Some("input_image") => vec![text(&part["image_url"]).to_owned()],
        _ => items(&part["content"]).iter().chain(items(&part["output"])).flat_map(images_in).collect(),
    }
}

/// The text of content that is either a string or a list of blocks.
pub(super) fn words(content: &Value) -> String {
    match content.as_str() {
        Some(text) => text.to_owned(),
        None => items(content).iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n"),
    }
}
