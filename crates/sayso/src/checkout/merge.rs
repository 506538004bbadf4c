//! Stages a session's files, and settles by a three-way merge the conflicts that are only between different lines.

use std::io::{self, Read};

use diffy::{ConflictStyle, IncompleteHunkStyle, MergeOptions};
use futures_util::{StreamExt, TryStreamExt, stream};
use sayso_core::api::{FileKind, FileQuery, FileVersion};
use sayso_core::id::{SessionId, SnapshotId};

use super::changes::{Change, Changes};
use super::folder::{Folder, Found, Relative};
use super::plan::{Act, Conflict, Plan, Step, merged_mode};
use crate::client::Client;
use crate::failure::Result;
use crate::terminal::meter::Meter;

const MAX_MERGED_BYTES: u64 = 16 << 20;
const FETCHES_AT_ONCE: usize = 8;

pub struct Merger<'a> {
    pub client: &'a Client,
    pub session_id: &'a SessionId,
    pub changes: &'a Changes,
    pub earlier: Option<&'a Changes>,
    pub folder: &'a Folder,
    pub staging: &'a Folder,
    /// Whether a conflict is written down for the person to settle: as markers, or else as a second file.
    pub keeps_conflicts: bool,
}

struct Merged {
    content: Vec<u8>,
    mode: u32,
    is_clean: bool,
}

