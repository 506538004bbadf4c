//! Clears an executor's workspaces after it attaches, and once a day after that: what closed sessions and crashes have
//! left, and what has gone unused for too long. Unsaved work is never removed, unless a person has said so.

use std::sync::Arc;
use std::time::Duration;

use sayso_core::api::{Session, SessionStatus, WorkspaceQuery};
use sayso_core::operation::workspace::{List, Unsaved};
use sayso_core::session::Input;
use tokio::time::timeout;

use super::executor::Link;
use super::{Fault, Runtime};
use crate::clock;
use crate::store::{Leftover, Sight};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// A sweep reads every workspace, so the turns and the people that waited for the executor go first.
const HEAD_START: Duration = Duration::from_secs(1);

impl Runtime {
    /// Ends with the link.
    pub(super) async fn sweep_workspaces(self: Arc<Self>, link: Arc<Link>) {
        let mut pause = HEAD_START;
        while timeout(pause, link.closed()).await.is_err() {
            let cleared = self.clear_leftovers(&link).await;
            let erased = self.erase_old_sessions(&link).await;
            match cleared.and(erased).and(self.close_unused(&link).await) {
                Ok(()) | Err(Fault::ExecutorAway | Fault::Elsewhere(_)) => {}
                Err(fault) => tracing::warn!(executor = link.name, "cannot clean up workspaces: {fault}"),
            }
            pause = DAY;
        }
    }

    async fn clear_leftovers(&self, link: &Link) -> Result<(), Fault> {
        let mut leftovers = self.store.leftovers(link.name.clone()).await?;
        let mut held = link.operate(List {}).await?;
        // In this order: a reservation lasts until its session is stored.
        held.retain(|id| !self.reserved().contains_key(id) && leftovers.iter().all(|noted| noted.session_id != *id));
        let unnoted = self.store.without_open_session(&held).await?.into_iter();
        let executor = || link.name.clone();
        leftovers.extend(unnoted.map(|id| Leftover {
            session_id: id,
            executor: executor(),
            purge: None,
            force: false,
        }));
        for leftover in leftovers {
            self.release_workspace(leftover).await?;
        }
        Ok(())
    }

    async fn close_unused(self: &Arc<Self>, link: &Link) -> Result<(), Fault> {
        let days = self.settings.current().workspaces.keep_days;
        if days == 0 {
            return Ok(());
        }
        let is_unused = |session: &Session| {
            session.status == SessionStatus::Idle && clock::now().since(session.updated_at) > DAY * days
        };
        let query = WorkspaceQuery { executor: Some(link.name.clone()), ..WorkspaceQuery::default() };
        let kept = self.all_workspaces(Sight::Everyone, query).await?;
        for (Session { session_id, executor, last_seq, .. }, _) in
            kept.into_iter().filter(|(session, is_pinned)| !is_pinned && is_unused(session))
        {
            if link.operate(Unsaved { session_id: session_id.clone() }).await?.is_some() {
                continue;
            }
            match self.submit(&session_id, Input::CloseUnused { seen_seq: last_seq }, None).await {
                Err(Fault::Refused(_) | Fault::NoSession) => continue,
                closed => closed?,
            };
            tracing::info!(%session_id, "closed: its workspace had gone unused for {days} days");
            self.release_workspace(Leftover { session_id, executor, purge: None, force: false }).await?;
        }
        Ok(())
    }
}
