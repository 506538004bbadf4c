//! What a project tells its agents: instructions and skills.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::operations;
use crate::api::SkillList;
use crate::protocol::Place;

/// The most of one file of instructions that the model is given.
pub const MAX_GUIDE_BYTES: usize = 128 * 1024;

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

/// Reads the instructions and the skills of a workspace.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Survey {
    pub place: Place,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Knowledge {
    /// Outermost first.
    pub guides: Vec<Guide>,
    pub skills: Vec<Skill>,
    pub warnings: Vec<String>,
}

/// Lists a workspace's skills, and from then on sends `SkillsChanged` when they change.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WatchSkills {
    pub place: Place,
}

operations! {
    Survey = "knowledge.survey" -> Knowledge;
    WatchSkills = "knowledge.watch_skills" -> SkillList;
}
