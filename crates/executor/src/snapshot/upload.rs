//! Takes an archive from a daemon. It is spooled, unpacked and checked beside the workspaces, and only then swapped in.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, FileExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sayso_core::api::Uploaded;
use sayso_core::id::{TransferId, derived};
use sayso_core::operation::snapshot::{FinishUpload, WriteUpload};
use sayso_core::workspace::WorkspaceKind;

use super::Snapshots;
use super::archive::{Source, unpack_from};
use super::fault::{Fault, Result};
use super::limits::{GIB, MAX_TOTAL_BYTES};
use super::node::on_disk;
use super::restore::flush;
use super::site::Site;
use super::swap::{NEW, Swap};
use crate::files::StateFolders;
use crate::workspace::remove_folder;

/// Leaves room for the archive's own headers.
const MAX_ARCHIVE_BYTES: u64 = MAX_TOTAL_BYTES + GIB;
/// An upload that has not grown for this long was left by a daemon or an executor that died.
const STALE: Duration = Duration::from_secs(3600);
const UPLOADS: &str = ".uploads";
const SPOOL: &str = "archive";

/// On the workspaces' file system, so that its files can be moved in.
pub fn staging(state: &StateFolders, id: &TransferId) -> PathBuf {
    state.workspaces().join(UPLOADS).join(derived::<String>(id.as_str()))
}

pub fn write(state: &StateFolders, part: &WriteUpload) -> Result<()> {
    let (folder, bytes) = (staging(state, &part.transfer_id), part.chunk.bytes().map_err(Fault::Refused)?);
    if part.offset.saturating_add(bytes.len() as u64) > MAX_ARCHIVE_BYTES {
        let message = format!("the archive is larger than {} GiB", MAX_ARCHIVE_BYTES / GIB);
        return Err(Fault::refused("too_large", message, "leave out what can be built or fetched there"));
    }
    if part.offset == 0 {
        remove_stale(&folder);
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    }
    let spool = File::options().write(true).create(part.offset == 0).truncate(false).open(folder.join(SPOOL))?;
    Ok(spool.write_all_at(&bytes, part.offset)?)
}

fn remove_stale(beside: &Path) {
    for other in beside.parent().and_then(|all| all.read_dir().ok()).into_iter().flatten().flatten() {
        let grown = other.path().join(SPOOL).metadata().or_else(|_| other.metadata()).and_then(|it| it.modified());
        if grown.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > STALE)) {
            remove_unless_swapping(&other.path());
        }
    }
}

pub fn discard(state: &StateFolders, id: &TransferId) {
    remove_unless_swapping(&staging(state, id));
}

/// In mid-swap it holds the only copy of some files.
fn remove_unless_swapping(staging: &Path) {
    if Swap::cut_short(staging).is_none() {
        let _ = remove_folder(staging);
    }
}

/// For an executor's start, before anything else sees the workspaces.
pub fn finish_swaps(snapshots: &Snapshots, state: &StateFolders) {
    for staging in state.workspaces().join(UPLOADS).read_dir().into_iter().flatten().flatten() {
        let Some(swap) = Swap::cut_short(&staging.path()) else { continue };
        let site = Site::new(snapshots, state, &swap.place);
        if !site.root.exists() {
            let _ = remove_folder(&staging.path());
        } else if let Err(fault) = site.with(|store| swap.finish(&site, store)) {
            crate::log(format!("cannot finish an upload to {}: {fault}", site.root.display()));
        }
        remove_unless_swapping(&staging.path());
    }
}

pub fn finish(site: &Site, request: &FinishUpload) -> Result<Uploaded> {
    let installed = install(site, request, &staging(site.state, &request.transfer_id));
    discard(site.state, &request.transfer_id);
    installed
}

fn install(site: &Site, request: &FinishUpload, staging: &Path) -> Result<Uploaded> {
    let kind = site.place.workspace.kind;
    if kind == WorkspaceKind::Direct {
        return Err(Fault::Refused(FinishUpload::not_into_a_direct_workspace()));
    }
    let new = staging.join(NEW);
    fs::create_dir(&new)?;
    let unpacked = unpack_from(File::open(staging.join(SPOOL))?, &new, Source::Upload)?;
    flush(&new, unpacked.files.iter().map(|path| on_disk(&new, path)))?;
    // A worktree or a clone keeps its repository, and so does any workspace that is sent none.
    let brings_repository = kind == WorkspaceKind::Empty && new.join(".git").exists();
    site.with(|store| {
        if !store.open_changes()?.is_empty() {
            return Err(Fault::Refused(FinishUpload::not_during_a_turn()));
        }
        let unsaved =
            if request.force { Vec::new() } else { super::review::unsaved(site, store, &request.session_id.root())? };
        if let Some(first) = unsaved.first() {
            let message =
                format!("the upload would replace unsaved changes to {} files, such as {first}", unsaved.len());
            let hint = "download them first, or give them up with `force=true`";
            return Err(Fault::Refused(sayso_core::api::Problem::new("unsaved_work", message).hint(hint)));
        }
        let swap = Swap::note(site, request.session_id.root(), staging, &unpacked.files, brings_repository)?;
        let snapshot_id = swap.finish(site, store)?;
        Ok(Uploaded { snapshot_id, file_count: unpacked.file_count, total_bytes: unpacked.total_bytes })
    })
}
