//! `[limits]` and `[log]`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::table::tables;

/// What each owner may use. 0 is no limit.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LimitSettings {
    running_turns: u32,
    requests_per_minute: u32,
    #[serde(deserialize_with = "tables")]
    owners: BTreeMap<String, OwnerLimits>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct OwnerLimits {
    running_turns: Option<u32>,
    requests_per_minute: Option<u32>,
}

impl LimitSettings {
    pub fn running_turns(&self, owner: &str) -> Option<u32> {
        let own = self.owners.get(owner).and_then(|own| own.running_turns);
        Some(own.unwrap_or(self.running_turns)).filter(|limit| *limit > 0)
    }

    pub fn requests_per_minute(&self, owner: &str) -> Option<u32> {
        let own = self.owners.get(owner).and_then(|own| own.requests_per_minute);
        Some(own.unwrap_or(self.requests_per_minute)).filter(|limit| *limit > 0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LogSettings {
    pub format: LogFormat,
    /// Whether each HTTP request, turn and request for a person gets a line. By default, only in JSON.
    pub activity: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}
