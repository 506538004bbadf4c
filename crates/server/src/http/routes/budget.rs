//! Refuses a model that could not be used, and a budget that could not be kept.

use axum::http::StatusCode;

use crate::http::App;
use crate::http::error::{ApiError, Result};

const MAX_BUDGET_USD: f64 = 1_000_000.0;
const MAX_MODEL_BYTES: usize = 256;

impl App {
    /// Only an outside agent itself knows its models, so it refuses one at the first prompt.
    pub(super) fn check_model(&self, is_outside: bool, model: Option<&str>) -> Result<()> {
        let Some(model) = model else { return Ok(()) };
        if !is_outside {
            let checked = self.runtime.models.check_model(model);
            return checked.map(drop).map_err(|problem| ApiError::with(StatusCode::UNPROCESSABLE_ENTITY, problem));
        }
        if model.trim().is_empty() || model.len() > MAX_MODEL_BYTES || model.contains(char::is_control) {
            return Err(ApiError::invalid(format!("`model` must be one line of at most {MAX_MODEL_BYTES} bytes"))
                .hint("name one of the agent's models, or `default`"));
        }
        Ok(())
    }

    pub(super) fn check_budget(&self, is_outside: bool, budget_usd: Option<f64>, model: &str) -> Result<()> {
        let Some(budget) = budget_usd else { return Ok(()) };
        if is_outside {
            let error = ApiError::invalid("a budget cannot be kept, because an outside agent asks its model itself");
            return Err(error.code("no_price").hint("leave the budget out, and set a limit with the agent's provider"));
        }
        if budget <= 0.0 || budget > MAX_BUDGET_USD {
            return Err(ApiError::invalid(format!("`budget_usd` must be above 0 and at most {MAX_BUDGET_USD}")));
        }
        if !self.runtime.models.facts(model).is_priced {
            let error = ApiError::invalid(format!("a budget cannot be kept, because the price of {model} is unknown"));
            return Err(error.code("no_price").hint(format!("set `price` under [models.\"{model}\"] in config.toml")));
        }
        Ok(())
    }
}
