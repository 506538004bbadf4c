//! Finds what is old enough to erase. Whether a workspace holds unsaved work is its executor's to say.

use sayso_core::api::Session;
use sayso_core::time::Timestamp;

use super::query::{Select, body};
use super::value::values;
use super::{Backend, Listed, Page, Result, Store};

const DECISIONS_AT_ONCE: i64 = 5000;

impl Store {
    /// Sessions that a person made, which are idle or closed, not pinned, and have no event since `before`. They are
    /// those of one executor, and of any that has been removed.
    pub async fn old_sessions(&self, executor: &str, before: Timestamp, page: Page) -> Result<Listed<Session>> {
        let at_rest = "status IN ('idle', 'closed') AND NOT unfinished AND parent_id IS NULL
            AND id NOT IN (SELECT session_id FROM pins)
            AND (SELECT at FROM events WHERE session = sessions.number AND seq = sessions.last_seq) < ?";
        let select = Select::new("number, body FROM sessions")
            .and(
                "executor = ? OR status = 'closed' AND executor IN (SELECT name FROM executors WHERE removed)",
                Some(executor),
            )
            .and(at_rest, Some(before));
        self.read(move |sql| select.oldest_first(sql, "number", page, body)).await
    }

    /// Those that have outlived a purge. Says whether there were any.
    pub async fn forget_old_decisions(&self, before: Timestamp) -> Result<bool> {
        let delete = "DELETE FROM decisions WHERE number IN (SELECT number FROM decisions d WHERE at < ?1
                      AND NOT EXISTS (SELECT 1 FROM sessions WHERE id = d.root_id) LIMIT ?2) RETURNING 1";
        self.write(move |transaction| {
            transaction.shrink =
                !transaction.sql.all(delete, values![before, DECISIONS_AT_ONCE], |_| Ok(()))?.is_empty();
            Ok(transaction.shrink)
        })
        .await
    }

    /// SQLite gives space back as it deletes.
    pub async fn reclaim_space(&self) -> Result<()> {
        match &self.backend {
            Backend::Sqlite(_) => Ok(()),
            Backend::Postgres(postgres) => postgres.vacuum().await,
        }
    }
}
