//! The first reply to each request with an Idempotency-Key. It commits with the request's effect, so a key is spent
//! exactly when its effect has happened.

use rusqlite::params;
use sayso_core::time::Timestamp;
use serde::Serialize;

use super::query::{Select, text};
use super::writer::Transaction;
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
        self.write(|transaction| insert(transaction, Some(receipt), None)).await
    }

    /// What the first request with the claim's key left behind.
    pub async fn receipt(&self, claim: &Claim) -> Result<Option<Receipt>> {
        let select = Select::new("created_at, reply, key, body_sha256 FROM receipts")
            .and("key = ?", Some(claim.key.clone()))
            .and("created_at >= ?", Some(claim.at.millis() - KEPT_MILLIS));
        self.read(|sql| {
            select.one(sql, |row| {
                let claim =
                    Claim { key: row.get(2)?, body_sha256: row.get(3)?, at: Timestamp::from_millis(row.get(0)?) };
                Ok(Receipt { claim, reply: text(row, 1)?.to_owned() })
            })
        })
        .await
    }
}

pub fn insert(transaction: &Transaction<'_>, receipt: Option<Receipt>, session: Option<i64>) -> Result<()> {
    let Some(Receipt { claim, reply }) = receipt else { return Ok(()) };
    transaction.execute("DELETE FROM receipts WHERE created_at < ?1", [claim.at.millis() - KEPT_MILLIS])?;
    let inserted = transaction.execute(
        "INSERT INTO receipts (key, body_sha256, session, created_at, reply) VALUES (?1, ?2, ?3, ?4, ?5)
         ON CONFLICT DO NOTHING",
        params![claim.key, claim.body_sha256, session, claim.at.millis(), reply],
    )?;
    if inserted == 0 { Err(StoreError::Repeated) } else { Ok(()) }
}
