//! One client's place in a session. History and live events take one path: subscribe, read past the cursor, wait,
//! and again. So each stored event comes once and in order, and a client holds only a few offsets.

use std::collections::HashMap;
use std::sync::Arc;

use axum::http::StatusCode;
use futures_util::{Stream, stream};
use sayso_core::api::{EventBody, SessionEvent, SessionStatus};
use sayso_core::event::{Event, Record};
use sayso_core::id::{MessageId, SessionId, ToolCallId, TurnId};
use sayso_core::message::{text_of, thinking_of};
use tokio::sync::watch;

use super::Frames;
use crate::http::error::{ApiError, Result};
use crate::notify;
use crate::runtime::Runtime;
use crate::runtime::live::{Channel, Picture};
use crate::store::Span;

pub struct SessionReader {
    runtime: Arc<Runtime>,
    _channel: Arc<Channel>,
    picture: watch::Receiver<Picture>,
    /// Whether it has all that it was woken for. What has come since can wait for the next wake-up.
    is_up_to_date: bool,
    sent: Sent,
    is_watched: bool,
}

/// What the client has, and what it is about to get.
struct Sent {
    session_id: SessionId,
    only_turn: Option<TurnId>,
    seq: u64,
    /// The last event from before the client came. Messages after it get deltas, however fast they were.
    history_end: u64,
    draft: Option<SentDraft>,
    output_ends: HashMap<ToolCallId, u64>,
    frames: Frames,
    is_over: bool,
}

struct SentDraft {
    turn_id: TurnId,
    message_id: MessageId,
    text: usize,
    thinking: usize,
}

impl SessionReader {
    /// With `only_turn`, the stream holds that turn's events and ends with it.
    pub async fn open(
        runtime: Arc<Runtime>,
        session_id: SessionId,
        after: u64,
        only_turn: Option<TurnId>,
    ) -> Result<Self> {
        let channel = runtime.hub.channel(&session_id);
        let picture = channel.subscribe();
        let session = runtime.store.session(&session_id).await?;
        let session = session.ok_or_else(|| ApiError::not_found("session", &session_id))?;
        runtime.mirror(&channel, &session.executor);
        let history_end = session.last_seq;
        check_cursor(after, history_end)?;
        let sent = Sent {
            session_id,
            only_turn,
            seq: after,
            history_end,
            draft: None,
            output_ends: HashMap::new(),
            frames: Frames::default(),
            is_over: session.status == SessionStatus::Closed && after == history_end,
        };
        Ok(Self { runtime, _channel: channel, picture, is_up_to_date: false, sent, is_watched: false })
    }

    /// If the session's owner reads this stream, a turn that ends on it needs no notification.
    pub fn watched(self, is_watched: bool) -> Self {
        Self { is_watched, ..self }
    }

    pub fn frames(self) -> impl Stream<Item = Frames> {
        stream::unfold(self, async |mut reader| {
            while reader.sent.frames.is_empty() && !reader.sent.is_over {
                if let Err(error) = reader.advance().await {
                    (reader.sent.frames, reader.sent.is_over) = (Frames::failure(error), true);
                }
            }
            let frames = std::mem::take(&mut reader.sent.frames);
            (!frames.is_empty()).then_some((frames, reader))
        })
    }

    async fn advance(&mut self) -> Result<()> {
        let sent = &mut self.sent;
        if self.is_up_to_date && self.picture.changed().await.is_err() {
            sent.is_over = true;
            return Ok(());
        }
        let (is_behind, is_purged) = {
            let picture = self.picture.borrow_and_update();
            // A client that is ahead of the picture has read a commit that is about to be published.
            if picture.seq == sent.seq {
                sent.copy(&picture);
            }
            (sent.seq < picture.last_seq().max(sent.history_end), picture.purged)
        };
        self.is_up_to_date = !is_behind;
        if is_behind {
            let (records, _) = self.runtime.store.records(&sent.session_id, Span::after(sent.seq)).await?;
            sent.is_over = records.is_empty();
            for record in records.iter().filter(|record| self.is_watched && sent.is_live_end(record)) {
                notify::call_off(self.runtime.clone(), sent.session_id.clone(), record.seq);
            }
            records.into_iter().for_each(|record| sent.stored(record));
        } else {
            sent.is_over |= is_purged;
        }
        Ok(())
    }
}

