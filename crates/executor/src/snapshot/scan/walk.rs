//! Lists a folder's entries with their stamps, in parallel once there are many. It follows no symlink and reads no
//! file but ignore rules, so a folder that is too large is found out before anything is copied.

use std::ffi::CString;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use rustix::fs::{AtFlags, Dir, FileType, OFlags, Stat, statat};
use rustix::io::Errno;

use super::ignores::{Matchers, Rules, prefix_length};
use super::repository::{Repository, Tracked};
use crate::files::open_file;
use crate::snapshot::fault::{Fault, Result};
use crate::snapshot::limits::{GIB, MAX_DEPTH, MAX_ENTRIES, MAX_FILE_BYTES, MAX_TOTAL_BYTES};
use crate::snapshot::node::{Kind, Node, ancestors, is_git_folder, join, on_disk};

/// With fewer entries, threads cost more than they save.
const FEW: usize = 500;
const MAX_THREADS: usize = 8;

/// A folder to look at, and what counts there.
pub struct Ground<'a> {
    pub root: &'a Path,
    /// Whether a repository that holds the root has a say.
    pub heed_parents: bool,
    /// Real paths that are never entered or read.
    pub hidden: Vec<PathBuf>,
    pub uploaded: Tracked,
}

/// The inode, the size, and the times of the last write and the last change of any kind.
pub type Stamp = [u8; 32];

pub struct Found {
    pub name: Vec<u8>,
    /// Without its hash.
    pub node: Node,
    pub stamp: Stamp,
}

pub struct Listing {
    pub path: Vec<u8>,
    /// In the order of their names.
    pub entries: Vec<Found>,
}

struct Job {
    path: Vec<u8>,
    rules: Arc<Rules>,
    /// It is entered only for the tracked files in it.
    is_ignored: bool,
}

#[derive(Default)]
struct Progress {
    ahead: Vec<Job>,
    busy: usize,
    listings: Vec<Listing>,
    entries: usize,
    bytes: u64,
    fault: Option<Fault>,
}

struct Walk<'a> {
    ground: &'a Ground<'a>,
    matchers: &'a Matchers,
    progress: Mutex<Progress>,
    moved: Condvar,
}

/// Gives the folders in the order of their paths. One that may not be read has no listing.
pub fn walk(ground: &Ground, matchers: &Matchers) -> Result<Vec<Listing>> {
    let rules = if ground.heed_parents { Rules::above(ground.root, matchers) } else { Rules::default() };
    let ahead = vec![Job { path: Vec::new(), rules: Arc::new(rules), is_ignored: false }];
    let progress = Mutex::new(Progress { ahead, ..Progress::default() });
    let walk = Walk { ground, matchers, progress, moved: Condvar::new() };
    walk.work(FEW);
    if !walk.progress().ahead.is_empty() {
        std::thread::scope(|scope| {
            for _ in 1..threads() {
                drop(std::thread::Builder::new().spawn_scoped(scope, || walk.work(usize::MAX)));
            }
            walk.work(usize::MAX);
        });
    }
    let Progress { mut listings, fault, .. } = walk.progress.into_inner().unwrap_or_else(PoisonError::into_inner);
    listings.sort_unstable_by(|one, other| one.path.cmp(&other.path));
    fault.map_or(Ok(listings), Err)
}

pub fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS)
}

impl Walk<'_> {
    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self, until_entries: usize) {
        let mut progress = self.progress();
        while progress.fault.is_none() && progress.entries < until_entries {
            let Some(job) = progress.ahead.pop() else {
                if progress.busy == 0 {
                    return;
                }
                progress = self.moved.wait(progress).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            progress.busy += 1;
            drop(progress);
            let mut below = Vec::new();
            let listed = self.list(&job, &mut below);
            progress = self.progress();
            progress.busy -= 1;
            progress.ahead.append(&mut below);
            if let Err(fault) = progress.take(job.path, listed) {
                progress.fault = Some(fault);
            }
            self.moved.notify_all();
        }
    }

    fn list(&self, job: &Job, below: &mut Vec<Job>) -> Result<Vec<Found>> {
        let real = on_disk(self.ground.root, &job.path);
        let mut folder = Dir::new(open_file(&real, OFlags::RDONLY | OFlags::DIRECTORY)?)?;
        let names = names_in(&mut folder)?;
        let (rules, is_ignored) = self.rules_in(job, &real, &names);
        let hidden: Vec<_> = self.ground.hidden.iter().filter(|path| path.parent() == Some(&real)).collect();
        let (mut whole, root_length) = (real.join("").into_os_string().into_encoded_bytes(), self.root_length());
        let (folder_length, mut entries) = (whole.len(), Vec::with_capacity(names.len()));
        for name in names.into_iter().filter(|name| !is_git_folder(name.as_bytes())) {
            let (mut node, stamp) = match statat(folder.fd()?, &name, AtFlags::SYMLINK_NOFOLLOW) {
                Err(Errno::NOENT) => continue,
                stat => describe(&stat?),
            };
            let name = name.into_bytes();
            whole.truncate(folder_length);
            whole.extend_from_slice(&name);
            let is_ignored = is_ignored || rules.ignore(&whole, node.is_folder());
            if hidden.iter().any(|path| path.as_os_str().as_bytes() == whole)
                || (is_ignored && !rules.track(&whole) && !self.ground.uploaded.holds(&whole[root_length..]))
            {
                node = Node::IGNORED;
            } else if node.is_folder() && ancestors(&whole[root_length..]).count() < MAX_DEPTH {
                below.push(Job { path: join(&job.path, &name), rules: Arc::clone(&rules), is_ignored });
            }
            entries.push(Found { name, node, stamp });
        }
        Ok(entries)
    }

    fn root_length(&self) -> usize {
        prefix_length(self.ground.root)
    }

    fn rules_in(&self, job: &Job, real: &Path, names: &[CString]) -> (Arc<Rules>, bool) {
        let has = |name: &[u8]| names.binary_search_by(|other| other.as_bytes().cmp(name)).is_ok();
        let (mut rules, is_ignored) = match has(b".git").then(|| Repository::at(real)).flatten() {
            Some(repository) => (Arc::new(Rules::of(repository, self.matchers)), false),
            None => (Arc::clone(&job.rules), job.is_ignored),
        };
        if has(b".gitignore") {
            Arc::make_mut(&mut rules).add_folder(real, self.matchers);
        }
        (rules, is_ignored)
    }
}

