//! Named tokens. Only a hash of each is kept, and a revoked one keeps its row, so that old decisions stay explained.

use sayso_core::api::Token;
use sayso_core::id::TokenId;
use sayso_core::time::Timestamp;

use super::query::{Select, body};
use super::value::{Row, values};
use super::{Claim, Listed, Page, Result, Store, receipts};

impl Store {
    /// `token` must not hold its secret.
    pub async fn add_token(&self, token: Token, sha256: String, claim: Option<Claim>) -> Result<()> {
        self.write(move |transaction| {
            receipts::insert(transaction, claim.clone().map(|claim| claim.with_reply(&token)).as_ref(), None)?;
            transaction.execute(
                "INSERT INTO tokens (id, sha256, owner, body) VALUES (?1, ?2, ?3, ?4)",
                values![token.token_id.as_str(), sha256, token.owner, serde_json::to_string(&token)?],
            )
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

    /// With a `member`, only the tokens of the executors that serve that owner alone.
    pub async fn tokens(&self, member: Option<String>, id_prefix: Option<String>, page: Page) -> Result<Listed<Token>> {
        let select = select().and("(revoked_at IS NULL) = ?", Some(true)).starting_with("id", id_prefix);
        let select =
            select.and("owner = ? AND body ->> 'role' = 'executor' AND body ->> 'serves_everyone' IS NULL", member);
        self.read(move |sql| select.oldest_first(sql, "number", page, read)).await
    }

    pub async fn revoke_token(&self, id: TokenId, now: Timestamp) -> Result<()> {
        let statement = "UPDATE tokens SET revoked_at = ?2 WHERE id = ?1 AND revoked_at IS NULL";
        self.write(move |transaction| transaction.execute(statement, values![id.as_str(), now])).await
    }
}

fn select() -> Select {
    Select::new("number, body, revoked_at FROM tokens")
}

fn read(row: &Row<'_>) -> Result<Token> {
    Ok(Token { revoked_at: row.get(2)?, ..body(row)? })
}
