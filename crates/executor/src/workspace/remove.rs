//! Measures and removes the workspaces that Sayso made. It never follows a link, nor touches a person's own folder.

use std::collections::HashSet;
use std::fs::{self, Metadata, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::sync::Arc;

use sayso_core::api::Problem;
use sayso_core::id::SessionId;
use sayso_core::operation::workspace::Remove;
use sayso_core::workspace::WorkspaceKind;

use super::record::{self, Record};
use super::{Result, cannot, on_thread, unsaved, worktree};
use crate::service::Shared;
use crate::{background, snapshot};

/// The unit of `st_blocks`.
const BLOCK_BYTES: u64 = 512;

pub async fn remove(shared: &Arc<Shared>, Remove { session_id, purge, force }: Remove) -> Result<()> {
    let slot = shared.workspaces.slot(&session_id);
    slot.is_abandoned.send_replace(true);
    // A purge may have erased the log that asked for this.
    background::stop_family(shared, &session_id).await;
    let _turn = slot.turn.lock().await;
    if !force && let Some(work) = unsaved::ask(shared, &session_id).await? {
        return Err(Problem::new("unsaved_work", format!("the workspace holds {work}")));
    }
    if let Ok(Some(record)) = Record::load(&shared.state, &session_id) {
        clear(shared, &record).await?;
    }
    let shared = Arc::clone(shared);
    let finish = move || {
        purge.inspect(|path| snapshot::forget(&shared, path, &session_id));
        remove_own(&shared, &session_id)
    };
    tokio::task::spawn_blocking(finish).await.map_err(cannot("finish"))?
}

pub async fn clear(shared: &Arc<Shared>, record: &Record) -> Result<()> {
    if let (WorkspaceKind::Worktree, Some(history)) = (record.workspace().kind, &record.history) {
        // Once begun, a removal must be finished, and what it has half removed must not pass for work.
        let half_removed = Record { is_ready: false, ..record.clone() };
        let _ = on_thread(shared, &half_removed, |shared, record| record.save(&shared.state)).await;
        worktree::unlist(shared, record, history).await?;
    }
    on_thread(shared, record, |shared, record| {
        if record.workspace().kind.is_kept() {
            snapshot::forget(shared, &record.workspace().path, &record.session_id);
        }
        remove_own(shared, &record.session_id)
    })
    .await
}

fn remove_own(shared: &Shared, session_id: &SessionId) -> Result<()> {
    let folder = record::folder(&shared.state, session_id)?;
    // Moved aside first, so that a crash leaves either the whole workspace or none.
    let doomed = folder.with_extension("removed");
    remove_folder(&doomed).and(remove_folder(&folder.with_extension("push")))?;
    remove_folder(if fs::rename(&folder, &doomed).is_ok() { &doomed } else { &folder })?;
    match fs::remove_file(folder.with_extension("json")) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(cannot("remove the workspace's record")(cause)),
        Ok(()) | Err(_) => Ok(()),
    }
}

pub fn remove_folder(folder: &Path) -> Result<()> {
    let removed = fs::remove_dir_all(folder).or_else(|_| {
        // Some tools leave read-only folders, as Go does in its module cache.
        visit(folder, |path, metadata| {
            if metadata.is_dir() {
                let _ = fs::set_permissions(path, Permissions::from_mode(0o700));
            }
        });
        fs::remove_dir_all(folder)
    });
    match removed {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(cannot(format!("remove {}", folder.display()))(cause)),
        Ok(()) | Err(_) => Ok(()),
    }
}

pub fn measure(shared: &Shared, session_id: &SessionId) -> Result<u64> {
    let (mut bytes, mut linked) = (0, HashSet::new());
    visit(&record::folder(&shared.state, session_id)?, |_, metadata| {
        if metadata.nlink() == 1 || linked.insert(metadata.ino()) {
            bytes += metadata.blocks() * BLOCK_BYTES;
        }
    });
    Ok(bytes)
}

/// A folder is visited before it is listed.
fn visit(top: &Path, mut visitor: impl FnMut(&Path, &Metadata)) {
    let mut ahead = vec![top.to_owned()];
    while let Some(path) = ahead.pop() {
        let Ok(metadata) = path.symlink_metadata() else { continue };
        visitor(&path, &metadata);
        if metadata.is_dir() {
            ahead.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
        }
    }
}