impl Progress {
    fn take(&mut self, path: Vec<u8>, listed: Result<Vec<Found>>) -> Result<()> {
        let entries = match listed {
            Err(Fault::Disk(cause)) if !path.is_empty() && cause.kind() == ErrorKind::NotFound => Vec::new(),
            Err(Fault::Disk(cause)) if !path.is_empty() && is_unreadable(&cause) => return Ok(()),
            listed => listed?,
        };
        self.entries += entries.len();
        self.bytes += entries.iter().map(|found| found.node.size).sum::<u64>();
        self.listings.push(Listing { path, entries });
        if self.entries > MAX_ENTRIES || self.bytes > MAX_TOTAL_BYTES { Err(too_large()) } else { Ok(()) }
    }
}

fn names_in(folder: &mut Dir) -> Result<Vec<CString>> {
    let mut names = Vec::new();
    for entry in folder {
        let entry = entry?;
        if !matches!(entry.file_name().to_bytes(), b"." | b"..") {
            names.push(entry.file_name().to_owned());
        }
        if names.len() > MAX_ENTRIES {
            return Err(too_large());
        }
    }
    names.sort_unstable();
    Ok(names)
}

fn too_large() -> Fault {
    let message = format!(
        "the folder is too large: it holds more than {MAX_ENTRIES} files or {} GiB that git does not ignore",
        MAX_TOTAL_BYTES / GIB
    );
    Fault::refused("too_large", message, "work in a project's own folder, or name the bulk in a .gitignore")
}

/// Whether the fault lies with one path, and not with the machine.
pub fn is_unreadable(cause: &io::Error) -> bool {
    !matches!(Errno::from_io_error(cause), Some(Errno::MFILE | Errno::NFILE | Errno::NOMEM))
}

#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
pub fn describe(stat: &Stat) -> (Node, Stamp) {
    let nanoseconds = |seconds: i64, rest: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(rest) as u64;
    let (size, mode) = (stat.st_size as u64, (stat.st_mode & 0o777) as u16);
    let written = nanoseconds(stat.st_mtime as i64, stat.st_mtime_nsec as i64);
    let changed = nanoseconds(stat.st_ctime as i64, stat.st_ctime_nsec as i64);
    let mut stamp = Stamp::default();
    stamp.copy_from_slice([stat.st_ino as u64, size, written, changed].map(u64::to_le_bytes).as_flattened());
    let node = match FileType::from_raw_mode(stat.st_mode) {
        FileType::RegularFile if size > MAX_FILE_BYTES => Node { hash: stamp, ..Node::SKIPPED },
        FileType::RegularFile => Node { kind: Kind::File, mode, size, ..Node::ABSENT },
        FileType::Symlink => Node { kind: Kind::Link, mode: 0o777, size, ..Node::ABSENT },
        FileType::Directory => Node { mode, ..Node::NEW_FOLDER },
        _ => Node::IGNORED,
    };
    (node, stamp)
}

/// Whether a further change is sure to give another stamp. One within the same tick of the file system's clock would
/// not, and where times have no fraction that tick is up to two seconds.
pub fn is_settled(stamp: &Stamp, now_nanoseconds: u64) -> bool {
    let changed = stamp.last_chunk().copied().map_or(u64::MAX, u64::from_le_bytes);
    let tick = if changed % 1_000_000_000 == 0 { 2_100_000_000 } else { 50_000_000 };
    changed.saturating_add(tick) < now_nanoseconds
}
