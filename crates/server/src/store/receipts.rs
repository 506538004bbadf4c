//! The first reply to each request with an Idempotency-Key. It commits with the request's effect, so a key is spent
//! exactly when its effect has happened.

use sayso_core::id::SessionId;
use sayso_core::time::Timestamp;
use serde::Serialize;

use super::query::Select;
use super::sql::Transaction;
use super::value::values;
use super::{Result, Store, StoreError};

const KEPT_MILLIS: i64 = 24 * 60 * 60 * 1000;

#[derive(Clone, Debug)]
pub struct Claim {
    /// Stands for the caller, the route and the header together.
    pub key: String,
    pub body_sha256: String,
    pub at: Timestamp,
}

#[derive(Clone, Debug)]
pub struct Receipt {
    pub claim: Claim,
    /// JSON.
    pub reply: String,
}

impl Claim {
    pub fn with_reply(self, reply: &impl Serialize) -> Receipt {
        Receipt { claim: self, reply: serde_json::to_string(reply).unwrap_or_default() }
    }
}

impl Store {
    /// For an effect outside the store, which must be harmless to repeat.
    pub async fn keep_receipt(&self, receipt: Receipt) -> Result<()> {
        self.write(move |transaction| insert(transaction, Some(&receipt), None)).await
    }

    /// What the first request with the claim's key left behind.
    pub async fn receipt(&self, claim: &Claim) -> Result<Option<Receipt>> {
        let select = Select::new("created_at, reply, key, body_sha256 FROM receipts")
            .and("key = ?", Some(claim.key.clone()))
            .and("created_at >= ?", Some(claim.at.millis() - KEPT_MILLIS));
        self.read(|sql| {
            select.one(sql, |row| {
                let claim = Claim { key: row.get(2)?, body_sha256: row.get(3)?, at: row.get(0)? };
                Ok(Receipt { claim, reply: row.get(1)? })
            })
        })
        .await
    }
}

/// Of two writes with one key, the second waits for the first to commit and then fails.
pub fn insert(transaction: &Transaction<'_>, receipt: Option<&Receipt>, session: Option<&SessionId>) -> Result<()> {
    let Some(Receipt { claim, reply }) = receipt else { return Ok(()) };
    let lapsed = claim.at.millis() - KEPT_MILLIS;
    let forget = transaction.sql.either(
        "DELETE FROM receipts WHERE created_at < ?1",
        "DELETE FROM receipts WHERE key = ANY (ARRAY(
         SELECT key FROM receipts WHERE created_at < ?1 ORDER BY created_at LIMIT 100 FOR UPDATE SKIP LOCKED))",
    );
    transaction.execute(forget, values![lapsed])?;
    transaction.require(
        "INSERT INTO receipts (key, body_sha256, session, created_at, reply)
         VALUES (?1, ?2, (SELECT number FROM sessions WHERE id = ?3), ?4, ?5)
         ON CONFLICT (key) DO UPDATE SET body_sha256 = ?2, session = excluded.session, created_at = ?4, reply = ?5
         WHERE receipts.created_at < ?6 RETURNING 1",
        values![claim.key, claim.body_sha256, session.map(SessionId::as_str), claim.at, reply, lapsed],
        StoreError::Repeated,
    )
}
