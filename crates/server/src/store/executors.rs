//! The executors on other machines. A name stays with its owner for good, since old sessions go on naming it.

use sayso_core::api::Token;
use sayso_core::time::Timestamp;

use super::value::values;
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
            transaction.lock("executor names")?;
            let sql = transaction.sql;
            let (id, owner) = (token.token_id.as_str(), token.serves());
            let own =
                sql.one("SELECT name FROM executors WHERE token_id = ?1", values![id], |row| row.get::<String>(0))?;
            if let Some(own) = own {
                return Ok(if own == name { Naming::Granted } else { Naming::TokenHas(own) });
            }
            let holder = "SELECT e.owner IS NOT DISTINCT FROM ?2, t.revoked_at IS NOT NULL, t.body
                          FROM executors e JOIN tokens t ON t.id = e.token_id WHERE e.name = ?1";
            let holder: Option<(bool, bool, String)> =
                sql.one(holder, values![name, owner], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
            if let Some((is_same_owner, is_revoked, body)) = holder {
                let has_expired = serde_json::from_str::<Token>(&body)?.expires_at.is_some_and(|at| at <= now);
                if !is_same_owner || !(is_revoked || has_expired) {
                    return Ok(Naming::Taken);
                }
            } else {
                let count = "SELECT count(*) FROM executors WHERE owner = ?1";
                if sql.one(count, values![owner], |row| row.get(0))? >= Some(MAX_NAMES_PER_OWNER) {
                    return Ok(Naming::TooMany);
                }
            }
            transaction.execute(
                "INSERT INTO executors (name, token_id, owner, created_at, last_seen_at) VALUES (?1, ?2, ?3, ?4, ?4)
                 ON CONFLICT (name) DO UPDATE SET token_id = ?2, removed = FALSE",
                values![name, id, owner, now],
            )?;
            Ok(Naming::Granted)
        })
        .await
    }

    pub async fn executors(&self) -> Result<Vec<Enrolled>> {
        self.read(|sql| {
            sql.all("SELECT name, owner, last_seen_at FROM executors WHERE NOT removed", &[], |row| {
                Ok(Enrolled { name: row.get(0)?, owner: row.get(1)?, last_seen_at: row.get(2)? })
            })
        })
        .await
    }

    pub async fn note_executor_seen(&self, name: String, now: Timestamp) -> Result<()> {
        let statement = "UPDATE executors SET last_seen_at = ?2 WHERE name = ?1";
        self.write(move |sql| sql.execute(statement, values![name, now])).await
    }

    pub async fn revoke_executor_token(&self, name: String, now: Timestamp) -> Result<()> {
        let statement = "UPDATE tokens SET revoked_at = ?2
                         WHERE revoked_at IS NULL AND id = (SELECT token_id FROM executors WHERE name = ?1)";
        self.write(move |sql| sql.execute(statement, values![name, now])).await
    }

    pub async fn remove_executor(&self, name: String) -> Result<()> {
        self.write(move |sql| sql.execute("UPDATE executors SET removed = TRUE WHERE name = ?1", values![name])).await
    }
}
