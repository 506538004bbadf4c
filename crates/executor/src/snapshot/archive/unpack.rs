//! Unpacks an archive from anyone into a new folder. Nothing is written outside it or through a link, and what is
//! read and written is bounded whatever the archive claims.

use std::cell::Cell;
use std::ffi::OsString;
use std::fs::{File, Permissions};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use rustix::fs::{Mode, OFlags, symlinkat};
use rustix::io::Errno;
use sayso_core::api::Problem;
use tar::{Entry, EntryType};

use super::repository;
use crate::files::{open_file, open_in, open_parent};
use crate::snapshot::fault::{Fault, Result, name};
use crate::snapshot::limits::{GIB, MAX_DEPTH, MAX_ENTRIES, MAX_FILE_BYTES, MAX_TOTAL_BYTES};
use crate::snapshot::node::{ancestors, is_git_folder, on_disk};
use crate::snapshot::restore::{make_folder, set_folder_mode};

/// The library holds an entry's long names and attributes in memory.
const MAX_HEADER_BYTES: u64 = 1024 * 1024;
const MAX_PATH_BYTES: usize = 2048;
/// Linux's own limit.
const MAX_LINKS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// No link may leave the folder. It may bring a repository that can run nothing.
    Upload,
    /// A workspace's links come back as they are. It has no `.git`.
    Download,
}

#[derive(Default)]
pub struct Unpacked {
    /// The paths of files and links, in order, with those in `.git`.
    pub files: Vec<Vec<u8>>,
    pub file_count: u64,
    pub total_bytes: u64,
}

struct Unpacking<'a> {
    into: &'a Path,
    source: Source,
    unpacked: Unpacked,
    /// With the folders that only a path names.
    entries: usize,
    bytes: u64,
    links: Vec<Vec<u8>>,
}

/// Unpacks a downloaded archive into an empty folder, which must be thrown away if this fails.
pub fn unpack(input: impl Read, into: &Path) -> std::result::Result<(), Problem> {
    let real = std::fs::create_dir_all(into).and_then(|()| into.canonicalize()).map_err(Fault::from)?;
    Ok(unpack_from(input, &real, Source::Download).map(drop)?)
}

pub fn unpack_from(input: impl Read, into: &Path, source: Source) -> Result<Unpacked> {
    let (allowance, has_ended) = (Cell::new(MAX_HEADER_BYTES), Cell::new(false));
    let inflated = io::BufReader::with_capacity(64 * 1024, MultiGzDecoder::new(input));
    let mut archive = tar::Archive::new(Rationed { input: inflated, allowance: &allowance, has_ended: &has_ended });
    let mut all = Unpacking { into, source, unpacked: Unpacked::default(), entries: 0, bytes: 0, links: Vec::new() };
    for entry in archive.entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        all.count(1, entry.size())?;
        allowance.set(entry.size());
        all.take(&mut entry)?;
        io::copy(&mut entry, &mut io::sink()).map_err(damaged)?;
        allowance.set(MAX_HEADER_BYTES);
    }
    if has_ended.get() {
        return Err(damaged(io::Error::other("it has no end mark")));
    }
    // Gzip's checksum comes last.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(damaged)?;
    if let Some(link) = all.links.iter().find(|link| source == Source::Upload && leaves(into, link)) {
        return Err(refused(link, "is a link that leads out of the workspace"));
    }
    all.unpacked.files.sort_unstable();
    Ok(all.unpacked)
}

