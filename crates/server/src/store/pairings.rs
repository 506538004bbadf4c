//! Codes that sign a device in. Only a hash of each is kept, and trading one in removes it in the same transaction.

use sayso_core::api::{Caller, Role, Token};
use sayso_core::id::TokenId;
use sayso_core::time::Timestamp;
use serde::{Deserialize, Serialize};

use super::query::{Select, body};
use super::sql::Transaction;
use super::value::{Row, values};
use super::{Receipt, Result, Store, receipts, subscriptions, tokens};

/// What a code is good for.
#[derive(Serialize, Deserialize)]
pub struct Invitation {
    pub pairer: Caller,
    pub role: Role,
    pub name: Option<String>,
}

impl Store {
    pub async fn add_pairing(
        &self,
        sha256: String,
        invitation: Invitation,
        now: Timestamp,
        expires_at: Timestamp,
        receipt: Option<Receipt>,
    ) -> Result<()> {
        self.write(move |transaction| {
            receipts::insert(transaction, receipt.as_ref(), None)?;
            transaction.execute("DELETE FROM pairings WHERE expires_at <= ?1", values![now])?;
            transaction.execute(
                "INSERT INTO pairings (sha256, expires_at, body) VALUES (?1, ?2, ?3)",
                values![sha256, expires_at, serde_json::to_string(&invitation)?],
            )
        })
        .await
    }

    pub async fn pairing(&self, sha256: &str, now: Timestamp) -> Result<Option<Invitation>> {
        let select = Select::new("expires_at, body FROM pairings").and("sha256 = ?", Some(sha256));
        self.read(move |sql| select.and("expires_at > ?", Some(now)).one(sql, body)).await
    }

    /// False if another device was first, or if `pairer` has been revoked. `token` must not hold its secret.
    pub async fn redeem(
        &self,
        code_sha256: String,
        pairer: TokenId,
        token: Token,
        token_sha256: String,
    ) -> Result<bool> {
        self.write(move |transaction| {
            transaction.lock(tokens::REVOKING)?;
            let take = "DELETE FROM pairings WHERE sha256 = ?1
                AND NOT EXISTS (SELECT 1 FROM tokens WHERE id = ?2 AND revoked_at IS NOT NULL) RETURNING sha256";
            let taken = transaction.sql.one(take, values![code_sha256, pairer.as_str()], |_| Ok(()))?;
            taken.map_or(Ok(false), |()| tokens::insert(transaction, &token, &token_sha256).map(|()| true))
        })
        .await
    }

    pub async fn count_devices(&self, owner: &str) -> Result<u64> {
        let select = Select::new("count(*) FROM tokens")
            .and("owner = ? AND paired_by IS NOT NULL AND revoked_at IS NULL", Some(owner));
        self.read(|sql| select.count(sql)).await
    }

    /// For a pairer that is in no row, and of which each home has its own. If this home's is not the one that it had
    /// last, all that goes back to any of them ends: a device does not say in which home it was paired.
    pub async fn revoke_if_replaced(&self, pairer: TokenId, home: &str, sha256: String, now: Timestamp) -> Result<()> {
        let name = format!("{pairer} token of {home}");
        self.write(move |transaction| {
            let noted = "SELECT secret FROM shared_keys WHERE name = ?1";
            match transaction.sql.one(noted, values![name], |row| row.get::<String>(0))? {
                Some(last) if last == sha256 => return Ok(()),
                Some(_) => revoke_paired(transaction, &pairer, None, now)?,
                None => {}
            }
            let note = "INSERT INTO shared_keys (name, secret) VALUES (?1, ?2)
                ON CONFLICT (name) DO UPDATE SET secret = ?2";
            transaction.execute(note, values![name, sha256])
        })
        .await
    }

    /// For a pairer that is in no row, and whose owner is named after its secret.
    pub async fn revoke_of_former_owners(&self, pairer: TokenId, owner: String, now: Timestamp) -> Result<()> {
        self.write(move |transaction| revoke_paired(transaction, &pairer, Some(&owner), now)).await
    }
}

/// Ends the devices and the unspent codes that go back to `pairer`, but for those of the owner `spared`.
fn revoke_paired(transaction: &Transaction<'_>, pairer: &TokenId, spared: Option<&str>, now: Timestamp) -> Result<()> {
    transaction.lock(tokens::REVOKING)?;
    let devices = "UPDATE tokens SET revoked_at = ?2
        WHERE paired_by = ?1 AND owner IS DISTINCT FROM ?3 AND revoked_at IS NULL RETURNING id";
    for id in transaction.sql.all(devices, values![pairer.as_str(), now, spared], |row| row.get::<String>(0))? {
        subscriptions::remove(transaction, &id)?;
    }
    let read = |row: &Row<'_>| Ok((row.get::<String>(0)?, body::<Invitation>(row)?.pairer));
    for (sha256, maker) in transaction.sql.all("SELECT sha256, body FROM pairings", &[], read)? {
        if maker.token_id == *pairer && spared != Some(maker.owner.as_str()) {
            transaction.execute("DELETE FROM pairings WHERE sha256 = ?1", values![sha256])?;
        }
    }
    Ok(())
}
