//! Runs the file tools, each on a thread of its own. Whatever was judged is checked again first.
//! A tool's failure is a sentence for the model.

pub mod apply_patch;
mod change;
pub mod diff;
mod edit_file;
mod glob;
mod grep;
mod listing;
mod read_file;
#[cfg(test)]
pub mod scratch;
mod walk;
mod write_file;

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::fs::OFlags;
use sayso_core::protocol::Start;
use sayso_core::tool::{Action, MODEL_OUTPUT_BYTES, Outcome, ToolResult};
use sayso_core::workspace::Isolation;
use tokio::task::JoinError;

pub use self::change::Change;
use crate::files::{Reach, Resolved, StateFolders, open_file};
use crate::workspace;

/// The room for a result's lines. With the notes that follow them, the model still gets it whole.
const PAGE_BYTES: usize = MODEL_OUTPUT_BYTES - 1024;
const READ_TIME_LIMIT: Duration = Duration::from_secs(300);
const BOM: &str = "\u{feff}";

/// A call whose path has been checked.
struct Call<'a> {
    reach: Reach<'a>,
    real: PathBuf,
    start: &'a Start,
    stop: &'a AtomicBool,
}

impl Call<'_> {
    /// Once true, nobody waits for the result.
    fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}

pub async fn run(state: StateFolders, start: Start, cancel: impl Future<Output = ()>) -> ToolResult {
    let is_read = start.action.is_read();
    let stop = Arc::new(AtomicBool::new(false));
    let stopped = Arc::clone(&stop);
    let thread = tokio::task::spawn_blocking(move || run_here(&state, &start, &stopped));
    let result = tokio::select! {
        result = thread => result.unwrap_or_else(|panic| crashed(&panic)),
        // A write is brief and is let finish, so that its result is the truth.
        () = cancel, if is_read => ToolResult::new(Outcome::Interrupted, "The call was stopped before it finished."),
        () = tokio::time::sleep(READ_TIME_LIMIT), if is_read => {
            let seconds = READ_TIME_LIMIT.as_secs();
            ToolResult::new(Outcome::Error, format!("Gave up after {seconds} seconds. Try a narrower `path`."))
        }
    };
    stop.store(true, Ordering::Relaxed);
    result
}

pub fn crashed(panic: &JoinError) -> ToolResult {
    ToolResult::new(Outcome::Error, format!("The tool failed through a fault in Sayso, perhaps partway: {panic}"))
}

fn run_here(state: &StateFolders, start: &Start, stop: &AtomicBool) -> ToolResult {
    let run = || {
        let reach = Reach::new(state, &start.place);
        if let Action::ApplyPatch(input) = &start.action {
            return apply_patch::run(&reach, start, input);
        }
        let given = start.action.path().unwrap_or_default();
        let resolved = reach.resolve(given);
        check_reachable(&reach, given, &resolved)?;
        if start.target.as_ref().is_some_and(|judged| judged.real_path != resolved.real.to_string_lossy()) {
            return Err(format!("{given} leads somewhere else than when this call was allowed, so nothing was done."));
        }
        let call = Call { reach, real: resolved.real, start, stop };
        match &start.action {
            Action::ReadFile(input) => read_file::run(&call, input),
            Action::WriteFile(input) => Change::Write(input).run(&call),
            Action::EditFile(input) => Change::Edit(input).run(&call),
            Action::Glob(input) => glob::run(&call, input),
            Action::Grep(input) => grep::run(&call, input),
            _ => Err("This executor cannot carry out that tool.".to_owned()),
        }
    };
    run().unwrap_or_else(|problem| ToolResult::new(Outcome::Error, problem))
}

pub fn check_reachable(reach: &Reach<'_>, given: &str, resolved: &Resolved) -> Result<(), String> {
    workspace::check_present(&reach.place.workspace)?;
    if reach.hides(&resolved.real) {
        return Err(out_of_reach(given));
    }
    if reach.place.isolation == Isolation::Container && !resolved.real.starts_with(&reach.place.workspace.path) {
        return Err(format!("{given} is outside the workspace. In a container, only commands can go there."));
    }
    if resolved.loops {
        return Err(format!("{given} leads into a loop of symbolic links."));
    }
    Ok(())
}

fn out_of_reach(name: &str) -> String {
    format!("{name} is out of every tool's reach: it holds Sayso's own state, credentials or a process's insides.")
}

/// Opens a regular file. The kind is checked before as well as after, since merely opening a device can act on it.
fn open_regular(reach: &Reach<'_>, real: &Path, access: OFlags) -> io::Result<File> {
    check_regular(reach, &real.symlink_metadata()?)?;
    open_listed(reach, real, access)
}

/// The same, for what its folder's listing has just shown to be a regular file.
fn open_listed(reach: &Reach<'_>, real: &Path, access: OFlags) -> io::Result<File> {
    let file = open_file(real, access)?;
    check_regular(reach, &file.metadata()?)?;
    Ok(file)
}

fn check_regular(reach: &Reach<'_>, metadata: &Metadata) -> io::Result<()> {
    let kind = metadata.file_type();
    Err(io::Error::other(match () {
        () if reach.hides_file(metadata) => out_of_reach("it"),
        () if kind.is_file() => return Ok(()),
        () if kind.is_dir() => "it is a folder".to_owned(),
        () if kind.is_fifo() => "it is a named pipe (FIFO), not a regular file".to_owned(),
        () if kind.is_socket() => "it is a socket, not a regular file".to_owned(),
        () => "it is a device or a stream, not a regular file".to_owned(),
    }))
}

fn cannot(verb: &str, name: &str, cause: &io::Error) -> String {
    match cause.kind() {
        ErrorKind::NotFound => format!("{name} does not exist."),
        ErrorKind::NotADirectory => format!("Cannot {verb} {name}: a part of its path is not a folder."),
        _ => format!("Cannot {verb} {name}: {}.", cause.to_string().trim_end_matches('.')),
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
