//! Spaces out the wake-ups of a session's readers, so that a flood of deltas reaches each as a few large ones.
//! A delta that follows a pause is never held back.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

/// Less than a frame of any screen.
const GAP: Duration = Duration::from_millis(5);

/// When the readers were woken last, or will be.
#[derive(Default)]
pub struct Pace(Mutex<Option<Instant>>);

impl Pace {
    /// Makes the change at once, and if `modify` says that it is one, tells of it now or within [`GAP`].
    pub fn modify<T: Send + Sync + 'static>(&self, shared: &watch::Sender<T>, modify: impl FnOnce(&mut T) -> bool) {
        shared.send_if_modified(|value| modify(value) && self.is_time(shared));
    }

    fn is_time<T: Send + Sync + 'static>(&self, shared: &watch::Sender<T>) -> bool {
        let (now, mut woken) = (Instant::now(), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        match *woken {
            Some(planned) if planned > now => false,
            Some(last) if last + GAP > now => {
                *woken = Some(last + GAP);
                let shared = shared.clone();
                tokio::spawn(async move {
                    sleep_until(last + GAP).await;
                    shared.send_modify(|_| {});
                });
                false
            }
            Some(_) | None => {
                *woken = Some(now);
                true
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_first_change_is_told_at_once_and_the_last_is_never_left_untold() {
        let (pace, (shared, mut reader)) = (Pace::default(), watch::channel(0));
        let set = |number| pace.modify(&shared, |value| std::mem::replace(value, number) != number);
        set(1);
        assert!(reader.has_changed().unwrap());
        for number in 2..50 {
            reader.mark_unchanged();
            set(number);
            reader.changed().await.unwrap();
        }
    }
}
