//! Decides what to do with each changed file, and then does it. A file that the person has edited is never replaced,
//! unless by a merge that holds the edit.

use std::collections::{BTreeMap, BTreeSet};

use sayso_core::api::{FileKind, FileVersion};
use sayso_server::home::Home;
use serde::Serialize;

use super::changes::Change;
use super::folder::{Folder, Found, Relative};
use crate::failure::{Exit, Failure, Result};
use crate::terminal::line::{Line, Tone};

#[derive(Default)]
pub struct Plan {
    pub steps: BTreeMap<Relative, Step>,
    pub conflicts: BTreeMap<Relative, Conflict>,
}

pub struct Step {
    /// What was there when this was decided.
    pub seen: Found,
    pub act: Act,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Act {
    /// The session's version, which is staged under the same path.
    Take(FileVersion),
    /// The result of a merge, staged likewise.
    Merge {
        mode: u32,
    },
    SetMode(u32),
    Delete,
}

pub struct Conflict {
    pub change: Change,
    pub seen: Found,
    pub reason: String,
}

/// A line of what a command reports.
#[derive(Serialize)]
pub struct Entry {
    pub path: Relative,
    pub action: &'static str,
    pub reason: Option<String>,
}

impl Plan {
    /// Whatever both sides changed is a conflict at first.
    pub fn make(changes: Vec<Change>, folder: &Folder, home: &Home) -> Result<Self> {
        check_places(&changes, folder, home)?;
        // Deletions come first, since they may make way for the rest.
        let (deleted, written): (Vec<_>, Vec<_>) = changes.into_iter().partition(|change| change.now.is_none());
        let mut plan = Self::default();
        for change in deleted.into_iter().chain(written) {
            let seen = folder.look(&change.path)?;
            let verdict = match &seen {
                Found::Version(local) => judge(&change, Some(local)),
                Found::Nothing => judge(&change, None),
                _ if change.now.is_none() => Ok(None),
                Found::Blocked(above) if plan.deletes(above) => judge(&change, None),
                Found::Blocked(above) => Err(format!("{above} is a symlink or a file here")),
                Found::Folder if folder.files_under(&change.path)?.iter().all(|file| plan.deletes(file)) => {
                    judge(&change, None)
                }
                Found::Folder => Err("it is a folder here".to_owned()),
                Found::Special => Err("it is neither a file nor a symlink here".to_owned()),
            };
            match verdict {
                Ok(None) => {}
                Ok(Some(act)) => drop(plan.steps.insert(change.path, Step { seen, act })),
                Err(reason) => drop(plan.conflicts.insert(change.path.clone(), Conflict { change, seen, reason })),
            }
        }
        Ok(plan)
    }

    fn deletes(&self, path: &Relative) -> bool {
        self.steps.get(path).is_some_and(|step| step.act == Act::Delete)
    }

    /// The session's versions that must be staged.
    pub fn wanted(&self) -> impl Iterator<Item = (&Relative, &FileVersion)> {
        self.steps
            .iter()
            .filter_map(|(path, step)| if let Act::Take(now) = &step.act { Some((path, now)) } else { None })
    }

    /// Stops before the first write if the folder has changed since the plan was made.
    pub fn carry_out(&self, folder: &Folder, staging: &Folder) -> Result {
        for (path, step) in &self.steps {
            if folder.look(path)? != step.seen {
                let cause = format!("{path} has just been changed here, so nothing was written");
                return Err(Failure::new(Exit::Failed, "conflict", cause).advise("run the command again"));
            }
        }
        // A moved file is written before its old path goes, so that a failure in between loses nothing.
        let mut steps: Vec<_> = self.steps.iter().collect();
        steps
            .sort_by_key(|(_, step)| (matches!(step.seen, Found::Folder | Found::Blocked(_)), step.act == Act::Delete));
        let done = steps.into_iter().try_for_each(|(path, step)| match step.act {
            Act::Take(FileVersion { kind, mode, .. }) => folder.write(path, kind, mode, staging.content(path)?),
            Act::Merge { mode } => folder.write(path, FileKind::File, mode, staging.content(path)?),
            Act::SetMode(mode) => folder.set_mode(path, mode),
            Act::Delete => folder.delete(path),
        });
        done.map_err(|failure| {
            failure.advise("some files may be done, and no edit of yours is lost; mend that and run the command again")
        })
    }

