//! What runs: the daemon, its providers and its executors.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Database;
use super::Executor;
use crate::time::Timestamp;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Health {
    /// `ok`.
    pub status: String,
    pub version: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Status {
    pub version: String,
    pub pid: u32,
    pub started_at: Timestamp,
    pub database: Database,
    /// The daemons on the same PostgreSQL, this one included. None on SQLite.
    #[serde(default)]
    pub nodes: Vec<Node>,
    /// What a session gets if it names no model.
    pub default_model: Option<String>,
    pub providers: Vec<Provider>,
    pub executors: Vec<Executor>,
    pub running_sessions: u64,
    pub pending_interactions: u64,
    /// Why the settings file was not taken when it last changed. The settings before it stay in force.
    pub settings_error: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Node {
    /// A node has a new one each time that it starts.
    pub node_id: String,
    /// Where other nodes reach it.
    pub url: String,
    /// Whether the rest of this status is that node's.
    pub is_answering: bool,
    /// Those whose sessions it drives.
    pub executors: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Provider {
    pub name: String,
    pub api: String,
    pub base_url: String,
    pub key: KeySource,
    /// The start of the key's SHA-256, to tell two keys apart.
    pub key_fingerprint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeySource {
    /// From `sayso login`.
    Stored,
    Environment,
    Missing,
    NotNeeded,
}
