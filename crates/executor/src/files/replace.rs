//! Puts new content in a file. A failed write leaves the old content, and the file keeps its mode, owner and links.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, MetadataExt, fchown};
use std::path::Path;

use rustix::fs::{AtFlags, Mode, OFlags, flistxattr, renameat, unlinkat};

use super::open::{open_in, open_parent};

const NEW: OFlags = OFlags::WRONLY.union(OFlags::CREATE).union(OFlags::EXCL);

/// Makes a file that is not there yet, with its folders.
pub fn create(real: &Path, content: &[u8]) -> io::Result<()> {
    let (folder, name) = open_parent(real, true)?;
    let mut file = open_in(&folder, name, NEW, Mode::from_raw_mode(0o666))?;
    file.write_all(content).and_then(|()| file.sync_data()).inspect_err(|_| {
        let _ = unlinkat(&folder, name, AtFlags::empty());
    })
}

/// `file` is `real`, open for writing, and holds `old`.
pub fn replace(real: &Path, file: &File, old: &[u8], new: &[u8]) -> io::Result<()> {
    let metadata = file.metadata()?;
    if metadata.nlink() == 1 && !has_attributes(file) {
        match swap(real, &metadata, new) {
            // The folder is closed to us, the owner is someone else, or the file is a mount of its own.
            Err(cause) if is_refusal(&cause) => {}
            swapped => return swapped,
        }
    }
    overwrite(file, old, new)
}

fn is_refusal(cause: &io::Error) -> bool {
    use ErrorKind::{InvalidInput, PermissionDenied, ReadOnlyFilesystem, ResourceBusy, Unsupported};
    matches!(cause.kind(), PermissionDenied | ReadOnlyFilesystem | ResourceBusy | InvalidInput | Unsupported)
}

/// Access lists and the like, which a new file would not have. Labels that the system gives every file do not count.
fn has_attributes(file: &File) -> bool {
    let mut names = [0_u8; 1024];
    match flistxattr(file, &mut names[..]) {
        Ok(length) => names[..length]
            .split(|byte| *byte == 0)
            .any(|name| !matches!(name, b"" | b"security.selinux" | b"com.apple.provenance")),
        Err(cause) => cause == rustix::io::Errno::RANGE,
    }
}

pub fn draft_name() -> io::Result<String> {
    Ok(format!(".sayso-{:016x}", getrandom::u64().map_err(|cause| io::Error::other(cause.to_string()))?))
}

/// Whole or not at all, even through a crash.
fn swap(real: &Path, old: &Metadata, content: &[u8]) -> io::Result<()> {
    let (folder, name) = open_parent(real, false)?;
    let draft_name = draft_name()?;
    let mut draft = open_in(&folder, OsStr::new(&draft_name), NEW, Mode::RUSR | Mode::WUSR)?;
    let mut finish = || {
        fchown(&draft, Some(old.uid()), Some(old.gid()))?;
        draft.write_all(content)?;
        draft.set_permissions(old.permissions())?;
        draft.sync_data()?;
        Ok(renameat(&folder, &draft_name, &folder, name)?)
    };
    finish().inspect_err(|_| {
        let _ = unlinkat(&folder, &draft_name, AtFlags::empty());
    })
}

/// Grows the file first, so that a full disk shows before any old byte is touched.
fn overwrite(file: &File, old: &[u8], new: &[u8]) -> io::Result<()> {
    let (over, beyond) = new.split_at(old.len().min(new.len()));
    let write = || {
        file.write_all_at(beyond, over.len() as u64)?;
        file.sync_data()?;
        file.write_all_at(over, 0).and_then(|()| file.sync_data()).inspect_err(|_| {
            let _ = file.write_all_at(old, 0);
        })
    };
    let written = write();
    let length = if written.is_ok() { new.len() } else { old.len() };
    written.and(file.set_len(length as u64))
}
