//! Follows an agent's calls. No status says whether a call will be asked about, so one counts as the agent's own
//! decision only once it prints or ends with no request.

use std::time::Duration;

use sayso_core::id::ToolCallId;
use sayso_core::outside::{Call, FOREIGN_PREFIX, Frame};
use sayso_core::tool::{Outcome, ToolResult};
use serde_json::Value;
use tokio::time::Instant;

use super::connection::Fault;
use super::report::{Report, is_final};
use super::run::Run;
use super::translate::{self, Setting};

/// A call that has been left alone for this long is shown, since it may be running.
const ANNOUNCE_AFTER: Duration = Duration::from_secs(2);
pub const MAX_OPEN: usize = 500;
const NOT_BEGUN: &str = "It did not run: the agent stopped before it began.";
const SUPERSEDED: &str = "The agent asked about this call with another input, which follows.";
const LASTING: &str = "It still ran when the agent ended its turn.";
const LOST: &str = "The outcome is unknown: the agent was stopped before it reported one. The call may have run in \
                    full, in part or not at all. Check what happened before you try again.";

pub struct OpenCall {
    /// The agent's id.
    pub key: String,
    pub report: Report,
    /// What the log has of it, while nobody has been asked.
    announced: Option<Call>,
    /// Our ids under which it runs: one for each request that was allowed, or one of its own.
    started: Vec<ToolCallId>,
    /// When to think of announcing it.
    due_at: Option<Instant>,
}

impl OpenCall {
    pub fn allow(&mut self, id: ToolCallId) {
        self.started.push(id);
    }
}

impl Run {
    pub fn take_report(&mut self, update: &Value) -> Result<(), Fault> {
        let Some(key) = update["toolCallId"].as_str() else { return Ok(()) };
        let is_open = self.calls.iter().any(|call| call.key == key);
        // Agents report on calls that are over, and models use an id again.
        let is_new = match self.agent.is_past_call(key) {
            true => update["sessionUpdate"] == "tool_call" && !is_final(&update["status"]),
            false => update["title"].is_string() || update["sessionUpdate"] == "tool_call",
        };
        if !is_open && !is_new {
            self.agent.note_past_call(key, update);
            return Ok(());
        }
        let index = self.track(key)?;
        let printed = self.calls[index].report.merge(update);
        self.calls[index].due_at = Some(Instant::now() + ANNOUNCE_AFTER);
        if is_final(&update["status"]) {
            self.finish(index);
        } else if let Some((offset, text)) = printed.filter(|_| !self.is_asked_about(key)) {
            let id = self.start_unasked(index);
            self.outlet.print(&id, offset, &text);
        }
        Ok(())
    }

    /// Gives the place of the call with this id of the agent's, which may be new.
    pub fn track(&mut self, key: &str) -> Result<usize, Fault> {
        if let Some(index) = self.calls.iter().position(|call| call.key == key) {
            return Ok(index);
        }
        if self.calls.len() >= MAX_OPEN {
            return Err(Fault::Broken(format!("it had more than {MAX_OPEN} calls open at once")));
        }
        let (key, report) = (key.to_owned(), Report::default());
        self.calls.push(OpenCall { key, report, announced: None, started: Vec::new(), due_at: None });
        Ok(self.calls.len() - 1)
    }

    /// The call in our terms.
    pub fn translate(&self, index: usize) -> (String, Value) {
        let terms = &self.agent.terms;
        let servers: Vec<&str> = terms.servers.iter().map(|server| server.name.as_str()).collect();
        let (workspace, last_written) = (&terms.place.workspace.path, self.agent.last_written.as_ref());
        translate::call(
            &self.calls[index].report,
            &Setting { preset: terms.spec.preset.as_deref(), workspace, servers: &servers, last_written },
        )
    }

    /// An agent may keep its list by a tool of its own, and report it as a plan too.
    pub fn take_todos(&mut self, entries: &Value) {
        let todos = translate::todos(entries);
        if self.todos.replace(todos.clone()).as_ref() != Some(&todos) {
            self.outlet.push(Frame::Todos(todos));
        }
    }

    fn only_lists_todos(&self, index: usize) -> bool {
        let call = &self.calls[index];
        let is_unlogged = call.announced.is_none() && call.started.is_empty() && !self.is_asked_about(&call.key);
        is_unlogged && call.report.input["todos"].is_array() && self.translate(index).0.starts_with(FOREIGN_PREFIX)
    }

    /// The id under which the agent asks: that of an approved call that is the very same, once, or else its own.
    pub fn name_request(&mut self, index: usize) -> Call {
        let (tool, input) = self.translate(index);
        let owed = self.owed.iter().position(|owed| owed.is_same_as(&tool, &input)).map(|owed| self.owed.remove(owed));
        let announced = self.calls[index].announced.take();
        let known = owed.or_else(|| announced.clone().filter(|call| call.is_same_as(&tool, &input)));
        let tool_call_id = known.map_or_else(|| self.outlet.fresh_id(), |call| call.tool_call_id);
        if let Some(old) = announced.filter(|old| old.tool_call_id != tool_call_id) {
            self.outlet.push(finished(old.tool_call_id, Outcome::Cancelled, SUPERSEDED));
        }
        Call { tool_call_id, tool, input }
    }

