//! Finds renames: a deleted file and a new one with the same content, or with at least half of their lines in common.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use sayso_core::api::FileStatus;

use super::{lines, read_whole};
use crate::snapshot::fault::Result;
use crate::snapshot::node::{Edit, Kind, Node};
use crate::snapshot::store::Handle;

/// With more deleted or new files than this, or for a larger file, only equal content counts as a rename.
const MAX_CANDIDATES: usize = 200;
const MAX_COMPARED_BYTES: u64 = 256 * 1024;

pub struct Pair {
    pub path: Vec<u8>,
    pub old_path: Option<Vec<u8>>,
    pub before: Node,
    pub after: Node,
    /// For a rename, in percent.
    pub similarity: usize,
}

impl Pair {
    pub fn status(&self) -> FileStatus {
        match () {
            () if self.old_path.is_some() => FileStatus::Renamed,
            () if self.before.is_absent() => FileStatus::Added,
            () if self.after.is_absent() => FileStatus::Deleted,
            () => FileStatus::Modified,
        }
    }
}

pub fn find(handle: &Handle, edits: Vec<Edit>) -> Result<Vec<Pair>> {
    let pair = |Edit { path, before, after }| Pair { path, old_path: None, before, after, similarity: 0 };
    let mut pairs: Vec<_> = edits.into_iter().map(pair).collect();
    let mut by_content: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, node) in candidates(&pairs, FileStatus::Deleted).into_iter().rev() {
        by_content.entry((node.hash, node.kind == Kind::Link)).or_default().push(index);
    }
    for (new, node) in candidates(&pairs, FileStatus::Added) {
        if let Some(old) = by_content.get_mut(&(node.hash, node.kind == Kind::Link)).and_then(Vec::pop) {
            rename(&mut pairs, old, new, 100);
        }
    }
    for (similarity, old, new) in likenesses(handle, &pairs)? {
        if !pairs[old].before.is_absent() && pairs[new].old_path.is_none() {
            rename(&mut pairs, old, new, similarity);
        }
    }
    pairs.retain(|pair| pair.before.has_content() || pair.after.has_content());
    Ok(pairs)
}

/// Empty files are all alike, and so are left out.
fn candidates(pairs: &[Pair], status: FileStatus) -> Vec<(usize, Node)> {
    let all = pairs.iter().enumerate().filter(|(_, pair)| pair.status() == status);
    let nodes = all.map(|(index, pair)| (index, if pair.after.is_absent() { pair.before } else { pair.after }));
    nodes.filter(|(_, node)| node.size > 0).collect()
}

fn rename(pairs: &mut [Pair], old: usize, new: usize, similarity: usize) {
    pairs[new].before = std::mem::replace(&mut pairs[old].before, Node::ABSENT);
    pairs[new].old_path = Some(pairs[old].path.clone());
    pairs[new].similarity = similarity;
}

/// The similarity, the deleted file and the new one, the most alike first.
fn likenesses(handle: &Handle, pairs: &[Pair]) -> Result<Vec<(usize, usize, usize)>> {
    let sides = [FileStatus::Deleted, FileStatus::Added].map(|status| candidates(pairs, status));
    if sides.iter().any(|side| side.is_empty() || side.len() > MAX_CANDIDATES) {
        return Ok(Vec::new());
    }
    let [deleted, added] = sides.map(|side| {
        let small = side.into_iter().filter(|(_, node)| node.kind == Kind::File && node.size <= MAX_COMPARED_BYTES);
        small.map(|(index, node)| Ok((index, line_hashes(&read_whole(handle, &node)?)))).collect::<Result<Vec<_>>>()
    });
    let (deleted, added, mut found) = (deleted?, added?, Vec::new());
    for (old, old_lines) in &deleted {
        for (new, new_lines) in &added {
            let similarity = in_common(old_lines, new_lines) * 100 / old_lines.len().max(new_lines.len());
            found.extend((similarity >= 50).then_some((similarity.min(99), *old, *new)));
        }
    }
    found.sort_by_key(|(similarity, ..)| std::cmp::Reverse(*similarity));
    Ok(found)
}

fn line_hashes(text: &[u8]) -> Vec<u32> {
    let hash = |line: &[u8]| {
        let mut hasher = DefaultHasher::new();
        line.hash(&mut hasher);
        hasher.finish() as u32
    };
    let mut hashes: Vec<_> = lines::split(text).map(hash).collect();
    hashes.sort_unstable();
    hashes
}

fn in_common(one: &[u32], other: &[u32]) -> usize {
    let mut other = other.iter().peekable();
    let is_shared = |hash: &&u32| {
        while other.next_if(|next| next < hash).is_some() {}
        other.next_if_eq(hash).is_some()
    };
    one.iter().filter(is_shared).count()
}
