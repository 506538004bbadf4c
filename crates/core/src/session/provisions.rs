//! What a project and its settings add to the model's context.

use crate::message::ToolSpec;
use crate::operation::knowledge::{Guide, Skill};

/// In a stable order: any change opens a new context, which empties the provider's cache.
#[derive(Clone, Debug, Default)]
pub struct Provisions {
    /// Outermost first.
    pub guides: Vec<Guide>,
    pub skills: Vec<Skill>,
    /// Named `mcp__SERVER__TOOL`.
    pub tools: Vec<ToolSpec>,
    /// What is broken and was left out, a sentence each.
    pub warnings: Vec<String>,
}
