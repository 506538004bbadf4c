//! Waits for conditions, so that no test has to sleep.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// How long any wait lasts. Only a failing test waits this long, so it allows for a crowded machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// Looks again and again until `look` finds something.
#[track_caller]
pub fn wait_for<T>(what: &str, look: impl FnMut() -> Option<T>) -> T {
    let Some(found) = patiently(look) else { panic!("gave up waiting for {what}") };
    found
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

pub(crate) fn patiently<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let found = look();
        if found.is_some() || start.elapsed() > PATIENCE {
            return found;
        }
        sleep((start.elapsed() / 20).clamp(Duration::from_micros(200), Duration::from_millis(50)));
    }
}
