//! What the encoders and decoders of every API have in common. None of them does I/O.

use std::borrow::Cow;

use sayso_core::message::{Context, Extra, Reply};
use serde_json::{Map, Value, json};

use super::Progress;
use super::fault::Fault;
use crate::settings::ModelSettings;

/// Of the text, thinking and arguments of one reply.
pub(super) const MAX_REPLY_MIB: usize = 16;
pub(super) const MAX_BLOCKS: usize = 1024;

/// All that a request's body is made from.
pub(super) struct Request<'a> {
    /// The model's own name, without the provider's.
    pub name: &'a str,
    pub origin: &'a Origin,
    pub options: &'a ModelSettings,
    pub concessions: Concessions,
    pub context: &'a Context,
}

impl<'a> Request<'a> {
    /// The opaque fields of a block, if this model wrote them and still takes them.
    pub fn own(&self, extra: &'a Extra) -> Option<&'a Extra> {
        extra.get(&self.origin.0)?.as_object().filter(|_| !self.concessions.no_opaque_fields)
    }

    /// A request field for OpenAI's APIs. Behind a gateway such as OpenRouter, Claude caches nothing without it.
    pub fn gateway_cache(&self) -> Option<(String, Value)> {
        let is_wanted = self.name.contains("anthropic/claude") && !self.concessions.no_cache_control;
        is_wanted.then(|| ("cache_control".to_owned(), json!({"type": "ephemeral"})))
    }
}

/// How a request differs from the usual one, which the provider refused.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Concessions {
    pub no_reasoning: bool,
    pub no_reasoning_items: bool,
    pub no_summary: bool,
    pub no_stream_options: bool,
    pub no_opaque_fields: bool,
    pub no_cache_control: bool,
    /// For replies that have none: those from another model, or from before a compaction.
    pub stand_in_reasoning: bool,
    pub stand_in_signatures: bool,
}

impl Concessions {
    /// Those to start the model's next request with. Opaque fields are one conversation's trouble, and the cache is
    /// worth a refused request at each step.
    pub fn lasting(self) -> Self {
        Self { no_opaque_fields: false, no_cache_control: false, ..self }
    }
}

/// Who wrote a block. Opaque fields are stored under this name, so that they never go to another model.
pub(super) struct Origin(String);

impl Origin {
    pub fn new(api: &str, model: &str) -> Self {
        Self(format!("{api}:{model}"))
    }

    pub fn mark(&self, fields: Extra) -> Extra {
        if fields.is_empty() { fields } else { Extra::from_iter([(self.0.clone(), fields.into())]) }
    }
}

/// Builds one reply from the JSON objects that a provider sends.
pub(super) trait Decoder: Default + Send {
    /// Takes one event of a stream, and tells whether it was the last.
    fn event(&mut self, event: Value, draft: &mut Draft<'_>) -> Result<bool, Fault>;

    /// Takes the reply of a server that does not stream.
    fn whole(&mut self, reply: Value, draft: &mut Draft<'_>) -> Result<(), Fault>;

    /// Whether the provider has said why the reply ends, so that a broken link would now lose nothing.
    fn has_stopped(&self) -> bool;

    fn finish(self, origin: &Origin) -> Reply;
}

/// Passes a reply on as it grows, and bounds it.
pub(super) struct Draft<'a> {
    progress: &'a mut (dyn FnMut(Progress<'_>) + Send),
    bytes: usize,
}

impl<'a> Draft<'a> {
    pub fn new(progress: &'a mut (dyn FnMut(Progress<'_>) + Send)) -> Self {
        Self { progress, bytes: 0 }
    }

    pub fn say(&mut self, text: &mut String, more: &str) -> Result<(), Fault> {
        self.extend(text, more)?;
        if !more.is_empty() {
            (self.progress)(Progress::Text(more));
        }
        Ok(())
    }

    pub fn think(&mut self, thinking: &mut String, more: &str) -> Result<(), Fault> {
        self.extend(thinking, more)?;
        if !more.is_empty() {
            (self.progress)(Progress::Thinking(more));
        }
        Ok(())
    }

    pub fn extend(&mut self, text: &mut String, more: &str) -> Result<(), Fault> {
        self.count(more.len())?;
        text.push_str(more);
        Ok(())
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn count(&mut self, bytes: usize) -> Result<(), Fault> {
        self.bytes += bytes;
        if self.bytes > MAX_REPLY_MIB << 20 { Err(Fault::TooLarge) } else { Ok(()) }
    }
}

/// Servers write "nothing" as null, as "" or not at all.
pub(super) fn text_at<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or_default()
}

/// Unlike indexing, this does not panic on a value that is no object.
pub(super) fn take(object: &mut Value, key: &str) -> Value {
    object.get_mut(key).map(Value::take).unwrap_or_default()
}

pub(super) fn items(list: Value) -> Vec<Value> {
    if let Value::Array(items) = list { items } else { Vec::new() }
}

pub(super) fn fields(object: Value) -> Map<String, Value> {
    if let Value::Object(fields) = object { fields } else { Map::new() }
}

pub(super) fn parse_arguments(raw: String) -> Value {
    if raw.trim().is_empty() { json!({}) } else { serde_json::from_str(&raw).unwrap_or(Value::String(raw)) }
}

/// What a gateway such as OpenRouter says that a reply cost. With the person's own key, the maker bills apart.
pub(super) fn reported_cost(usage: &Value) -> Option<f64> {
    let makers =
        if usage["is_byok"] == true { usage["cost_details"]["upstream_inference_cost"].as_f64()? } else { 0.0 };
    Some(usage["cost"].as_f64()? + makers).filter(|dollars| (0.0..1e6).contains(dollars))
}

/// Servers refuse a history whose arguments are no object, even when their own model wrote them.
pub(super) fn sendable_input(input: &Value) -> Cow<'_, Value> {
    if input.is_object() { Cow::Borrowed(input) } else { Cow::Owned(json!({"invalid_arguments": input})) }
}

/// Likewise for the name of a tool that the model made up.
pub(super) fn sendable_name(name: &str) -> Cow<'_, str> {
    const LONGEST: usize = 64;
    if name.is_empty() {
        "unnamed".into()
    } else if name.len() <= LONGEST && name.chars().all(is_plain) {
        name.into()
    } else {
        name.chars().map(|c| if is_plain(c) { c } else { '_' }).take(LONGEST).collect()
    }
}

pub(super) fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}
