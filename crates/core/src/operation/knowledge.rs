//! What a project tells its agents: instructions and skills.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// An `AGENTS.md` or a `CLAUDE.md`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guide {
    pub path: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// Its `SKILL.md`.
    pub path: String,
}
