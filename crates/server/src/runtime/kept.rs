//! The life of the workspaces that Sayso makes: room is reserved before one is made, and it goes with its session.

use std::collections::HashMap;
use std::sync::{Arc, MutexGuard, PoisonError};

use futures_util::{StreamExt, stream};
use sayso_core::api::{Problem, Session, WorkspaceQuery};
use sayso_core::id::SessionId;
use sayso_core::operation::workspace::{Measure, Remove};

use super::{Fault, LOCAL, Runtime};
use crate::store::{Leftover, Page, Sight};

/// How many workspaces an executor is asked about at once.
pub const ASKED_AT_ONCE: usize = 4;
const GIGABYTE: u64 = 1_000_000_000;
const PAGE: u32 = 500;

/// The workspaces that have no session yet.
#[derive(Default)]
pub struct Reservations {
    /// With the owner, if it counts against a quota.
    open: std::sync::Mutex<HashMap<SessionId, Option<String>>>,
    counting: tokio::sync::Mutex<()>,
}

/// If it is dropped and its session has not been stored, whatever was made for that session is removed.
pub struct Reservation {
    pub runtime: Arc<Runtime>,
    executor: String,
    pub session_id: SessionId,
}

impl Runtime {
    /// `owner` is the one whose quota it counts against.
    pub async fn reserve(
        self: &Arc<Self>,
        executor: &str,
        session_id: &SessionId,
        owner: Option<&str>,
    ) -> Result<Reservation, Fault> {
        let _counting = match owner {
            Some(owner) => Some(self.check_quota(owner).await?),
            None => None,
        };
        self.reserved().insert(session_id.clone(), owner.map(str::to_owned));
        Ok(Reservation { runtime: self.clone(), executor: executor.to_owned(), session_id: session_id.clone() })
    }

    /// Nobody else is counted until the guard is dropped.
    async fn check_quota(&self, owner: &str) -> Result<tokio::sync::MutexGuard<'_, ()>, Fault> {
        let settings = self.settings.current();
        let over = |what: String, setting: &str| {
            let hint = format!("`sayso workspaces` lists them: close a session, or raise `[workspaces] {setting}`");
            Fault::Executor(
                Problem::new("quota", format!("your workspaces have reached the limit of {what}")).hint(hint),
            )
        };
        if let Some(most) = settings.workspaces.max_gigabytes
            && self.bytes_of(owner).await? >= most * GIGABYTE
        {
            return Err(over(format!("{most} GB"), "max_gigabytes"));
        }
        let counting = self.reservations.counting.lock().await;
        let of_owner = |(id, whose): (&SessionId, &Option<String>)| (whose.as_deref()? == owner).then(|| id.clone());
        let coming: Vec<_> = self.reserved().iter().filter_map(of_owner).collect();
        let most = u64::from(settings.workspaces.max_per_owner);
        if self.store.has_workspaces(owner.to_owned(), most.saturating_sub(coming.len() as u64), &coming).await? {
            return Err(over(most.to_string(), "max_per_owner"));
        }
        Ok(counting)
    }

    /// Less what is on executors that are away.
    async fn bytes_of(&self, owner: &str) -> Result<u64, Fault> {
        let kept = self.all_workspaces(Sight::Owner(owner.to_owned()), WorkspaceQuery::default()).await?;
        let measure = |(Session { session_id, executor, .. }, _)| async move {
            self.operate(&executor, Measure { session_id }).await.unwrap_or(0)
        };
        Ok(stream::iter(kept).map(measure).buffered(ASKED_AT_ONCE).collect::<Vec<_>>().await.iter().sum())
    }

    pub(super) async fn all_workspaces(
        &self,
        sight: Sight,
        query: WorkspaceQuery,
    ) -> Result<Vec<(Session, bool)>, Fault> {
        let (mut all, mut after) = (Vec::new(), None);
        loop {
            let listed = self.store.workspaces(sight.clone(), query.clone(), Page { limit: PAGE, after }).await?;
            all.extend(listed.items);
            after = listed.next;
            if after.is_none() {
                return Ok(all);
            }
        }
    }

    /// Removes what was made for a session that is over. What cannot go now is noted for the next sweep.
    pub async fn release_workspace(&self, leftover: Leftover) -> Result<(), Fault> {
        let Leftover { session_id, executor, purge, force } = leftover.clone();
        match self.operate(&executor, Remove { session_id: session_id.clone(), purge, force }).await {
            Ok(()) => Ok(self.store.forget_workspace(session_id).await?),
            Err(Fault::ExecutorAway) if force && !self.knows_executor(&executor) => {
                Ok(self.store.forget_workspace(session_id).await?)
            }
            Err(fault) => {
                tracing::info!(%session_id, "its workspace stays for now: {fault}");
                Ok(self.store.note_leftover(leftover).await?)
            }
        }
    }

    fn knows_executor(&self, name: &str) -> bool {
        name == LOCAL || self.executors.describe(&Sight::Everyone).iter().any(|executor| executor.name == name)
    }

    pub(super) fn reserved(&self) -> MutexGuard<'_, HashMap<SessionId, Option<String>>> {
        self.reservations.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Reservation {
    /// Returns once nothing is left of it.
    pub async fn give_up(self) {
        let remove = Remove { session_id: self.session_id.clone(), purge: None, force: true };
        if self.runtime.operate(&self.executor, remove).await.is_ok() {
            self.runtime.reserved().remove(&self.session_id);
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // From here on the store alone counts it.
        if self.runtime.reserved().get_mut(&self.session_id).map(Option::take).is_none() {
            return;
        }
        let (runtime, executor, session_id) = (self.runtime.clone(), self.executor.clone(), self.session_id.clone());
        tokio::spawn(async move {
            let is_missing = async || matches!(runtime.store.session(&session_id).await, Ok(None));
            // A request that was dropped may have left its write in the queue.
            if is_missing().await && runtime.store.flush().await.is_ok() && is_missing().await {
                let leftover = Leftover { session_id: session_id.clone(), executor, purge: None, force: true };
                let _ = runtime.release_workspace(leftover).await;
            }
            runtime.reserved().remove(&session_id);
        });
    }
}
