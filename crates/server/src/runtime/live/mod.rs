//! What a session shows before it is stored: the model's draft and commands' output. It is one shared picture that
//! readers copy from at their own pace, so a slow reader holds no queue.

mod copy;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use sayso_core::event::{Event, Record};
use sayso_core::id::{MessageId, SessionId, ToolCallId, TurnId};
use sayso_core::protocol::LIVE_OUTPUT_BYTES;
use sayso_core::text::keep_last;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio::task::AbortHandle;

pub use self::copy::Copied;
use super::pace::{Crowd, Pace};

#[derive(Debug, Default)]
pub struct Picture {
    /// The last stored event that the rest comes after, or 0 while nobody has said.
    pub seq: u64,
    pub draft: Option<Draft>,
    pub outputs: Vec<Output>,
    pub purged: bool,
    /// The last event that any node is known to have stored.
    stored: u64,
    /// Whether the session is driven by another node.
    is_copy: bool,
}

impl Picture {
    /// The log is at least this long.
    pub fn last_seq(&self) -> u64 {
        self.seq.max(self.stored)
    }

    fn wipe(&mut self) {
        (self.draft, self.outputs, self.is_copy) = (None, Vec::new(), false);
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Draft {
    pub turn_id: TurnId,
    pub message_id: MessageId,
    pub text: String,
    pub thinking: String,
}

/// The tail of a running call's output.
#[derive(Debug, Serialize, Deserialize)]
pub struct Output {
    executor: String,
    pub turn_id: TurnId,
    pub tool_call_id: ToolCallId,
    pub offset: u64,
    pub text: String,
}

#[derive(Clone, Default)]
pub struct Hub {
    channels: Arc<Mutex<HashMap<SessionId, Weak<Channel>>>>,
    crowd: Crowd,
}

/// It lives as long as a driver or a reader holds it.
pub struct Channel {
    hub: Hub,
    session_id: SessionId,
    picture: watch::Sender<Picture>,
    pace: Pace,
    mirror: OnceLock<AbortHandle>,
}

impl Hub {
    pub fn channel(&self, session_id: &SessionId) -> Arc<Channel> {
        let mut channels = self.channels();
        channels.get(session_id).and_then(Weak::upgrade).unwrap_or_else(|| {
            let ((picture, mirror), pace) = (Default::default(), Pace::within(self.crowd.clone()));
            let channel =
                Arc::new(Channel { hub: self.clone(), session_id: session_id.clone(), picture, pace, mirror });
            channels.insert(session_id.clone(), Arc::downgrade(&channel));
            channel
        })
    }

    pub(super) fn existing(&self, session_id: &SessionId) -> Option<Arc<Channel>> {
        self.channels().get(session_id).and_then(Weak::upgrade)
    }

    pub(super) fn all(&self) -> Vec<Arc<Channel>> {
        self.channels().values().filter_map(Weak::upgrade).collect()
    }

    fn channels(&self) -> MutexGuard<'_, HashMap<SessionId, Weak<Channel>>> {
        self.channels.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.mirror.get().inspect(|task| task.abort());
        let mut channels = self.hub.channels();
        if channels.get(&self.session_id).is_some_and(|channel| channel.strong_count() == 0) {
            channels.remove(&self.session_id);
        }
    }
}

impl Channel {
    pub fn session_id(&self) -> &SessionId {
        &self.session_id
    }

    pub fn subscribe(&self) -> watch::Receiver<Picture> {
        self.picture.subscribe()
    }

    pub fn mark_purged(&self) {
        self.picture.send_modify(|picture| picture.purged = true);
    }

    pub(super) fn note_stored(&self, seq: u64) {
        self.picture.send_if_modified(|picture| (seq > picture.last_seq()).then(|| picture.stored = seq).is_some());
    }

    /// What has been stored leaves the picture in the same step, so no reader sees it twice.
    pub(super) fn publish(&self, seq: u64, records: &[Record]) {
        self.picture.send_modify(|picture| {
            let has_missed_a_commit = picture.seq != 0 && picture.seq + records.len() as u64 != seq;
            if picture.is_copy || has_missed_a_commit {
                picture.wipe();
            }
            picture.seq = seq;
            for record in records {
                match &record.event {
                    Event::ToolResult { tool_call_id, .. } => {
                        picture.outputs.retain(|output| output.tool_call_id != *tool_call_id)
                    }
                    Event::AssistantMessage { .. } | Event::TurnEnded { .. } => {
                        picture.draft.take_if(|draft| Some(&draft.turn_id) == record.turn_id.as_ref());
                    }
                    _ => {}
                }
            }
        });
    }

    pub(super) fn open_draft(&self, turn_id: &TurnId, message_id: &MessageId) {
        let (turn_id, message_id) = (turn_id.clone(), message_id.clone());
        let draft = Draft { turn_id, message_id, text: String::new(), thinking: String::new() };
        self.picture.send_if_modified(|picture| picture.draft.replace(draft).is_some());
    }

    pub(super) fn extend_draft(&self, message_id: &MessageId, text: &str, thinking: &str) {
        self.pace.modify(&self.picture, |picture| {
            let Some(draft) = picture.draft.as_mut().filter(|draft| draft.message_id == *message_id) else {
                return false;
            };
            draft.text += text;
            draft.thinking += thinking;
            true
        });
    }

    pub(super) fn close_draft(&self) {
        self.picture.send_if_modified(|picture| picture.draft.take().is_some());
    }

    pub(super) fn draft_text(&self) -> Option<(MessageId, String)> {
        self.picture.borrow().draft.as_ref().map(|draft| (draft.message_id.clone(), draft.text.clone()))
    }

    pub(super) fn open_output(&self, executor: &str, turn_id: &TurnId, tool_call_id: &ToolCallId) {
        self.picture.send_if_modified(|picture| {
            if !picture.outputs.iter().any(|output| output.tool_call_id == *tool_call_id) {
                let (turn_id, tool_call_id) = (turn_id.clone(), tool_call_id.clone());
                picture.outputs.push(Output {
                    executor: executor.to_owned(),
                    turn_id,
                    tool_call_id,
                    offset: 0,
                    text: String::new(),
                });
            }
            false
        });
    }

    pub(super) fn extend_output(&self, executor: &str, tool_call_id: &ToolCallId, offset: u64, text: &str) {
        self.pace.modify(&self.picture, |picture| {
            let output = picture.outputs.iter_mut().find(|output| output.tool_call_id == *tool_call_id);
            output.filter(|output| output.executor == executor).map(|output| output.extend(offset, text)).is_some()
        });
    }
}

impl Output {
    pub fn end(&self) -> u64 {
        self.offset.saturating_add(self.text.len() as u64)
    }

    fn extend(&mut self, offset: u64, text: &str) {
        if offset != self.end() {
            self.offset = offset;
            self.text.clear();
        }
        self.text += text;
        let excess = keep_last(&mut self.text, LIVE_OUTPUT_BYTES);
        self.offset = self.offset.saturating_add(excess as u64);
    }
}