impl Merger<'_> {
    pub async fn settle(&self, plan: &mut Plan) -> Result {
        self.follow_renames(plan).await?;
        let paths: Vec<Relative> = plan.conflicts.keys().cloned().collect();
        for path in paths {
            let Some(mut conflict) = plan.conflicts.remove(&path) else { continue };
            match self.merge(&conflict, &conflict.change).await? {
                Some(merged) if merged.is_clean => {
                    self.stage_merged(plan, &path, conflict.seen, merged)?;
                    continue;
                }
                Some(merged) if self.keeps_conflicts => {
                    conflict.reason = "settle what is between <<<<<<< (yours) and >>>>>>> (the session's)".to_owned();
                    self.stage_merged(plan, &path, conflict.seen.clone(), merged)?;
                }
                Some(_) => conflict.reason = "you and the session changed the same lines".to_owned(),
                None if self.keeps_conflicts => self.set_beside(plan, &mut conflict).await?,
                None => {}
            }
            plan.conflicts.insert(path, conflict);
        }
        Ok(())
    }

    /// Fetches what the plan takes as it is.
    pub async fn stage(&self, plan: &Plan, meter: &Meter) -> Result {
        let unstaged = |(path, _): &(&Relative, _)| !matches!(self.staging.look(path), Ok(Found::Version(_)));
        let wanted: Vec<_> = plan.wanted().filter(unstaged).collect();
        meter.begin("Fetching", Some(wanted.iter().fold(0, |sum, (_, version)| version.size.saturating_add(sum))));
        let fetches = wanted.into_iter().map(|(path, version)| self.stage_as(path, path, version, meter));
        stream::iter(fetches).buffer_unordered(FETCHES_AT_ONCE).try_collect().await
    }

    /// The person's edits to a file go with it to its new name, if they merge.
    async fn follow_renames(&self, plan: &mut Plan) -> Result {
        for new in self.changes.since(self.earlier)? {
            let Some(old) = new.renamed_from.as_ref().and_then(|old| plan.conflicts.get(old)) else { continue };
            let is_free = plan.steps.get(&new.path).is_some_and(|step| step.seen == Found::Nothing);
            let merged = if is_free { self.merge(old, &new).await? } else { None };
            let (old_path, seen) = (old.change.path.clone(), old.seen.clone());
            if let Some(merged) = merged.filter(|merged| merged.is_clean) {
                self.stage_merged(plan, &new.path, Found::Nothing, merged)?;
                plan.conflicts.remove(&old_path);
                plan.steps.insert(old_path, Step { seen, act: Act::Delete });
            } else if let Some(old) = plan.conflicts.get_mut(&old_path) {
                old.reason = format!("you changed it, and the session moved it to {}", new.path);
            }
        }
        Ok(())
    }

    /// `None` unless every side is text.
    async fn merge(&self, ours: &Conflict, theirs: &Change) -> Result<Option<Merged>> {
        let (Found::Version(local), Some(now), base) = (&ours.seen, &theirs.now, ours.change.base.as_ref()) else {
            return Ok(None);
        };
        let may_be_text = |version: &FileVersion| version.kind == FileKind::File && version.size <= MAX_MERGED_BYTES;
        if ![local, now].into_iter().chain(base).all(may_be_text) {
            return Ok(None);
        }
        let sides = [
            self.base(&ours.change).await?,
            whole(self.folder.content(&ours.change.path)?)?,
            whole(self.fetch(&theirs.path, &self.changes.snapshot_id, now, &Meter::default()).await?)?,
        ];
        if sides.iter().any(|side| side.contains(&0)) {
            return Ok(None);
        }
        let mut options = MergeOptions::new();
        options.set_conflict_style(ConflictStyle::Merge).set_incomplete_hunk_style(IncompleteHunkStyle::Git);
        let merged = options.merge_bytes(&sides[0], &sides[1], &sides[2]);
        let is_clean = merged.is_ok();
        Ok(Some(Merged {
            content: merged.unwrap_or_else(|marked| marked),
            mode: merged_mode(base, local, now),
            is_clean,
        }))
    }

    async fn base(&self, change: &Change) -> Result<Vec<u8>> {
        let Some(base) = &change.base else { return Ok(Vec::new()) };
        let earlier = self.earlier.filter(|_| change.base != change.start);
        let snapshot_id = earlier.map_or(&self.changes.start_snapshot_id, |earlier| &earlier.snapshot_id);
        let fetched = self.fetch(&change.path, snapshot_id, base, &Meter::default()).await;
        whole(fetched.map_err(|failure| match earlier {
            Some(_) => failure.advise("--from-start merges without the version that was applied before"),
            None => failure,
        })?)
    }

    fn stage_merged(&self, plan: &mut Plan, path: &Relative, seen: Found, merged: Merged) -> Result {
        self.staging.write(path, FileKind::File, 0o600, merged.content.as_slice())?;
        // An earlier merge may have left it so already.
        if !matches!((&seen, self.staging.look(path)?), (Found::Version(old), Found::Version(new))
            if old.sha256 == new.sha256 && old.mode == merged.mode)
        {
            plan.steps.insert(path.clone(), Step { seen, act: Act::Merge { mode: merged.mode } });
        }
        Ok(())
    }

    async fn set_beside(&self, plan: &mut Plan, conflict: &mut Conflict) -> Result {
        let Conflict { change: Change { path, now, .. }, reason, .. } = conflict;
        let beside = path.with_suffix(&format!(".sayso-{}", self.session_id.short()));
        match now {
            None => reason.push_str("; it is kept, so delete it if you agree"),
            Some(now) if self.folder.look(&beside)? == Found::Nothing => {
                self.stage_as(path, &beside, now, &Meter::default()).await?;
                reason.push_str(&format!("; the session's version is {beside}"));
                plan.steps.insert(beside, Step { seen: Found::Nothing, act: Act::Take(now.clone()) });
            }
            Some(_) => reason.push_str("; it stays in the session, since there is no place for it"),
        }
        Ok(())
    }

    async fn stage_as(&self, path: &Relative, staged: &Relative, version: &FileVersion, meter: &Meter) -> Result {
        let content = self.fetch(path, &self.changes.snapshot_id, version, meter).await?;
        self.staging.write(staged, FileKind::File, 0o600, content)
    }

    async fn fetch(
        &self,
        path: &Relative,
        snapshot_id: &SnapshotId,
        version: &FileVersion,
        meter: &Meter,
    ) -> Result<impl Read + use<>> {
        let query = FileQuery { path: path.to_string(), snapshot_id: Some(snapshot_id.clone()) };
        let (route, mut file) =
            (format!("/sessions/{}/workspace/file", self.session_id), tempfile::tempfile_in(&self.staging.path)?);
        let received = self.client.download(&route, &query, &mut file, Some(version.size), meter).await?;
        received.check(&path.to_string(), Some(&version.sha256))?;
        Ok(file)
    }
}

fn whole(mut source: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::copy(&mut source, &mut bytes)?;
    Ok(bytes)
}
