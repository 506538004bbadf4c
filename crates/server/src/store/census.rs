//! Counts what there is, for the metrics.

use std::collections::HashMap;

use sayso_core::time::Timestamp;

use super::{Result, Store};

/// Each map is by the word that its enum goes by.
pub struct Census {
    /// By status, without subagents'.
    pub sessions: HashMap<String, u64>,
    /// By what they wait for.
    pub waiting: HashMap<String, u64>,
    /// By kind: how many, and when the oldest was made.
    pub pending: HashMap<String, (u64, Timestamp)>,
}

const SESSIONS: &str = "SELECT status, count(*) FROM sessions WHERE parent_id IS NULL GROUP BY status";
const WAITING: &str = "SELECT waiting_for, count(*) FROM sessions WHERE status = 'running' AND waiting_for IS NOT NULL GROUP BY waiting_for";
const PENDING: &str = "
    SELECT pending.kind, pending.total, events.at
    FROM (SELECT kind, count(*) AS total, min(number) AS oldest FROM interactions WHERE status = 'pending' GROUP BY kind) pending
    JOIN interactions ON interactions.number = pending.oldest
    JOIN events ON events.session = interactions.session AND events.seq = interactions.seq";

impl Store {
    pub async fn census(&self) -> Result<Census> {
        self.read(|sql| {
            let counts = |select| sql.all(select, &[], |row| Ok((row.get(0)?, row.get(1)?))).map(HashMap::from_iter);
            let pending = sql.all(PENDING, &[], |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?))))?;
            Ok(Census { sessions: counts(SESSIONS)?, waiting: counts(WAITING)?, pending: HashMap::from_iter(pending) })
        })
        .await
    }
}
