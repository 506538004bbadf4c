//! Lets an archive pass through whichever node was asked for it, and go on when its executor changes hands.

use std::sync::Arc;
use std::time::Duration;

use sayso_core::id::SessionId;
use sayso_core::operation::Operation;
use sayso_core::session::State;
use tokio::time::{Instant, sleep};

use super::{Cluster, Holder};
use crate::runtime::loaded::replay;
use crate::runtime::{Fault, Runtime};

/// Longer than any takeover.
const PATIENCE: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_millis(100);

impl Runtime {
    /// For a caller that changes nothing in the session, and so need not be on the node that drives it.
    pub async fn glance(self: &Arc<Self>, session_id: &SessionId) -> Result<State, Fault> {
        match self.state(session_id).await {
            Err(Fault::Elsewhere(_)) => Ok(replay(&self.store, session_id).await?.0),
            state => state,
        }
    }

    /// For an operation that may be carried out twice.
    pub async fn operate_through_takeover<O: Operation + Clone>(
        &self,
        executor: &str,
        operation: O,
    ) -> Result<O::Output, Fault> {
        let Some(cluster) = &self.cluster else { return self.operate(executor, operation).await };
        let mut gives_up_at = None;
        loop {
            match self.operate(executor, operation.clone()).await {
                Err(Fault::ExecutorAway | Fault::Elsewhere(_)) => {}
                outcome => return outcome,
            }
            if cluster.knows_away(executor) || *gives_up_at.get_or_insert(Instant::now() + PATIENCE) < Instant::now() {
                return Err(Fault::ExecutorAway);
            }
            sleep(RETRY).await;
        }
    }
}

impl Cluster {
    /// Whether a living holder says so.
    fn knows_away(&self, executor: &str) -> bool {
        let view = self.view.borrow();
        self.holder_in(&view, executor) != Holder::Nobody
            && view.holdings.get(executor).is_some_and(|holding| holding.presence.is_none())
    }
}
