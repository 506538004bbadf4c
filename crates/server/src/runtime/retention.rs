//! Erases the sessions that have been at rest for `[retention] days`. It is part of an executor's sweep, so of several
//! nodes only the one that holds the executor does it. A session with unsaved work stays, whatever its age.

use std::sync::Arc;

use sayso_core::api::{Session, SessionStatus};
use sayso_core::operation::workspace::Unsaved;
use sayso_core::session::Input;
use sayso_core::time::Timestamp;

use super::executor::Link;
use super::{Fault, Runtime};
use crate::clock;
use crate::store::{Leftover, Page};

const DAY_MILLIS: i64 = 24 * 60 * 60 * 1000;
const PAGE: u32 = 100;

impl Runtime {
    pub(super) async fn erase_old_sessions(self: &Arc<Self>, link: &Link) -> Result<(), Fault> {
        let days = self.settings.current().retention.days;
        if days == 0 {
            return Ok(());
        }
        let before = Timestamp::from_millis(clock::now().millis() - i64::from(days) * DAY_MILLIS);
        let (mut erased, mut page) = (0_u64, Some(Page { limit: PAGE, after: None }));
        while let Some(this) = page {
            let old = self.store.old_sessions(&link.name, before, this).await?;
            page = old.next.map(|next| Page { after: Some(next), ..this });
            for session in old.items {
                match self.erase_if_saved(link, &session).await {
                    Ok(is_erased) => erased += u64::from(is_erased),
                    Err(Fault::Refused(_) | Fault::NoSession) => {}
                    Err(fault @ (Fault::ExecutorAway | Fault::Elsewhere(_))) => return Err(fault),
                    Err(Fault::Store(fault)) if fault.is_passing() => return Err(fault.into()),
                    Err(fault) => tracing::warn!(session_id = %session.session_id, "it is old, but stays: {fault}"),
                }
            }
        }
        while self.store.forget_old_decisions(before).await? {}
        if erased > 0 {
            self.store.reclaim_space().await?;
        }
        tracing::info!(executor = link.name, erased, "retention: sessions at rest for {days} days are erased");
        Ok(())
    }

    async fn erase_if_saved(self: &Arc<Self>, link: &Link, session: &Session) -> Result<bool, Fault> {
        let Session { session_id, executor, workspace_path, last_seq, .. } = session.clone();
        if executor == link.name {
            if link.operate(Unsaved { session_id: session_id.clone() }).await?.is_some() {
                return Ok(false);
            }
            if session.status != SessionStatus::Closed {
                self.submit(&session_id, Input::CloseUnused { seen_seq: last_seq }, None).await?;
            }
            let (session_id, purge) = (session_id.clone(), Some(workspace_path));
            self.release_workspace(Leftover { session_id, executor, purge, force: false }).await?;
        }
        let is_erased = self.store.purge(session_id.clone(), true).await?;
        if is_erased {
            self.hub.channel(&session_id).mark_purged();
        }
        Ok(is_erased)
    }
}
