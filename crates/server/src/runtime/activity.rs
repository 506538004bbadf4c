//! Stores a commit, and tells the metrics and the log of it. A line holds ids and states, never what anyone said.

use std::sync::Arc;
use std::time::Instant;

use sayso_core::event::{Event, Record};
use sayso_core::id::TurnId;
use sayso_core::session::{Decided, State};

use super::{Fault, Runtime};
use crate::ACTIVITY;
use crate::store::{StoreError, word};

impl Runtime {
    /// `append` is the write of `decided`.
    pub(super) async fn observed<T>(
        &self,
        decided: &Arc<Decided>,
        append: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        let began = Instant::now();
        let outcome = append.await;
        match &outcome {
            Ok(_) => {
                self.metrics.committed(decided, began.elapsed());
                for part in decided.parts() {
                    part.records.iter().for_each(|record| log(&part.state, record));
                }
            }
            Err(Fault::Store(StoreError::Repeated) | Fault::Elsewhere(_)) => {}
            Err(_) => self.metrics.commit_failed(),
        }
        outcome
    }
}

fn log(state: &State, record: &Record) {
    macro_rules! line {
        ($($fields:tt)*) => {
            tracing::info!(
                target: ACTIVITY,
                session_id = state.session_id.as_str(),
                turn_id = record.turn_id.as_ref().map(TurnId::as_str),
                owner = state.origin.owner,
                $($fields)*
            )
        };
    }
    match &record.event {
        Event::TurnStarted => line!("turn_started"),
        Event::TurnWaiting { waiting } => line!(waiting_for = word(waiting.waiting_for), "turn_waiting"),
        Event::TurnEnded { status, .. } => line!(status = word(status), "turn_ended"),
        Event::InteractionRequested { interaction, .. } if interaction.session_id == state.session_id => {
            let (interaction_id, kind) = (interaction.interaction_id.as_str(), interaction.request.kind());
            line!(interaction_id, kind = word(kind), "interaction_requested");
        }
        Event::InteractionResolved { interaction, .. } if interaction.session_id == state.session_id => {
            let interaction_id = interaction.interaction_id.as_str();
            line!(interaction_id, status = word(interaction.status), "interaction_resolved");
        }
        _ => {}
    }
}
