//! OpenAI's Responses API, with nothing stored at the provider: reasoning goes back and forth in encrypted form.

mod decode;
mod encode;
#[cfg(test)]
mod tests;

pub(super) use self::decode::ResponseDecoder;
pub(super) use self::encode::encode;
