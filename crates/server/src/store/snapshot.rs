//! The feed's opening picture, cut between two commits: no change is both in it and after it, and none is in neither.

use sayso_core::api::{InteractionQuery, SessionQuery, Snapshot};
use sayso_core::interaction::InteractionStatus;

use super::query::Select;
use super::{Page, Result, Sight, Store, interactions, sessions, usage};
use crate::feed::Changes;

const PAGE: Page = Page { limit: 500, after: None };

impl Store {
    /// The snapshot's `executors` are left for the caller.
    pub async fn watch(&self, sight: Sight) -> Result<(Snapshot, Changes)> {
        let gate = self.gate.clone();
        self.read(move |sql| {
            sql.hold_still()?;
            // A transaction's view is fixed by its first read.
            let pin = sql.either("SELECT NULL, max(number) FROM sessions", "SELECT pg_current_snapshot()::TEXT");
            let changes = gate.subscribe_after(|| {
                let cut: Option<String> = sql.one(pin, &[], |row| row.get(0))?.flatten();
                cut.map(|cut| cut.parse()).transpose()
            })?;
            let pending = InteractionQuery { status: Some(InteractionStatus::Pending), ..InteractionQuery::default() };
            let snapshot = Snapshot {
                interactions: interactions::list(sql, &sight, pending, PAGE)?.items,
                interactions_total: interactions::count_pending(sql, &sight)?,
                sessions: sessions::list(sql, &sight, SessionQuery::default(), PAGE)?.items,
                sessions_total: Select::new("count(*) FROM sessions").seen_by("owner", &sight).count(sql)?,
                executors: Vec::new(),
                usage: usage::total(sql, &sight)?,
            };
            Ok((snapshot, changes))
        })
        .await
    }
}
