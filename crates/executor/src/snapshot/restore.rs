//! Makes edits on disk, from the store. No symlink is followed, and a file appears whole or not at all.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, Mode, OFlags, mkdirat, renameat, symlinkat, unlinkat};
use rustix::io::Errno;

use super::fault::{Fault, Result};
use super::node::{Edit, Kind, Node, is_git_folder, on_disk};
use super::store::Store;
use crate::files::{open_file, open_in, open_parent};

/// Always the same, so that one left by a crash goes with the repeat.
const DRAFT: &str = ".sayso-restoring";
/// Beyond this many files, flushing their whole file system is quicker than flushing each.
const MAX_SINGLE_FLUSHES: usize = 500;

/// `edits` are in the order of their paths, and each `before` is what is there now.
pub fn apply(store: &Store, root: &Path, edits: &[Edit]) -> Result<()> {
    let each = |edit: &Edit, work: &dyn Fn(&Path) -> io::Result<()>| {
        work(&on_disk(root, &edit.path)).map_err(|cause| Fault::at(&edit.path, cause))
    };
    for edit in edits.iter().filter(|edit| edit.before.is_folder() && edit.before.mode & 0o700 != 0o700) {
        each(edit, &|real| set_folder_mode(real, edit.before.mode | 0o700))?;
    }
    for edit in edits.iter().rev() {
        if !edit.before.is_absent() && (edit.after.is_absent() || edit.before.is_folder() != edit.after.is_folder()) {
            each(edit, &|real| remove(real, edit))?;
        }
    }
    for edit in edits {
        if edit.after.has_content() {
            let content = store.content(&edit.after)?;
            write(&on_disk(root, &edit.path), &edit.after, content).map_err(|cause| Fault::at(&edit.path, cause))?;
        } else if edit.after.is_folder() && !edit.before.is_folder() {
            each(edit, &make_folder)?;
        }
    }
    for edit in edits.iter().rev().filter(|edit| edit.after.is_folder()) {
        each(edit, &|real| set_folder_mode(real, edit.after.mode))?;
    }
    Ok(flush(root, edits.iter().map(|edit| on_disk(root, &edit.path)))?)
}

/// A folder that still holds something, such as ignored files, stays.
fn remove(real: &Path, edit: &Edit) -> io::Result<()> {
    let (folder, name) = open_parent(real, false)?;
    match unlinkat(folder, name, if edit.before.is_folder() { AtFlags::REMOVEDIR } else { AtFlags::empty() }) {
        Err(Errno::NOTEMPTY | Errno::EXIST) if edit.after.is_absent() => Ok(()),
        Err(Errno::NOENT) => Ok(()),
        removed => Ok(removed?),
    }
}

/// What is there already is checked when its mode is set.
pub fn make_folder(real: &Path) -> io::Result<()> {
    let (folder, name) = open_parent(real, true)?;
    match mkdirat(folder, name, Mode::RWXU) {
        Ok(()) | Err(Errno::EXIST) => Ok(()),
        Err(cause) => Err(cause.into()),
    }
}

/// It keeps what a folder inherits beyond the nine bits, such as its group's.
pub fn set_folder_mode(real: &Path, mode: u16) -> io::Result<()> {
    let folder = open_file(real, OFlags::RDONLY | OFlags::DIRECTORY)?;
    let inherited = folder.metadata()?.permissions().mode() & 0o7000;
    folder.set_permissions(Permissions::from_mode(inherited | u32::from(mode)))
}

fn write(real: &Path, node: &Node, mut content: impl Read) -> io::Result<()> {
    let (folder, name) = open_parent(real, true)?;
    let discard = || unlinkat(&folder, DRAFT, AtFlags::empty()).unwrap_or_default();
    let mut finish = || {
        if node.kind == Kind::Link {
            let mut target = Vec::new();
            content.read_to_end(&mut target)?;
            symlinkat(target, &folder, DRAFT)?;
        } else {
            let new = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
            let mut draft = open_in(&folder, OsStr::new(DRAFT), new, Mode::RUSR | Mode::WUSR)?;
            io::copy(&mut content, &mut draft)?;
            draft.set_permissions(Permissions::from_mode(node.mode.into()))?;
        }
        Ok(renameat(&folder, DRAFT, &folder, name)?)
    };
    discard();
    finish().inspect_err(|_| discard())
}

/// Puts these paths below `root` on disk, with the folders that name them.
pub fn flush(root: &Path, paths: impl ExactSizeIterator<Item = PathBuf>) -> io::Result<()> {
    if paths.len() > MAX_SINGLE_FLUSHES {
        return flush_file_system(&File::open(root)?);
    }
    let all: BTreeSet<_> = paths.flat_map(|path| [path.parent().map(Path::to_owned), Some(path)]).flatten().collect();
    let opened = all.iter().filter_map(|path| open_file(path, OFlags::RDONLY).ok());
    opened.into_iter().try_for_each(|file| match rustix::fs::fsync(file) {
        Err(Errno::INVAL | Errno::NOTSUP) => Ok(()),
        flushed => Ok(flushed?),
    })
}

#[cfg(target_os = "linux")]
fn flush_file_system(folder: &File) -> io::Result<()> {
    Ok(rustix::fs::syncfs(folder)?)
}

#[cfg(not(target_os = "linux"))]
fn flush_file_system(_: &File) -> io::Result<()> {
    rustix::fs::sync();
    Ok(())
}

/// Removes all but each `.git` and the folders on the way to one. Gives whether nothing is left.
pub fn clear(folder: &Path) -> io::Result<bool> {
    let mut is_empty = true;
    for entry in folder.read_dir()? {
        let entry = entry?;
        if is_git_folder(entry.file_name().as_encoded_bytes()) {
            is_empty = false;
        } else if !entry.file_type()?.is_dir() {
            fs::remove_file(entry.path())?;
        } else if clear(&entry.path())? {
            fs::remove_dir(entry.path())?;
        } else {
            is_empty = false;
        }
    }
    Ok(is_empty)
}
