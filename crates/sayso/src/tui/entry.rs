//! One thing in a transcript, and how it looks folded and in full. It is laid out when it is first seen, and kept.

use std::borrow::Cow;
use std::time::Duration;

use sayso_core::api::{Attachment, EventBody, TurnStatus};
use sayso_core::id::{MessageId, ToolCallId};
use sayso_core::interaction::{DecidedBy, Interaction, Request};
use sayso_core::message::Usage;
use sayso_core::text::keep_last;
use sayso_core::tool::{Access, Outcome};

use super::scroll::Rows;
use crate::terminal::call::{self, Call};
use crate::terminal::line::{Line, Tone};
use crate::terminal::{block, markdown, notice, request, transcript, words};

const PROMPT_ROWS: usize = 12;
const OUTPUT_ROWS: usize = 4;
const DIFF_ROWS: usize = 14;
const THINKING_ROWS: usize = 3;
const LIVE_OUTPUT_BYTES: usize = 64 * 1024;
/// A draft is laid out anew for every frame, so only this much of its end is.
const LIVE_TEXT_BYTES: usize = 16 * 1024;

pub struct Entry {
    /// That of its first event, or of the last stored one before it.
    pub seq: u64,
    kind: Kind,
    drawn: Option<(Look, Rows)>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    pub width: usize,
    /// Leave out no output, no thinking and no part of a command.
    pub is_full: bool,
}

pub enum Kind {
    Prompt {
        text: String,
        images: Vec<Attachment>,
    },
    Reply(Reply),
    Work(Box<Work>),
    /// A request that is about no call of this session's own.
    Resolved {
        interaction: Box<Interaction>,
        is_ours: bool,
    },
    Ending(Ending),
    Notice(EventBody),
    Remark(Vec<Line>),
}

pub struct Reply {
    pub id: MessageId,
    pub text: String,
    pub thinking: String,
    pub is_draft: bool,
}

pub struct Ending {
    pub status: TurnStatus,
    pub usage: Usage,
    pub reason: Option<String>,
    pub took: Option<Duration>,
}

/// A call of a tool, with all that has come of it.
pub struct Work {
    pub id: ToolCallId,
    call: Call,
    /// With whether it was answered here.
    asked: Option<(Box<Interaction>, bool)>,
    output: String,
    images: Vec<Attachment>,
    ending: Option<(Outcome, Option<DecidedBy>)>,
}

impl Entry {
    pub fn new(seq: u64, kind: Kind) -> Self {
        Self { seq, kind, drawn: None }
    }

    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    pub fn change(&mut self) -> &mut Kind {
        self.drawn = None;
        &mut self.kind
    }

    /// With a blank row above, unless there is nothing to show.
    pub fn rows(&mut self, look: Look) -> Rows {
        self.drawn.take_if(|(drawn, _)| *drawn != look);
        let draw = || {
            let rows = self.kind.rows(look);
            (look, (!rows.is_empty()).then(Line::default).into_iter().chain(rows).collect())
        };
        self.drawn.get_or_insert_with(draw).1.clone()
    }
}

impl Look {
    fn most(self, rows: usize) -> usize {
        if self.is_full { usize::MAX } else { rows }
    }
}

impl Kind {
    fn rows(&self, look: Look) -> Vec<Line> {
        let Look { width, is_full } = look;
        match self {
            Self::Prompt { text, images } => {
                let rows = block::head(transcript::prompt(text, width), look.most(PROMPT_ROWS));
                rows.into_iter().chain(notice::images(images)).collect()
            }
            Self::Reply(reply) => reply.rows(look),
            Self::Work(work) => work.rows(look),
            Self::Resolved { interaction, is_ours } => {
                let asked = match &interaction.request {
                    Request::PlanApproval { plan } => {
                        [vec![Line::of(Tone::Accent, "● ").and(Tone::Plain, "Plan")], indented(plan, width)].concat()
                    }
                    _ if is_full => request::whole(interaction, Access::default(), width),
                    _ => request::summary(interaction).hanging(&Line::of(Tone::Accent, "● "), width),
                };
                [asked, outcome(interaction, *is_ours, width)].concat()
            }
            Self::Ending(Ending { status, usage, reason, took }) => {
                transcript::ending(*status, usage, reason.as_deref(), *took, width)
            }
            // The list as it stands is pinned above the prompt.
            Self::Notice(EventBody::TodosChanged { .. }) if !is_full => Vec::new(),
            Self::Notice(body) => notice::of(body, is_full, width).unwrap_or_default(),
            Self::Remark(lines) => lines.iter().flat_map(|line| line.rows(width)).collect(),
        }
    }
}

