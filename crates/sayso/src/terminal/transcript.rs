//! Turns a session's events into lines: what was said, what was done, and how each turn ended. Requests are shown by
//! whoever can ask about them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sayso_core::api::{EventBody, SessionEvent, TurnStatus};
use sayso_core::id::{MessageId, SessionId, ToolCallId};
use sayso_core::message::Usage;
use sayso_core::text::keep_last;
use sayso_core::time::Timestamp;

use super::call::{Call, OUTPUT_LINES};
use super::line::{Line, Tone};
use super::notice::{self, marked};
use super::{block, words};

const PROMPT_LINES: usize = 12;
const LIVE_OUTPUT_BYTES: usize = 4096;
/// A line of a reply that is longer than this waits for its end, since it is wrapped anew at every delta.
const LIVE_LINE_BYTES: usize = 4096;

#[derive(Default)]
pub struct Transcript {
    /// Leave out no output and no part of a command.
    is_full: bool,
    calls: BTreeMap<ToolCallId, Call>,
    draft: Option<Draft>,
    /// Steering messages that have been shown, and that the model has yet to get.
    steering: BTreeSet<MessageId>,
    turn_started: Option<Timestamp>,
    /// Whether the last thing shown was the model's words, which blank lines set apart.
    follows_words: bool,
}

struct Draft {
    message_id: MessageId,
    /// How many bytes of the message have come.
    length: usize,
    /// Its last line, which has not ended, and how many rows of that have been shown for good.
    line: String,
    rows_shown: usize,
}

impl Transcript {
    pub fn new(is_full: bool) -> Self {
        Self { is_full, ..Self::default() }
    }

    pub fn take(&mut self, event: &SessionEvent, width: usize) -> Vec<Line> {
        let lines = match &event.body {
            EventBody::TextDelta { message_id, offset, text } => {
                return self.words(message_id, *offset as usize, text, false, width);
            }
            EventBody::AssistantMessage { message_id, text, .. } => {
                return self.words(message_id, 0, text, true, width);
            }
            EventBody::MessageDiscarded { .. } => self.break_off(width),
            EventBody::UserMessage { message_id, .. } if self.steering.remove(message_id) => Vec::new(),
            EventBody::UserMessage { text, images, .. } => {
                self.prompt(text, width).into_iter().chain(notice::images(images)).collect()
            }
            EventBody::SteerQueued { message_id, text } => {
                self.steering.insert(message_id.clone());
                self.prompt(text, width)
            }
            EventBody::ToolStarted { tool_call_id, input, child_session_id, .. } => {
                let call = self.calls.get_mut(tool_call_id);
                call.map(|call| call.start(input.as_ref(), child_session_id.as_ref(), self.is_full, width))
                    .unwrap_or_default()
            }
            EventBody::ToolResult { tool_call_id, outcome, output, images, decided_by, .. } => {
                let call = self.calls.remove(tool_call_id);
                let lines = call.map(|call| call.finish(*outcome, output, decided_by.as_ref(), self.is_full, width));
                lines.into_iter().flatten().chain(notice::images(images)).collect()
            }
            EventBody::TurnEnded { status, usage, reason } => {
                self.ended(*status, usage, reason.as_deref(), event.at, width)
            }
            body => {
                self.remember(event);
                notice::of(body, self.is_full, width).unwrap_or_default()
            }
        };
        if lines.is_empty() { lines } else { self.set_apart().into_iter().chain(lines).collect() }
    }

    /// The blank line that must come before anything else is shown, if the model spoke last.
    pub fn set_apart(&mut self) -> Option<Line> {
        std::mem::take(&mut self.follows_words).then(Line::default)
    }

