//! Named tokens. Only a hash of each is kept, and a revoked one keeps its row, so that old decisions stay explained.

use sayso_core::api::Token;
use sayso_core::id::TokenId;
use sayso_core::time::Timestamp;

use super::query::{Select, body};
use super::sql::Transaction;
use super::value::{Row, values};
use super::{Claim, Listed, Page, Result, Store, receipts, subscriptions};

/// The lock that keeps a device from being paired by a token that is just being revoked.
pub const REVOKING: &str = "revoking";
const MEMBERS_OWN: &str = "owner = ? AND (body ->> 'role' = 'executor' AND body ->> 'serves_everyone' IS NULL
    OR body ->> 'role' IN ('member', 'viewer') AND paired_by IS NOT NULL)";

impl Store {
    /// `token` must not hold its secret.
    pub async fn add_token(&self, token: Token, sha256: String, claim: Option<Claim>) -> Result<()> {
        self.write(move |transaction| {
            receipts::insert(transaction, claim.clone().map(|claim| claim.with_reply(&token)).as_ref(), None)?;
            insert(transaction, &token, &sha256)
        })
        .await
    }

    pub async fn token(&self, id: &TokenId) -> Result<Option<Token>> {
        let select = select().and("id = ?", Some(id.to_string()));
        self.read(|sql| select.one(sql, read)).await
    }

    pub async fn token_with_hash(&self, sha256: &str) -> Result<Option<Token>> {
        let select = select().and("sha256 = ?", Some(sha256.to_owned()));
        self.read(|sql| select.one(sql, read)).await
    }

    /// With a `member`, only the tokens of the executors that serve that owner alone, and of that owner's devices
    /// that may do no more than a member.
    pub async fn tokens(&self, member: Option<String>, id_prefix: Option<String>, page: Page) -> Result<Listed<Token>> {
        let select = select().and("(revoked_at IS NULL) = ?", Some(true)).starting_with("id", id_prefix);
        let select = select.and(MEMBERS_OWN, member);
        self.read(move |sql| select.oldest_first(sql, "number", page, read)).await
    }

    /// The devices that it paired go with it, and so do their pushes.
    pub async fn revoke_token(&self, id: TokenId, now: Timestamp) -> Result<()> {
        let statement =
            "UPDATE tokens SET revoked_at = ?2 WHERE (id = ?1 OR paired_by = ?1) AND revoked_at IS NULL RETURNING id";
        self.write(move |transaction| {
            transaction.lock(REVOKING)?;
            let revoked = transaction.sql.all(statement, values![id.as_str(), now], |row| row.get::<String>(0))?;
            revoked.iter().try_for_each(|id| subscriptions::remove(transaction, id))
        })
        .await
    }
}

pub fn insert(transaction: &Transaction<'_>, token: &Token, sha256: &str) -> Result<()> {
    let paired_by = token.paired_by.as_ref().map(TokenId::as_str);
    transaction.execute(
        "INSERT INTO tokens (id, sha256, owner, paired_by, body) VALUES (?1, ?2, ?3, ?4, ?5)",
        values![token.token_id.as_str(), sha256, token.owner, paired_by, serde_json::to_string(token)?],
    )
}

fn select() -> Select {
    Select::new("number, body, revoked_at FROM tokens")
}

fn read(row: &Row<'_>) -> Result<Token> {
    Ok(Token { revoked_at: row.get(2)?, ..body(row)? })
}
