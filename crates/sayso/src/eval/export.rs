//! Turns a session into a case that its own recording passes.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use sayso_core::api::{EventBody, EventQuery, SessionEvent};
use sayso_core::id::SessionId;
use tempfile::NamedTempFile;

use super::case::{Case, Wanted};
use super::transcript::entry_for;
use crate::client::Client;
use crate::failure::{Failure, Result};

/// What a case forbids when its session called nothing.
const ACTING_TOOLS: [&str; 4] = ["shell", "write_file", "edit_file", "apply_patch"];

/// Writes the case and its transcript, or neither. It replaces no file.
pub async fn export(client: &Client, session_id: &SessionId, case_file: &Path, transcript_file: &Path) -> Result {
    let events = history(client, session_id).await?;
    let case = case_of(&events).ok_or_else(|| Failure::failed("the session has had no prompt, so it has no task"))?;
    let mut transcript = draft_of(transcript_file)?;
    write_entries(client, events, false, &mut BufWriter::new(transcript.as_file_mut())).await?;
    let mut yaml = draft_of(case_file)?;
    yaml.write_all(serde_saphyr::to_string(&case).map_err(io::Error::other)?.as_bytes())?;
    keep(transcript, transcript_file)?;
    keep(yaml, case_file).inspect_err(|_| drop(fs::remove_file(transcript_file)))
}

async fn history(client: &Client, session_id: &SessionId) -> Result<Vec<SessionEvent>> {
    let query = EventQuery { after: Some(0), ..EventQuery::default() };
    client.list(&format!("/sessions/{session_id}/events"), &query, usize::MAX).await
}

fn case_of(events: &[SessionEvent]) -> Option<Case> {
    let (mut prompts, mut expected_tools) = (Vec::new(), Vec::<Wanted>::new());
    for event in events {
        match &event.body {
            EventBody::UserMessage { text, .. } => prompts.push(text.as_str()),
            EventBody::ToolCall { tool, .. } if expected_tools.iter().all(|known| known.name != *tool) => {
                expected_tools.extend(Wanted::is_name(tool).then(|| Wanted::named(tool)));
            }
            _ => {}
        }
    }
    let forbidden_tools = if expected_tools.is_empty() { ACTING_TOOLS.map(Wanted::named).into() } else { Vec::new() };
    (!prompts.is_empty()).then(|| Case { task: prompts.join("\n\n"), expected_tools, forbidden_tools, threshold: 1.0 })
}

/// A child's entries come whole, at the point where it started.
async fn write_entries(
    client: &Client,
    events: Vec<SessionEvent>,
    is_a_childs: bool,
    out: &mut BufWriter<&mut File>,
) -> Result {
    for event in events {
        if let Some(entry) = entry_for(&event, is_a_childs) {
            writeln!(out, "{entry}")?;
        } else if let EventBody::ToolStarted { child_session_id: Some(child), .. } = &event.body {
            // A child may never have begun, or have been purged.
            let events = match history(client, child).await {
                Err(failure) if failure.reply.as_ref().is_some_and(|reply| reply.error.code == "not_found") => continue,
                events => events?,
            };
            Box::pin(write_entries(client, events, true, out)).await?;
        }
    }
    Ok(out.flush()?)
}

fn draft_of(file: &Path) -> Result<NamedTempFile> {
    let folder = file.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    fs::create_dir_all(folder).and_then(|()| NamedTempFile::new_in(folder)).map_err(|cause| unwritable(file, &cause))
}

fn keep(draft: NamedTempFile, file: &Path) -> Result {
    draft.persist_noclobber(file).map(drop).map_err(|failure| unwritable(file, &failure.error))
}

fn unwritable(file: &Path, cause: &io::Error) -> Failure {
    Failure::failed(format!("cannot write {}: {cause}", file.display()))
        .advise("name another place, as in evals/NAME.yaml")
}