pub fn check_cursor(after: u64, last_seq: u64) -> Result<()> {
    if after <= last_seq {
        return Ok(());
    }
    let message = format!("the cursor {after} is past the session's last event, {last_seq}");
    Err(ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, "cursor_past_end", message).hint("read again from `after=0`"))
}

impl Sent {
    fn wants(&self, turn_id: Option<&TurnId>) -> bool {
        !self.is_over && (self.only_turn.is_none() || self.only_turn.as_ref() == turn_id)
    }

    fn is_live_end(&self, record: &Record) -> bool {
        let is_live = record.seq > self.history_end || self.only_turn.is_some();
        matches!(record.event, Event::TurnEnded { .. }) && is_live && self.wants(record.turn_id.as_ref())
    }

    fn stored(&mut self, record: Record) {
        self.seq = record.seq;
        if !self.wants(record.turn_id.as_ref()) {
            return;
        }
        match (&record.event, &record.turn_id) {
            (Event::AssistantMessage { message_id, blocks, .. }, Some(turn_id)) => {
                if record.seq > self.history_end || self.only_turn.is_some() {
                    self.extend_draft(turn_id, message_id, &text_of(blocks), &thinking_of(blocks));
                }
                self.draft = None;
            }
            (Event::ToolResult { tool_call_id, .. }, _) => drop(self.output_ends.remove(tool_call_id)),
            (Event::Error { .. } | Event::TurnEnded { .. }, Some(turn_id)) => {
                self.discard_draft_if(|draft| draft.turn_id == *turn_id);
            }
            _ => {}
        }
        self.is_over = match record.event {
            Event::TurnEnded { .. } => self.only_turn.is_some(),
            Event::SessionClosed => true,
            _ => false,
        };
        self.frames.push(Some(record.seq), &SessionEvent::stored(&self.session_id, record));
    }

    fn copy(&mut self, picture: &Picture) {
        if let Some(draft) = picture.draft.as_ref().filter(|draft| self.wants(Some(&draft.turn_id))) {
            self.extend_draft(&draft.turn_id, &draft.message_id, &draft.text, &draft.thinking);
        }
        for output in &picture.outputs {
            let offset =
                self.output_ends.get(&output.tool_call_id).map_or(output.offset, |end| output.offset.max(*end));
            let text = output.text.get((offset - output.offset) as usize..).unwrap_or_default();
            if !text.is_empty() && self.wants(Some(&output.turn_id)) {
                let tool_call_id = output.tool_call_id.clone();
                self.output_ends.insert(tool_call_id.clone(), output.end());
                self.live(&output.turn_id, EventBody::ToolOutput { tool_call_id, offset, text: text.to_owned() });
            }
        }
    }

    /// Sends whatever of the text so far the client lacks, as one delta.
    fn extend_draft(&mut self, turn_id: &TurnId, message_id: &MessageId, text: &str, thinking: &str) {
        self.discard_draft_if(|draft| draft.message_id != *message_id);
        let (had_text, had_thinking) = self.draft.as_ref().map_or((0, 0), |draft| (draft.text, draft.thinking));
        let news = |all: &str, had: usize| {
            Some((message_id.clone(), had as u64, all.get(had..).filter(|new| !new.is_empty())?.to_owned()))
        };
        if let Some((message_id, offset, text)) = news(thinking, had_thinking) {
            self.live(turn_id, EventBody::ThinkingDelta { message_id, offset, text });
        }
        if let Some((message_id, offset, text)) = news(text, had_text) {
            self.live(turn_id, EventBody::TextDelta { message_id, offset, text });
        }
        if !text.is_empty() || !thinking.is_empty() {
            let (turn_id, message_id) = (turn_id.clone(), message_id.clone());
            self.draft = Some(SentDraft { turn_id, message_id, text: text.len(), thinking: thinking.len() });
        }
    }

    fn discard_draft_if(&mut self, is_void: impl FnOnce(&mut SentDraft) -> bool) {
        if let Some(SentDraft { turn_id, message_id, .. }) = self.draft.take_if(is_void) {
            self.live(&turn_id, EventBody::MessageDiscarded { message_id });
        }
    }

    fn live(&mut self, turn_id: &TurnId, body: EventBody) {
        let (session_id, turn_id) = (self.session_id.clone(), Some(turn_id.clone()));
        self.frames.push(None, &SessionEvent { body, session_id, seq: None, at: None, turn_id });
    }
}
