//! What a daemon can have an executor do besides a tool call. Each is a request with one reply, and is safe to repeat.

pub mod agent;
pub mod background;
pub mod knowledge;
pub mod mcp;
pub mod snapshot;
pub mod workspace;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub trait Operation: Serialize + DeserializeOwned + Send + 'static {
    /// Its module's name, a dot, and its own.
    const NAME: &str;
    type Output: Serialize + DeserializeOwned + Send + 'static;
}

/// Gives each type its name on the wire and its output.
macro_rules! operations {
    ($($operation:ty = $name:literal -> $output:ty;)+) => {$(
        impl crate::operation::Operation for $operation {
            const NAME: &str = $name;
            type Output = $output;
        }
    )+};
}
use operations;
