//! The executors on other machines. A name stays with its owner for good, since old sessions go on naming it.

use rusqlite::{OptionalExtension, params};
use sayso_core::api::Token;
use sayso_core::time::Timestamp;

use super::{Result, Store};

pub const MAX_NAMES_PER_OWNER: i64 = 1000;

pub struct Enrolled {
    pub name: String,
    /// None if it serves everyone.
    pub owner: Option<String>,
    pub last_seen_at: Timestamp,
}

/// How a token's claim to a name went.
pub enum Naming {
    Granted,
    /// The token has used this other name.
    TokenHas(String),
    Taken,
    TooMany,
}

impl Store {
    /// A name passes to another token of the same owner once the token that holds it has lapsed.
    pub async fn claim_executor_name(&self, name: String, token: Token, now: Timestamp) -> Result<Naming> {
        self.write(move |transaction| {
            let sql = transaction.sql;
            let (id, owner) = (token.token_id.as_str(), token.serves());
            let own =
                sql.query_row("SELECT name FROM executors WHERE token_id = ?1", [id], |row| row.get::<_, String>(0));
            if let Some(own) = own.optional()? {
                return Ok(if own == name { Naming::Granted } else { Naming::TokenHas(own) });
            }
            let holder = "SELECT e.owner IS ?2, t.revoked_at IS NOT NULL, t.body
                          FROM executors e JOIN tokens t ON t.id = e.token_id WHERE e.name = ?1";
            let holder: Option<(bool, bool, String)> =
                sql.query_row(holder, params![name, owner], |row| row.try_into()).optional()?;
            if let Some((is_same_owner, is_revoked, body)) = holder {
                let has_expired = serde_json::from_str::<Token>(&body)?.expires_at.is_some_and(|at| at <= now);
                if !is_same_owner || !(is_revoked || has_expired) {
                    return Ok(Naming::Taken);
                }
            } else {
                let count = "SELECT count(*) FROM executors WHERE owner = ?1";
                if sql.query_row(count, [owner], |row| row.get::<_, i64>(0))? >= MAX_NAMES_PER_OWNER {
                    return Ok(Naming::TooMany);
                }
            }
            sql.execute(
                "INSERT INTO executors (name, token_id, owner, created_at, last_seen_at) VALUES (?1, ?2, ?3, ?4, ?4)
                 ON CONFLICT (name) DO UPDATE SET token_id = ?2, removed = 0",
                params![name, id, owner, now.millis()],
            )?;
            Ok(Naming::Granted)
        })
        .await
    }

    pub async fn executors(&self) -> Result<Vec<Enrolled>> {
        self.read(|sql| {
            let mut statement = sql.prepare("SELECT name, owner, last_seen_at FROM executors WHERE NOT removed")?;
            let rows = statement.query_map([], |row| {
                Ok(Enrolled {
                    name: row.get(0)?,
                    owner: row.get(1)?,
                    last_seen_at: Timestamp::from_millis(row.get(2)?),
                })
            })?;
            Ok(rows.collect::<rusqlite::Result<_>>()?)
        })
        .await
    }

    pub async fn note_executor_seen(&self, name: String, now: Timestamp) -> Result<()> {
        let statement = "UPDATE executors SET last_seen_at = ?2 WHERE name = ?1";
        self.write(move |sql| sql.execute(statement, params![name, now.millis()]).map(drop)).await
    }

    pub async fn revoke_executor_token(&self, name: String, now: Timestamp) -> Result<()> {
        let statement = "UPDATE tokens SET revoked_at = ?2
                         WHERE revoked_at IS NULL AND id = (SELECT token_id FROM executors WHERE name = ?1)";
        self.write(move |sql| sql.execute(statement, params![name, now.millis()]).map(drop)).await
    }

    pub async fn remove_executor(&self, name: String) -> Result<()> {
        self.write(move |sql| sql.execute("UPDATE executors SET removed = 1 WHERE name = ?1", [name]).map(drop)).await
    }
}
