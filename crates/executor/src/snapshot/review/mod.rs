//! Describes a snapshot against its session's start. The store is taken for one file at a time, so that a slow reader
//! holds up no call.

mod lines;
mod pairs;
mod patch;

use std::collections::HashSet;
use std::io::{self, Read, Write};

use sayso_core::api::{Diff, FileChange, FileDiff, FileKind, FileVersion, Manifest, path_from_text, path_to_text};
use sayso_core::id::{SessionId, SnapshotId};
use sayso_core::operation::snapshot::Subject;

use self::lines::Lines;
use self::pairs::Pair;
use super::archive::Packer;
use super::fault::{Fault, Result, name};
use super::node::{Edit, Hash, Kind, Node, hex};
use super::site::Site;
use super::store::marks::{Role, snapshot_id};
use super::store::{Handle, Store};
use super::summing::{Summing, copy};

/// Below this, a manifest makes the archive to learn its checksum.
const MAX_SUMMED_BYTES: u64 = 100_000_000;

/// Gives the tree that was described.
pub fn write(
    site: &Site,
    session: &SessionId,
    id: Option<&SnapshotId>,
    subject: &Subject,
    out: &mut impl Write,
) -> Result<Hash> {
    let (handle, tree) = (&site.handle, site.with(|store| site.view(store, session, id))?);
    let changes = || {
        site.with(|store| {
            let start = site.start(store, session)?;
            store.mark(session, Role::View, &start)?;
            Ok((start, file_edits(store.compare(&start, &tree)?)))
        })
    };
    match subject {
        Subject::Diff => serde_json::to_writer(out, &diff(handle, &tree, changes()?)?).map_err(io::Error::from)?,
        Subject::Manifest => {
            serde_json::to_writer(out, &manifest(handle, &tree, changes()?)?).map_err(io::Error::from)?;
        }
        Subject::Patch => patch::write(site, &pairs::find(handle, changes()?.1)?, out)?,
        Subject::Archive => drop(archive(handle, &tree, out)?),
        Subject::File(path) => {
            let path = path_from_text(path);
            let node = handle.lock()?.find(&tree, &path)?;
            if !node.has_content() {
                let message = format!("the snapshot has no file {}", name(&path));
                return Err(Fault::refused("not_found", message, "give a path as a diff or a manifest spells it"));
            }
            let content = handle.lock()?.content(&node)?;
            copy(content, out)?;
        }
    }
    Ok(tree)
}

/// Keeps what concerns files and links. One that has left the view is not thereby deleted.
fn file_edits(edits: Vec<Edit>) -> Vec<Edit> {
    let file = |node: Node| if node.has_content() { node } else { Node::ABSENT };
    let seen = edits.into_iter().filter(|edit| !matches!(edit.after.kind, Kind::Ignored | Kind::Skipped));
    let files = seen.map(|edit| Edit { before: file(edit.before), after: file(edit.after), ..edit });
    files.filter(|edit| edit.before != edit.after).collect()
}

fn diff(handle: &Handle, tree: &Hash, (start, edits): (Hash, Vec<Edit>)) -> Result<Diff> {
    let describe = |pair: Pair| {
        let texts = lines::texts(handle, &pair)?;
        let (additions, deletions) = texts.as_ref().map_or((0, 0), |[old, new]| Lines::compare(old, new).counts());
        Ok(FileDiff {
            path: path_to_text(&pair.path),
            status: pair.status(),
            old_path: pair.old_path.as_deref().map(path_to_text),
            additions,
            deletions,
            binary: texts.is_none(),
            start: version(&pair.before),
            now: version(&pair.after),
        })
    };
    let files = pairs::find(handle, edits)?.into_iter().map(describe).collect::<Result<_>>()?;
    let skipped = handle.lock()?.list(tree)?.into_iter().filter(|(_, node)| node.kind == Kind::Skipped);
    Ok(Diff {
        snapshot_id: snapshot_id(tree),
        start_snapshot_id: snapshot_id(&start),
        files,
        excluded_files: skipped.map(|(path, _)| path_to_text(&path)).collect(),
    })
}

fn manifest(handle: &Handle, tree: &Hash, (start, edits): (Hash, Vec<Edit>)) -> Result<Manifest> {
    let all = handle.lock()?.list(tree)?;
    let sizes = || all.iter().filter(|(_, node)| node.has_content()).map(|(_, node)| node.size);
    let (file_count, total_bytes) = (sizes().count() as u64, sizes().sum());
    let excluded = all.into_iter().filter(|(_, node)| matches!(node.kind, Kind::Ignored | Kind::Skipped));
    let excluded_files = excluded.map(|(path, _)| path_to_text(&path)).collect();
    let mut sum = handle.lock()?.archive_sum(tree)?;
    if sum.is_none() && total_bytes < MAX_SUMMED_BYTES {
        sum = Some(archive(handle, tree, io::sink())?);
    }
    let (archive_sha256, archive_bytes) = sum.unzip();
    let paths = |are_gone: bool| {
        edits.iter().filter(|edit| edit.after.is_absent() == are_gone).map(|edit| path_to_text(&edit.path)).collect()
    };
    let change = |edit: &Edit| FileChange {
        path: path_to_text(&edit.path),
        start: version(&edit.before),
        now: version(&edit.after),
    };
    Ok(Manifest {
        snapshot_id: snapshot_id(tree),
        start_snapshot_id: snapshot_id(&start),
        file_count,
        total_bytes,
        changed_files: paths(false),
        deleted_files: paths(true),
        excluded_files,
        changes: edits.iter().map(change).collect(),
        archive_sha256,
        archive_bytes,
    })
}

fn version(node: &Node) -> Option<FileVersion> {
    let kind = if node.kind == Kind::Link { FileKind::Symlink } else { FileKind::File };
    node.has_content().then(|| FileVersion { kind, mode: node.mode.into(), size: node.size, sha256: hex(&node.hash) })
}

/// Gives the SHA-256 and the size of what it wrote, and remembers them.
fn archive(handle: &Handle, tree: &Hash, out: impl Write) -> Result<(String, u64)> {
    let all = handle.lock()?.list(tree)?;
    let mut packer = Packer::new(Summing::new(out));
    for (path, node) in all {
        if node.has_content() {
            let content = handle.lock()?.content(&node)?;
            packer.add(&path, &node, content)?;
        } else if node.is_folder() {
            packer.add(&path, &node, io::empty())?;
        }
    }
    let (_, hash, size) = packer.finish()?.finish();
    let sum = (hex(&hash), size);
    handle.lock()?.set_archive_sum(tree, &sum)?;
    Ok(sum)
}

fn read_whole(handle: &Handle, node: &Node) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if node.has_content() {
        let mut content = handle.lock()?.content(node)?;
        content.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// A file that is too large for an archive is never saved by one. What git ignores is no work.
pub fn unsaved(site: &Site, store: &mut Store, session: &SessionId) -> Result<Vec<String>> {
    let (start, now) = (site.start(store, session)?, site.look(store)?);
    let mut edits = store.compare(&start, &now)?;
    edits.retain(|edit| edit.after.kind == Kind::Skipped || edit.after.has_content() || edit.before.has_content());
    if let Some(saved) = store.marked(session, Role::Saved)? {
        let since: HashSet<_> = store.compare(&saved, &now)?.into_iter().map(|edit| edit.path).collect();
        edits.retain(|edit| edit.after.kind == Kind::Skipped || since.contains(&edit.path));
    }
    Ok(edits.iter().map(|edit| path_to_text(&edit.path)).collect())
}
