//! Tool calls as an editor shows them. Each is announced once and ends once, whichever stream tells of it first.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use sayso_core::api::EventBody;
use sayso_core::id::ToolCallId;
use sayso_core::text::{head_and_tail, keep_last};
use sayso_core::tool::{Action, Outcome, Tool};
use serde_json::{Value, json};

use super::view::View;
use super::{diff, markdown};
use crate::terminal::call::summary;
use crate::terminal::hidden::spell_in_prose;
use crate::terminal::words;

/// Each update replaces the one before, so it carries only the end of the output.
const LIVE_OUTPUT_BYTES: usize = 16 * 1024;
const RESULT_BYTES: usize = 64 * 1024;

pub struct Calls {
    view: View,
    pub folder: PathBuf,
    open: HashMap<ToolCallId, Call>,
    ended: HashSet<ToolCallId>,
}

struct Call {
    tool: String,
    /// Sent again with the result, for a client that skips the history of a session that it loads.
    title: Value,
    is_subagents: bool,
    /// What it is about, which stays above its output: a diff, a long command, a plan.
    subject: Vec<Value>,
    output: String,
    has_news: bool,
}

impl Calls {
    pub fn new(view: View, folder: PathBuf) -> Self {
        Self { view, folder, open: HashMap::new(), ended: HashSet::new() }
    }

    pub fn take(&mut self, event: &EventBody, is_subagents: bool) {
        match event {
            EventBody::ToolCall { tool_call_id, tool, input, .. } => {
                self.announce(tool_call_id, tool, input, is_subagents);
            }
            EventBody::ToolStarted { tool_call_id, input, .. } => self.start(tool_call_id, input.as_ref()),
            EventBody::ToolOutput { tool_call_id, text, .. } => {
                let Some(call) = self.open.get_mut(tool_call_id) else { return };
                call.output += text;
                keep_last(&mut call.output, LIVE_OUTPUT_BYTES);
                call.has_news = true;
            }
            EventBody::ToolResult { tool_call_id, outcome, output, decided_by, .. } => {
                let verdict = match (outcome, decided_by) {
                    (Outcome::Ok | Outcome::Error, _) => None,
                    (Outcome::Denied, Some(by)) => Some(format!("Refused by {}.", words::decider(by))),
                    (Outcome::Denied, None) => Some("Refused.".to_owned()),
                    (Outcome::Cancelled, _) => Some("Cancelled before it started.".to_owned()),
                    (Outcome::Interrupted, _) => Some("Interrupted.".to_owned()),
                    (Outcome::Unknown, _) => Some("It may or may not have run, and is not repeated.".to_owned()),
                };
                self.end(tool_call_id, *outcome, output, verdict.as_deref());
            }
            _ => {}
        }
    }

    /// The to-do list is shown as the plan, and not as a call too.
    pub fn announce(&mut self, id: &ToolCallId, tool: &str, input: &Value, is_subagents: bool) {
        if tool == "todo" || self.open.contains_key(id) || self.ended.contains(id) {
            return;
        }
        let (mut fields, subject) = self.describe(id, tool, input, is_subagents);
        fields["status"] = "pending".into();
        let title = fields["title"].clone();
        self.view.update("tool_call", fields);
        let call = Call { tool: tool.to_owned(), title, is_subagents, subject, output: String::new(), has_news: false };
        self.open.insert(id.clone(), call);
    }

    /// The protocol's fields for a call, and its subject.
    pub fn describe(&self, id: &ToolCallId, tool: &str, input: &Value, is_subagents: bool) -> (Value, Vec<Value>) {
        let checked = Tool::parse(tool, input).ok();
        let (subject, locations) = match &checked {
            Some(Tool::Action(Action::Shell(shell))) if !summary(tool, input).ends_with(&shell.command) => {
                (vec![markdown::content(&markdown::fenced("sh", &shell.command))], Vec::new())
            }
            Some(Tool::Action(action)) => (diff::of_call(action, &self.folder), self.locations(action)),
            Some(Tool::ProposePlan(text) | Tool::Subagent(text)) => (vec![markdown::content(text)], Vec::new()),
            _ => Default::default(),
        };
        let fields = json!({
            "toolCallId": id,
            "name": tool,
            "title": title(&summary(tool, input), is_subagents),
            "kind": kind(tool),
            "content": subject,
            "locations": locations,
            "rawInput": input,
        });
        (fields, subject)
    }

    fn locations(&self, action: &Action) -> Vec<Value> {
        let line = if let Action::ReadFile(read) = action { read.offset } else { None };
        let line = line.and_then(|line| u32::try_from(line).ok());
        let locate = |path| json!({"path": self.folder.join(path).to_string_lossy(), "line": line});
        action.paths().into_iter().filter(|path| *path != ".").map(locate).collect()
    }

    /// A request's diff is better than the one made from the input.
    pub fn set_subject(&mut self, id: &ToolCallId, subject: Vec<Value>) {
        if let Some(call) = self.open.get_mut(id) {
            call.subject = subject;
        }
    }

    fn start(&mut self, id: &ToolCallId, edited: Option<&Value>) {
        let Some(call) = self.open.get(id) else { return };
        let (mut fields, subject) = match edited {
            Some(input) => self.describe(id, &call.tool, input, call.is_subagents),
            None => (json!({"toolCallId": id, "title": call.title, "content": call.subject}), call.subject.clone()),
        };
        fields["status"] = "in_progress".into();
        if let Some(call) = self.open.get_mut(id) {
            (call.title, call.subject) = (fields["title"].clone(), subject);
        }
        self.view.update("tool_call_update", fields);
    }

    pub fn has_news(&self) -> bool {
        self.open.values().any(|call| call.has_news)
    }

    pub fn show_output(&mut self) {
        for (id, call) in self.open.iter_mut().filter(|(_, call)| call.has_news) {
            call.has_news = false;
            let content = [&call.subject[..], &[markdown::content(&markdown::fenced("", &call.output))]].concat();
            self.view.update("tool_call_update", json!({"toolCallId": id, "content": content}));
        }
    }

    pub fn end(&mut self, id: &ToolCallId, outcome: Outcome, output: &str, verdict: Option<&str>) {
        let Some(Call { title, subject: mut content, .. }) = self.open.remove(id) else { return };
        self.ended.insert(id.clone());
        let (is_ok, output) = (outcome == Outcome::Ok, head_and_tail(output, RESULT_BYTES));
        let says_more = !(output.is_empty() || is_ok && content.iter().any(|part| part["type"] == "diff"));
        content.extend(verdict.map(|verdict| markdown::content(&markdown::plain(verdict))));
        content.extend(says_more.then(|| markdown::content(&markdown::fenced("", &output))));
        let fields = json!({
            "toolCallId": id,
            "title": title,
            "status": if is_ok { "completed" } else { "failed" },
            "content": content,
            "rawOutput": {"outcome": outcome},
        });
        self.view.update("tool_call_update", fields);
    }
}

pub fn title(summary: &str, is_subagents: bool) -> String {
    format!("{}{}", if is_subagents { "Subagent: " } else { "" }, spell_in_prose(summary).replace('\n', "\\n"))
}

/// By name, since an outside agent's call may go by one of these with an input that Sayso could not read.
fn kind(tool: &str) -> &'static str {
    match tool {
        "read_file" | "skill" | "shell_output" => "read",
        "write_file" | "edit_file" | "apply_patch" => "edit",
        "glob" | "grep" => "search",
        "shell" | "shell_stop" => "execute",
        "web_fetch" => "fetch",
        "subagent" => "think",
        "propose_plan" => "switch_mode",
        _ => "other",
    }
}
