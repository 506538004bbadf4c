//! What a run has given and the daemon has not yet committed. One batch is on its way at a time, and an agent that gets
//! too far ahead is no longer read, so the memory of both sides is bounded.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use sayso_core::id::{MessageId, ToolCallId, derived};
use sayso_core::message::Usage;
use sayso_core::outside::{Ending, Frame, News, RunRef};
use sayso_core::protocol::{CallRef, FromExecutor};
use sayso_core::tool::STORED_OUTPUT_BYTES;
use serde::{Deserialize, Serialize};

use crate::service::Shared;
use crate::tail::Tail;

const MAX_KEPT_BYTES: usize = 16 * 1024 * 1024;
const MAX_BATCH_BYTES: usize = 2 * 1024 * 1024;
const MAX_BATCH_FRAMES: usize = 256;

#[derive(Default)]
pub struct Outbox {
    /// How many frames are committed. They are those before `frames`.
    committed: u64,
    frames: VecDeque<(Frame, usize)>,
    bytes: usize,
    is_in_flight: bool,
    /// A new daemon gets a batch even if it is empty: it may have given the run up while no link could say so.
    is_unheard: bool,
    has_ended: bool,
    /// Frames that are worth no commit of their own, and go with the next that is.
    unhurried: Vec<Frame>,
    /// Whether the present daemon has asked for live text.
    is_joined: bool,
    draft: Option<Draft>,
    outputs: HashMap<ToolCallId, (Tail, bool)>,
    /// Whether the agent only waits for a person.
    pub is_parked: bool,
}

/// The message that the agent is writing.
struct Draft {
    message_id: MessageId,
    text: String,
    thinking: String,
    /// How much of each the daemon has.
    sent: Option<(usize, usize)>,
}

/// A run that has ended, as one process leaves it to the next.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Kept {
    run: RunRef,
    committed: u64,
    frames: Vec<Frame>,
}

impl Kept {
    pub(super) fn open(self) -> (RunRef, Outbox) {
        let mut outbox = Outbox { committed: self.committed, ..Outbox::default() };
        self.frames.into_iter().for_each(|frame| outbox.number(frame));
        (self.run, outbox)
    }
}

impl Draft {
    fn is_due(&self) -> bool {
        self.sent != Some((self.text.len(), self.thinking.len()))
    }
}

impl Outbox {
    pub fn keep(&self, run: &RunRef) -> Option<Kept> {
        let frames = self.frames.iter().map(|(frame, _)| frame.clone());
        self.has_ended.then(|| Kept { run: run.clone(), committed: self.committed, frames: frames.collect() })
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub fn attach(&mut self) {
        (self.is_in_flight, self.is_joined, self.is_unheard) = (false, false, true);
    }

    pub fn join(&mut self) {
        self.is_joined = true;
        self.draft.iter_mut().for_each(|draft| draft.sent = None);
        for (tail, is_due) in self.outputs.values_mut() {
            tail.rewind();
            *is_due = true;
        }
    }

    /// Says whether the whole run is now committed.
    pub fn acknowledge(&mut self, frame: u64) -> bool {
        while self.committed < frame
            && let Some((_, bytes)) = self.frames.pop_front()
        {
            (self.committed, self.bytes, self.is_in_flight) = (self.committed + 1, self.bytes - bytes, false);
        }
        self.has_ended && self.frames.is_empty()
    }

    /// Live text waits for the frames before it, so that it never shows ahead of them.
    pub fn has_due(&self) -> bool {
        if !self.frames.is_empty() || self.is_unheard {
            return !self.is_in_flight;
        }
        self.is_joined && (self.draft.as_ref().is_some_and(Draft::is_due) || self.outputs.values().any(|(_, due)| *due))
    }

    pub fn next_frames(&mut self, run: &RunRef) -> Option<FromExecutor> {
        if self.is_in_flight || (self.frames.is_empty() && !self.is_unheard) {
            return None;
        }
        (self.is_in_flight, self.is_unheard) = (!self.frames.is_empty(), false);
        let mut total = 0;
        let fits = |(_, bytes): &&(Frame, usize)| {
            total += bytes;
            total == *bytes || total <= MAX_BATCH_BYTES
        };
        let frames = self.frames.iter().take(MAX_BATCH_FRAMES).take_while(fits).map(|(frame, _)| frame.clone());
        let news = News::Frames { first: self.committed + 1, frames: frames.collect() };
        Some(FromExecutor::Agent { run: run.clone(), news })
    }

    pub fn next_live(&mut self, run: &RunRef) -> Option<FromExecutor> {
        if !self.frames.is_empty() || !self.is_joined {
            return None;
        }
        if let Some(draft) = self.draft.as_mut().filter(|draft| draft.is_due()) {
            let sent = draft.sent.replace((draft.text.len(), draft.thinking.len()));
            let (text, thinking) = sent.unwrap_or_default();
            let (text, thinking) = (draft.text[text..].to_owned(), draft.thinking[thinking..].to_owned());
            let news = News::Draft { message_id: draft.message_id.clone(), from_start: sent.is_none(), text, thinking };
            return Some(FromExecutor::Agent { run: run.clone(), news });
        }
        self.outputs.iter_mut().find_map(|(id, (tail, is_due))| {
            let unsent = tail.take_unsent();
            *is_due = unsent.is_some();
            let call = CallRef { session_id: run.session_id.clone(), tool_call_id: id.clone() };
            unsent.map(|(offset, text)| FromExecutor::Output { call, offset, text })
        })
    }

    /// Whatever the agent said before a frame is stored before it.
    fn push(&mut self, frame: Frame) {
        self.seal(Usage::default());
        self.flush(frame);
    }

    fn seal(&mut self, usage: Usage) {
        if let Some(Draft { message_id, text, thinking, .. }) = self.draft.take() {
            self.flush(Frame::Said { message_id, text, thinking, usage });
        }
    }

    fn flush(&mut self, frame: Frame) {
        std::mem::take(&mut self.unhurried).into_iter().chain([frame]).for_each(|frame| self.number(frame));
    }

    fn number(&mut self, frame: Frame) {
        if let Frame::Finished { tool_call_id, .. } = &frame {
            self.outputs.remove(tool_call_id);
        }
        self.has_ended |= matches!(frame, Frame::Ended(_));
        let bytes = size_of::<Frame>() + serde_json::to_vec(&frame).map_or(0, |json| json.len());
        self.bytes += bytes;
        self.frames.push_back((frame, bytes));
    }
}

/// A run's way into its outbox. Once the daemon has given the run up, what goes in is dropped.
pub struct Outlet {
    pub shared: Arc<Shared>,
    pub run: RunRef,
    ids_made: u64,
}

impl Outlet {
    pub fn new(shared: &Arc<Shared>, run: RunRef) -> Self {
        let outlet = Self { shared: shared.clone(), run, ids_made: 0 };
        outlet.with(Outbox::join);
        outlet
    }

