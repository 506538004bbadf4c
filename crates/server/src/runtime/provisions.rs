//! What the model gets beyond the built-in tools: a project's instructions and skills, and MCP servers' tools.

use std::sync::Arc;

use sayso_core::event::Origin;
use sayso_core::operation::mcp::McpServer;
use sayso_core::session::{Provisions, State};

use super::{Fault, Runtime};

impl Runtime {
    /// Asked at the start of each turn. A part that is broken becomes a warning, and the rest still works.
    pub(super) async fn provisions(self: &Arc<Self>, _state: &State) -> Result<Provisions, Fault> {
        Ok(Provisions::default())
    }

    /// The server of this name, if the session may use it now.
    pub(super) async fn mcp_server(&self, _origin: &Origin, _name: &str) -> Result<Option<McpServer>, Fault> {
        Ok(None)
    }

    pub(super) fn skills_changed(&self, _executor: &str, _workspace_path: String) {}
}
