//! Spaces out the wake-ups of a session's readers, so that a flood of deltas reaches each as a few large ones.
//! A delta that follows a pause is never held back.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

/// Less than a frame of any screen.
const SHORTEST_GAP: Duration = Duration::from_millis(5);
const LONGEST_GAP: Duration = Duration::from_millis(200);
/// A wake-up costs a write to a socket. This holds them to 10,000 a second in all, which leaves room for answers.
const GAP_PER_SESSION: Duration = Duration::from_micros(100);
/// For how long a session that has streamed is counted.
const ROUND: Duration = Duration::from_millis(500);

/// Counts the sessions that are streaming to a reader.
#[derive(Clone, Default)]
pub struct Crowd(Arc<Mutex<Option<Round>>>);

struct Round {
    began: Instant,
    sessions: u32,
    sessions_before: u32,
}

impl Crowd {
    /// The gap for a session that is woken now, and was woken `last`.
    fn gap(&self, now: Instant, last: Option<Instant>) -> Duration {
        let mut round = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let ended = round.take_if(|round| now >= round.began + ROUND);
        let sessions_before = ended.filter(|ended| now < ended.began + 2 * ROUND).map_or(0, |ended| ended.sessions);
        let round = round.get_or_insert(Round { began: now, sessions: 0, sessions_before });
        round.sessions += u32::from(last.is_none_or(|last| last < round.began));
        (GAP_PER_SESSION * round.sessions.max(round.sessions_before)).clamp(SHORTEST_GAP, LONGEST_GAP)
    }
}

pub struct Pace {
    crowd: Crowd,
    woken: Mutex<Option<Waking>>,
}

struct Waking {
    planned_at: Instant,
    /// When the readers were woken last, or will be.
    at: Instant,
    gap: Duration,
}

impl Pace {
    pub fn within(crowd: Crowd) -> Self {
        Self { crowd, woken: Mutex::default() }
    }

    /// Makes the change at once, and if `modify` says that it is one, tells of it now or at the end of the gap.
    pub fn modify<T: Send + Sync + 'static>(&self, shared: &watch::Sender<T>, modify: impl FnOnce(&mut T) -> bool) {
        shared.send_if_modified(|value| modify(value) && !shared.is_closed() && self.is_time(shared));
    }

    fn is_time<T: Send + Sync + 'static>(&self, shared: &watch::Sender<T>) -> bool {
        let (now, mut woken) = (Instant::now(), self.woken.lock().unwrap_or_else(PoisonError::into_inner));
        if woken.as_ref().is_some_and(|waking| waking.at > now) {
            return false;
        }
        let at = woken.as_ref().map_or(now, |last| now.max(last.at + last.gap));
        let gap = self.crowd.gap(now, woken.as_ref().map(|last| last.planned_at));
        *woken = Some(Waking { planned_at: now, at, gap });
        if at > now {
            let shared = shared.clone();
            tokio::spawn(async move {
                sleep_until(at).await;
                shared.send_modify(|_| {});
            });
        }
        at == now
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_first_change_is_told_at_once_and_the_last_is_never_left_untold() {
        let (pace, (shared, mut reader)) = (Pace::within(Crowd::default()), watch::channel(0));
        let set = |number| pace.modify(&shared, |value| std::mem::replace(value, number) != number);
        set(1);
        assert!(reader.has_changed().unwrap());
        for number in 2..50 {
            reader.mark_unchanged();
            set(number);
            reader.changed().await.unwrap();
        }
    }

    #[test]
    fn the_gap_grows_with_the_sessions_that_stream_and_shrinks_when_they_stop() {
        let (crowd, start) = (Crowd::default(), Instant::now());
        let one_busy_session = (0..1000).map(|_| crowd.gap(start, Some(start))).max();
        assert_eq!(one_busy_session, Some(SHORTEST_GAP));
        assert_eq!((0..1000).map(|_| crowd.gap(start, None)).max(), Some(Duration::from_millis(100)));
        assert_eq!(crowd.gap(start + ROUND, Some(start)), Duration::from_millis(100));
        assert_eq!(crowd.gap(start + 2 * ROUND, Some(start + ROUND)), SHORTEST_GAP);
        assert_eq!((0..9000).map(|_| crowd.gap(start + 2 * ROUND, None)).max(), Some(LONGEST_GAP));
        assert_eq!(crowd.gap(start + 9 * ROUND, None), SHORTEST_GAP);
    }
}
