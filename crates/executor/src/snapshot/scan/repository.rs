//! The little that is read from a git repository: its excludes, its kind of hash, and the paths in its index.

use std::ffi::OsStr;
use std::io::Read;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustix::fs::OFlags;

use crate::files::open_file;
use crate::snapshot::node::take_name;

const MAX_TEXT_BYTES: u64 = 4 * 1024 * 1024;
const MAX_INDEX_BYTES: u64 = 64 * 1024 * 1024;

pub struct Repository {
    pub top: PathBuf,
    own: PathBuf,
    /// What linked worktrees share.
    common: PathBuf,
    tracked: OnceLock<Tracked>,
}

impl Repository {
    pub fn at(top: &Path) -> Option<Self> {
        let follow = |folder: &Path, name: &str, prefix: &[u8]| {
            let line = read_text(&folder.join(name))?;
            folder.join(OsStr::from_bytes(line.strip_prefix(prefix)?.trim_ascii())).canonicalize().ok()
        };
        // Files are opened through no link, and `.git` may be one.
        let dot_git = top.join(".git").canonicalize().ok()?;
        let own = if dot_git.is_dir() { dot_git } else { follow(top, ".git", b"gitdir:")? };
        let common = follow(&own, "commondir", b"").unwrap_or_else(|| own.clone());
        Some(Self { top: top.to_owned(), own, common, tracked: OnceLock::new() })
    }

    pub fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    pub fn excludes(&self) -> PathBuf {
        self.common.join("info/exclude")
    }

    pub fn uses_sha256(&self) -> bool {
        let config = read_text(&self.common.join("config")).unwrap_or_default();
        let mut lines = config.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
        lines.any(|line| line.eq_ignore_ascii_case(b"objectformat = sha256"))
    }

    pub fn tracked(&self) -> &Tracked {
        self.tracked.get_or_init(|| {
            let index = read_regular(&self.own.join("index"), MAX_INDEX_BYTES).unwrap_or_default();
            Tracked::new(index_paths(&index, if self.uses_sha256() { 32 } else { 20 }).unwrap_or_default())
        })
    }
}

pub fn read_text(real: &Path) -> Option<Vec<u8>> {
    read_regular(real, MAX_TEXT_BYTES)
}

