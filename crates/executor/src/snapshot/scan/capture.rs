//! Puts a folder's files in the store. A file is read only if its stamp is new, or was too fresh to trust.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustix::fs::{AtFlags, OFlags, readlinkat, statat};
use rustix::io::Errno;

use super::walk::{Found, Ground, Listing, Stamp, describe, is_settled, is_unreadable, threads, walk};
use crate::files::{Reach, open_file, open_parent};
use crate::snapshot::fault::{Fault, Result};
use crate::snapshot::limits::MAX_FILE_BYTES;
use crate::snapshot::node::{Hash, Kind, Node, entries, hash_of, join, on_disk, push_entry};
use crate::snapshot::store::{MAX_INLINE_BYTES, Store};
use crate::snapshot::summing::{Summing, copy};

/// How much content is in memory at once, and in one commit.
const BATCH_BYTES: u64 = 8 * 1024 * 1024;
const BATCH_FILES: usize = 2048;
/// Fewer files are read without threads.
const FEW: usize = 32;

/// A folder's row in the stat cache.
type Cached = (Hash, Vec<u8>);

enum Content {
    Small(Hash, Vec<u8>),
    Large,
}

/// Gives the tree of all that counts.
pub fn capture(store: &mut Store, ground: &Ground, reach: &Reach) -> Result<Hash> {
    let began = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos() as u64);
    let mut listings = walk(ground, &store.matchers)?;
    let mut unread = Vec::new();
    let cached = store.together(|| {
        listings.iter_mut().map(|listing| recall(store, ground.root, listing, &mut unread)).collect::<Result<Vec<_>>>()
    })?;
    read_all(store, reach, &mut unread)?;
    store.together(|| {
        let mut trees = HashMap::new();
        for (listing, cached) in listings.into_iter().zip(cached).rev() {
            let (tree, stamps) = spell(&listing, &mut trees, began);
            let seen = (hash_of(&tree), stamps);
            if cached.as_ref() != Some(&seen) {
                store.put(&seen.0, &tree)?;
                store.run("INSERT OR REPLACE INTO folders VALUES (?, ?, ?)", (&listing.path, &seen.0, &seen.1))?;
            }
            trees.insert(listing.path, seen.0);
        }
        trees.remove(&Vec::new()).map_or_else(|| store.empty_tree(), Ok)
    })
}

/// Gives what is at each path now, whether or not git ignores it.
pub fn capture_paths(store: &mut Store, root: &Path, reach: &Reach, paths: &[&[u8]]) -> Result<Vec<Node>> {
    let look = |path: &&[u8]| {
        let real = on_disk(root, path);
        let stat =
            open_parent(&real, false).and_then(|(folder, name)| Ok(statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)?));
        let (node, stamp) = match stat.map_err(|cause| (Errno::from_io_error(&cause), cause)) {
            Ok(stat) => describe(&stat),
            Err((Some(Errno::NOENT | Errno::NOTDIR | Errno::LOOP), _)) => (Node::ABSENT, Stamp::default()),
            Err((_, cause)) if is_unreadable(&cause) => (Node::SKIPPED, Stamp::default()),
            Err((_, cause)) => return Err(Fault::at(path, cause)),
        };
        Ok(Found { name: path.to_vec(), node, stamp })
    };
    let mut all = paths.iter().map(look).collect::<Result<Vec<_>>>()?;
    let files = all.iter_mut().filter(|found| found.node.has_content());
    read_all(store, reach, &mut files.map(|found| (on_disk(root, &found.name), found)).collect::<Vec<_>>())?;
    Ok(all.into_iter().map(|found| found.node).collect())
}

/// Fills in the hashes that the stat cache knows, and adds the other files to `unread`.
fn recall<'a>(
    store: &Store,
    root: &Path,
    listing: &'a mut Listing,
    unread: &mut Vec<(PathBuf, &'a mut Found)>,
) -> Result<Option<Cached>> {
    let query = "SELECT tree, stamps FROM folders WHERE path = ?";
    let cached: Option<Cached> = store.row(query, [&listing.path], |row| Ok((row.get(0)?, row.get(1)?)))?;
    let (tree, stamps) = match &cached {
        Some((tree, stamps)) => (store.object(tree)?, stamps.as_chunks::<32>().0),
        None => (Vec::new(), &[][..]),
    };
    let mut known = entries(&tree).zip(stamps).peekable();
    for found in listing.entries.iter_mut().filter(|found| found.node.has_content()) {
        while known.next_if(|((name, _), _)| **name < *found.name).is_some() {}
        match known.peek() {
            Some(((name, node), stamp))
                if **name == *found.name && **stamp == found.stamp && node.kind == found.node.kind =>
            {
                (found.node.hash, found.node.size) = (node.hash, node.size);
            }
            Some(_) | None => unread.push((on_disk(root, &join(&listing.path, &found.name)), found)),
        }
    }
    drop(known);
    Ok(cached)
}

