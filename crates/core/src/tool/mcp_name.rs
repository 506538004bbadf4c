//! The names that MCP servers and their tools have here, whichever agent calls them, so that the same rules match.

/// What the name of an MCP server's tool starts with: `mcp__SERVER__TOOL`.
pub const MCP_PREFIX: &str = "mcp__";

/// With only the characters that every provider takes.
pub fn plain(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// Never has two underscores in a row, since those end it.
pub fn of_server(given: &str) -> String {
    plain(given).split('_').filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_")
}

pub fn of_tool(server: &str, tool: &str) -> String {
    format!("{MCP_PREFIX}{}__{}", of_server(server), plain(tool))
}
