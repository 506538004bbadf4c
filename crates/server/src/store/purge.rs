//! Erases a closed session with its subagents, and gives the space back.
//! What it spent, and the `always` grants given in it, stay.

use sayso_core::api::FeedItem;
use sayso_core::id::SessionId;

use super::value::values;
use super::{Result, Store};
use crate::feed::Change;

impl Store {
    /// Says whether there was such a session.
    pub async fn purge(&self, session_id: SessionId, with_decisions: bool) -> Result<bool> {
        self.write(move |transaction| {
            let erase = "DELETE FROM sessions WHERE (id = ?1 OR root_id = ?1)
                 AND (SELECT status = 'closed' AND parent_id IS NULL FROM sessions WHERE id = ?1)
                 RETURNING number, id, owner, last_seq";
            let erased: Vec<(i64, String, String, u64)> =
                transaction.sql.all(erase, values![session_id.as_str()], |row| {
                    Ok((row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?))
                })?;
            for (number, id, owner, last_seq) in erased {
                for table in ["events", "turns", "interactions", "receipts"] {
                    transaction.execute(&format!("DELETE FROM {table} WHERE session = ?1"), values![number])?;
                }
                let item = FeedItem::SessionRemoved { session_id: id.into(), seq: last_seq + 1 };
                transaction.changes.push(Change { owner: Some(owner), item });
                transaction.shrink = true;
            }
            if with_decisions && transaction.shrink {
                transaction.execute("DELETE FROM decisions WHERE root_id = ?1", values![session_id.as_str()])?;
            }
            Ok(transaction.shrink)
        })
        .await
    }
}
