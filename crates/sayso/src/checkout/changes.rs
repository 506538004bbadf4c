//! What a session changed, against what a folder last got from it. That is remembered, so that taking work home a
//! second time brings only what is new.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use sayso_core::api::{Diff, FileChange, FileVersion, Manifest};
use sayso_core::id::{SessionId, SnapshotId, sha256_hex};
use sayso_server::home::{Home, write_private};
use serde::{Deserialize, Serialize};

use super::folder::Relative;
use crate::failure::Result;

/// One snapshot of a session's files, against its start.
#[derive(Serialize, Deserialize)]
pub struct Changes {
    pub snapshot_id: SnapshotId,
    pub start_snapshot_id: SnapshotId,
    files: Vec<FileChange>,
    /// The old path of each renamed file, by its new one.
    #[serde(skip)]
    renames: BTreeMap<String, String>,
    #[serde(skip)]
    excluded: Vec<String>,
}

#[derive(Clone)]
pub struct Change {
    pub path: Relative,
    pub start: Option<FileVersion>,
    /// What the folder last got from the session, or else `start`.
    pub base: Option<FileVersion>,
    pub now: Option<FileVersion>,
    pub renamed_from: Option<Relative>,
}

/// Where it is noted what one folder last got from one session.
pub struct Receipt(PathBuf);

impl From<Diff> for Changes {
    fn from(Diff { snapshot_id, start_snapshot_id, files: diffs, excluded_files: excluded, .. }: Diff) -> Self {
        let (mut files, mut renames) = (Vec::new(), BTreeMap::new());
        for mut diff in diffs {
            if let Some(old_path) = diff.old_path {
                files.push(FileChange { path: old_path.clone(), start: diff.start.take(), now: None });
                renames.insert(diff.path.clone(), old_path);
            }
            files.push(FileChange { path: diff.path, start: diff.start, now: diff.now });
        }
        Self { snapshot_id, start_snapshot_id, files, renames, excluded }
    }
}

impl From<Manifest> for Changes {
    fn from(Manifest { snapshot_id, start_snapshot_id, changes, excluded_files, .. }: Manifest) -> Self {
        Self { snapshot_id, start_snapshot_id, files: changes, renames: BTreeMap::new(), excluded: excluded_files }
    }
}

impl Changes {
    /// In the order of their paths. A file that was taken earlier, and is as it started again, is a change too.
    pub fn since(&self, earlier: Option<&Self>) -> Result<Vec<Change>> {
        let mut changes = BTreeMap::new();
        for FileChange { path, start, now } in &self.files {
            let renamed_from = self.renames.get(path).map(|old| Relative::parse(old)).transpose()?;
            let (path, start, now) = (Relative::parse(path)?, start.clone(), now.clone());
            changes.insert(path.clone(), Change { path, base: start.clone(), start, now, renamed_from });
        }
        for taken in earlier.iter().flat_map(|earlier| &earlier.files) {
            if !self.excluded.contains(&taken.path) {
                let (path, start) = (Relative::parse(&taken.path)?, taken.start.clone());
                let undone = Change { path: path.clone(), base: None, now: start.clone(), start, renamed_from: None };
                changes.entry(path).or_insert(undone).base = taken.now.clone();
            }
        }
        Ok(changes.into_values().collect())
    }
}

impl Receipt {
    pub fn of(home: &Home, session_id: &SessionId, folder: &Path) -> Self {
        let name = [session_id.as_str().as_bytes(), b"\0", folder.as_os_str().as_encoded_bytes()].concat();
        Self(home.data().join("taken").join(sha256_hex(&name)))
    }

    /// A receipt that is damaged, or from before a new upload, counts as none.
    pub fn read(&self, now: &Changes) -> Option<Changes> {
        let earlier: Changes = serde_json::from_slice(&fs::read(&self.0).ok()?).ok()?;
        (earlier.start_snapshot_id == now.start_snapshot_id).then_some(earlier)
    }

    pub fn write(&self, taken: &Changes) -> Result {
        self.0.parent().map(fs::create_dir_all).transpose()?;
        Ok(write_private(&self.0, &serde_json::to_vec(taken).map_err(std::io::Error::from)?)?)
    }
}
