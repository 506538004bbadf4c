//! The part of a session's log that has been read, as entries to draw, and what is still open in it.

use sayso_core::api::{EventBody, SessionEvent};
use sayso_core::id::{MessageId, ToolCallId, TurnId};
use sayso_core::interaction::{Interaction, Request};
use sayso_core::time::Timestamp;
use sayso_core::tool::Todo;

use super::entry::{Ending, Entry, Kind, Look, Reply, Work};
use super::scroll::Rows;
use crate::terminal::call::Call;
use crate::terminal::line::Line;

#[derive(Default)]
pub struct Log {
    pub entries: Vec<Entry>,
    /// The `seq` of the oldest event that has been read.
    pub first_seq: Option<u64>,
    pub turn: Option<Turn>,
    pub pending: Vec<Interaction>,
    pub queued: Vec<(TurnId, String)>,
    /// Steering messages that the model has yet to get.
    pub steering: Vec<(MessageId, String)>,
    pub todos: Vec<Todo>,
    pub is_compacting: bool,
    /// Each undo of the conversation, oldest first: its own `seq`, and the one that it went back to.
    rewinds: Vec<(u64, u64)>,
    pub last_seq: u64,
    /// Whether a turn's end has been read. From then on, a turn runs only once its start has been.
    has_seen_an_end: bool,
    /// Events about calls that were made before `first_seq`.
    strays: Vec<SessionEvent>,
}

pub struct Turn {
    pub id: TurnId,
    /// Unknown if it began before the events that have been read.
    pub started_at: Option<Timestamp>,
    pub is_cancelling: bool,
    first_entry: usize,
}

impl Log {
    /// `is_ours` says that the event is the outcome of an answer that was given here.
    pub fn take(&mut self, event: SessionEvent, is_ours: bool) {
        self.first_seq = self.first_seq.or(event.seq);
        self.last_seq = event.seq.unwrap_or(self.last_seq);
        self.track_turn(&event);
        if let Some(id) = call_of(&event.body) {
            match self.work(id) {
                Some(work) => work.take(event.body.clone(), is_ours),
                None if event.seq.is_some() => self.strays.push(event.clone()),
                None => {}
            }
        }
        match event.body {
            EventBody::TurnQueued { prompt } => self.queued.extend(event.turn_id.map(|id| (id, prompt))),
            EventBody::SteerQueued { message_id, text } => self.steering.push((message_id, text)),
            EventBody::UserMessage { message_id, text, images } => {
                self.steering.retain(|(id, _)| *id != message_id);
                self.push(Kind::Prompt { text, images });
            }
            EventBody::TextDelta { message_id, text, .. } => self.draft(message_id, |reply| reply.text += &text),
            EventBody::ThinkingDelta { message_id, text, .. } => {
                self.draft(message_id, |reply| reply.thinking += &text)
            }
            EventBody::AssistantMessage { message_id, text, thinking, .. } => self.reply(message_id, text, thinking),
            EventBody::AssistantStep { message_id, thinking, .. } => self.reply(message_id, String::new(), thinking),
            EventBody::MessageDiscarded { .. } => self.drop_draft(),
            EventBody::ToolCall { tool_call_id, tool, input } => {
                self.push(Kind::Work(Box::new(Work::new(tool_call_id, Call::new(&tool, &input)))));
            }
            EventBody::InteractionRequested { interaction } => self.pending.push(*interaction),
            EventBody::InteractionResolved { interaction } => {
                self.pending.retain(|open| open.interaction_id != interaction.interaction_id);
                if !belongs_to_call(&interaction) || interaction.session_id != event.session_id {
                    self.push(Kind::Resolved { interaction, is_ours });
                }
            }
            EventBody::TurnEnded { status, usage, reason } => {
                self.queued.retain(|(id, _)| Some(id) != event.turn_id.as_ref());
                if let Some(turn) = self.turn.take_if(|turn| Some(&turn.id) == event.turn_id.as_ref()) {
                    self.has_seen_an_end = true;
                    self.drop_draft();
                    self.steering.clear();
                    let took = event.at.zip(turn.started_at).map(|(end, start)| end.since(start));
                    self.push(Kind::Ending(Ending { status, usage, reason, took }));
                }
            }
            EventBody::ToolStarted { .. } | EventBody::ToolResult { .. } | EventBody::ToolOutput { .. } => {}
            body => self.notice(body),
        }
    }

    /// Puts an older page in front, and gives how many entries that made.
    pub fn prepend(&mut self, events: Vec<SessionEvent>) -> usize {
        let mut older = Self::default();
        events.into_iter().for_each(|event| older.take(event, false));
        for stray in std::mem::take(&mut self.strays) {
            match call_of(&stray.body).and_then(|id| older.work(id)) {
                Some(work) => work.take(stray.body, false),
                None => older.strays.push(stray),
            }
        }
        let added = older.entries.len();
        if let Some(turn) = &mut self.turn {
            let same = older.turn.filter(|begun| begun.id == turn.id);
            turn.first_entry = same.as_ref().map_or(turn.first_entry + added, |begun| begun.first_entry);
            turn.started_at = turn.started_at.or(same.and_then(|begun| begun.started_at));
        }
        (self.first_seq, self.strays) = (older.first_seq.or(Some(1)), older.strays);
        self.rewinds.splice(..0, older.rewinds);
        self.entries.splice(..0, older.entries);
        added
    }

