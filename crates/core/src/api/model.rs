//! The models that the built-in agent can use.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ModelQuery {
    /// Only this `provider/model`, whether or not the list has it.
    pub model: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ModelList {
    /// What a session gets if it names no model.
    pub default_model: Option<String>,
    pub models: Vec<Model>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Model {
    /// `provider/model`.
    pub model: String,
    /// The tokens that a request may take, with room for the reply set aside.
    pub context_window: u64,
    /// Whether its cost is known, as a budget needs.
    pub priced: bool,
}
