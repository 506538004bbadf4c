//! The machines that run tools.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::time::Timestamp;
use crate::workspace::SandboxReport;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Executor {
    pub name: String,
    pub status: ExecutorStatus,
    /// Whose sessions it serves. Null if it serves everyone's.
    pub owner: Option<String>,
    /// When it last came or went.
    pub last_seen_at: Option<Timestamp>,
    /// Null while it is away, like `version` and `sandbox`.
    pub pid: Option<u32>,
    pub version: Option<String>,
    pub sandbox: Option<SandboxReport>,
    /// Background commands count too.
    pub running_calls: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExecutorStatus {
    Online,
    Away,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ExecutorList {
    pub executors: Vec<Executor>,
    pub next_cursor: Option<String>,
}
