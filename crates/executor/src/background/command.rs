//! One background command: the end of its output, how much of that the model has seen, and how it ended.

use std::time::SystemTime;

use sayso_core::api::{BackgroundCommand, CommandStatus};
use sayso_core::protocol::CallRef;
use sayso_core::text::gap;
use sayso_core::time::Timestamp;
use sayso_core::tool::{Outcome, Shell, ToolResult};
use tokio::sync::{Notify, watch};

use crate::process::remark;

const KEPT_BYTES: usize = 256 * 1024;
const LISTED_BYTES: usize = 16 * 1024;

pub struct Command {
    pub call: CallRef,
    pub shell: Shell,
    started_at: Timestamp,
    progress: watch::Sender<Progress>,
    stop: Notify,
}

#[derive(Default)]
struct Progress {
    tail: String,
    /// Where `tail` ends in all of the output.
    printed: u64,
    seen: u64,
    /// The result holds only Sayso's closing remarks.
    ending: Option<(Timestamp, ToolResult)>,
}

impl Command {
    pub fn new(call: CallRef, shell: Shell) -> Self {
        Self { call, shell, started_at: SystemTime::now().into(), progress: Default::default(), stop: Notify::new() }
    }

    /// The model knows it by this.
    pub fn id(&self) -> &str {
        self.call.tool_call_id.short()
    }

    pub fn print(&self, text: &str) {
        // Nobody is woken: they wait for the end alone.
        self.progress.send_if_modified(|progress| {
            progress.tail.push_str(text);
            progress.printed += text.len() as u64;
            if progress.tail.len() > 2 * KEPT_BYTES {
                progress.tail = last(&progress.tail, KEPT_BYTES as u64).to_owned();
            }
            false
        });
    }

    pub fn end(&self, result: ToolResult) {
        self.progress.send_modify(|progress| progress.ending = Some((SystemTime::now().into(), result)));
    }

    pub fn is_running(&self) -> bool {
        self.progress.borrow().ending.is_none()
    }

    pub async fn ended(&self) {
        let _ = self.progress.subscribe().wait_for(|progress| progress.ending.is_some()).await;
    }

    pub fn ask_to_stop(&self) {
        self.stop.notify_one();
    }

    pub async fn asked_to_stop(&self) {
        self.stop.notified().await;
    }

    /// What the model has not seen yet, and how the command stands. The outcome is an error if the command failed.
    pub fn news(&self) -> ToolResult {
        let mut news = ToolResult::new(Outcome::Ok, "");
        self.progress.send_if_modified(|progress| {
            let unseen = progress.printed - std::mem::replace(&mut progress.seen, progress.printed);
            let text = last(&progress.tail, unseen.min(KEPT_BYTES as u64));
            let left_out = unseen - text.len() as u64;
            news.truncated = left_out > 0;
            news.output = if news.truncated { gap(left_out) + text } else { text.to_owned() };
            match progress.status() {
                CommandStatus::Running => remark(&mut news, &format!("running in the background, id {}", self.id())),
                CommandStatus::Succeeded => remark(&mut news, "exit code 0"),
                CommandStatus::Stopped => remark(&mut news, "stopped"),
                CommandStatus::Failed => {
                    news.outcome = Outcome::Error;
                    progress.add_cause(&mut news.output);
                }
            }
            false
        });
        news
    }

    pub fn describe(&self) -> BackgroundCommand {
        let progress = self.progress.borrow();
        let mut output = last(&progress.tail, LISTED_BYTES as u64).to_owned();
        progress.add_cause(&mut output);
        BackgroundCommand {
            tool_call_id: self.call.tool_call_id.clone(),
            session_id: self.call.session_id.clone(),
            command: self.shell.command.clone(),
            access: self.shell.access,
            status: progress.status(),
            started_at: self.started_at,
            ended_at: progress.ending.as_ref().map(|(at, _)| *at),
            output,
        }
    }
}

impl Progress {
    fn status(&self) -> CommandStatus {
        match self.ending.as_ref().map(|(_, result)| result.outcome) {
            None => CommandStatus::Running,
            Some(Outcome::Ok) => CommandStatus::Succeeded,
            Some(Outcome::Interrupted | Outcome::Cancelled) => CommandStatus::Stopped,
            Some(Outcome::Error | Outcome::Denied | Outcome::Unknown) => CommandStatus::Failed,
        }
    }

    fn add_cause(&self, output: &mut String) {
        let Some((_, result)) = self.ending.as_ref().filter(|_| self.status() == CommandStatus::Failed) else { return };
        if !output.is_empty() && !output.ends_with('\n') {
            output.push('\n');
        }
        output.push_str(&result.output);
    }
}

fn last(text: &str, bytes: u64) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes as usize))..]
}
