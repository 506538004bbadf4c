//! The trees that a session can name, and the checksums of their archives.

use sayso_core::id::{SessionId, SnapshotId, derived};

use super::{Store, now};
use crate::snapshot::fault::{Fault, Result};
use crate::snapshot::node::{Hash, hex};

/// Another version may compress differently.
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Why a snapshot is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Start,
    /// Someone asked for a checkpoint.
    Kept,
    /// A diff or a manifest has named it.
    View,
    /// The last whose archive was downloaded whole.
    Saved,
}

impl Role {
    fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Kept => "kept",
            Self::View => "view",
            Self::Saved => "saved",
        }
    }
}

pub fn snapshot_id(tree: &Hash) -> SnapshotId {
    derived(&hex(tree))
}

impl Store {
    pub fn mark(&self, session: &SessionId, role: Role, tree: &Hash) -> Result<SnapshotId> {
        let id = snapshot_id(tree);
        let write = || {
            if matches!(role, Role::Start | Role::Saved) {
                self.unmark(session, role)?;
            }
            let values = (session.as_str(), role.name(), id.as_str(), tree, now());
            self.run("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?, ?, ?)", values)
        };
        if role == Role::View { self.together(write) } else { self.durably(write) }?;
        Ok(id)
    }

    pub fn unmark(&self, session: &SessionId, role: Role) -> Result<()> {
        self.run("DELETE FROM snapshots WHERE session = ? AND role = ?", (session.as_str(), role.name())).map(drop)
    }

    pub fn marked(&self, session: &SessionId, role: Role) -> Result<Option<Hash>> {
        self.value("SELECT tree FROM snapshots WHERE session = ? AND role = ?", (session.as_str(), role.name()))
    }

    /// Without a session, any session's.
    pub fn snapshot(&self, session: Option<&SessionId>, id: &SnapshotId) -> Result<Hash> {
        let found = match session {
            Some(session) => {
                self.value("SELECT tree FROM snapshots WHERE session = ? AND id = ?", (session.as_str(), id.as_str()))
            }
            None => self.value("SELECT tree FROM snapshots WHERE id = ?", [id.as_str()]),
        };
        found?.ok_or_else(|| {
            let message = format!("there is no snapshot `{}`", sayso_core::text::first_line(id.as_str(), 80));
            Fault::refused("not_found", message, "that of a diff or a manifest is kept for a day; ask for a new one")
        })
    }

    /// The SHA-256 and the size of a tree's archive, if it has been made.
    pub fn archive_sum(&self, tree: &Hash) -> Result<Option<(String, u64)>> {
        let query = "SELECT sha256, bytes FROM archives WHERE tree = ? AND version = ?";
        self.row(query, (tree, VERSION), |row| Ok((row.get(0)?, row.get::<_, i64>(1)?.unsigned_abs())))
    }

    pub fn set_archive_sum(&self, tree: &Hash, (sha256, bytes): &(String, u64)) -> Result<()> {
        let values = (tree, VERSION, sha256, bytes.cast_signed());
        self.run("INSERT OR REPLACE INTO archives VALUES (?, ?, ?, ?)", values).map(drop)
    }
}
