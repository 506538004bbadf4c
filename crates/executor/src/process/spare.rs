//! Keeps one unused process ready while commands keep coming. Loading the program can be done while the model thinks.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, sleep};

/// Leaves the processor to the result of the command that has just ended.
const DELAY: Duration = Duration::from_millis(5);
pub const KEPT: Duration = Duration::from_secs(60);

pub struct Spare<T>(Arc<Mutex<Option<(T, Instant)>>>);

impl<T> Default for Spare<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T: Send + 'static> Spare<T> {
    pub fn take(&self) -> Option<T> {
        self.0.lock().ok()?.take().map(|(ready, _)| ready)
    }

    /// A failure is left for the next command to meet and report.
    pub fn refill(&self, make: impl Future<Output = io::Result<T>> + Send + 'static) {
        let slot = Arc::clone(&self.0);
        tokio::spawn(async move {
            sleep(DELAY).await;
            if slot.lock().ok()?.is_some() {
                return None;
            }
            let ready = make.await.ok()?;
            *slot.lock().ok()? = Some((ready, Instant::now()));
            sleep(KEPT).await;
            slot.lock().ok()?.take_if(|(_, since)| since.elapsed() >= KEPT).map(drop)
        });
    }
}
