//! Event streams that outlive their connection. After any break they resume where they were, and nothing comes twice.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::StreamExt;
use reqwest::Method;
use sayso_core::api::{FeedItem, SessionEvent};
use sayso_core::id::SessionId;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sse_stream::SseByteStream;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::{Client, Fault, RETRY_DELAY, unintelligible};
use crate::failure::{Failure, Result};

const LONGEST_DELAY: Duration = Duration::from_secs(3);
const BUFFERED_ITEMS: usize = 256;

pub enum Update<T> {
    /// `json` is the item as it was sent, with the types and fields that this program does not know.
    Item {
        item: T,
        json: Value,
    },
    /// The connection broke, and the stream is trying again.
    Lost,
    Back,
}

pub struct Stream<T> {
    updates: mpsc::Receiver<Result<Update<T>>>,
    reader: JoinHandle<()>,
}

impl Client {
    /// A session's events past `after`: history, then live.
    pub fn events(&self, session_id: &SessionId, after: u64) -> Stream<SessionEvent> {
        Stream::open(self.clone(), format!("/sessions/{session_id}/events"), Some(after))
    }

    /// The feed of all sessions. Each connection starts with a snapshot.
    pub fn feed(&self) -> Stream<FeedItem> {
        Stream::open(self.clone(), "/events".to_owned(), None)
    }
}

impl<T: DeserializeOwned + Send + 'static> Stream<T> {
    fn open(client: Client, path: String, cursor: Option<u64>) -> Self {
        let (sender, updates) = mpsc::channel(BUFFERED_ITEMS);
        let mut reader = Reader { client, path, cursor, sender, seen: Seen::default(), failures: 0 };
        let reader = tokio::spawn(async move {
            let Err(failure) = reader.read_for_ever().await;
            let _ = reader.sender.send(Err(failure)).await;
        });
        Self { updates, reader }
    }

    /// An error is final: the server refuses the stream. Safe to cancel.
    pub async fn next(&mut self) -> Result<Update<T>> {
        self.updates.recv().await.unwrap_or_else(|| Err(Failure::failed("the event stream has ended")))
    }
}

impl<T> Drop for Stream<T> {
    fn drop(&mut self) {
        self.reader.abort();
    }
}

struct Reader<T> {
    client: Client,
    path: String,
    /// The last `seq`, for a stream that can resume.
    cursor: Option<u64>,
    sender: mpsc::Sender<Result<Update<T>>>,
    seen: Seen,
    /// Connections in a row that have failed.
    failures: u32,
}

impl<T: DeserializeOwned> Reader<T> {
    async fn read_for_ever(&mut self) -> Result<std::convert::Infallible> {
        loop {
            self.read_connection().await?;
            if self.failures == 0 {
                self.pass_on(Update::Lost).await;
            }
            self.failures = self.failures.saturating_add(1);
            tokio::time::sleep((RETRY_DELAY * self.failures).min(LONGEST_DELAY)).await;
            self.client.server.revive().await?;
        }
    }

    async fn read_connection(&mut self) -> Result {
        let cursor = self.cursor;
        let resume = |request: reqwest::RequestBuilder| {
            cursor.iter().fold(request.header("Accept", "text/event-stream"), |request, seq| {
                request.header("Last-Event-ID", *seq)
            })
        };
        let response = match self.client.send(Method::GET, &self.path, resume).await {
            Ok(response) => response,
            Err(Fault::Away(_)) => return Ok(()),
            Err(Fault::Refused(failure)) => return Err(failure),
        };
        if std::mem::take(&mut self.failures) > 0 {
            self.pass_on(Update::Back).await;
        }
        let mut events = std::pin::pin!(SseByteStream::new(response.bytes_stream()));
        while let Some(Ok(event)) = events.next().await {
            let Some(data) = event.data else { continue };
            let mut json: Value = serde_json::from_str(&data).map_err(unintelligible)?;
            if let (Some(cursor), Some(seq)) = (&mut self.cursor, event.id.and_then(|id| id.parse().ok())) {
                *cursor = seq;
            }
            if self.seen.keep_new_part(&mut json) {
                let item = T::deserialize(&json).map_err(unintelligible)?;
                self.pass_on(Update::Item { item, json }).await;
            }
        }
        Ok(())
    }

    /// The receiver is gone only once this task has been aborted.
    async fn pass_on(&self, update: Update<T>) {
        let _ = self.sender.send(Ok(update)).await;
    }
}

/// How many bytes of each live text have been passed on. A new connection sends each again from its start.
#[derive(Default)]
struct Seen(HashMap<String, u64>);

impl Seen {
    /// Cuts what has been seen off a delta, and says whether anything is left.
    fn keep_new_part(&mut self, event: &mut Value) -> bool {
        let (Some(offset), Some(text)) = (event["offset"].as_u64(), event["text"].as_str()) else {
            if event["type"] == "turn_ended" {
                self.0.clear();
            }
            return true;
        };
        let seen =
            self.0.entry(format!("{}{}{}", event["type"], event["message_id"], event["tool_call_id"])).or_default();
        let known = seen.saturating_sub(offset);
        *seen = offset.saturating_add(text.len() as u64).max(*seen);
        let Some(new) = text.get(known as usize..).filter(|new| !new.is_empty()).map(Value::from) else { return false };
        (event["offset"], event["text"]) = ((offset + known).into(), new);
        true
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_draft_that_comes_again_is_passed_on_from_where_it_was() {
        let delta = |kind, offset, text| json!({"type": kind, "message_id": "m", "offset": offset, "text": text});
        let mut events = vec![
            delta("text_delta", 0, "dé"),
            delta("thinking_delta", 0, "hm"),
            delta("text_delta", 0, "dé"),
            delta("text_delta", 0, "déjà"),
        ];
        let mut seen = Seen::default();
        events.retain_mut(|event| seen.keep_new_part(event));
        assert_eq!(
            events,
            [delta("text_delta", 0, "dé"), delta("thinking_delta", 0, "hm"), delta("text_delta", 3, "jà")]
        );
    }
}