impl Unpacking<'_> {
    fn count(&mut self, entries: usize, bytes: u64) -> Result<()> {
        (self.entries, self.bytes) = (self.entries + entries, self.bytes.saturating_add(bytes));
        if self.entries <= MAX_ENTRIES && self.bytes <= MAX_TOTAL_BYTES && bytes <= MAX_FILE_BYTES {
            return Ok(());
        }
        let (total, each) = (MAX_TOTAL_BYTES / GIB, MAX_FILE_BYTES / GIB);
        let message = format!(
            "the archive unpacks past the limit of {MAX_ENTRIES} files, {total} GiB, or {each} GiB in one file"
        );
        Err(Fault::refused("too_large", message, "leave out what can be built or fetched there"))
    }

    fn take(&mut self, entry: &mut Entry<impl Read>) -> Result<()> {
        let kind = entry.header().entry_type();
        let path = if kind.is_pax_global_extensions() { Vec::new() } else { tidy(&entry.path_bytes())? };
        let in_repository = path.split(|byte| *byte == b'/').any(is_git_folder);
        if path.is_empty() || (in_repository && !(self.source == Source::Upload && repository::admits(&path, kind)?)) {
            return Ok(());
        }
        let missing = ancestors(&path).rev().take_while(|folder| !on_disk(self.into, folder).exists()).count();
        self.count(missing, 0)?;
        let mode = (entry.header().mode().map_err(damaged)? & 0o777) as u16;
        let target = entry.link_name_bytes().unwrap_or_default().into_owned();
        let size = match kind {
            EntryType::Directory => return self.make_folder(&path, mode),
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                let size = entry.size();
                self.make_file(&path, mode, entry, size)?
            }
            EntryType::Link => self.make_copy(&path, mode, &tidy(&target)?)?,
            EntryType::Symlink => self.make_link(&path, &target)?,
            _ => return Err(refused(&path, "is a device, a pipe or the like")),
        };
        if in_repository {
            repository::check(self.into, &path)?;
        } else {
            self.unpacked.file_count += 1;
            self.unpacked.total_bytes += size;
        }
        self.unpacked.files.push(path);
        Ok(())
    }

    /// Its owner can always fill and move it.
    fn make_folder(&self, path: &[u8], mode: u16) -> Result<()> {
        let real = on_disk(self.into, path);
        let made = make_folder(&real).and_then(|()| set_folder_mode(&real, mode | 0o700));
        made.map_err(|cause| unwritable(path, cause))
    }

    fn make_file(&self, path: &[u8], mode: u16, mut content: impl Read, size: u64) -> Result<u64> {
        let real = on_disk(self.into, path);
        let new = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
        let opened = open_parent(&real, true).and_then(|(folder, name)| open_in(&folder, name, new, Mode::RUSR));
        let mut file = opened.map_err(|cause| unwritable(path, cause))?;
        match io::copy(&mut content, &mut file) {
            Ok(copied) if copied == size => {}
            Ok(_) => return Err(damaged(ErrorKind::UnexpectedEof.into())),
            Err(cause) if cause.raw_os_error().is_some() => return Err(Fault::at(path, cause)),
            Err(cause) => return Err(damaged(cause)),
        }
        file.set_permissions(Permissions::from_mode(mode.into()))?;
        Ok(size)
    }

    /// A hard link becomes a file of its own.
    fn make_copy(&mut self, path: &[u8], mode: u16, original: &[u8]) -> Result<u64> {
        let sized = |file: File| Some((file.metadata().ok().filter(|found| found.is_file())?.len(), file));
        let found = open_file(&on_disk(self.into, original), OFlags::RDONLY).ok().and_then(sized);
        let (size, file) = found.ok_or_else(|| refused(path, "is a hard link to no earlier file of the archive"))?;
        self.count(0, size)?;
        self.make_file(path, mode, file, size)
    }

    fn make_link(&mut self, path: &[u8], target: &[u8]) -> Result<u64> {
        let real = on_disk(self.into, path);
        let made = open_parent(&real, true).and_then(|(folder, name)| Ok(symlinkat(target, folder, name)?));
        made.map_err(|cause| unwritable(path, cause))?;
        self.links.push(path.to_vec());
        Ok(target.len() as u64)
    }
}

/// Without `.` and doubled slashes.
fn tidy(given: &[u8]) -> Result<Vec<u8>> {
    let steps: Vec<_> = given.split(|byte| *byte == b'/').filter(|step| !matches!(*step, b"" | b".")).collect();
    if given.starts_with(b"/") || steps.contains(&&b".."[..]) {
        return Err(refused(given, "is a path that leads out of the workspace"));
    }
    if given.len() > MAX_PATH_BYTES || steps.len() > MAX_DEPTH {
        return Err(refused(given, &format!("is longer than {MAX_PATH_BYTES} bytes or {MAX_DEPTH} folders")));
    }
    Ok(steps.join(&b'/'))
}

/// Whether following the link at `path` ever steps out of `root`, even to come back in.
pub fn leaves(root: &Path, path: &[u8]) -> bool {
    let steps = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
    let (mut real, mut ahead, mut links) = (root.to_owned(), steps(&on_disk(Path::new(""), path)), 0);
    while let Some(step) = ahead.pop() {
        if step == "/" || (step == ".." && real == root) {
            return true;
        }
        if step == ".." {
            real.pop();
        } else if step != "." {
            match real.join(&step).read_link() {
                Ok(_) if links == MAX_LINKS => return false,
                Ok(target) => {
                    links += 1;
                    ahead.extend(steps(&target));
                }
                Err(_) => real.push(step),
            }
        }
    }
    false
}

pub fn refused(path: &[u8], why: &str) -> Fault {
    let message = format!("the archive is refused: {} {why}", name(path));
    Fault::refused("bad_archive", message, "nothing was changed; pack it again without that")
}

fn damaged(cause: io::Error) -> Fault {
    let cause = sayso_core::text::first_line(&cause.to_string(), 200);
    let message = format!("the archive is cut short, damaged or no .tar.gz: {cause}");
    Fault::refused("bad_archive", message, "nothing was changed; send it again, whole")
}

fn unwritable(path: &[u8], cause: io::Error) -> Fault {
    match Errno::from_io_error(&cause) {
        Some(Errno::EXIST) => refused(path, "is in it twice"),
        Some(Errno::NOTDIR | Errno::LOOP) => refused(path, "lies below a link or a file"),
        Some(Errno::NAMETOOLONG | Errno::INVAL | Errno::NOENT | Errno::ILSEQ) => {
            refused(path, "cannot be named so here")
        }
        _ => Fault::at(path, cause),
    }
}

/// Fails once more is read than was allowed.
struct Rationed<'a, R> {
    input: R,
    allowance: &'a Cell<u64>,
    has_ended: &'a Cell<bool>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(bytes)?;
        let left = self.allowance.get().checked_sub(length as u64);
        self.allowance.set(left.ok_or_else(|| io::Error::other("a header or the padding is longer than 1 MiB"))?);
        self.has_ended.set(length == 0 && !bytes.is_empty());
        Ok(length)
    }
}