    pub fn entries(&self) -> Vec<Entry> {
        let steps = self.steps.iter().filter(|(path, _)| !self.conflicts.contains_key(path)).map(|(path, step)| {
            let action = match (&step.act, &step.seen) {
                (Act::Take(_), Found::Version(_)) => "modified",
                (Act::Take(_), _) => "added",
                (Act::Merge { .. }, _) => "merged",
                (Act::SetMode(_), _) => "mode",
                (Act::Delete, _) => "deleted",
            };
            Entry { path: path.clone(), action, reason: None }
        });
        let conflicts = self.conflicts.iter().map(|(path, conflict)| Entry {
            path: path.clone(),
            action: "conflict",
            reason: Some(conflict.reason.clone()),
        });
        steps.chain(conflicts).collect()
    }
}

impl Entry {
    pub fn lines(&self, width: usize) -> Vec<Line> {
        let tone = match self.action {
            "added" => Tone::Good,
            "deleted" | "conflict" => Tone::Bad,
            _ => Tone::Accent,
        };
        let reason = self.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        let label = Line::of(tone, format!("  {:<10}", self.action));
        Line::plain(self.path.to_string()).and(Tone::Dim, reason).hanging(&label, width)
    }
}

/// What to do with a path that holds `local`. The error says why nothing can be.
fn judge(change: &Change, local: Option<&FileVersion>) -> Result<Option<Act>, String> {
    let (start, base, now) = (change.start.as_ref(), change.base.as_ref(), change.now.as_ref());
    let is_unedited = is_same(local, start) || is_same(local, base);
    match (local, now) {
        (None, None) => Ok(None),
        (Some(local), Some(now)) if is_same(Some(local), Some(now)) || !is_unedited && is_same(base, Some(now)) => {
            let mode = merged_mode(base.or(start), local, now);
            Ok((mode != local.mode && local.kind == FileKind::File && now.kind == local.kind)
                .then_some(Act::SetMode(mode)))
        }
        (Some(_), None) if is_unedited => Ok(Some(Act::Delete)),
        (None, Some(now)) if is_unedited => Ok(Some(Act::Take(now.clone()))),
        (Some(local), Some(now)) if is_unedited => {
            let from = if is_same(Some(local), base) { base } else { start };
            Ok(Some(Act::Take(FileVersion { mode: merged_mode(from, local, now), ..now.clone() })))
        }
        _ if is_same(base, now) => Ok(None),
        (Some(_), None) => Err("you changed it, and the session deleted it".to_owned()),
        (None, Some(_)) => Err("it is not here, and the session changed it".to_owned()),
        (Some(_), Some(_)) if base.is_none() => Err("you and the session both made it".to_owned()),
        (Some(_), Some(_)) => Err("you and the session both changed it".to_owned()),
    }
}

fn is_same(left: Option<&FileVersion>, right: Option<&FileVersion>) -> bool {
    left.map(|version| (version.kind, &version.sha256)) == right.map(|version| (version.kind, &version.sha256))
}

/// Only the bits that the session changed are taken, since the two sides need not have the same umask.
pub fn merged_mode(base: Option<&FileVersion>, local: &FileVersion, now: &FileVersion) -> u32 {
    let changed = match base {
        _ if local.kind != now.kind => return now.mode,
        Some(base) => base.mode ^ now.mode,
        None => now.mode & 0o111,
    };
    local.mode & !changed | now.mode & changed
}

fn check_places(changes: &[Change], folder: &Folder, home: &Home) -> Result {
    let own: Vec<_> = [home.data(), home.config()].into_iter().filter_map(|path| path.canonicalize().ok()).collect();
    let own: Vec<_> = own.iter().filter_map(|path| path.strip_prefix(&folder.path).ok()).collect();
    let files: BTreeSet<_> = changes.iter().filter(|change| change.now.is_some()).map(|change| &change.path).collect();
    for Change { path, now, .. } in changes {
        let fault = match path.parents().find(|parent| now.is_some() && files.contains(parent)) {
            Some(parent) => format!("inside {parent}, which is no folder"),
            None if own.iter().any(|own| path.as_path().starts_with(own)) => "in Sayso's own state".to_owned(),
            None => continue,
        };
        let cause = format!("the server names the path `{path}`, {fault}");
        return Err(Failure::new(Exit::Failed, "unsafe_path", cause).advise("nothing was changed"));
    }
    Ok(())
}
