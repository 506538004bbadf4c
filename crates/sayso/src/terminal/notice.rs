//! What happens to a session besides words and calls: restores, summaries, warnings and the to-do list.

use sayso_core::api::{Attachment, EventBody, StopCause};
use sayso_core::tool::{Todo, TodoStatus};

use super::line::{Line, Tone};
use super::{block, words};

const PATHS_SHOWN: usize = 20;

/// `None` for an event of another kind.
pub fn of(body: &EventBody, is_full: bool, width: usize) -> Option<Vec<Line>> {
    let aside = |text: &str| marked(Tone::Dim, "· ", text, width);
    Some(match body {
        EventBody::TurnWaiting(waiting) => marked(Tone::Warn, "! ", &waiting.message, width),
        EventBody::Reset { .. } => {
            marked(Tone::Warn, "! ", "The database was restored from a backup made here.", width)
        }
        EventBody::Warning { message, .. } => marked(Tone::Warn, "! ", message, width),
        EventBody::Error { message, .. } => marked(Tone::Bad, "✗ ", message, width),
        EventBody::SessionClosed => marked(Tone::Dim, "■ ", "The session is closed.", width),
        EventBody::Forked { from, .. } => aside(&format!("Forked from session {}.", from.short())),
        EventBody::TodosChanged { todos } => checklist(todos, width),
        EventBody::AgentStopped { cause: StopCause::Unloaded } => {
            aside("The agent was unloaded; your answer starts it again.")
        }
        EventBody::ContextTrimmed => aside("Old tool output is no longer sent to the model. The log keeps it."),
        EventBody::Compacted { summary, .. } => {
            let mut lines = aside("The older messages were summarised for the model. The log keeps them.");
            lines.extend(is_full.then(|| block::quoted_prose(summary, width)).into_iter().flatten());
            lines
        }
        EventBody::CompactionFailed { message } => {
            marked(Tone::Warn, "! ", &format!("The older messages could not be summarised: {message}"), width)
        }
        EventBody::Checkpoint { checkpoint_id, label } => {
            let label = label.as_ref().map(|label| format!(": {label}")).unwrap_or_default();
            aside(&format!("Checkpoint {}{label}", checkpoint_id.short()))
        }
        EventBody::Restored { checkpoint_id, files, history, paths: changed, .. } => {
            let text =
                format!("Took {} back to checkpoint {}.", restored_parts(*files, *history), checkpoint_id.short());
            [marked(Tone::Warn, "↶ ", &text, width), paths(changed, width)].concat()
        }
        EventBody::RestoreFailed { message, .. } => marked(Tone::Warn, "! ", &format!("Not undone: {message}"), width),
        _ => return None,
    })
}

pub fn restored_parts(files: bool, history: bool) -> &'static str {
    match (files, history) {
        (true, true) => "the files and the conversation",
        (true, false) => "the files",
        (false, _) => "the conversation",
    }
}

pub fn paths(paths: &[String], width: usize) -> Vec<Line> {
    block::head(paths.iter().flat_map(|path| Line::plain(path).hanging(&Line::blank(2), width)).collect(), PATHS_SHOWN)
}

pub fn images(images: &[Attachment]) -> impl Iterator<Item = Line> {
    images.iter().map(|image| Line::of(Tone::Dim, format!("  [{}, {}]", image.media_type, words::size(image.bytes))))
}

pub fn marked(tone: Tone, mark: &str, text: &str, width: usize) -> Vec<Line> {
    let (mark, indent) = (Line::of(tone, mark), Line::blank(2));
    let lines = text.trim().lines().enumerate();
    lines
        .flat_map(|(index, line)| Line::of(tone, line).hanging(if index == 0 { &mark } else { &indent }, width))
        .collect()
}

fn checklist(todos: &[Todo], width: usize) -> Vec<Line> {
    let done = todos.iter().filter(|todo| todo.status == TodoStatus::Completed).count();
    let heading = Line::of(Tone::Accent, "● ").and(Tone::Plain, format!("To do: {done} of {} done", todos.len()));
    [heading].into_iter().chain(todos.iter().flat_map(|item| todo(item, width))).collect()
}

pub fn todo(todo: &Todo, width: usize) -> Vec<Line> {
    let (mark, tone) = match todo.status {
        TodoStatus::Completed => (Line::of(Tone::Good, "  [x] "), Tone::Dim),
        TodoStatus::InProgress => (Line::of(Tone::Accent, "  [>] "), Tone::Strong),
        TodoStatus::Pending => (Line::plain("  [ ] "), Tone::Plain),
    };
    Line::prose(tone, &todo.content).hanging(&mark, width)
}
