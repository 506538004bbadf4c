//! Refuses a budget that could not be kept.

use crate::http::App;
use crate::http::error::{ApiError, Result};

const MAX_BUDGET_USD: f64 = 1_000_000.0;

impl App {
    pub(super) fn check_budget(&self, budget_usd: Option<f64>, model: &str) -> Result<()> {
        let Some(budget) = budget_usd else { return Ok(()) };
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
