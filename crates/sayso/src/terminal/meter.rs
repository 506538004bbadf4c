//! Shows how far some long work has come, on a line that goes away when it is done.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, interval_at};

use super::line::{Line, Tone};
use super::screen::{Footer, Screen};
use super::signals::Signals;
use super::words;
use crate::failure::{Exit, Failure, Result};

const FRAME: Duration = Duration::from_millis(100);
const BAR_CELLS: u64 = 20;

#[derive(Clone, Default)]
pub struct Meter(Arc<Mutex<Stage>>);

#[derive(Default)]
struct Stage {
    label: String,
    done: u64,
    total: Option<u64>,
}

impl Meter {
    /// Does `work` while showing its meter. A signal drops the work, which can so clean up after itself.
    pub async fn show<T>(label: &str, work: impl AsyncFnOnce(&Self) -> Result<T>) -> Result<T> {
        let (meter, mut signals, mut screen) = (Self::default(), Signals::catch()?, Screen::new());
        meter.begin(label, None);
        let started = Instant::now();
        let mut frames = interval_at(started + FRAME, FRAME);
        let mut work = std::pin::pin!(work(&meter));
        loop {
            tokio::select! {
                done = &mut work => return done,
                _ = signals.next() => return Err(Failure::silent(Exit::Interrupted)),
                _ = frames.tick(), if screen.is_live() => {
                    screen.draw(Vec::new(), Footer { rows: vec![meter.stage().line(started.elapsed())], cursor: None });
                }
            }
        }
    }

    pub fn begin(&self, label: &str, total_bytes: Option<u64>) {
        *self.stage() = Stage { label: label.to_owned(), done: 0, total: total_bytes };
    }

    pub fn advance(&self, bytes: usize) {
        self.stage().done += bytes as u64;
    }

    fn stage(&self) -> MutexGuard<'_, Stage> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Stage {
    fn line(&self, elapsed: Duration) -> Line {
        let (label, done) = (Line::plain(format!("{} ", self.label)), words::size(self.done));
        let amount = match self.total.filter(|total| *total > 0) {
            Some(total) => {
                let full = (self.done.min(total).saturating_mul(BAR_CELLS) / total) as usize;
                let bar =
                    Line::of(Tone::Accent, "━".repeat(full)).and(Tone::Dim, "─".repeat(BAR_CELLS as usize - full));
                bar.and(Tone::Plain, format!(" {done} of {} ", words::size(total)))
            }
            None if self.done > 0 => Line::plain(format!("{done} ")),
            None => Line::default(),
        };
        label.then(amount).and(Tone::Dim, words::span(elapsed))
    }
}
