//! Opens a path that was already resolved and judged. No symlink is followed, so one that was swapped in since cannot
//! redirect it, and nothing blocks, as a FIFO would.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::path::Path;

use rustix::fs::{Mode, OFlags, mkdirat, openat};
use rustix::io::Errno;

const CAREFUL: OFlags = OFlags::NOFOLLOW.union(OFlags::NONBLOCK).union(OFlags::NOCTTY).union(OFlags::CLOEXEC);
/// `O_PATH` passes through a folder that may be entered but not listed.
#[cfg(target_os = "linux")]
const FOLDER: OFlags = OFlags::PATH.union(OFlags::DIRECTORY).union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);
#[cfg(not(target_os = "linux"))]
const FOLDER: OFlags = OFlags::DIRECTORY.union(CAREFUL);

pub fn open_file(real: &Path, access: OFlags) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, ResolveFlags, openat2};
        match openat2(CWD, real, access | CAREFUL, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
            // An old kernel, or a container's filter.
            Err(Errno::NOSYS | Errno::PERM) => {}
            opened => return Ok(opened?.into()),
        }
    }
    open_step_by_step(real, access)
}

fn open_step_by_step(real: &Path, access: OFlags) -> io::Result<File> {
    let (folder, name) = open_parent(real, false)?;
    open_in(&folder, name, access, Mode::empty())
}

/// The folder that holds `real`, and its name there.
pub fn open_parent(real: &Path, make_missing: bool) -> io::Result<(OwnedFd, &OsStr)> {
    let mut folder = rustix::fs::open("/", FOLDER, Mode::empty())?;
    for step in real.parent().into_iter().flatten().skip(1) {
        folder = match openat(&folder, step, FOLDER, Mode::empty()) {
            Err(Errno::NOENT) if make_missing => match mkdirat(&folder, step, Mode::from_raw_mode(0o777)) {
                Ok(()) | Err(Errno::EXIST) => openat(&folder, step, FOLDER, Mode::empty())?,
                Err(cause) => return Err(cause.into()),
            },
            opened => opened?,
        };
    }
    Ok((folder, real.file_name().unwrap_or(OsStr::new("."))))
}

pub fn open_in(folder: &OwnedFd, name: &OsStr, access: OFlags, mode: Mode) -> io::Result<File> {
    Ok(openat(folder, name, access | CAREFUL, mode)?.into())
}

/// The text of a regular file of at most `limit` bytes.
pub fn read_small(real: &Path, limit: usize) -> io::Result<String> {
    if !real.symlink_metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    open_file(real, OFlags::RDONLY)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        return Err(io::Error::other(format!("it is larger than {limit} bytes")));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8"))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_symlink_anywhere_in_the_path_is_refused() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        std::fs::create_dir(top.join("real")).unwrap();
        std::fs::write(top.join("real/file"), "x").unwrap();
        symlink("real", top.join("folder-link")).unwrap();
        symlink("file", top.join("real/file-link")).unwrap();
        for open in [open_file, open_step_by_step] {
            assert!(open(&top.join("real/file"), OFlags::RDONLY).is_ok());
            assert!(open(&top.join("folder-link/file"), OFlags::RDONLY).is_err());
            assert!(open(&top.join("real/file-link"), OFlags::RDONLY).is_err());
        }
        assert!(open_parent(&top.join("folder-link/new/file"), true).is_err());
        assert!(!top.join("real/new").exists());
    }
}
