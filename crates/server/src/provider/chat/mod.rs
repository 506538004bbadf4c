//! OpenAI's Chat Completions API, with the liberties that other servers take with it.

mod calls;
mod decode;
mod encode;
mod opaque;
#[cfg(test)]
mod tests;

pub(super) use self::decode::ChatDecoder;
pub(super) use self::encode::encode;

/// In a thinking block's opaque fields: the name under which the thinking came, and goes back.
const THINKING_FIELD: &str = "field";