    /// What is under way: the end of the reply so far, or of a running command's output.
    pub fn unfinished(&self, width: usize) -> Vec<Line> {
        match &self.draft {
            Some(draft) if draft.line.len() > LIVE_LINE_BYTES => Vec::new(),
            Some(draft) => block::said(&draft.line, width).into_iter().skip(draft.rows_shown).collect(),
            None => {
                let lines =
                    self.calls.values().flat_map(|call| call.live_output.trim_end().lines()).collect::<Vec<_>>();
                block::tail(&lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n"), OUTPUT_LINES, width)
            }
        }
    }

    pub fn activity(&self) -> String {
        let subagents = self.calls.values().filter(|call| call.child.is_some()).count();
        match self.draft {
            Some(_) => "Writing".to_owned(),
            None if subagents > 0 => format!("Waiting for {}", words::count(subagents, "subagent")),
            None if self.calls.values().any(|call| call.has_started) => "Running".to_owned(),
            None => "Thinking".to_owned(),
        }
    }

    /// What a subagent that is at work was told to do.
    pub fn goal_of(&self, child: &SessionId) -> Option<String> {
        self.calls.values().find(|call| call.child.as_ref() == Some(child))?.goal()
    }

    fn remember(&mut self, event: &SessionEvent) {
        match &event.body {
            EventBody::TurnStarted => self.turn_started = event.at,
            EventBody::ToolCall { tool_call_id, tool, input } => {
                self.calls.insert(tool_call_id.clone(), Call::new(tool, input));
            }
            EventBody::InteractionRequested { interaction } => {
                if let Some(call) = interaction.tool_call_id.as_ref().and_then(|id| self.calls.get_mut(id)) {
                    call.was_asked = true;
                }
            }
            EventBody::ToolOutput { tool_call_id, text, .. } => {
                if let Some(Call { live_output, .. }) = self.calls.get_mut(tool_call_id) {
                    live_output.push_str(text);
                    keep_last(live_output, LIVE_OUTPUT_BYTES);
                }
            }
            _ => {}
        }
    }

    /// Shows the part of a message that is new. `text` starts at byte `offset` of it.
    fn words(&mut self, message_id: &MessageId, offset: usize, text: &str, is_whole: bool, width: usize) -> Vec<Line> {
        let mut lines = Vec::new();
        if self.draft.as_ref().is_none_or(|draft| draft.message_id != *message_id) {
            lines = self.break_off(width);
            lines.push(Line::default());
        }
        let fresh = || Draft { message_id: message_id.clone(), length: 0, line: String::new(), rows_shown: 0 };
        let draft = self.draft.get_or_insert_with(fresh);
        let new = draft.length.checked_sub(offset).and_then(|known| text.get(known..)).unwrap_or_default();
        draft.length += new.len();
        for piece in new.split_inclusive('\n') {
            draft.line.push_str(piece.strip_suffix('\n').unwrap_or(piece));
            lines.extend(draft.settled_rows(piece.ends_with('\n'), width));
        }
        if is_whole {
            lines.extend(self.draft.take().into_iter().flat_map(|draft| draft.rest(width)));
        }
        self.follows_words = true;
        lines
    }

    fn break_off(&mut self, width: usize) -> Vec<Line> {
        let Some(draft) = self.draft.take() else { return Vec::new() };
        self.follows_words = false;
        draft.rest(width).into_iter().chain(marked(Tone::Warn, "! ", "That reply broke off.", width)).collect()
    }

    fn prompt(&self, text: &str, width: usize) -> Vec<Line> {
        block::head(prompt(text, width), self.most(PROMPT_LINES))
    }

    fn ended(
        &mut self,
        status: TurnStatus,
        usage: &Usage,
        limit: Option<&str>,
        at: Option<Timestamp>,
        width: usize,
    ) -> Vec<Line> {
        let took = at.zip(self.turn_started.take()).map(|(end, start)| end.since(start));
        [self.break_off(width), ending(status, usage, limit, took, width)].concat()
    }

    fn most(&self, rows: usize) -> usize {
        if self.is_full { usize::MAX } else { rows }
    }
}

pub fn prompt(text: &str, width: usize) -> Vec<Line> {
    let mark = Line::of(Tone::Accent, "> ");
    text.trim().lines().flat_map(|line| Line::prose(Tone::Strong, line).behind(&mark, &mark, width)).collect()
}

pub fn ending(
    status: TurnStatus,
    usage: &Usage,
    limit: Option<&str>,
    took: Option<Duration>,
    width: usize,
) -> Vec<Line> {
    let (tone, mark, verdict) = match status {
        TurnStatus::Completed => (Tone::Good, "✓ ", "Done".to_owned()),
        TurnStatus::Cancelled => (Tone::Warn, "■ ", "Cancelled".to_owned()),
        TurnStatus::Limit => (Tone::Warn, "■ ", format!("Stopped: {}", limit.unwrap_or("a limit was reached"))),
        TurnStatus::Error | TurnStatus::Queued | TurnStatus::Running => (Tone::Bad, "✗ ", "Failed".to_owned()),
    };
    let facts: String =
        took.map(words::span).into_iter().chain(words::usage(usage)).map(|fact| format!(" · {fact}")).collect();
    Line::of(tone, verdict).and(Tone::Dim, facts).hanging(&Line::of(tone, mark), width)
}

impl Draft {
    /// The rows of the last line that more text cannot change, and that have not been shown.
    fn settled_rows(&mut self, has_ended: bool, width: usize) -> Vec<Line> {
        if !has_ended && self.line.len() > LIVE_LINE_BYTES {
            return Vec::new();
        }
        let mut rows = block::said(&self.line, width);
        rows.truncate(rows.len() - usize::from(!has_ended));
        let rows: Vec<Line> = rows.into_iter().skip(self.rows_shown).collect();
        self.rows_shown += rows.len();
        if has_ended {
            (self.line, self.rows_shown) = (String::new(), 0);
        }
        rows
    }

    fn rest(mut self, width: usize) -> Vec<Line> {
        if self.line.is_empty() { Vec::new() } else { self.settled_rows(true, width) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terminal::line::text_of;

    fn shown(bodies: impl IntoIterator<Item = EventBody>) -> String {
        let mut transcript = Transcript::new(false);
        let event = |body| SessionEvent { body, session_id: "s".into(), seq: None, at: None, turn_id: None };
        text_of(&bodies.into_iter().flat_map(|body| transcript.take(&event(body), 16)).collect::<Vec<_>>())
    }

    fn delta(id: &str, offset: usize, text: &str) -> EventBody {
        EventBody::TextDelta { message_id: id.into(), offset: offset as u64, text: text.to_owned() }
    }

    fn message(id: &str, text: &str) -> EventBody {
        EventBody::AssistantMessage {
            message_id: id.into(),
            text: text.to_owned(),
            thinking: String::new(),
            usage: Usage::default(),
        }
    }

    #[test]
    fn a_reply_looks_the_same_however_it_is_streamed() {
        let text = "Déjà vu, and then some more words.\n\n✓ Done\nend";
        let whole = shown([message("m", text)]);
        assert_eq!(whole, "\n  Déjà vu, and\n  then some\n  more words.\n\n  ✓ Done\n  end\n");
        let deltas = || text.char_indices().map(|(at, character)| delta("m", at, &character.to_string()));
        for stop in 0..text.len() {
            assert_eq!(shown(deltas().take(stop).chain(deltas().take(20)).chain([message("m", text)])), whole);
        }
    }

    #[test]
    fn a_draft_that_died_with_the_daemon_is_marked() {
        let shown = shown([delta("old", 0, "Let me"), delta("new", 0, "I "), message("new", "I will")]);
        assert_eq!(shown, "\n  Let me\n! That reply\n  broke off.\n\n  I will\n");
    }
}