    pub fn fresh_id<T: From<String>>(&mut self) -> T {
        self.ids_made += 1;
        derived(&format!("{} {}", self.run.run_id, self.ids_made))
    }

    pub fn push(&self, frame: Frame) {
        self.with(|outbox| outbox.push(frame));
    }

    pub fn push_unhurried(&self, frame: Frame) {
        self.with(|outbox| {
            outbox.unhurried.retain(|old| !matches!((old, &frame), (Frame::Fill(_), Frame::Fill(_))));
            outbox.unhurried.push(frame);
        });
    }

    /// A message that grows past what one event may hold goes on in the next.
    pub fn say(&mut self, text: &str, thinking: &str) {
        let is_new = self.with(|outbox| outbox.draft.is_none()).unwrap_or_default();
        let message_id = is_new.then(|| self.fresh_id());
        self.with(|outbox| {
            let new = message_id.map(|message_id| Draft {
                message_id,
                text: String::new(),
                thinking: String::new(),
                sent: None,
            });
            outbox.draft = outbox.draft.take().or(new);
            let Some(draft) = &mut outbox.draft else { return };
            draft.text += text;
            draft.thinking += thinking;
            if draft.text.len() + draft.thinking.len() > STORED_OUTPUT_BYTES {
                outbox.seal(Usage::default());
            }
        });
    }

    pub fn end_message(&mut self, usage: Usage) {
        if usage != Usage::default() {
            self.say("", "");
        }
        self.with(|outbox| outbox.seal(usage));
    }

    pub fn print(&self, id: &ToolCallId, offset: u64, text: &str) {
        self.with(|outbox| {
            let (tail, is_due) = outbox.outputs.entry(id.clone()).or_default();
            tail.push(offset, text);
            *is_due = true;
        });
    }

    pub fn set_parked(&self, is_parked: bool) {
        self.with(|outbox| outbox.is_parked = is_parked);
    }

    pub fn is_full(&self) -> bool {
        self.shared.agents.outboxes().get(&self.run).is_some_and(|outbox| outbox.bytes > MAX_KEPT_BYTES)
    }

    pub fn end(self, ending: Ending) {
        self.push(Frame::Ended(ending));
    }

    fn with<T>(&self, change: impl FnOnce(&mut Outbox) -> T) -> Option<T> {
        let agents = &self.shared.agents;
        agents.changed.notify_one();
        agents.outboxes().get_mut(&self.run).map(change)
    }
}

/// After a panic nothing is known of the run's calls, and the daemon must not wait for ever.
impl Drop for Outlet {
    fn drop(&mut self) {
        if self.with(|outbox| outbox.has_ended) == Some(false) {
            super::forget(&self.shared, self.run.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The number of the next batch's first frame, and how many it has.
    fn batch(outbox: &mut Outbox) -> Option<(u64, usize)> {
        match outbox.next_frames(&RunRef { session_id: "s".into(), run_id: "r".into() })? {
            FromExecutor::Agent { news: News::Frames { first, frames }, .. } => Some((first, frames.len())),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn one_bounded_batch_is_on_its_way_at_a_time_and_only_a_commit_makes_room() {
        let mut outbox = Outbox::default();
        for bytes in [MAX_BATCH_BYTES + 1].into_iter().chain([0; MAX_BATCH_FRAMES + 1]) {
            outbox.push(Frame::Opened { agent_session: "x".repeat(bytes) });
        }
        assert_eq!([batch(&mut outbox), batch(&mut outbox)], [Some((1, 1)), None]);
        assert!(outbox.bytes > MAX_BATCH_BYTES && !outbox.has_due());
        outbox.attach();
        assert_eq!(batch(&mut outbox), Some((1, 1)));

        outbox.acknowledge(1);
        assert_eq!(batch(&mut outbox), Some((2, MAX_BATCH_FRAMES)));
        outbox.acknowledge(1);
        assert_eq!(batch(&mut outbox), None);
        outbox.acknowledge(257);
        assert_eq!(batch(&mut outbox), Some((258, 1)));
        outbox.acknowledge(258);
        assert_eq!(outbox.bytes, 0);
    }
}
