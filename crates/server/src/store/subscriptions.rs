//! The browsers that take pushes, one for each token, and the key that they are bound to.

use sayso_core::api::{Caller, PushSubscription};
use sayso_core::id::TokenId;

use super::outbox::DEVICE;
use super::query::{Select, body};
use super::sql::Transaction;
use super::value::values;
use super::{Result, Store};

impl Store {
    /// A browser that signs in again brings the same endpoint, which its earlier token then loses.
    pub async fn subscribe(&self, caller: &Caller, sees_everyone: bool, subscription: PushSubscription) -> Result<()> {
        let (token_id, owner) = (caller.token_id.to_string(), caller.owner.clone());
        self.write(move |transaction| {
            let endpoint = &subscription.endpoint;
            transaction.lock("subscribing")?;
            let replace = "DELETE FROM push_subscriptions WHERE token_id = ?1 OR endpoint = ?2";
            transaction.execute(replace, values![token_id, endpoint])?;
            transaction.execute(
                "INSERT INTO push_subscriptions (token_id, endpoint, owner, sees_everyone, body)
                 VALUES (?1, ?2, ?3, ?4, ?5)",
                values![token_id, endpoint, owner, sees_everyone, serde_json::to_string(&subscription)?],
            )
        })
        .await
    }

    pub async fn unsubscribe(&self, token_id: &TokenId) -> Result<()> {
        let token_id = token_id.to_string();
        self.write(move |transaction| remove(transaction, &token_id)).await
    }

    pub async fn subscription(&self, token_id: &TokenId) -> Result<Option<PushSubscription>> {
        let select = Select::new("token_id, body FROM push_subscriptions").and("token_id = ?", Some(token_id.as_str()));
        self.read(|sql| select.one(sql, body)).await
    }

    /// Those of one owner, or everyone's.
    pub async fn subscribers(&self, owner: Option<String>) -> Result<Vec<TokenId>> {
        let statement =
            "SELECT token_id FROM push_subscriptions WHERE owner = coalesce(?1, owner) ORDER BY owner, token_id";
        self.read(move |sql| sql.all(statement, values![owner], |row| row.get::<String>(0).map(Into::into))).await
    }

    /// The key of that name, which is `fresh` only if no node has stored one before.
    pub async fn shared_key(&self, name: &'static str, fresh: String) -> Result<String> {
        let statement = "INSERT INTO shared_keys (name, secret) VALUES (?1, ?2)
            ON CONFLICT (name) DO UPDATE SET name = ?1 RETURNING secret";
        let kept =
            self.write(move |transaction| transaction.sql.one(statement, values![name, fresh], |row| row.get(0)));
        Ok(kept.await?.unwrap_or_default())
    }
}

pub fn remove(transaction: &Transaction<'_>, token_id: &str) -> Result<()> {
    let target = format!("{DEVICE}{token_id}");
    transaction.execute("DELETE FROM push_subscriptions WHERE token_id = ?1", values![token_id])?;
    transaction.execute("DELETE FROM outbox WHERE target = ?1", values![target])?;
    transaction.execute("DELETE FROM deliveries WHERE target = ?1", values![target])
}
