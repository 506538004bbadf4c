//! Commands that run on after their call has returned.

use serde::{Deserialize, Serialize};

use crate::id::SessionId;

super::operations! {
    StopAll = "background.stop_all" -> ();
}

/// Returns once all of a session's background commands have ended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StopAll {
    pub session_id: SessionId,
}
