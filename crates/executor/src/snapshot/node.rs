//! What is known of one path, and how folders and edits are spelt in the store. Paths are bytes, joined by `/`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

pub type Hash = [u8; 32];

pub fn hash_of(bytes: &[u8]) -> Hash {
    Sha256::digest(bytes).into()
}

pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])).collect()
}

/// The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Absent = 0,
    File = 1,
    Link = 2,
    Folder = 3,
    /// Not the work: git ignores it, it is hidden from the session, or it is a socket or the like.
    Ignored = 4,
    /// Part of the work, but too large or unreadable.
    Skipped = 5,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub kind: Kind,
    pub mode: u16,
    pub size: u64,
    /// Of a file's content, a link's target or a folder's tree. For a skipped file, a stamp that changes with it.
    pub hash: Hash,
}

impl Node {
    pub const ABSENT: Self = Self::bare(Kind::Absent);
    pub const IGNORED: Self = Self::bare(Kind::Ignored);
    pub const SKIPPED: Self = Self::bare(Kind::Skipped);
    pub const NEW_FOLDER: Self = Self { mode: 0o755, ..Self::bare(Kind::Folder) };

    const fn bare(kind: Kind) -> Self {
        Self { kind, mode: 0, size: 0, hash: [0; 32] }
    }

    pub fn has_content(&self) -> bool {
        matches!(self.kind, Kind::File | Kind::Link)
    }

    pub fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }

    pub fn is_absent(&self) -> bool {
        self.kind == Kind::Absent
    }

    /// A folder for itself, without what it holds.
    pub fn shallow(self) -> Self {
        if self.is_folder() { Self { hash: [0; 32], ..self } } else { self }
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.push(self.kind as u8);
        out.extend_from_slice(&self.mode.to_le_bytes());
        out.extend_from_slice(&self.size.to_le_bytes());
        out.extend_from_slice(&self.hash);
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        const KINDS: [Kind; 6] = [Kind::Absent, Kind::File, Kind::Link, Kind::Folder, Kind::Ignored, Kind::Skipped];
        Some(Self {
            kind: *KINDS.get(usize::from(u8::from_le_bytes(take(bytes)?)))?,
            mode: u16::from_le_bytes(take(bytes)?),
            size: u64::from_le_bytes(take(bytes)?),
            hash: take(bytes)?,
        })
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (taken, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*taken)
}

/// Takes what comes before the next NUL.
pub fn take_name<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (name, rest) = bytes.split_at(memchr::memchr(0, bytes)?);
    *bytes = &rest[1..];
    Some(name)
}

/// A tree is a folder's entries, in the order of their names.
pub fn push_entry(tree: &mut Vec<u8>, name: &[u8], node: &Node) {
    tree.extend_from_slice(name);
    tree.push(0);
    node.write(tree);
}

pub fn entries(mut tree: &[u8]) -> impl Iterator<Item = (&[u8], Node)> {
    std::iter::from_fn(move || Some((take_name(&mut tree)?, Node::read(&mut tree)?)))
}

/// One path in two states. Its folders are shallow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub path: Vec<u8>,
    pub before: Node,
    pub after: Node,
}

impl Edit {
    pub fn spell(edits: &[Self]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for edit in edits {
            push_entry(&mut bytes, &edit.path, &edit.before);
            edit.after.write(&mut bytes);
        }
        bytes
    }

    pub fn parse(mut bytes: &[u8]) -> Vec<Self> {
        let next = || {
            let path = take_name(&mut bytes)?.to_vec();
            Some(Self { path, before: Node::read(&mut bytes)?, after: Node::read(&mut bytes)? })
        };
        std::iter::from_fn(next).collect()
    }

    pub fn involves(&self, kind: Kind) -> bool {
        self.before.kind == kind || self.after.kind == kind
    }

    /// Whether it is about more than a folder.
    pub fn concerns_a_file(&self) -> bool {
        [self.before, self.after].iter().any(|node| !node.is_folder() && !node.is_absent())
    }
}

pub fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if folder.is_empty() { name.to_vec() } else { [folder, b"/", name].concat() }
}

/// The folders that hold `path`, outermost first, less the workspace itself.
pub fn ancestors(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    memchr::memchr_iter(b'/', path).map(|slash| &path[..slash])
}

pub fn on_disk(root: &Path, path: &[u8]) -> PathBuf {
    if path.is_empty() { root.to_owned() } else { root.join(OsStr::from_bytes(path)) }
}

/// Some file systems ignore case.
pub fn is_git_folder(name: &[u8]) -> bool {
    name.eq_ignore_ascii_case(b".git")
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;

    use super::*;

    fn node() -> impl Strategy<Value = Node> {
        let kinds = select(&[Kind::Absent, Kind::File, Kind::Link, Kind::Folder, Kind::Ignored, Kind::Skipped]);
        (kinds, any::<(u16, u64, u8)>()).prop_map(|(kind, (mode, size, byte))| Node {
            kind,
            mode,
            size,
            hash: [byte; 32],
        })
    }

    proptest! {
        #![proptest_config(Config { cases: 64, rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn edits_come_back_from_their_bytes_and_a_cut_costs_only_the_last_ones(
            edits in vec((vec(1..=255_u8, 0..5), node(), node()), 1..4),
            cut: Index,
        ) {
            let edits: Vec<Edit> =
                edits.into_iter().map(|(path, before, after)| Edit { path, before, after }).collect();
            let bytes = Edit::spell(&edits);
            prop_assert_eq!(&Edit::parse(&bytes), &edits);
            prop_assert!(edits[..edits.len() - 1].starts_with(&Edit::parse(&bytes[..cut.index(bytes.len())])));
        }
    }
}
