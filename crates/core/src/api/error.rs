//! The body of every reply that is not a success.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::interaction::Interaction;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ErrorReply {
    pub error: Problem,
    /// With `already_resolved`: the record that won.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interaction: Option<Box<Interaction>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    /// For programs, such as `not_found`.
    pub code: String,
    /// The cause.
    pub message: String,
    /// The way out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}
