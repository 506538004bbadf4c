//! What has been spent.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::message::Usage;

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct UsageQuery {
    /// The first day, in UTC, such as `2027-01-01`.
    pub since: Option<String>,
    /// The last day, which is included.
    pub until: Option<String>,
    /// `provider/model`.
    pub model: Option<String>,
    pub owner: Option<String>,
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

/// Newest first.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct UsageList {
    pub usage: Vec<DailyUsage>,
    /// Of all that the filters match, on every page.
    pub total: Spend,
    pub next_cursor: Option<String>,
}

/// What one owner spent on one model in one day.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DailyUsage {
    /// In UTC.
    #[schema(format = Date)]
    pub day: String,
    pub model: String,
    pub owner: String,
    #[serde(flatten)]
    pub spend: Spend,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Spend {
    #[serde(flatten)]
    pub usage: Usage,
    /// What the replies with a known price cost. It is the least that was spent, for when `cost_usd` is null.
    pub known_cost_usd: f64,
}
