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

/// Makes `into` hold exactly those files, and leaves its `.git` alone. It blocks.
pub fn materialize(
    _shared: &Shared,
    _from: &sayso_core::protocol::Place,
    _files: &sayso_core::operation::snapshot::AsOf,
    _into: &std::path::Path,
) -> Result<(), sayso_core::api::Problem> {
    Err(unknown("materialize"))
}

/// The paths that differ from the session's start, and from the last archive that was downloaded whole. It blocks.
pub fn unsaved(
    _shared: &Shared,
    _place: &sayso_core::protocol::Place,
    _session_id: &sayso_core::id::SessionId,
) -> Result<Vec<String>, sayso_core::api::Problem> {
    Err(unknown("unsaved"))
}

/// Drops a session's records, and frees the content that nothing else needs. It blocks.
pub fn forget(_shared: &Shared, _workspace_path: &str, _session_id: &sayso_core::id::SessionId) {}
