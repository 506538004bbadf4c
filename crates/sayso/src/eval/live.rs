//! Runs a case's task in a session of its own. Nobody is there to answer, so every request is rejected.

use std::time::Duration;

use sayso_core::api::{CloseQuery, EventBody, NewSession, Session, TurnStatus};
use sayso_core::id::SessionId;
use sayso_core::interaction::Answer;
use serde_json::{Value, json};

use super::score::Call;
use crate::client::Client;
use crate::client::stream::Update;
use crate::failure::{Exit, Failure, Result};
use crate::terminal::output;
use crate::terminal::signals::Signals;

const UNATTENDED: &str = "This run is unattended and nobody can answer. Go on without it.";
const CLOSING_TIME: Duration = Duration::from_secs(60);

pub struct Runner {
    pub client: Client,
    /// Its workspace is never a folder of the person's own.
    pub template: NewSession,
    pub timeout: Duration,
    pub signals: Signals,
}

impl Runner {
    pub async fn open(&self, title: String) -> Result<SessionId> {
        let new = NewSession { title: Some(title), ..self.template.clone() };
        Ok(self.client.patient()?.post::<Session>("/sessions", &new).await?.session_id)
    }

    /// Gives the calls of the session itself. However it ends, the workspace goes and the log stays.
    pub async fn run(&mut self, session_id: &SessionId, task: &str) -> Result<Vec<Call>> {
        let calls = tokio::select! {
            calls = follow(&self.client, session_id, task) => calls,
            () = tokio::time::sleep(self.timeout) => {
                Err(Failure::failed(format!("the task took more than {} s; raise --timeout", self.timeout.as_secs())))
            }
            _ = self.signals.next() => Err(Failure::silent(Exit::Interrupted)),
        };
        let (path, query) = (format!("/sessions/{session_id}"), CloseQuery { force: Some(true), purge: None });
        let closing = tokio::time::timeout(CLOSING_TIME, self.client.delete::<Value>(&path, &query));
        if !matches!(closing.await, Ok(Ok(_))) {
            output::warn(&format!("the session {session_id} did not close; `sayso close --force` ends it"));
        }
        calls
    }
}

async fn follow(client: &Client, session_id: &SessionId, task: &str) -> Result<Vec<Call>> {
    client.post::<Value>(&format!("/sessions/{session_id}/prompt"), &json!({"prompt": task})).await?;
    let (mut events, mut calls, mut error) = (client.events(session_id, 0), Vec::new(), None);
    loop {
        let Update::Item { item: event, .. } = events.next().await? else { continue };
        match event.body {
            EventBody::ToolCall { tool, input, .. } => calls.push(Call { name: tool, arguments: input }),
            EventBody::InteractionRequested { interaction } => {
                let answer = Answer { approved: Some(false), feedback: Some(UNATTENDED.into()), ..Answer::default() };
                let path = format!("/interactions/{}/resolve", interaction.interaction_id);
                match client.post::<Value>(&path, &answer).await {
                    // With the request in the error, it was settled some other way.
                    Err(failure) if failure.reply.as_ref().is_none_or(|reply| reply.interaction.is_none()) => {
                        return Err(failure);
                    }
                    _ => {}
                }
            }
            EventBody::TurnWaiting(waiting) if waiting.code == "not_configured" => {
                return Err(Failure::failed(waiting.message));
            }
            EventBody::Error { message, .. } => error = Some(message),
            EventBody::TurnEnded { status: TurnStatus::Completed, .. } => return Ok(calls),
            EventBody::TurnEnded { reason, .. } => {
                let why = reason.or(error).unwrap_or_else(|| "it was cancelled".to_owned());
                return Err(Failure::failed(format!("the task did not finish: {why}")));
            }
            _ => {}
        }
    }
}
