use std::sync::Arc;

use serde_json::Value;

use crate::operations::{Replied, unknown};
use crate::service::Shared;

pub async fn serve(_shared: Arc<Shared>, name: &str, _body: Value) -> Replied {
    Err(unknown(name))
}

#[derive(Default)]
pub struct Servers {}

impl Servers {
    /// Passes a person's answers, or their refusal, to the server that asked. A repeat is harmless.
    pub fn answer(&self, _call: &sayso_core::protocol::CallRef, _key: &str, _answers: Option<Vec<Vec<String>>>) {}

    /// A daemon has attached: open questions must be put to it again.
    pub fn ask_again(&self, _shared: &Shared) {}
}
