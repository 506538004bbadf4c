//! Chooses a step from what a conversation holds, never from a queue, so that retries, restarts and any number of
//! sessions all get the right one.

use std::sync::Arc;

use super::{ModelRequest, Step};

/// An array or `Vec` of steps is a script: a conversation that holds n replies gets step n, across its turns.
/// Past the end, the last step repeats if it makes no calls; otherwise the test fails.
#[derive(Clone)]
pub struct Script(Arc<Choose>);

type Choose = dyn Fn(&ModelRequest) -> Option<Step> + Send + Sync;

impl Script {
    /// Leaves the choice to a function.
    pub fn by(choose: impl Fn(&ModelRequest) -> Step + Send + Sync + 'static) -> Self {
        Self(Arc::new(move |request| Some(choose(request))))
    }

    /// A script for the conversations whose first prompt contains `words`.
    pub fn when(words: &str, script: impl Into<Script>) -> Self {
        Self::from([]).or_when(words, script)
    }

    /// Adds a script for the conversations whose first prompt contains `words`. It outranks what came before.
    pub fn or_when(self, words: &str, script: impl Into<Script>) -> Self {
        let (words, script) = (words.to_owned(), script.into());
        Self(Arc::new(move |request| {
            if request.first_prompt().contains(&words) { &script } else { &self }.step(request)
        }))
    }

    pub(super) fn step(&self, request: &ModelRequest) -> Option<Step> {
        (self.0)(request)
    }
}

impl From<Vec<Step>> for Script {
    fn from(steps: Vec<Step>) -> Self {
        Self(Arc::new(move |request| {
            steps.get(request.replies()).or(steps.last().filter(|last| !last.makes_calls())).cloned()
        }))
    }
}

impl<const N: usize> From<[Step; N]> for Script {
    fn from(steps: [Step; N]) -> Self {
        Vec::from(steps).into()
    }
}
