//! Where a daemon keeps its data.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Database {
    pub kind: DatabaseKind,
    /// A file, or `user@host:port/database`. Never a password.
    pub location: String,
    /// SQLite's, or the server's when the daemon started.
    pub version: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DatabaseKind {
    Sqlite,
    Postgres,
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            DatabaseKind::Sqlite => write!(f, "SQLite {} in {}", self.version, self.location),
            DatabaseKind::Postgres => write!(f, "PostgreSQL {} at {}", self.version, self.location),
        }
    }
}
