//! Makes a restored database safe to go on from. What happened after its backup is lost to it, but not to clients,
//! executors and workspaces.
//!
//! Each open log gets a `Reset` whose `seq` is the time in milliseconds. That is past any `seq` that was given out, so
//! every old cursor finds the reset next, and no `seq` ever names two events.

use sayso_core::api::Session;
use sayso_core::event::{Event, Record};
use sayso_core::interaction::{Interaction, Request};
use sayso_core::time::Timestamp;

use super::query::json;
use super::sql::{Sql, Transaction};
use super::value::values;
use super::{Result, Store, events};

const MAY_HAVE_RUN: &str = "(may have run) ";
const WHY: &str = "this may have run already, because the database was restored from a backup; ";
/// Each is a write of its own, so that none is long.
const SESSIONS_AT_ONCE: i64 = 200;

impl Store {
    /// For a database that has been put back by other means. The next start does the rest.
    pub async fn mark_restored(&self) -> Result<()> {
        self.write(|transaction| mark(transaction)).await
    }

    /// Does nothing unless the database is marked. It can be cut short and run again, and by several nodes at once.
    pub async fn finish_restore(&mut self, now: Timestamp) -> Result<()> {
        while self.read(|sql| fact(sql, "reset_after")).await?.is_some() {
            self.write(move |transaction| reset_some(transaction, now)).await?;
        }
        self.restored_at = self.read(|sql| fact(sql, "restored_at")).await?.map(Timestamp::from_millis);
        Ok(())
    }
}

pub fn mark(transaction: &Transaction<'_>) -> Result<()> {
    set_fact(transaction, "reset_after", 0)
}

fn fact(sql: Sql<'_>, name: &str) -> Result<Option<i64>> {
    sql.one("SELECT value FROM facts WHERE name = ?1", values![name], |row| row.get(0))
}

fn set_fact(transaction: &Transaction<'_>, name: &str, value: i64) -> Result<()> {
    let set = "INSERT INTO facts (name, value) VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = ?2";
    transaction.execute(set, values![name, value])
}

fn reset_some(transaction: &Transaction<'_>, now: Timestamp) -> Result<()> {
    transaction.lock("reset")?;
    let Some(after) = fact(transaction.sql, "reset_after")? else { return Ok(()) };
    let open = "SELECT number, body FROM sessions WHERE number > ?1 AND status != 'closed' ORDER BY number LIMIT ?2";
    let open = transaction.sql.all(open, values![after, SESSIONS_AT_ONCE], |row| Ok((row.get(0)?, json(row, 1))))?;
    let Some(&(last, _)) = open.last() else {
        set_fact(transaction, "restored_at", now.millis())?;
        // A code that was spent since would work again.
        transaction.execute("DELETE FROM pairings", &[])?;
        return transaction.execute("DELETE FROM facts WHERE name = 'reset_after'", &[]);
    };
    for (number, session) in open {
        match session {
            Ok(session) => reset(transaction, number, session, now)?,
            Err(fault) => tracing::error!(row = number, "a session gets no reset: {fault}"),
        }
    }
    set_fact(transaction, "reset_after", last)
}

fn reset(transaction: &Transaction<'_>, number: i64, mut session: Session, now: Timestamp) -> Result<()> {
    if session.pending > 0 {
        warn_of_requests(transaction, number)?;
    }
    let (to_seq, seq) = (session.last_seq, now.millis().unsigned_abs().max(session.last_seq + 1));
    events::insert(
        transaction,
        &session.session_id,
        &Record { seq, at: now, turn_id: None, event: Event::Reset { to_seq } },
    )?;
    (session.last_seq, session.updated_at) = (seq, now);
    let update = "UPDATE sessions SET last_seq = ?2, body = ?3 WHERE number = ?1";
    transaction.execute(update, values![number, seq, serde_json::to_string(&session)?])
}

/// The only time that a stored event changes. A request keeps its id, and every client shows these two fields.
fn warn_of_requests(transaction: &Transaction<'_>, session: i64) -> Result<()> {
    let requests = r#"SELECT seq, payload FROM events WHERE session = ?1
                      AND substr(payload, 1, 31) = '{"type":"interaction_requested"'"#;
    for (seq, event) in transaction.sql.all(requests, values![session], |row| Ok((row.get::<u64>(0)?, json(row, 1))))? {
        let Ok(mut event) = event else { continue };
        if let Event::InteractionRequested { interaction, .. } = &mut event
            && is_pending(transaction.sql, interaction)?
            && let Request::Permission(permission) = &mut interaction.request
            && !permission.reason.starts_with(WHY)
        {
            permission.summary.insert_str(0, MAY_HAVE_RUN);
            permission.reason.insert_str(0, WHY);
            let update = "UPDATE events SET payload = ?3 WHERE session = ?1 AND seq = ?2";
            transaction.execute(update, values![session, seq, serde_json::to_string(&event)?])?;
        }
    }
    Ok(())
}

fn is_pending(sql: Sql<'_>, interaction: &Interaction) -> Result<bool> {
    let pending = "SELECT 1 FROM interactions WHERE id = ?1 AND status = 'pending'";
    Ok(sql.one(pending, values![interaction.interaction_id.as_str()], |_| Ok(()))?.is_some())
}
