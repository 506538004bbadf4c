//! The editor's prompts that await their response. Each gets exactly one.

use sayso_core::api::{EventBody, SessionEvent, TurnStatus};
use sayso_core::id::TurnId;
use serde_json::{Value, json};

use super::fault::Result;
use super::view::View;
use super::wire;
use crate::failure::{Exit, Failure};

#[derive(Default)]
pub struct Prompts {
    open: Vec<(Value, Until)>,
    /// The unended turns that the editor started, loaded or waits behind, oldest first. Its cancel ends no other.
    adopted: Vec<TurnId>,
    /// One entry for each message that the editor has sent, and so shows already.
    unechoed: Vec<TurnId>,
    error: Option<Failure>,
}

/// What a prompt's response waits for.
#[derive(PartialEq)]
pub enum Until {
    TurnEnds(TurnId),
    /// The event with this `seq` has been shown.
    Shown(u64),
    Summarised,
}

impl Prompts {
    pub fn add(&mut self, id: Value, until: Until) {
        self.open.push((id, until));
    }

    pub fn adopt(&mut self, turn: Option<TurnId>) {
        if let Some(turn) = turn.filter(|turn| !self.adopted.contains(turn)) {
            self.adopted.push(turn);
        }
    }

    pub fn adopted(&self) -> Vec<TurnId> {
        self.adopted.clone()
    }

    pub fn expect_echo(&mut self, turn: TurnId) {
        self.unechoed.push(turn);
    }

    pub fn is_echo(&mut self, event: &SessionEvent) -> bool {
        let sent = self.unechoed.iter().position(|turn| Some(turn) == event.turn_id.as_ref());
        sent.filter(|_| matches!(event.body, EventBody::UserMessage { .. }))
            .map(|sent| self.unechoed.remove(sent))
            .is_some()
    }

    pub fn take(&mut self, event: &SessionEvent, view: &View) {
        match (&event.body, &event.turn_id) {
            (EventBody::Error { code, message }, _) => self.error = Some(Failure::new(Exit::Failed, code, message)),
            (EventBody::TurnEnded { status, reason, .. }, Some(turn)) => {
                self.end_turn(turn, *status, reason.as_deref(), view)
            }
            (EventBody::Compacted { .. } | EventBody::CompactionFailed { .. } | EventBody::SessionClosed, _) => {
                self.respond(|until| *until == Until::Summarised, &stopped("end_turn"));
            }
            _ => {}
        }
    }

    fn end_turn(&mut self, turn: &TurnId, status: TurnStatus, reason: Option<&str>, view: &View) {
        self.adopted.retain(|adopted| adopted != turn);
        self.unechoed.retain(|sent| sent != turn);
        let (awaited, reason) = (Until::TurnEnds(turn.clone()), reason.unwrap_or("no reason was given"));
        let response = match status {
            TurnStatus::Cancelled => stopped("cancelled"),
            TurnStatus::Limit => {
                view.tell(&format!("The turn has reached a limit: {reason}"));
                stopped(if reason.ends_with("output limit") { "max_tokens" } else { "max_turn_requests" })
            }
            TurnStatus::Error => {
                let failure = self.error.take().unwrap_or_else(|| Failure::failed(reason));
                if self.open.iter().all(|(_, until)| *until != awaited) {
                    view.tell(&format!("The turn failed: {}", failure.message()));
                }
                Err(failure.into())
            }
            TurnStatus::Completed | TurnStatus::Queued | TurnStatus::Running => stopped("end_turn"),
        };
        self.respond(|until| *until == awaited, &response);
    }

    pub fn reach(&mut self, seq: u64) {
        self.respond(|until| matches!(until, Until::Shown(wanted) if *wanted <= seq), &stopped("end_turn"));
    }

    /// Lets the person type, though the turn has not ended.
    pub fn hand_back(&mut self) {
        self.respond(|until| !matches!(until, Until::Shown(_)), &stopped("end_turn"));
    }

    /// Those that wait for a turn are answered at its end, after its calls' last updates.
    pub fn cancel_others(&mut self) {
        self.respond(|until| !matches!(until, Until::TurnEnds(_)), &stopped("cancelled"));
    }

    pub fn respond(&mut self, is_due: impl Fn(&Until) -> bool, response: &Result) {
        for (id, _) in self.open.extract_if(.., |(_, until)| is_due(until)) {
            wire::respond(&id, response.clone());
        }
    }

    pub fn into_ids(self) -> impl Iterator<Item = Value> {
        self.open.into_iter().map(|(id, _)| id)
    }
}

fn stopped(reason: &str) -> Result {
    Ok(json!({"stopReason": reason}))
}
