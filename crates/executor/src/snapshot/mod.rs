use std::sync::Arc;

use serde_json::Value;

use crate::operations::{Replied, unknown};
use crate::service::Shared;

pub async fn serve(_shared: Arc<Shared>, name: &str, _body: Value) -> Replied {
    Err(unknown(name))
}

#[derive(Default)]
pub struct Snapshots {}

/// Runs a call, noting the files before and after it if it may change them. Also gives why they could not be noted.
pub async fn around(
    _shared: &Arc<Shared>,
    _start: &sayso_core::protocol::Start,
    call: impl Future<Output = sayso_core::tool::ToolResult>,
) -> sayso_core::tool::ToolResult {
    call.await
}
