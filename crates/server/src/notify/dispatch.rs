//! Empties the outbox. Each target has a lane of its own, so a dead one holds up no other. A notification is leased
//! before it is sent and removed after, so it goes out at least once, and with several nodes from one of them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::OptionFuture;
use tokio::task::{Id, JoinSet};
use tokio::time::sleep;

use super::notice::Notice;
use super::{LEASE, Notifier};
use crate::clock;
use crate::store::{Leased, Result, StoreError};

const MAX_LANES: usize = 256;
/// The changes of a busy moment share one look at the outbox.
const GATHERING: Duration = Duration::from_millis(200);
/// Timers stand still while a laptop sleeps, and the clock does not.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);
const STORE_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_BACKOFF: Duration = Duration::from_secs(3600);
/// How long after it was due a notification is given up, provided that it has been tried a few times.
const GIVE_UP_AFTER: Duration = Duration::from_secs(24 * 3600);
const FEWEST_ATTEMPTS: u64 = 3;

/// Runs for good. With an empty outbox it waits for the feed alone, and no timer runs.
pub async fn run(notifier: Arc<Notifier>) {
    let (mut lanes, mut busy) = (JoinSet::new(), HashMap::new());
    loop {
        let mut changes = notifier.runtime.feed.subscribe();
        let pause = open_lanes(&notifier, &mut lanes, &mut busy).await.unwrap_or_else(|fault| {
            tracing::warn!("notifications wait: {fault}");
            Some(STORE_PAUSE)
        });
        tokio::select! {
            Some(ended) = lanes.join_next_with_id() => {
                busy.remove(&ended.map_or_else(|fault| fault.id(), |(id, ())| id));
            }
            Some(()) = OptionFuture::from(pause.map(sleep)) => {}
            _ = changes.recv() => {
                drop(changes);
                sleep(GATHERING).await;
            }
        }
    }
}

/// Opens a lane for each target that has something due, and says how long it is until another has.
async fn open_lanes(
    notifier: &Arc<Notifier>,
    lanes: &mut JoinSet<()>,
    busy: &mut HashMap<Id, String>,
) -> Result<Option<Duration>> {
    for (target, due_at) in notifier.runtime.store.outbox_heads().await? {
        let wait = due_at.since(clock::now());
        if busy.values().any(|taken| *taken == target) {
            continue;
        }
        if !wait.is_zero() {
            return Ok(Some(wait.min(LONGEST_SLEEP)));
        }
        if busy.len() < MAX_LANES {
            busy.insert(lanes.spawn(lane(notifier.clone(), target.clone())).id(), target);
        }
    }
    Ok(None)
}

async fn lane(notifier: Arc<Notifier>, target: String) {
    let drain = async {
        while let Some(leased) = notifier.runtime.store.lease(&target, clock::now(), LEASE).await? {
            deliver(&notifier, &target, leased).await?;
        }
        Result::Ok(())
    };
    if let Err(fault) = drain.await {
        tracing::warn!("notifications to {target} wait: {fault}");
        sleep(STORE_PAUSE).await;
    }
}

async fn deliver(notifier: &Notifier, target: &str, leased: Leased) -> Result<()> {
    let store = &notifier.runtime.store;
    let notice = match Notice::of(store, &leased.session_id, leased.seq, &notifier.ui_url()).await {
        Err(StoreError::Unreadable(fault)) => {
            tracing::error!(session_id = %leased.session_id, "a notification to {target} is dropped: {fault}");
            None
        }
        notice => notice?,
    };
    // The settings may have changed, or the device been signed out, since it was posted.
    let found = notice.zip(notifier.recipient(target).await?).filter(|(notice, to)| to.may_see(&notice.owner));
    let Some((notice, recipient)) = found else { return store.settle(leased, None).await };
    if leased.attempts > FEWEST_ATTEMPTS && clock::now().since(notice.at) > notifier.delay(&recipient) + GIVE_UP_AFTER {
        tracing::error!(session_id = %leased.session_id, "a notification to {target} is given up after a day of tries");
        return store.settle(leased, None).await;
    }
    let outcome = notifier.send(&recipient, &notice).await;
    let wait = outcome.as_ref().err().map(|failure| backoff(leased.attempts, failure.wait));
    if let (Err(failure), Some(wait)) = (&outcome, wait) {
        tracing::warn!(
            "a notification to {target} failed, and is tried again in {} s: {}",
            wait.as_secs(),
            failure.cause
        );
    }
    store.settle(leased, wait.map(|wait| clock::now().plus(wait))).await?;
    notifier.note(&recipient, &outcome).await?;
    if let Err(failure) = outcome {
        // The rest of this target's queue would fare no better just now.
        sleep(backoff(1, failure.wait).min(LONGEST_SLEEP)).await;
    }
    Ok(())
}

/// One second after the first attempt, twice as long after each further one, and no less than the receiver asked for.
fn backoff(attempts: u64, asked: Option<Duration>) -> Duration {
    let own = Duration::from_secs(1 << attempts.saturating_sub(1).min(20));
    own.max(asked.unwrap_or_default()).min(LONGEST_BACKOFF)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_an_hour_and_heed_the_receiver() {
        assert_eq!(
            [1, 2, 3, 12, 13, u64::MAX].map(|tried| backoff(tried, None).as_secs()),
            [1, 2, 4, 2048, 3600, 3600]
        );
        assert_eq!([30, 1 << 40].map(|asked| backoff(1, Some(Duration::from_secs(asked))).as_secs()), [30, 3600]);
    }
}
