//! Holds a reply back until the test is ready for it.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use crate::wait_until;

/// Shut at first. Once opened it stays open, so a retry passes straight through.
#[derive(Clone, Default)]
pub struct Gate(Arc<(Mutex<State>, Condvar)>);

#[derive(Default)]
struct State {
    open: bool,
    arrivals: usize,
}

impl Gate {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn open(&self) {
        self.0.0.lock().unwrap().open = true;
        self.0.1.notify_all();
    }

    /// Waits until a reply has got as far as the gate.
    #[track_caller]
    pub fn wait_until_reached(&self) {
        self.wait_for_arrivals(1);
    }

    #[track_caller]
    pub fn wait_for_arrivals(&self, count: usize) {
        wait_until("the model to reach its gate", || self.0.0.lock().unwrap().arrivals >= count);
    }

    /// Blocks until the gate is open, or until waiting has lost its point.
    pub(super) fn pass(&self, abandoned: impl Fn() -> bool) {
        let mut state = self.0.0.lock().unwrap();
        state.arrivals += 1;
        while !state.open && !abandoned() {
            state = self.0.1.wait_timeout(state, Duration::from_millis(20)).unwrap().0;
        }
    }
}
