//! Inspects a call before the commit that asks for it, so that the verdict can share that commit and its sync.
//! An inspection changes nothing, so no harm is done if the commit then fails.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, MaybeDone, maybe_done};
use sayso_core::id::ToolCallId;
use sayso_core::session::{Effect, Inspected, State, wanted};

use super::executor::Link;
use super::{Fault, Runtime};

/// About what a second commit would cost. A slower inspection goes on beside the commit.
const PATIENCE: Duration = Duration::from_millis(2);

pub(super) struct LookAhead {
    pub call: ToolCallId,
    pub link: Arc<Link>,
    /// The count of grants from when it began.
    pub grants_added: u64,
    inspection: MaybeDone<BoxFuture<'static, Result<Inspected, Fault>>>,
}

impl LookAhead {
    /// Only for a lone inspection: several at once would still need a commit after it.
    pub fn begin(runtime: &Arc<Runtime>, state: &State, is_under_way: impl Fn(&Effect) -> bool) -> Option<Self> {
        let mut due = wanted(state);
        due.retain(|effect| matches!(effect, Effect::Inspect(_)) && !is_under_way(effect));
        let [Effect::Inspect(call)] = &due[..] else { return None };
        let link = runtime.executors.link(&state.origin.executor)?;
        let grants_added = runtime.grants_added.load(Ordering::SeqCst);
        let (runtime, state, id) = (runtime.clone(), state.clone(), call.clone());
        let inspection = maybe_done(async move { runtime.inspect_call(&state, &id).await }.boxed());
        Some(Self { call: call.clone(), link, grants_added, inspection })
    }

    pub async fn if_quick(&mut self) -> Option<Inspected> {
        tokio::time::timeout(PATIENCE, self.outcome()).await.ok()?
    }

    /// `None` if it failed, or has been taken.
    pub async fn outcome(&mut self) -> Option<Inspected> {
        if !matches!(self.inspection, MaybeDone::Gone) {
            (&mut self.inspection).await;
        }
        std::pin::Pin::new(&mut self.inspection).take_output()?.ok()
    }
}
