//! What an owner is using. It is read and counted here, so that a limit holds across nodes and restarts.

use std::time::Duration;

use sayso_core::api::WaitingFor;
use sayso_core::id::SessionId;
use sayso_core::time::Timestamp;

use super::query::from_word;
use super::value::values;
use super::{Result, Store, StoreError};

const RUNNING: &str = "
    SELECT sessions.id, sessions.waiting_for FROM sessions JOIN turns ON turns.session = sessions.number
    WHERE sessions.owner = ?1 AND sessions.status = 'running' AND sessions.parent_id IS NULL AND turns.status = 'running'
    AND NOT EXISTS (SELECT 1 FROM sessions child WHERE child.root_id = sessions.id AND child.waiting_for = 'executor')
    ORDER BY turns.created_at, sessions.number";
const COUNT: &str = "
    INSERT INTO request_counts (owner, ends_at, taken) VALUES (?1, ?3, ?4) ON CONFLICT (owner) DO UPDATE SET
        taken = CASE WHEN request_counts.ends_at BETWEEN ?2 AND ?5 THEN request_counts.taken + ?4 ELSE ?4 END,
        ends_at = CASE WHEN request_counts.ends_at BETWEEN ?2 AND ?5 THEN request_counts.ends_at ELSE ?3 END
    RETURNING taken, ends_at";

impl Store {
    /// The owner's sessions whose turn runs and waits for no person, without subagents'. The oldest prompt is first.
    pub async fn running_turns(&self, owner: String) -> Result<Vec<(SessionId, Option<WaitingFor>)>> {
        self.read(move |sql| {
            sql.all(RUNNING, values![owner], |row| {
                let waiting_for = row.get::<Option<String>>(1)?.map(from_word).transpose()?;
                Ok((row.get::<String>(0)?.into(), waiting_for))
            })
        })
        .await
    }

    /// Adds to the owner's count of requests, and gives the sum and the end of its window. A window that has ended
    /// is replaced, and so is one that ends too late because a clock was set back.
    pub async fn count_requests(
        &self,
        owner: String,
        more: u64,
        now: Timestamp,
        window: Duration,
    ) -> Result<(u64, Timestamp)> {
        let (ends_at, latest) = (now.plus(window), now.plus(2 * window));
        self.write(move |transaction| {
            let read = transaction
                .sql
                .one(COUNT, values![owner, now, ends_at, more, latest], |row| Ok((row.get(0)?, row.get(1)?)));
            read?.ok_or_else(|| StoreError::Unreadable("a count of requests was not returned".to_owned()))
        })
        .await
    }
}
