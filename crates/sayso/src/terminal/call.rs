//! One call of a tool in a transcript, from its start to its result.

use std::time::Duration;

use sayso_core::id::SessionId;
use sayso_core::interaction::{DecidedBy, DeciderKind};
use sayso_core::text::first_line;
use sayso_core::tool::{Action, Outcome, Tool};
use serde_json::Value;

use super::line::{Line, Tone};
use super::{block, words};

pub const OUTPUT_LINES: usize = 6;
const DIFF_LINES: usize = 24;
const DIFF_TIME: Duration = Duration::from_millis(200);
const SUMMARY_CHARS: usize = 200;

pub struct Call {
    tool: String,
    input: Value,
    /// `None` if the input is not what the tool takes.
    checked: Option<Tool>,
    /// Whether a person was shown the call as it runs.
    pub was_asked: bool,
    pub has_started: bool,
    /// The session of the subagent that it started.
    pub child: Option<SessionId>,
    pub live_output: String,
}

impl Call {
    pub fn new(tool: &str, input: &Value) -> Self {
        let (tool, input, checked) = (tool.to_owned(), input.clone(), Tool::parse(tool, input).ok());
        Self { tool, input, checked, was_asked: false, has_started: false, child: None, live_output: String::new() }
    }

    pub fn begin(&mut self, edited: Option<&Value>, child: Option<&SessionId>) {
        if let Some(input) = edited {
            *self = Self::new(&self.tool, input);
        }
        (self.has_started, self.child) = (true, child.cloned());
    }

    /// What may take long is announced as it starts. Other calls are shown with their result.
    pub fn start(
        &mut self,
        edited: Option<&Value>,
        child: Option<&SessionId>,
        is_full: bool,
        width: usize,
    ) -> Vec<Line> {
        self.begin(edited, child);
        if self.is_announced() { self.heading(Tone::Accent, is_full, width) } else { Vec::new() }
    }

    pub fn finish(
        self,
        outcome: Outcome,
        output: &str,
        by: Option<&DecidedBy>,
        is_full: bool,
        width: usize,
    ) -> Vec<Line> {
        let is_ok = outcome == Outcome::Ok;
        // The request's outcome says it all, and so does the checklist.
        if !self.has_started && self.was_asked && outcome != Outcome::Error
            || is_ok && matches!(self.checked, Some(Tool::Todo(_)))
        {
            return Vec::new();
        }
        let tone = if is_ok { Tone::Good } else { Tone::Bad };
        let mut lines = match &self.child {
            // Several run side by side, so each result says whose it is.
            Some(child) => {
                Line::plain(format!("Subagent {} ended", child.short())).hanging(&Line::of(tone, "● "), width)
            }
            None if self.is_announced() => Vec::new(),
            None => self.heading(tone, is_full, width),
        };
        if is_ok && !self.was_asked {
            lines.extend(block::head(self.change(width), if is_full { usize::MAX } else { DIFF_LINES }));
        }
        if is_full && !output.is_empty() {
            lines.extend(block::quoted(output, Tone::Dim, width));
        } else if self.is_command() {
            lines.extend(block::tail(output, OUTPUT_LINES, width));
        } else if (!is_ok || self.is_announced()) && !output.is_empty() {
            lines.extend(block::head(block::quoted(output, Tone::Dim, width), OUTPUT_LINES));
        }
        lines.extend(verdict(outcome, by, width));
        lines
    }

    /// The first line of a subagent's goal.
    pub fn goal(&self) -> Option<String> {
        if let Some(Tool::Subagent(goal)) = &self.checked { Some(first_line(goal, SUMMARY_CHARS)) } else { None }
    }

    /// Whether the end of its output says the most.
    pub fn is_command(&self) -> bool {
        self.tool == "shell" && self.has_started || self.tool == "shell_output"
    }

    /// Whether its output, if all went well, only says so.
    pub fn is_silent(&self) -> bool {
        matches!(self.checked, Some(Tool::Action(Action::EditFile(_) | Action::WriteFile(_) | Action::ApplyPatch(_))))
    }

