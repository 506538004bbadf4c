//! Tells which models there are to choose from.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use sayso_core::api::{ModelList, ModelQuery};

use crate::http::Shared;
use crate::http::access::{Allowed, ToRead};
use crate::http::error::{ApiError, Result};
use crate::http::input::Query;

/// Lists models for the built-in agent.
///
/// They are the default, those in the settings, and those that Sayso knows of each provider that has a key.
/// A session may name any other.
#[utoipa::path(get, path = "/models", params(ModelQuery), responses((status = 200, description = "All of them.", body = ModelList)))]
pub async fn list_models(
    State(app): Shared,
    _: Allowed<ToRead>,
    Query(query): Query<ModelQuery>,
) -> Result<Json<ModelList>> {
    let known = &app.runtime.models;
    let models = match query.model {
        Some(model) => {
            known.check_model(&model).map_err(|problem| ApiError::with(StatusCode::UNPROCESSABLE_ENTITY, problem))?;
            vec![known.describe(model)]
        }
        None => known.choices(),
    };
    Ok(Json(ModelList { default_model: known.default_model(), models }))
}
