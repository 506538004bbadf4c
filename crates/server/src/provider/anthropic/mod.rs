//! Anthropic's Messages API.

mod decode;
mod encode;
#[cfg(test)]
mod tests;

pub(super) use self::decode::MessageDecoder;
pub(super) use self::encode::{encode, usual_max_tokens, version};