    /// Whether it appears as a request or as the checklist.
    pub fn is_shown_otherwise(&self) -> bool {
        matches!(self.checked, Some(Tool::AskUser(_) | Tool::ProposePlan(_) | Tool::Todo(_)))
    }

    pub fn is_announced(&self) -> bool {
        self.has_started
            && matches!(self.checked, Some(Tool::Action(Action::Shell(_) | Action::Mcp(_)) | Tool::Subagent(_)))
    }

    pub fn heading(&self, tone: Tone, is_full: bool, width: usize) -> Vec<Line> {
        let summary = match (&self.child, self.goal()) {
            (Some(child), Some(goal)) => format!("Subagent {}: {goal}", child.short()),
            _ => summary(&self.tool, &self.input),
        };
        let (aside, whole) = match &self.checked {
            Some(Tool::Action(Action::Shell(shell))) => (String::new(), shell.command.clone()),
            Some(Tool::Subagent(goal)) => (String::new(), goal.clone()),
            Some(Tool::Action(Action::Mcp(call))) => {
                let arguments = call.arguments.to_string();
                (format!(" {}", first_line(&arguments, SUMMARY_CHARS)), arguments)
            }
            _ => Default::default(),
        };
        let is_cut = !format!("{summary}{aside}").ends_with(&whole);
        let mut lines = Line::plain(summary).and(Tone::Dim, aside).hanging(&Line::of(tone, "● "), width);
        if is_full && is_cut {
            lines.extend(block::quoted(&whole, Tone::Plain, width));
        }
        lines
    }

    /// What a file tool changed, as far as its input tells.
    pub fn change(&self, width: usize) -> Vec<Line> {
        let (old, new) = match &self.checked {
            Some(Tool::Action(Action::EditFile(edit))) => (edit.old_string.as_str(), &edit.new_string),
            Some(Tool::Action(Action::WriteFile(write))) if !write.content.is_empty() => ("", &write.content),
            Some(Tool::Action(Action::ApplyPatch(patch))) => {
                let lines =
                    patch.input.trim().lines().filter(|line| !matches!(*line, "*** Begin Patch" | "*** End Patch"));
                return block::patch(&lines.collect::<Vec<_>>().join("\n"), width);
            }
            _ => return Vec::new(),
        };
        let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        let diff = similar::TextDiff::configure().timeout(DIFF_TIME).diff_slices(&old, &new);
        let changes = diff.iter_all_changes().map(|change| format!("{}{}\n", change.tag(), change.value()));
        block::patch(&changes.collect::<String>(), width)
    }
}

/// One line that names a call.
pub fn summary(tool: &str, input: &Value) -> String {
    match Tool::parse(tool, input) {
        Ok(tool) => tool.summary(),
        // An outside agent names its own calls.
        Err(_) => {
            first_line(&input["title"].as_str().map_or_else(|| format!("{tool} {input}"), str::to_owned), SUMMARY_CHARS)
        }
    }
}

/// Nothing for a call that went well.
pub fn verdict(outcome: Outcome, by: Option<&DecidedBy>, width: usize) -> Vec<Line> {
    let text = match (outcome, by) {
        (Outcome::Ok, _) => return Vec::new(),
        (Outcome::Error, _) => "Failed".to_owned(),
        (Outcome::Denied, Some(by)) if by.kind != DeciderKind::System => format!("Refused by {}", words::decider(by)),
        (Outcome::Denied, _) => "Refused".to_owned(),
        (Outcome::Cancelled, _) => "Cancelled before it started".to_owned(),
        (Outcome::Interrupted, _) => "Interrupted".to_owned(),
        (Outcome::Unknown, _) => "Outcome unknown: it may or may not have run, and is not repeated".to_owned(),
    };
    Line::of(Tone::Bad, text).hanging(&Line::of(Tone::Dim, "  └ "), width)
}
