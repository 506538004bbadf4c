use std::sync::Arc;

use super::Runtime;

impl Runtime {
    pub(super) async fn sweep_workspaces(self: Arc<Self>) {}
}
