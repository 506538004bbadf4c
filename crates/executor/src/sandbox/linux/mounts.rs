//! Builds a layout out of mounts, in a mount namespace that the caller has just made.

use std::ffi::CStr;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::symlink;
use std::path::Path;

use libc::{MOUNT_ATTR_NODEV as NO_DEVICES, MOUNT_ATTR_RDONLY as READ_ONLY};
use rustix::fs::{CWD, FileType, fstat};
use rustix::mount::{
    MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, mount, mount_change, move_mount, open_tree,
};

use super::open_real;
use crate::sandbox::failed;
use crate::sandbox::layout::{Layout, View};

const DEVICE_LINKS: [(&str, &str); 5] = [
    ("/proc/self/fd", "/dev/fd"),
    ("/proc/self/fd/0", "/dev/stdin"),
    ("/proc/self/fd/1", "/dev/stdout"),
    ("/proc/self/fd/2", "/dev/stderr"),
    ("pts/ptmx", "/dev/ptmx"),
];
const INERT: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);

/// What goes on a path.
enum Source {
    /// A copy of the mounts at some path, not attached yet.
    Tree(OwnedFd, FileType),
    /// An empty folder that nobody may enter.
    Lid,
    /// A folder that holds only the way to the mounts below it.
    Passage,
    Scratch,
}

/// Makes everything read-only but what the layout opens, with a `/proc` and a `/dev` of the command's own.
pub fn enclose(layout: &Layout) -> io::Result<()> {
    let sources = gather(layout, true)?;
    if layout.view(Path::new("/")) != &View::Writable {
        restrict(&open_real(Path::new("/"))?, READ_ONLY | NO_DEVICES, true)
            .map_err(failed("cannot make / read-only"))?;
    }
    // Read-only, because root needs no capability to write to /proc/sys.
    mount("proc", "/proc", "proc", INERT | MountFlags::NOEXEC | MountFlags::RDONLY, None)
        .map_err(failed("cannot mount /proc"))?;
    let passages = attach_all(layout, sources)?;
    if passages.contains(&Path::new("/dev")) {
        furnish_devices().map_err(failed("cannot set up /dev"))?;
    }
    seal(&passages)
}

/// Covers what the layout hides, and leaves the rest as it is.
pub fn cover(layout: &Layout) -> io::Result<()> {
    seal(&attach_all(layout, gather(layout, false)?)?)
}

/// Takes hold of everything first, while nothing is covered or read-only yet.
fn gather(layout: &Layout, is_enclosed: bool) -> io::Result<Vec<(&Path, Source)>> {
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)
        .map_err(failed("cannot detach from the machine's mounts"))?;
    let source = |path: &Path, view: &View| match view {
        View::Hidden if !path.is_dir() => copy(Path::new("/dev/null"), READ_ONLY),
        View::Hidden if layout.below(path).any(|view| view != &View::Hidden) => Ok(Source::Passage),
        View::Hidden => Ok(Source::Lid),
        View::ReadOnly | View::Locked => copy(path, READ_ONLY | NO_DEVICES),
        // A device is written to all the same, but its mode cannot be changed.
        View::Writable if is_enclosed && path.starts_with("/dev") && !path.is_dir() => copy(path, READ_ONLY),
        View::Writable => copy(path, 0),
        View::Replaced(other) => copy(other, NO_DEVICES),
        View::Scratch => Ok(Source::Scratch),
    };
    let entries = layout.entries().filter(|&(path, _)| path != "/");
    entries.map(|(path, view)| Ok((path, source(path, view).map_err(cannot_mount(path))?))).collect()
}

fn copy(path: &Path, attributes: u64) -> io::Result<Source> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC;
    let tree = open_tree(open_real(path)?, "", flags | OpenTreeFlags::AT_EMPTY_PATH | OpenTreeFlags::AT_RECURSIVE)?;
    restrict(&tree, attributes, true)?;
    let kind = FileType::from_raw_mode(fstat(&tree)?.st_mode);
    Ok(Source::Tree(tree, kind))
}

/// Gives the passages, which are still writable.
fn attach_all<'a>(layout: &Layout, sources: Vec<(&'a Path, Source)>) -> io::Result<Vec<&'a Path>> {
    let mut passages = Vec::new();
    for (path, source) in sources {
        if matches!(layout.view_around(path), View::Hidden | View::Replaced(_) | View::Scratch) {
            make_mount_point(path, &source).map_err(cannot_mount(path))?;
        }
        attach(path, &source).map_err(cannot_mount(path))?;
        if matches!(source, Source::Passage) {
            passages.push(path);
        }
    }
    Ok(passages)
}

fn make_mount_point(path: &Path, source: &Source) -> io::Result<()> {
    if let Ok(entry) = path.symlink_metadata() {
        return if entry.is_symlink() { Err(io::Error::other("a link is in the way")) } else { Ok(()) };
    }
    match source {
        Source::Tree(_, kind) if *kind != FileType::Directory => {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            File::create_new(path).map(drop)
        }
        Source::Tree(..) | Source::Lid | Source::Passage | Source::Scratch => fs::create_dir_all(path),
    }
}

fn attach(path: &Path, source: &Source) -> io::Result<()> {
    let empty = |flags, options: &CStr| mount("sayso", path, "tmpfs", INERT | flags, options);
    Ok(match source {
        Source::Tree(tree, _) => move_mount(tree, "", CWD, path, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH),
        Source::Lid => empty(MountFlags::RDONLY, c"mode=000"),
        Source::Passage => empty(MountFlags::empty(), c"mode=755"),
        Source::Scratch => empty(MountFlags::empty(), c"mode=1777"),
    }?)
}

fn furnish_devices() -> io::Result<()> {
    fs::create_dir_all("/dev/pts")?;
    let flags = MountFlags::NOSUID | MountFlags::NOEXEC;
    mount("devpts", "/dev/pts", "devpts", flags, c"newinstance,ptmxmode=0666,mode=620")?;
    DEVICE_LINKS.iter().try_for_each(|(target, link)| symlink(target, link))
}

fn seal(passages: &[&Path]) -> io::Result<()> {
    passages.iter().try_for_each(|path| restrict(&open_real(path)?, READ_ONLY, false).map_err(cannot_mount(path)))
}

fn restrict(tree: &OwnedFd, attributes: u64, recursive: bool) -> io::Result<()> {
    let change = libc::mount_attr { attr_set: attributes, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let flags = libc::AT_EMPTY_PATH | if recursive { libc::AT_RECURSIVE } else { 0 };
    let (tree, size) = (tree.as_raw_fd(), size_of_val(&change));
    // SAFETY: the path and the attributes outlive the call, and `size` is theirs.
    match unsafe { libc::syscall(libc::SYS_mount_setattr, tree, c"".as_ptr(), flags, &raw const change, size) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

fn cannot_mount(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |cause| failed(format_args!("cannot set up {} in the sandbox", path.display()))(cause)
}
