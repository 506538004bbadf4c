//! A conversation in Sayso's own form. It turns into a provider's form only at the call.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

/// Provider fields that Sayso does not interpret, such as a signature. They go back unchanged.
pub type Extra = Map<String, Value>;

/// One part of a model's reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Block {
    Text {
        text: String,
        #[serde(default, skip_serializing_if = "Map::is_empty")]
        extra: Extra,
    },
    Thinking {
        text: String,
        #[serde(default, skip_serializing_if = "Map::is_empty")]
        extra: Extra,
    },
    Call {
        /// The provider's id. In a [`Reply`] it may be empty or repeated; in a [`Context`] it is neither.
        id: String,
        name: String,
        /// The arguments, or a JSON string of their raw text if they did not parse.
        input: Value,
        #[serde(default, skip_serializing_if = "Map::is_empty")]
        extra: Extra,
    },
    /// A whole block, or message-level fields, that only its provider understands.
    Opaque { extra: Extra },
}

impl Block {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into(), extra: Extra::new() }
    }
}

/// What the blocks say, joined just as it was streamed.
pub fn text_of(blocks: &[Block]) -> String {
    blocks.iter().filter_map(|block| if let Block::Text { text, .. } = block { Some(&**text) } else { None }).collect()
}

/// What the blocks think, joined just as it was streamed.
pub fn thinking_of(blocks: &[Block]) -> String {
    blocks
        .iter()
        .filter_map(|block| if let Block::Thinking { text, .. } = block { Some(&**text) } else { None })
        .collect()
}

/// Why a reply ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The model had finished. Whether calls follow is told by the blocks alone.
    Done,
    /// The output limit cut it off. None of its calls may run.
    Length,
    /// The provider's filter ended it. None of its calls may run.
    Refusal,
}

/// A reply that was received to its end.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub blocks: Vec<Block>,
    pub stop: Stop,
    pub usage: Usage,
}

impl Reply {
    pub fn has_calls(&self) -> bool {
        self.blocks.iter().any(|block| matches!(block, Block::Call { .. }))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Usage {
    /// All input, cached or not.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// The part of `input_tokens` that was read from the provider's cache.
    pub cache_read_tokens: u64,
    /// The part of `input_tokens` that was written to the provider's cache.
    pub cache_write_tokens: u64,
    /// Null when the price is unknown.
    pub cost_usd: Option<f64>,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        if *self == Self::default() {
            *self = other;
        } else if other != Self::default() {
            self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
            self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
            self.cache_read_tokens = self.cache_read_tokens.saturating_add(other.cache_read_tokens);
            self.cache_write_tokens = self.cache_write_tokens.saturating_add(other.cache_write_tokens);
            self.cost_usd = self.cost_usd.zip(other.cost_usd).map(|(ours, theirs)| ours + theirs);
        }
    }
}

/// A picture that has passed [`crate::image::check`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Image {
    /// `image/png`, `image/jpeg`, `image/gif` or `image/webp`.
    pub media_type: String,
    /// Base64.
    pub data: String,
}

/// A tool as the model is told of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub input_schema: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    /// Never blank. Several may follow each other, or follow results.
    User { text: String, images: Vec<Image> },
    /// Holds a call or text that is not blank. One `Result` for each call follows at once, in the calls' order.
    Assistant { blocks: Vec<Block> },
    /// `output` is never empty.
    Result { call_id: String, output: String, is_error: bool, images: Vec<Image> },
}

/// All that a model is sent. It only grows, so each request extends the one before.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Context {
    pub system: String,
    pub tools: Vec<ToolSpec>,
    pub messages: Vec<Message>,
}
