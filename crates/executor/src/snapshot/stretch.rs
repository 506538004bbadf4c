//! Notes the files around the stretches of time in which an outside agent works, since it may change any file unasked.

use std::sync::Arc;

use sayso_core::api::Problem;
use sayso_core::id::{SessionId, ToolCallId};
use sayso_core::protocol::{CallRef, Place};

use super::calls::{Extent, after, before, on_thread, unnoted};
use crate::service::Shared;

pub struct Stretch {
    shared: Arc<Shared>,
    place: Place,
    session_id: SessionId,
    open: Option<ToolCallId>,
    fault: Option<Problem>,
}

impl Stretch {
    pub fn new(shared: &Arc<Shared>, place: &Place, session_id: &SessionId) -> Self {
        Self { shared: shared.clone(), place: place.clone(), session_id: session_id.clone(), open: None, fault: None }
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// Unless one is open. `id` must be one by which the log finds the changes: a run's or a call's.
    pub async fn open(&mut self, id: ToolCallId) {
        if self.open.is_none() {
            self.shared.snapshots.running().insert(id.clone());
            self.open = Some(id.clone());
            let call = CallRef { session_id: self.session_id.clone(), tool_call_id: id };
            let opened = on_thread(&self.shared, &self.place, move |site| before(site, &call, &Extent::Anything)).await;
            self.fault = opened.err().or(self.fault.take());
        }
    }

    pub async fn close(&mut self) {
        if let Some(id) = self.open.clone() {
            let closed = on_thread(&self.shared, &self.place, move |site| after(site, &id)).await;
            self.fault = closed.err().or(self.fault.take());
            self.release();
        }
    }

    /// Why the files could not be noted, if that happened.
    pub fn warning(&self) -> Option<String> {
        self.fault.clone().map(unnoted)
    }

    fn release(&mut self) {
        if let Some(id) = self.open.take() {
            self.shared.snapshots.running().remove(&id);
        }
    }
}

/// The next look at the files closes an entry that was left open.
impl Drop for Stretch {
    fn drop(&mut self) {
        self.release();
    }
}
