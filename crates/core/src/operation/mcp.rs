//! MCP servers, which the executor starts or calls.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// An `[mcp.NAME]` table: either a `command` or a `url`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpServer {
    pub command: Vec<String>,
    pub url: Option<String>,
    pub env: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
    pub timeout_seconds: Option<u64>,
}