/// Gives a folder's tree and stamps. Its subfolders are taken from `trees`.
fn spell(listing: &Listing, trees: &mut HashMap<Vec<u8>, Hash>, began: u64) -> (Vec<u8>, Vec<u8>) {
    let (mut tree, mut stamps) = (Vec::new(), Vec::new());
    for Found { name, node, stamp } in listing.entries.iter().filter(|found| !found.node.is_absent()) {
        let node = match node.kind {
            Kind::Folder => {
                trees.remove(&join(&listing.path, name)).map_or(Node::SKIPPED, |hash| Node { hash, ..*node })
            }
            Kind::Absent | Kind::File | Kind::Link | Kind::Ignored | Kind::Skipped => *node,
        };
        push_entry(&mut tree, name, &node);
        stamps.extend_from_slice(if node.has_content() && is_settled(stamp, began) { stamp } else { &[0; 32] });
    }
    (tree, stamps)
}

fn read_all(store: &mut Store, reach: &Reach, mut unread: &mut [(PathBuf, &mut Found)]) -> Result<()> {
    while !unread.is_empty() {
        let mut bytes = 0;
        let fits = |(_, found): &&(PathBuf, &mut Found)| {
            bytes += found.node.size.min(MAX_INLINE_BYTES);
            bytes <= BATCH_BYTES
        };
        let count = unread.iter().take(BATCH_FILES).take_while(fits).count();
        let (batch, rest) = std::mem::take(&mut unread).split_at_mut(count);
        unread = rest;
        let contents = read_batch(reach, batch);
        store.together(|| {
            batch.iter_mut().zip(contents).try_for_each(|((real, found), read)| keep(store, real, found, read))
        })?;
        store.count_added(batch.iter().map(|(_, found)| found.node.size).sum());
    }
    Ok(())
}

fn read_batch(reach: &Reach, batch: &[(PathBuf, &mut Found)]) -> Vec<io::Result<Content>> {
    let read_part = |part: &[(PathBuf, &mut Found)]| {
        part.iter().map(|(real, found)| read(reach, real, found.node.kind)).collect::<Vec<_>>()
    };
    if batch.len() < FEW {
        return read_part(batch);
    }
    std::thread::scope(|scope| {
        let parts = batch.chunks(batch.len().div_ceil(threads()));
        let readers: Vec<_> = parts.map(|part| scope.spawn(move || read_part(part))).collect();
        let joined = readers.into_iter().map(|reader| reader.join());
        joined.flat_map(|part| part.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

fn read(reach: &Reach, real: &Path, kind: Kind) -> io::Result<Content> {
    let mut bytes = Vec::new();
    if kind == Kind::Link {
        let (folder, name) = open_parent(real, false)?;
        bytes = readlinkat(folder, name, bytes)?.into_bytes();
    } else {
        let (file, metadata) = open_regular(real)?;
        if reach.hides_file(&metadata) {
            return Err(ErrorKind::PermissionDenied.into());
        }
        if metadata.len() <= MAX_INLINE_BYTES {
            bytes.reserve(metadata.len() as usize + 1);
            file.take(MAX_INLINE_BYTES + 1).read_to_end(&mut bytes)?;
        }
        if metadata.len().max(bytes.len() as u64) > MAX_INLINE_BYTES {
            return Ok(Content::Large);
        }
    }
    Ok(Content::Small(hash_of(&bytes), bytes))
}

fn open_regular(real: &Path) -> io::Result<(File, std::fs::Metadata)> {
    let file = open_file(real, OFlags::RDONLY)?;
    let metadata = file.metadata()?;
    if metadata.is_file() { Ok((file, metadata)) } else { Err(ErrorKind::InvalidInput.into()) }
}

fn keep(store: &Store, real: &Path, found: &mut Found, read: io::Result<Content>) -> Result<()> {
    let summed = match read {
        Ok(Content::Small(hash, bytes)) => store.put(&hash, &bytes).map(|()| Ok((hash, bytes.len() as u64)))?,
        Ok(Content::Large) => keep_large(store, real)?,
        Err(cause) => Err(cause),
    };
    found.node = match summed {
        Ok((hash, size)) => Node { hash, size, ..found.node },
        Err(cause) if cause.kind() == ErrorKind::NotFound => Node::ABSENT,
        Err(cause) if is_unreadable(&cause) => Node { hash: found.stamp, ..Node::SKIPPED },
        Err(cause) => return Err(cause.into()),
    };
    Ok(())
}

/// The inner error is the file's own. Hashing comes first, since content that is known need not be copied.
fn keep_large(store: &Store, real: &Path) -> Result<io::Result<(Hash, u64)>> {
    let sum = |(mut file, metadata): (File, std::fs::Metadata)| {
        if metadata.len() > MAX_FILE_BYTES {
            return Err(ErrorKind::FileTooLarge.into());
        }
        let mut sink = Summing::new(io::sink());
        copy((&file).take(metadata.len()), &mut sink)?;
        file.rewind().map(|()| (file, sink.finish()))
    };
    let (file, (_, hash, size)) = match open_regular(real).and_then(sum) {
        Ok(summed) => summed,
        Err(cause) => return Ok(Err(cause)),
    };
    let (hash, size) = if store.has_large(&hash) { (hash, size) } else { store.put_large(file.take(size))? };
    // It shrank while it was read, and the next look will find it small.
    Ok(if size > MAX_INLINE_BYTES { Ok((hash, size)) } else { Err(ErrorKind::UnexpectedEof.into()) })
}
