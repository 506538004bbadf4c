//! Finds the work that exists only in a workspace. Whatever cannot be shown to exist elsewhere counts as unsaved.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use rustix::fs::OFlags;
use sayso_core::id::SessionId;
use sayso_core::workspace::WorkspaceKind;

use super::confined::{Confined, garbled};
use super::record::{self, History, Record};
use super::{Result, on_thread, some_of};
use crate::files::open_file;
use crate::service::Shared;
use crate::snapshot;

/// The most files for which a merge is tried, to see whether they have been applied.
const MERGED_AT_MOST: usize = 100;
/// Marks a name that is not UTF-8, which would seem to be absent everywhere.
const LOST_BYTES: char = char::REPLACEMENT_CHARACTER;

/// What git says.
struct Survey {
    /// Commits that only the head holds, and the paths that it changes.
    ahead: u64,
    committed: Vec<String>,
    /// Commits that only the workspace's other branches or its stash hold.
    aside: u64,
    uncommitted: Vec<String>,
}

pub async fn ask(shared: &Arc<Shared>, session_id: &SessionId) -> Result<Option<String>> {
    let folder = record::folder(&shared.state, session_id)?;
    Ok(match Record::load(&shared.state, session_id) {
        Ok(Some(record)) => describe(shared, &record).await,
        Ok(None) | Err(_) if is_empty(&folder) => None,
        Ok(None) | Err(_) => Some("files of which the executor has lost its record".to_owned()),
    })
}

async fn describe(shared: &Arc<Shared>, record: &Record) -> Option<String> {
    if !record.is_ready || !record.workspace().kind.is_kept() || !record.top().exists() {
        return None;
    }
    let found = match &record.history {
        Some(history) => in_repository(shared, record, history).await,
        None => in_folder(shared, record).await,
    };
    match found {
        Ok(parts) => (!parts.is_empty()).then(|| parts.join("; ")),
        Err(problem) => Some(format!("work that cannot be checked, since {}", problem.message)),
    }
}

async fn in_folder(shared: &Arc<Shared>, record: &Record) -> Result<Vec<String>> {
    if is_empty(record.top()) {
        return Ok(Vec::new());
    }
    let files = on_thread(shared, record, |shared, record| {
        let mut paths = since_start(shared, record)?;
        paths.extend(record.inherited.iter().cloned());
        Ok(paths.into_iter().filter(|path| !is_in_a_source(record, path)).collect::<Vec<_>>())
    });
    let files = files.await?;
    let changes = (!files.is_empty()).then(|| format!("changes to {}", some_of(&files)));
    // No archive holds them, and git keeps this log from the first commit on.
    let commits =
        record.top().join(".git/logs/HEAD").exists().then(|| "a repository with commits of its own".to_owned());
    Ok(changes.into_iter().chain(commits).collect())
}

async fn in_repository(shared: &Arc<Shared>, record: &Record, history: &History) -> Result<Vec<String>> {
    let Survey { ahead, committed, aside, mut uncommitted } = survey(shared, record, history).await?;
    let touched: BTreeSet<String> = committed.iter().chain(&uncommitted).cloned().collect();
    let mut unsaved = on_thread(shared, record, |shared, record| Ok(only_here(shared, record, touched))).await?;
    for path in merged(shared, record, history, &unsaved).await.split('\0') {
        unsaved.remove(path);
    }
    uncommitted.retain(|path| unsaved.contains(path));
    let is_head_saved = !committed.is_empty() && !committed.iter().any(|path| unsaved.contains(path));
    let changes = (!uncommitted.is_empty()).then(|| format!("uncommitted changes to {}", some_of(&uncommitted)));
    let commits = match aside + if is_head_saved { 0 } else { ahead } {
        0 => None,
        1 => Some("1 commit that exists nowhere else".to_owned()),
        many => Some(format!("{many} commits that exist nowhere else")),
    };
    Ok(changes.into_iter().chain(commits).collect())
}

/// Leaves out what the set-up made, what has been downloaded, and what a source has too.
fn only_here(shared: &Shared, record: &Record, mut paths: BTreeSet<String>) -> BTreeSet<String> {
    let changed = (!paths.is_empty()).then(|| since_start(shared, record).ok()).flatten();
    let inherited: BTreeSet<_> = record.inherited.iter().collect();
    paths.retain(|path| {
        let is_noted = Path::new(path).starts_with(record.subfolder())
            && !record.top().join(path).is_dir()
            && !path.contains(LOST_BYTES);
        let is_as_noted = is_noted && changed.as_ref().is_some_and(|changed| !changed.contains(path));
        (!is_as_noted || inherited.contains(path)) && !is_in_a_source(record, path)
    });
    paths
}