    /// The log needs no more of it. What it had been allowed before, it did not get to finish.
    pub fn drop_call(&mut self, key: &str) {
        for call in self.calls.extract_if(.., |call| call.key == key) {
            let announced = call.announced.map(|call| finished(call.tool_call_id, Outcome::Cancelled, NOT_BEGUN));
            let started = call.started.into_iter().map(|id| finished(id, Outcome::Interrupted, &call.report.output()));
            announced.into_iter().chain(started).for_each(|frame| self.outlet.push(frame));
        }
        self.agent.note_past_call(key, &Value::Null);
    }

    fn is_at_work(&self, call: &OpenCall) -> bool {
        !self.is_asked_about(&call.key) && (!call.started.is_empty() || call.report.seems_to_run())
    }

    pub fn is_working(&self) -> bool {
        self.calls.iter().any(|call| self.is_at_work(call))
    }

    pub fn next_announcement(&self) -> Option<Instant> {
        self.calls.iter().filter_map(|call| call.due_at).min()
    }

    /// One that has not begun may be half received, or queued behind a request.
    pub fn announce_slow_calls(&mut self) {
        let now = Instant::now();
        for index in 0..self.calls.len() {
            let is_due = self.calls[index].due_at.take_if(|at| *at <= now).is_some();
            let call = &self.calls[index];
            if is_due && call.started.is_empty() && !self.is_asked_about(&call.key) {
                let (tool, input) = self.translate(index);
                let is_whole = tool == "shell" && input["command"].is_string() && self.requests.is_empty();
                if (call.report.seems_to_run() || is_whole) && !translate::is_for_a_person(&tool) {
                    self.announce(index);
                }
            }
        }
    }

    fn announce(&mut self, index: usize) -> ToolCallId {
        if let Some(call) = &self.calls[index].announced {
            return call.tool_call_id.clone();
        }
        let ((tool, input), tool_call_id) = (self.translate(index), self.outlet.fresh_id());
        let call = self.calls[index].announced.insert(Call { tool_call_id, tool, input });
        self.outlet.push(Frame::Announced(call.clone()));
        call.tool_call_id.clone()
    }

    /// Gives the id under which it runs.
    fn start_unasked(&mut self, index: usize) -> ToolCallId {
        if let Some(id) = self.calls[index].started.last() {
            return id.clone();
        }
        let id = self.announce(index);
        self.outlet.push(Frame::Runs(id.clone()));
        (self.calls[index].announced, self.calls[index].started) = (None, vec![id.clone()]);
        id
    }

    fn finish(&mut self, index: usize) {
        let (key, mut result) = (self.calls[index].key.clone(), self.calls[index].report.result());
        let (has_failed, is_cancelled) = (result.outcome != Outcome::Ok, self.cancelled_at.is_some());
        if !has_failed && self.only_lists_todos(index) {
            self.take_todos(&self.calls[index].report.input["todos"].clone());
            return self.drop_call(&key);
        }
        if let ([diff], false) = (self.calls[index].report.diffs.as_slice(), has_failed) {
            self.agent.last_written = Some((diff.path.clone(), diff.new.clone()));
        }
        // If it failed while it waited for a reply, the agent gave up on it.
        if let Some(id) = self.take_request_about(&key) {
            let outcome = if has_failed { Outcome::Cancelled } else { Outcome::Ok };
            self.outlet.push(Frame::Finished { tool_call_id: id, result: ToolResult { outcome, ..result.clone() } });
        } else if has_failed
            && is_cancelled
            && self.calls[index].started.is_empty()
            && !self.calls[index].report.has_begun
        {
            return self.drop_call(&key);
        } else {
            self.start_unasked(index);
        }
        if has_failed && is_cancelled {
            result.outcome = Outcome::Interrupted;
        }
        if !has_failed && self.calls[index].report.is_background() {
            self.agent.note_lasting_call(key.clone());
        }
        for tool_call_id in self.calls.remove(index).started {
            self.outlet.push(Frame::Finished { tool_call_id, result: result.clone() });
        }
        self.agent.note_past_call(&key, &Value::Null);
    }

    /// At the end of the run: the results of the calls that are still open. One that waits for a reply stays open.
    pub fn close_calls(&mut self, has_replied: bool) -> Vec<Frame> {
        let may_run_unseen = !has_replied && self.requests.is_empty();
        let mut frames = Vec::new();
        while let Some(index) = self.calls.len().checked_sub(1) {
            let call = &self.calls[index];
            if self.is_at_work(call) || may_run_unseen && call.announced.is_some() {
                self.start_unasked(index);
            }
            let call = self.calls.remove(index);
            let (outcome, output) = match (has_replied, self.cancelled_at) {
                (true, None) => (Outcome::Ok, format!("{LASTING}\n{}", call.report.output())),
                (true, Some(_)) => (Outcome::Interrupted, call.report.output()),
                (false, _) => (Outcome::Unknown, LOST.to_owned()),
            };
            self.agent.note_past_call(&call.key, &Value::Null);
            if outcome == Outcome::Ok && !call.started.is_empty() {
                self.agent.note_lasting_call(call.key);
            }
            frames.extend(call.announced.map(|call| finished(call.tool_call_id, Outcome::Cancelled, NOT_BEGUN)));
            frames.extend(call.started.into_iter().map(|id| finished(id, outcome, output.trim_end())));
        }
        frames.reverse();
        frames
    }
}

pub fn finished(tool_call_id: ToolCallId, outcome: Outcome, output: &str) -> Frame {
    Frame::Finished { tool_call_id, result: ToolResult::new(outcome, output) }
}
