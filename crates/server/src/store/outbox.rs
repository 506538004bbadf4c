//! Notifications that are still to be sent. A row points into the log, and is written in its event's transaction.
//! Leasing one moves it into the future, so a sender that dies leaves nothing to clean up.

use std::collections::HashMap;
use std::time::Duration;

use sayso_core::id::{InteractionId, SessionId};
use sayso_core::session::Decided;
use sayso_core::time::Timestamp;

use super::sql::Transaction;
use super::value::values;
use super::{Result, Store};

/// With a token's id after it, the target that is that token's push subscription.
pub const DEVICE: &str = "device:";

pub type Routing = Box<dyn Fn(&Decided) -> Vec<Posting> + Send + Sync>;

pub struct Posting {
    pub to: Addressee,
    pub session_id: SessionId,
    pub seq: u64,
    /// The request whose answer calls it off.
    pub interaction_id: Option<InteractionId>,
    pub due_at: Timestamp,
}

pub enum Addressee {
    Target(String),
    /// Overseers are those who see every owner's sessions.
    Devices {
        owner: String,
        overseers_too: bool,
    },
}

pub struct Leased {
    number: i64,
    pub session_id: SessionId,
    pub seq: u64,
    /// This one included.
    pub attempts: u64,
}

#[derive(Default)]
pub struct Standing {
    pub waiting: u64,
    pub last_tried_at: Option<Timestamp>,
    pub error: Option<String>,
}

impl Store {
    /// Says, once and for all, what each append is to post.
    pub fn post_by(&self, routing: impl Fn(&Decided) -> Vec<Posting> + Send + Sync + 'static) {
        self.routing.get_or_init(|| Box::new(routing));
    }

    /// Each target that has anything waiting, and when its next is due, soonest first.
    pub async fn outbox_heads(&self) -> Result<Vec<(String, Timestamp)>> {
        let statement = "SELECT target, min(due_at) FROM outbox GROUP BY target ORDER BY 2";
        self.read(move |sql| sql.all(statement, &[], |row| Ok((row.get(0)?, row.get(1)?)))).await
    }

    /// The target's oldest that is due. Of two nodes that choose the same, the second finds it due no longer.
    pub async fn lease(&self, target: &str, now: Timestamp, term: Duration) -> Result<Option<Leased>> {
        let statement = "UPDATE outbox SET due_at = ?3, attempts = attempts + 1 WHERE due_at <= ?2 AND number =
            (SELECT number FROM outbox WHERE target = ?1 AND due_at <= ?2 ORDER BY due_at, number LIMIT 1)
            RETURNING number, session_id, seq, attempts";
        let target = target.to_owned();
        self.write(move |transaction| {
            transaction.sql.one(statement, values![target, now, now.plus(term)], |row| {
                let session_id = row.get::<String>(1)?.into();
                Ok(Leased { number: row.get(0)?, session_id, seq: row.get(2)?, attempts: row.get(3)? })
            })
        })
        .await
    }

    /// Removes it, or has it tried again. A sender whose lease another has taken over does not move it.
    pub async fn settle(&self, leased: Leased, again_at: Option<Timestamp>) -> Result<()> {
        let Leased { number, attempts, .. } = leased;
        self.write(move |transaction| match again_at {
            None => transaction.execute("DELETE FROM outbox WHERE number = ?1", values![number]),
            Some(at) => transaction.execute(
                "UPDATE outbox SET due_at = ?3 WHERE number = ?1 AND attempts = ?2",
                values![number, attempts, at],
            ),
        })
        .await
    }

    /// Brings forward those of a target's that have failed and would wait past `latest`.
    pub async fn hasten(&self, target: String, now: Timestamp, latest: Timestamp) -> Result<()> {
        let statement = "UPDATE outbox SET due_at = ?2 WHERE target = ?1 AND due_at > ?3 AND attempts > 0";
        self.write(move |transaction| transaction.execute(statement, values![target, now, latest])).await
    }

    pub async fn call_off(&self, session_id: &SessionId, seq: u64) -> Result<()> {
        let (statement, id) = ("DELETE FROM outbox WHERE session_id = ?1 AND seq = ?2", session_id.to_string());
        self.write(move |transaction| transaction.execute(statement, values![id, seq])).await
    }

    pub async fn note_delivery(&self, target: String, at: Timestamp, error: Option<String>) -> Result<()> {
        let statement = "INSERT INTO deliveries (target, at, error) VALUES (?1, ?2, ?3)
            ON CONFLICT (target) DO UPDATE SET at = ?2, error = ?3";
        self.write(move |transaction| transaction.execute(statement, values![target, at, error])).await
    }

    pub async fn standings(&self) -> Result<HashMap<String, Standing>> {
        self.read(|sql| {
            sql.hold_still()?;
            let tried = sql.all("SELECT target, at, error FROM deliveries", &[], |row| {
                Ok((row.get(0)?, Standing { waiting: 0, last_tried_at: row.get(1)?, error: row.get(2)? }))
            })?;
            let mut standings = HashMap::from_iter(tried);
            let counts = "SELECT target, count(*) FROM outbox GROUP BY target";
            for (target, waiting) in sql.all(counts, &[], |row| Ok((row.get(0)?, row.get(1)?)))? {
                standings.entry(target).or_default().waiting = waiting;
            }
            Ok(standings)
        })
        .await
    }
}

pub fn insert(transaction: &Transaction<'_>, posting: &Posting) -> Result<()> {
    let Posting { to, session_id, seq, interaction_id, due_at } = posting;
    let (session_id, interaction_id) = (session_id.as_str(), interaction_id.as_ref().map(InteractionId::as_str));
    match to {
        Addressee::Target(name) => transaction.execute(
            "INSERT INTO outbox (target, session_id, seq, interaction_id, due_at) VALUES (?1, ?2, ?3, ?4, ?5)",
            values![name, session_id, seq, interaction_id, due_at],
        ),
        Addressee::Devices { owner, overseers_too } => transaction.execute(
            "INSERT INTO outbox (target, session_id, seq, interaction_id, due_at)
             SELECT ?1 || token_id, ?2, ?3, ?4, ?5 FROM push_subscriptions WHERE owner = ?6 OR (sees_everyone AND ?7)",
            values![DEVICE, session_id, seq, interaction_id, due_at, owner, overseers_too],
        ),
    }
}

pub fn call_off_request(transaction: &Transaction<'_>, session_id: &SessionId, id: &InteractionId) -> Result<()> {
    let statement = "DELETE FROM outbox WHERE session_id = ?1 AND interaction_id = ?2";
    transaction.execute(statement, values![session_id.as_str(), id.as_str()])
}
