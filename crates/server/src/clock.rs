//! The wall clock. Deadlines use it, because they must hold across restarts and a laptop's sleep.

use std::time::SystemTime;

use sayso_core::time::Timestamp;

pub fn now() -> Timestamp {
    SystemTime::now().into()
}