    /// Words of this program's own, which no log keeps.
    pub fn say(&mut self, lines: Vec<Line>) {
        self.push(Kind::Remark(lines));
    }

    /// What has been undone shows only when all is unfolded.
    pub fn rows(&mut self, index: usize, look: Look) -> Rows {
        let entry = &mut self.entries[index];
        let later = self.rewinds.iter().rev().take_while(|(at, _)| entry.seq < *at);
        let end = later.fold(u64::MAX, |end, (at, to)| if *at <= end { *to } else { end });
        if entry.seq > end && !look.is_full { Rows::default() } else { entry.rows(look) }
    }

    pub fn last_reply(&self) -> Option<&str> {
        self.entries.iter().rev().find_map(|entry| match entry.kind() {
            Kind::Reply(reply) if !reply.text.is_empty() => Some(reply.text.as_str()),
            _ => None,
        })
    }

    /// One word for what the running turn is at.
    pub fn activity(&self) -> &'static str {
        let mut step = self.of_turn().iter().rev().map(Entry::kind);
        let found = step.find_map(|kind| match kind {
            Kind::Work(work) if work.is_running() => Some("Running"),
            Kind::Reply(reply) if reply.is_draft && !reply.text.is_empty() => Some("Writing"),
            Kind::Reply(_) => Some("Thinking"),
            _ => None,
        });
        found.unwrap_or("Thinking")
    }

    fn of_turn(&self) -> &[Entry] {
        self.turn.as_ref().and_then(|turn| self.entries.get(turn.first_entry..)).unwrap_or_default()
    }

    /// Any event of a turn but those of its wait in the queue shows that it runs.
    fn track_turn(&mut self, event: &SessionEvent) {
        let Some(id) = &event.turn_id else { return };
        let is_queued = self.queued.iter().any(|(queued, _)| queued == id);
        let started_at = match &event.body {
            EventBody::TurnStarted => event.at,
            EventBody::TurnQueued { .. } => return,
            _ if is_queued || self.turn.is_some() || self.has_seen_an_end || event.seq.is_none() => return,
            _ => None,
        };
        self.queued.retain(|(queued, _)| queued != id);
        self.turn = Some(Turn { id: id.clone(), started_at, is_cancelling: false, first_entry: self.entries.len() });
    }

    fn notice(&mut self, body: EventBody) {
        match &body {
            EventBody::TodosChanged { todos } => self.todos.clone_from(todos),
            EventBody::TurnCancelling { .. } => self.turn.iter_mut().for_each(|turn| turn.is_cancelling = true),
            EventBody::CompactionRequested => self.is_compacting = true,
            EventBody::Compacted { .. } | EventBody::CompactionFailed { .. } => self.is_compacting = false,
            EventBody::Restored { history: true, to_seq, .. } => {
                self.rewinds.push((self.last_seq, *to_seq));
                self.todos.clear();
            }
            _ => {}
        }
        self.push(Kind::Notice(body));
    }

    fn push(&mut self, kind: Kind) {
        self.entries.push(Entry::new(self.last_seq, kind));
    }

    fn work(&mut self, id: &ToolCallId) -> Option<&mut Work> {
        let entry =
            self.entries.iter_mut().rfind(|entry| matches!(entry.kind(), Kind::Work(work) if work.id == *id))?;
        if let Kind::Work(work) = entry.change() { Some(work) } else { None }
    }

    /// Where the last reply is, if it has not been stored.
    fn open_draft(&self) -> Option<(usize, &MessageId)> {
        let last = self.entries.iter().enumerate().rev().find_map(|(index, entry)| match entry.kind() {
            Kind::Reply(reply) => Some((index, reply)),
            _ => None,
        });
        last.filter(|(_, reply)| reply.is_draft).map(|(index, reply)| (index, &reply.id))
    }

    /// A draft under another id has died with its attempt, or with the daemon.
    fn draft(&mut self, id: MessageId, change: impl FnOnce(&mut Reply)) {
        let index = self.open_draft().filter(|(_, open)| **open == id).map(|(index, _)| index).unwrap_or_else(|| {
            self.drop_draft();
            self.push(Kind::Reply(Reply { id, text: String::new(), thinking: String::new(), is_draft: true }));
            self.entries.len() - 1
        });
        if let Kind::Reply(reply) = self.entries[index].change() {
            change(reply);
        }
    }

    fn reply(&mut self, id: MessageId, text: String, thinking: String) {
        self.draft(id, |reply| (reply.text, reply.thinking, reply.is_draft) = (text, thinking, false));
    }

    fn drop_draft(&mut self) {
        if let Some((index, _)) = self.open_draft() {
            self.entries.remove(index);
        }
    }
}

/// Whether its outcome is drawn under its call.
fn belongs_to_call(interaction: &Interaction) -> bool {
    interaction.tool_call_id.is_some() && matches!(interaction.request, Request::Permission(_))
}

fn call_of(body: &EventBody) -> Option<&ToolCallId> {
    match body {
        EventBody::ToolStarted { tool_call_id, .. }
        | EventBody::ToolOutput { tool_call_id, .. }
        | EventBody::ToolResult { tool_call_id, .. } => Some(tool_call_id),
        EventBody::InteractionResolved { interaction } if belongs_to_call(interaction) => {
            interaction.tool_call_id.as_ref()
        }
        _ => None,
    }
}