fn read_regular(real: &Path, limit: u64) -> Option<Vec<u8>> {
    let file = open_file(real, OFlags::RDONLY).ok()?;
    let size = file.metadata().ok().filter(|found| found.is_file() && found.len() <= limit)?.len();
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(limit).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// Paths that count even where a rule ignores them.
#[derive(Default)]
pub struct Tracked {
    names: Vec<u8>,
    spans: Vec<Range<usize>>,
}

impl Tracked {
    /// `names` are in order, each ended by a NUL.
    pub fn new(names: Vec<u8>) -> Self {
        let mut start = 0;
        let spans = memchr::memchr_iter(0, &names).map(|end| std::mem::replace(&mut start, end + 1)..end).collect();
        Self { names, spans }
    }

    /// Whether it has this path, or one below it.
    pub fn holds(&self, path: &[u8]) -> bool {
        let from = |least: &[u8]| {
            let span = self.spans.get(self.spans.partition_point(|span| self.names[span.clone()] < *least))?;
            Some(&self.names[span.clone()])
        };
        let folder = [path, b"/"].concat();
        from(path) == Some(path) || from(&folder).is_some_and(|name| name.starts_with(&folder))
    }
}

/// Reads versions 2 to 4 of gitformat-index(5).
fn index_paths(index: &[u8], hash_bytes: usize) -> Option<Vec<u8>> {
    const STAT_BYTES: usize = 40;
    const EXTENDED: u8 = 0x40;
    let (version, rest) = index.strip_prefix(b"DIRC")?.split_first_chunk()?;
    let (count, mut rest) = rest.split_first_chunk()?;
    let version = Some(u32::from_be_bytes(*version)).filter(|version| (2..=4).contains(version))?;
    let (mut names, mut path) = (Vec::new(), Vec::new());
    for _ in 0..u32::from_be_bytes(*count) {
        let has_more_flags = rest.get(STAT_BYTES + hash_bytes)? & EXTENDED != 0;
        let head = STAT_BYTES + hash_bytes + if has_more_flags { 4 } else { 2 };
        let mut tail = rest.get(head..)?;
        let shared = if version == 4 { path.len().saturating_sub(take_number(&mut tail)?) } else { 0 };
        path.truncate(shared);
        path.extend_from_slice(take_name(&mut tail)?);
        rest = if version == 4 { tail } else { rest.get((head + path.len() + 1).next_multiple_of(8)..)? };
        names.extend_from_slice(&path);
        names.push(0);
        if names.len() as u64 > MAX_INDEX_BYTES {
            return None;
        }
    }
    Some(names)
}

/// Seven bits to a byte, the highest first, with one added at each step.
fn take_number(bytes: &mut &[u8]) -> Option<usize> {
    let mut number = 0_usize;
    loop {
        let byte = *bytes.split_off_first()?;
        number |= usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(number);
        }
        number = number.checked_add(1)?.checked_mul(128)?;
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::Config;
    use proptest::test_runner::RngSeed::Fixed;

    use super::*;

    /// `-` sorts before `/`, and a long name takes two bytes to drop in version 4.
    fn paths() -> impl Strategy<Value = BTreeSet<String>> {
        let parts = ["a", "/", "-", "é"].map(str::to_owned).into_iter().chain(["long".repeat(40)]);
        prop::collection::btree_set(vec(select(parts.collect::<Vec<_>>()), 1..5).prop_map(|parts| parts.concat()), 1..8)
    }

    fn index(paths: &BTreeSet<String>, version: u8, hash_bytes: usize) -> Vec<u8> {
        let mut index = [&b"DIRC"[..], &[0, 0, 0, version, 0, 0, 0, paths.len() as u8]].concat();
        let mut last: &[u8] = b"";
        for (nth, path) in paths.iter().map(String::as_bytes).enumerate() {
            let mut entry = vec![0xff; 40 + hash_bytes];
            entry.extend(if version > 2 && nth % 2 == 1 { &[0x40, 0, 0x20, 0][..] } else { &[0, 0] });
            let shared = last.iter().zip(path).take_while(|(one, other)| version == 4 && one == other).count();
            match last.len() - shared {
                _ if version < 4 => {}
                dropped @ ..128 => entry.push(dropped as u8),
                dropped => entry.extend([0x80 | (dropped / 128 - 1) as u8, (dropped % 128) as u8]),
            }
            entry.extend(path[shared..].iter().chain(&[0]));
            entry.resize(entry.len().next_multiple_of(if version < 4 { 8 } else { 1 }), 0);
            index.extend(entry);
            last = path;
        }
        index
    }

    proptest! {
        #![proptest_config(Config { cases: 96, rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn an_index_of_any_version_gives_its_paths_and_a_cut_one_none(
            paths in paths(),
            version in 2..=4_u8,
            hash_bytes in select(&[20_usize, 32]),
            at: Index,
            byte: u8,
        ) {
            let mut index = index(&paths, version, hash_bytes);
            let names: Vec<u8> = paths.iter().flat_map(|path| path.bytes().chain([0])).collect();
            prop_assert_eq!(index_paths(&index, hash_bytes), Some(names));
            let at = at.index(index.len());
            prop_assert_eq!(index_paths(&index[..at], hash_bytes), None);
            index[at] = byte;
            prop_assert!(index_paths(&index, hash_bytes).is_none_or(|names| names.len() <= index.len() * paths.len()));
        }

        #[test]
        fn a_path_is_held_if_it_or_one_below_it_is_listed(paths in paths(), asked in paths()) {
            let tracked = Tracked::new(paths.iter().flat_map(|path| path.bytes().chain([0])).collect());
            for asked in asked.iter().chain(&paths).flat_map(|path| path.split('/').take(1).chain([path.as_str()])) {
                let is_held = paths.iter().any(|path| path == asked || path.starts_with(&format!("{asked}/")));
                prop_assert_eq!(tracked.holds(asked.as_bytes()), is_held);
            }
        }
    }
}
