//! What owners have consented to in their projects, each thing by the hash of what they read.

use std::collections::HashMap;

use sayso_core::event::Origin;

use super::value::values;
use super::{Result, Store};
use crate::clock;

/// Consent holds for one owner, in one project on one machine.
fn scope(origin: &Origin) -> [String; 3] {
    [origin.owner.clone(), origin.executor.clone(), origin.workspace.project.clone()]
}

impl Store {
    /// The hash of each subject.
    pub async fn consents(&self, origin: &Origin) -> Result<HashMap<String, String>> {
        let [owner, executor, project] = scope(origin);
        self.read(move |sql| {
            let select = "SELECT subject, sha256 FROM consents WHERE (owner, executor, project) = (?1, ?2, ?3)";
            let pairs = sql.all(select, values![owner, executor, project], |row| Ok((row.get(0)?, row.get(1)?)))?;
            Ok(pairs.into_iter().collect())
        })
        .await
    }

    pub async fn consent(&self, origin: &Origin, subject: String, sha256: String) -> Result<()> {
        let ([owner, executor, project], now) = (scope(origin), clock::now());
        let insert = "INSERT INTO consents (owner, executor, project, subject, sha256, created_at)
                      VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO NOTHING";
        let update = "UPDATE consents SET sha256 = ?5, created_at = ?6
                      WHERE (owner, executor, project, subject) = (?1, ?2, ?3, ?4)";
        self.write(move |transaction| {
            transaction.execute(insert, values![owner, executor, project, subject, sha256, now])?;
            transaction.execute(update, values![owner, executor, project, subject, sha256, now])
        })
        .await
    }

    /// Whether there was any.
    pub async fn withdraw_consent(&self, origin: &Origin, subject: String) -> Result<bool> {
        let [owner, executor, project] = scope(origin);
        let delete = "DELETE FROM consents WHERE (owner, executor, project, subject) = (?1, ?2, ?3, ?4) RETURNING 1";
        self.write(move |transaction| {
            Ok(transaction.sql.one(delete, values![owner, executor, project, subject], |_| Ok(()))?.is_some())
        })
        .await
    }
}
