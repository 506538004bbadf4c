//! Takes an archive from a daemon. It is spooled, unpacked and checked beside the workspaces, and only then swapped in.

use std::ffi::OsString;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sayso_core::api::Uploaded;
use sayso_core::id::{TransferId, derived};
use sayso_core::operation::snapshot::{FinishUpload, WriteUpload};
use sayso_core::workspace::WorkspaceKind;

use super::archive::{Source, unpack_from};
use super::fault::{Fault, Result};
use super::limits::{GIB, MAX_TOTAL_BYTES};
use super::node::on_disk;
use super::restore::flush;
use super::site::{Site, UPLOADED};
use super::store::Store;
use super::store::marks::Role;
use crate::files::StateFolders;
use crate::workspace::remove_folder;

/// Leaves room for the archive's own headers.
const MAX_ARCHIVE_BYTES: u64 = MAX_TOTAL_BYTES + GIB;
/// An upload that has not grown for this long was left by a daemon or an executor that died.
const STALE: Duration = Duration::from_secs(3600);
const SPOOL: &str = "archive";

/// On the workspaces' file system, so that its files can be moved in.
fn staging(state: &StateFolders, id: &TransferId) -> PathBuf {
    state.workspaces().join(".uploads").join(derived::<String>(id.as_str()))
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
            let _ = remove_folder(&other.path());
        }
    }
}

pub fn discard(state: &StateFolders, id: &TransferId) {
    let _ = remove_folder(&staging(state, id));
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
    let (new, old) = (staging.join("new"), staging.join("old"));
    [&new, &old].into_iter().try_for_each(fs::create_dir)?;
    let unpacked = unpack_from(File::open(staging.join(SPOOL))?, &new, Source::Upload)?;
    flush(&new, unpacked.files.iter().map(|path| on_disk(&new, path)))?;
    // A worktree or a clone keeps its repository, and so does any workspace that is sent none.
    let brings_repository = kind == WorkspaceKind::Empty && new.join(".git").exists();
    let movable = |folder: &Path| -> io::Result<Vec<OsString>> {
        let names = folder.read_dir()?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
        Ok(names.into_iter().filter(|name| brings_repository || name != ".git").collect())
    };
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
        let out = movable(site.root)?.into_iter().map(|name| (site.root.join(&name), old.join(name)));
        let moves = Vec::from_iter(out.chain(movable(&new)?.iter().map(|name| (new.join(name), site.root.join(name)))));
        let (mut made, earlier) = (0, store.fact::<Vec<u8>>(UPLOADED)?.unwrap_or_default());
        let moved = moves.iter().try_for_each(|(from, to)| fs::rename(from, to).map(|()| made += 1));
        let begun = moved.map_err(Fault::from).and_then(|()| begin_anew(site, store, request, &unpacked.files));
        let snapshot_id = begun.inspect_err(|_| {
            moves[..made].iter().rev().for_each(|(from, to)| drop(fs::rename(to, from)));
            let _ = store.set_fact(UPLOADED, earlier);
        })?;
        Ok(Uploaded { snapshot_id, file_count: unpacked.file_count, total_bytes: unpacked.total_bytes })
    })
}

fn begin_anew(
    site: &Site,
    store: &mut Store,
    request: &FinishUpload,
    files: &[Vec<u8>],
) -> Result<sayso_core::id::SnapshotId> {
    let session = request.session_id.root();
    File::open(site.root)?.sync_all()?;
    store.set_fact(UPLOADED, files.iter().flat_map(|path| path.iter().chain(&[0])).copied().collect::<Vec<u8>>())?;
    let tree = site.look(store)?;
    store.unmark(&session, Role::Saved)?;
    store.mark(&session, Role::Start, &tree)
}
