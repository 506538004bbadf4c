//! Shows the calls of a session's subagents among its own. Their requests come on the session's own stream.

use std::time::Duration;

use futures_util::future::select_all;
use sayso_core::api::{EventBody, SessionEvent};
use sayso_core::id::ToolCallId;
use tokio::time::timeout;

use super::calls::Calls;
use crate::client::Client;
use crate::client::stream::{Stream, Update};

/// How long a subagent that has ended is waited on for its next event.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Subagents {
    client: Client,
    followed: Vec<Subagent>,
}

struct Subagent {
    /// The session's own call that it works for, however deep it is.
    call: ToolCallId,
    events: Stream<SessionEvent>,
}

impl Subagents {
    pub fn new(client: Client) -> Self {
        Self { client, followed: Vec::new() }
    }

    /// Follows the subagent that this event starts, if it does.
    pub fn notice(&mut self, event: &EventBody, under: Option<ToolCallId>) {
        if let EventBody::ToolStarted { tool_call_id, child_session_id: Some(child), .. } = event {
            let call = under.unwrap_or_else(|| tool_call_id.clone());
            self.followed.push(Subagent { call, events: self.client.events(child, 0) });
        }
    }

    /// Safe to cancel.
    pub async fn show_next(&mut self, calls: &mut Calls) {
        if self.followed.is_empty() {
            return std::future::pending().await;
        }
        let (update, index, _) = select_all(self.followed.iter_mut().map(|one| Box::pin(one.events.next()))).await;
        self.take(index, update.ok(), calls);
    }

    /// Shows the rest of what was done for a call, so that it comes before the call's result.
    pub async fn finish(&mut self, call: &ToolCallId, calls: &mut Calls) {
        while let Some(index) = self.followed.iter().rposition(|one| one.call == *call) {
            let update = timeout(PATIENCE, self.followed[index].events.next()).await;
            self.take(index, update.ok().and_then(Result::ok), calls);
        }
    }

    fn take(&mut self, index: usize, update: Option<Update<SessionEvent>>, calls: &mut Calls) {
        match update {
            None | Some(Update::Item { item: SessionEvent { body: EventBody::TurnEnded { .. }, .. }, .. }) => {
                self.followed.remove(index);
            }
            Some(Update::Item { item, .. }) => {
                calls.take(&item.body, true);
                self.notice(&item.body, Some(self.followed[index].call.clone()));
            }
            Some(_) => {}
        }
    }
}