impl Reply {
    fn rows(&self, Look { width, is_full }: Look) -> Vec<Line> {
        let thinking = if self.is_draft { recent(&self.thinking) } else { self.thinking.as_str().into() };
        let is_thinking = self.is_draft && self.text.is_empty();
        let thoughts = thinking.trim().lines().filter(|_| is_full || is_thinking);
        let margin = Line::of(Tone::Dim, "  ┊ ");
        let mut rows: Vec<Line> =
            thoughts.flat_map(|line| Line::prose(Tone::Dim, line).behind(&margin, &margin, width)).collect();
        if !is_full {
            rows.drain(..rows.len().saturating_sub(THINKING_ROWS));
        }
        rows.extend((!rows.is_empty() && !self.text.is_empty()).then(Line::default));
        rows.extend(indented(&if self.is_draft { recent(&self.text) } else { self.text.as_str().into() }, width));
        rows
    }
}

impl Work {
    pub fn new(id: ToolCallId, call: Call) -> Self {
        Self { id, call, asked: None, output: String::new(), images: Vec::new(), ending: None }
    }

    pub fn take(&mut self, body: EventBody, is_ours: bool) {
        match body {
            EventBody::InteractionResolved { interaction } => self.asked = Some((interaction, is_ours)),
            EventBody::ToolStarted { input, child_session_id, .. } => {
                self.call.begin(input.as_ref(), child_session_id.as_ref())
            }
            EventBody::ToolOutput { text, .. } if self.ending.is_none() => {
                self.output += &text;
                keep_last(&mut self.output, LIVE_OUTPUT_BYTES);
            }
            EventBody::ToolResult { outcome, output, images, decided_by, .. } => {
                (self.output, self.images, self.ending) = (output, images, Some((outcome, decided_by)));
            }
            _ => {}
        }
    }

    pub fn is_running(&self) -> bool {
        self.call.has_started && self.ending.is_none()
    }

    fn rows(&self, look: Look) -> Vec<Line> {
        let (Look { width, is_full }, outcome) = (look, self.ending.as_ref().map(|(outcome, _)| *outcome));
        if self.call.is_shown_otherwise() && outcome != Some(Outcome::Error) {
            return Vec::new();
        }
        let tone = match outcome {
            Some(Outcome::Ok) => Tone::Good,
            Some(_) => Tone::Bad,
            None if self.call.has_started => Tone::Accent,
            None => Tone::Dim,
        };
        let mut rows = self.call.heading(tone, is_full, width);
        rows.extend(self.asked.iter().flat_map(|(asked, is_ours)| self::outcome(asked, *is_ours, width)));
        // The request's outcome says it all.
        if self.asked.is_some() && !self.call.has_started && outcome != Some(Outcome::Error) {
            return rows;
        }
        if outcome == Some(Outcome::Ok) {
            rows.extend(block::head(self.call.change(width), look.most(DIFF_ROWS)));
        }
        rows.extend(self.output_rows(look, outcome));
        rows.extend(notice::images(&self.images));
        rows.extend(self.ending.iter().flat_map(|(outcome, by)| call::verdict(*outcome, by.as_ref(), width)));
        rows
    }

    fn output_rows(&self, Look { width, is_full }: Look, outcome: Option<Outcome>) -> Vec<Line> {
        let output = self.output.trim_end();
        match outcome {
            _ if output.is_empty() => Vec::new(),
            _ if is_full => block::quoted(output, Tone::Dim, width),
            _ if outcome.is_none() || self.call.is_command() => block::tail(output, OUTPUT_ROWS, width),
            Some(Outcome::Ok) if self.call.is_silent() => Vec::new(),
            Some(Outcome::Ok) if !self.call.is_announced() => {
                vec![Line::of(Tone::Dim, format!("  └ {}", words::count(output.lines().count(), "line")))]
            }
            _ => block::head(block::quoted(output, Tone::Dim, width), OUTPUT_ROWS),
        }
    }
}

pub fn indented(text: &str, width: usize) -> Vec<Line> {
    markdown::render(text, width.saturating_sub(2)).into_iter().map(|row| Line::blank(2).then(row)).collect()
}

fn outcome(interaction: &Interaction, is_ours: bool, width: usize) -> Vec<Line> {
    let rows = request::outcome(interaction, is_ours, width.saturating_sub(2));
    rows.into_iter().map(|row| Line::blank(2).then(row)).collect()
}

/// The end of a long draft, still within its block of code if it was cut in one.
fn recent(text: &str) -> Cow<'_, str> {
    let (gone, kept) = text.split_at(text.ceil_char_boundary(text.len().saturating_sub(LIVE_TEXT_BYTES)));
    let is_in_code = gone.lines().filter(|line| line.starts_with("```")).count() % 2 == 1;
    if is_in_code { format!("```\n{kept}").into() } else { kept.into() }
}
