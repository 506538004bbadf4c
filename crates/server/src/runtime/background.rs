//! Wakes sessions that have no driver: at start, at their deadlines, and when a grant may release them.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use sayso_core::id::SessionId;
use sayso_core::session::Input;
use tokio::time::{sleep, timeout};

use super::{Fault, Runtime};
use crate::clock;
use crate::store::StoreError;

/// How many parked sessions are in memory at once when many are woken together.
const WOKEN_AT_ONCE: usize = 64;
const RETRY: Duration = Duration::from_secs(1);
/// Timers stand still while a laptop sleeps, so a far deadline is approached in steps.
const LONGEST_NAP: Duration = Duration::from_secs(30);

impl Runtime {
    pub fn start(self: &Arc<Self>) {
        match &self.cluster {
            Some(cluster) => drop(tokio::spawn(self.clone().keep_membership(cluster.clone()))),
            None => drop(tokio::spawn(self.clone().wake_unfinished(None))),
        }
        tokio::spawn(self.clone().keep_deadlines());
        tokio::spawn(self.clone().release_forever());
    }

    /// Call it once a grant has committed.
    pub fn release_waiting(&self) {
        self.grants_added.fetch_add(1, Ordering::SeqCst);
        self.grant_added.notify_one();
    }

    /// For when an executor comes or goes.
    pub(super) fn wake_sessions_on(self: &Arc<Self>, executor: &str) {
        tokio::spawn(self.clone().wake_unfinished(Some(executor.to_owned())));
        self.wake_timers();
    }

    /// For when this node may have come to hold deadlines or grants that it did not commit.
    pub(super) fn wake_timers(&self) {
        self.deadline_set.notify_one();
        self.grant_added.notify_one();
    }

    pub(super) fn wake_drivers(self: &Arc<Self>) {
        let driven: Vec<SessionId> = self.drivers().mailboxes.keys().cloned().collect();
        driven.iter().for_each(|session_id| self.report(session_id, Input::Tick));
    }

    /// Drivers come first: one that is committing just now is not yet marked as unfinished.
    async fn wake_unfinished(self: Arc<Self>, executor: Option<String>) {
        self.wake_drivers();
        loop {
            match self.store.unfinished_sessions(executor.clone()).await {
                Ok(sessions) => return sessions.iter().for_each(|session_id| self.report(session_id, Input::Tick)),
                Err(fault) => tracing::error!("cannot list the unfinished sessions: {fault}"),
            }
            sleep(RETRY).await;
        }
    }

    async fn keep_deadlines(self: Arc<Self>) {
        loop {
            let nap = match self.store.due_sessions(clock::now()).await {
                Ok((due, next)) => {
                    let until_next = || next.map(|at| at.since(clock::now()).min(LONGEST_NAP));
                    if self.for_each(due, |runtime, id| async move { runtime.state(&id).await.map(drop) }).await {
                        until_next()
                    } else {
                        Some(until_next().map_or(RETRY, |nap| nap.min(RETRY)))
                    }
                }
                Err(fault) => {
                    tracing::error!("cannot read the deadlines: {fault}");
                    Some(RETRY)
                }
            };
            match nap {
                Some(nap) => drop(timeout(nap, self.deadline_set.notified()).await),
                None => self.deadline_set.notified().await,
            }
        }
    }

    async fn release_forever(self: Arc<Self>) {
        loop {
            match self.release().await {
                Ok(true) => self.grant_added.notified().await,
                Ok(false) => sleep(RETRY).await,
                Err(fault) => {
                    tracing::error!("cannot release waiting requests: {fault}");
                    sleep(RETRY).await;
                }
            }
        }
    }

    async fn release(self: &Arc<Self>) -> Result<bool, StoreError> {
        let Some((waiting, mark)) = self.store.sessions_to_release().await? else { return Ok(true) };
        let done = self.for_each(waiting, |runtime, id| async move { runtime.judge_again_anywhere(&id).await }).await;
        if done {
            self.store.mark_released(mark).await?;
        }
        Ok(done)
    }

    /// False if some should be tried again. A session that is broken for good is passed over, as is another node's.
    async fn for_each<F: Future<Output = Result<(), Fault>>>(
        self: &Arc<Self>,
        sessions: Vec<SessionId>,
        visit: fn(Arc<Self>, SessionId) -> F,
    ) -> bool {
        let visits = stream::iter(sessions).map(|id| visit(self.clone(), id)).buffer_unordered(WOKEN_AT_ONCE);
        let passing = |outcome: Result<(), Fault>| outcome.is_err_and(|fault| fault.may_pass());
        visits.fold(true, |done, outcome| std::future::ready(done && !passing(outcome))).await
    }
}