/// The files whose changes the person's checkout has among changes of its own, each ended by a NUL.
async fn merged(shared: &Shared, record: &Record, history: &History, paths: &BTreeSet<String>) -> String {
    let (Some(source), Some(base)) = (record.sources.first(), &history.base) else { return String::new() };
    if !(1..=MERGED_AT_MOST).contains(&paths.len()) {
        return String::new();
    }
    let (source, paths) = (source.to_string_lossy().into_owned(), Vec::from_iter(paths.iter().cloned()).join("\n"));
    let mut git = Confined::new(shared, record).with("SOURCE", &source).with("BASE", base).with("PATHS", &paths);
    git.place.sandbox.readable.push(source);
    git.run("merged", "comparing").await.unwrap_or_default()
}

/// What a new fork holds that is work, although its own checkpoints start with it.
pub async fn inherited(shared: &Arc<Shared>, fork: &Record, parent: &Record) -> Result<Vec<String>> {
    if let Some(history) = &fork.history {
        let survey = survey(shared, fork, history).await?;
        return Ok([survey.committed, survey.uncommitted].concat());
    }
    if !parent.workspace().kind.is_kept() {
        return Ok(Vec::new());
    }
    let changed = on_thread(shared, parent, since_start).await?;
    Ok(changed.into_iter().chain(parent.inherited.iter().cloned()).collect())
}

async fn survey(shared: &Shared, record: &Record, history: &History) -> Result<Survey> {
    let workspace = record.workspace();
    let saved: Vec<&str> = history.base.iter().chain(&history.published).map(String::as_str).collect();
    let git = Confined::new(shared, record)
        .with("KIND", if workspace.kind == WorkspaceKind::Clone { "clone" } else { "worktree" })
        .with("BRANCH", workspace.branch.as_deref().unwrap_or_default())
        .with("BASE", history.base.as_deref().unwrap_or_default())
        .with("SAVED", &saved.join(" "));
    let printed = git.run("survey", "`git status`").await?;
    let read = || {
        let (lists, status) = printed.split_once("\0\0")?;
        let mut fields = lists.split('\0');
        let (ahead, aside) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        let committed = fields.map(str::to_owned).collect();
        Some(Survey { ahead, committed, aside, uncommitted: uncommitted(status, record).collect() })
    };
    read().ok_or_else(|| garbled(&printed))
}

/// The paths in git's status, less those that were copied in.
pub fn uncommitted(status: &str, record: &Record) -> impl Iterator<Item = String> {
    let paths = status.split('\0').filter_map(|entry| entry.get(3..));
    paths.filter(|path| !record.copied.iter().any(|copied| Path::new(path).starts_with(copied))).map(str::to_owned)
}

/// The paths that differ both from the session's start and from what has been downloaded.
fn since_start(shared: &Shared, record: &Record) -> Result<BTreeSet<String>> {
    let paths = snapshot::unsaved(shared, &record.place, &record.session_id)?;
    Ok(paths.iter().map(|path| record.subfolder().join(path).to_string_lossy().into_owned()).collect())
}

fn is_in_a_source(record: &Record, path: &str) -> bool {
    let is_same = |source: &Path| is_same(&record.top().join(path), &source.join(path)).unwrap_or(false);
    !path.contains(LOST_BYTES) && record.sources.iter().any(|source| source.is_dir() && is_same(source))
}

fn is_same(ours: &Path, theirs: &Path) -> io::Result<bool> {
    let shape = |path: &Path| path.symlink_metadata().ok().map(|it| (it.file_type(), it.len(), it.mode() & 0o100));
    match (shape(ours), shape(theirs)) {
        (None, None) => Ok(true),
        (Some(one), Some(other)) if one == other && one.0.is_symlink() => {
            Ok(fs::read_link(ours)? == fs::read_link(theirs)?)
        }
        (Some(one), Some(other)) if one == other && one.0.is_file() => has_same_bytes(ours, theirs),
        _ => Ok(false),
    }
}

fn has_same_bytes(ours: &Path, theirs: &Path) -> io::Result<bool> {
    let open = |path| open_file(path, OFlags::RDONLY).map(BufReader::new);
    let (mut ours, mut theirs) = (open(ours)?, open(theirs)?);
    loop {
        let (one, other) = (ours.fill_buf()?, theirs.fill_buf()?);
        let length = one.len().min(other.len());
        if length == 0 || one[..length] != other[..length] {
            return Ok(one == other);
        }
        ours.consume(length);
        theirs.consume(length);
    }
}

fn is_empty(folder: &Path) -> bool {
    fs::read_dir(folder).map_or_else(|_| !folder.exists(), |mut entries| entries.next().is_none())
}
