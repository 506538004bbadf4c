//! Erases a closed session and gives its space back. What it spent, and the `always` grants given in it, stay.

use rusqlite::OptionalExtension;
use sayso_core::api::FeedItem;
use sayso_core::id::SessionId;

use super::{Result, Store};
use crate::feed::Change;

impl Store {
    pub async fn purge(&self, session_id: SessionId) -> Result<()> {
        self.write(move |transaction| {
            let erase = "DELETE FROM sessions WHERE id = ?1 AND status = 'closed' RETURNING number, owner, last_seq";
            let erased = transaction.sql.query_row(erase, [session_id.as_str()], |row| row.try_into()).optional()?;
            let Some((number, owner, last_seq)): Option<(i64, String, i64)> = erased else { return Ok(()) };
            for table in ["events", "turns", "interactions", "decisions", "receipts"] {
                transaction.execute(&format!("DELETE FROM {table} WHERE session = ?1"), [number])?;
            }
            let item = FeedItem::SessionRemoved { session_id, seq: last_seq.unsigned_abs() + 1 };
            transaction.changes.push(Change { owner: Some(owner), item });
            transaction.shrink = true;
            Ok(())
        })
        .await
    }
}
