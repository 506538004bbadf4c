//! Binds the model's thinking to all that it had been shown: the system prompt, the tools and the history.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

use serde_json::{Value, json};

use super::ModelRequest;
use crate::items;

/// Starts every signature that this model makes.
pub(super) const SIGNATURE_MARK: &str = "Scripted";

/// A digest of a conversation up to some point. Cache breakpoints may move without changing it.
#[derive(Clone)]
pub(super) struct Prefix(DefaultHasher);

impl Prefix {
    pub(super) fn before_messages(request: &ModelRequest) -> Self {
        let mut prefix = Self(DefaultHasher::new());
        request.body["model"].hash(&mut prefix.0);
        prefix.add_content(&request.body["system"]);
        prefix.add_content(&request.body["instructions"]);
        prefix.add_content(&request.body["tools"]);
        prefix
    }

    pub(super) fn whole(request: &ModelRequest) -> Self {
        let mut prefix = Self::before_messages(request);
        request.messages().iter().for_each(|message| prefix.add(message));
        prefix
    }

    pub(super) fn add(&mut self, message: &Value) {
        ["role", "tool_calls", "call_id", "arguments", "output"].map(|key| &message[key]).hash(&mut self.0);
        self.add_content(&message["content"]);
    }

    pub(super) fn sign(&self, text: &str) -> String {
        let mut hasher = self.0.clone();
        text.hash(&mut hasher);
        format!("{SIGNATURE_MARK}{:016x}==", hasher.finish())
    }

    fn add_content(&mut self, content: &Value) {
        if content.is_string() {
            return self.add_content(&json!([{"type": "text", "text": content}]));
        }
        for block in items(content) {
            let mut block = block.clone();
            block.as_object_mut().map(|fields| fields.remove("cache_control"));
            block.hash(&mut self.0);
        }
    }
}

/// The thinking that led to each call, so that a client which drops it is found out.
#[derive(Default)]
pub(super) struct Thoughts(Mutex<HashMap<String, String>>);

impl Thoughts {
    pub(super) fn remember(&self, prefix: &Prefix, call_id: &str, thinking: &str) {
        self.0.lock().unwrap().insert(prefix.sign(call_id), thinking.to_owned());
    }

    /// Empty if the model did not think before that call, or made it in another context.
    pub(super) fn behind(&self, prefix: &Prefix, call_id: &Value) -> String {
        let key = prefix.sign(call_id.as_str().unwrap_or_default());
        self.0.lock().unwrap().get(&key).cloned().unwrap_or_default()
    }
}
