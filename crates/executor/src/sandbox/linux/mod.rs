//! The Linux sandbox. Namespaces decide what a command sees; Landlock, capabilities and seccomp then keep it there.

mod forward;
pub mod holder;
mod mounts;
mod paths;
mod syscalls;

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{DumpableBehavior, WaitOptions, getegid, geteuid, set_dumpable_behavior, waitpid};
use rustix::thread::{self, CapabilitySet, UnshareFlags};
use sayso_core::tool::Access;

pub use self::paths::landlock_version;
use super::failed;
use super::walls::{Mechanism, Walls};
use crate::process::supervisor::fork;

/// With any of these, root could take a cover off, or read another process's environment.
const PRYING: CapabilitySet = CapabilitySet::SYS_ADMIN
    .union(CapabilitySet::SYS_PTRACE)
    .union(CapabilitySet::PERFMON)
    .union(CapabilitySet::BPF)
    .union(CapabilitySet::DAC_READ_SEARCH)
    .union(CapabilitySet::SYS_MODULE)
    .union(CapabilitySet::SYS_RAWIO);

/// Below `full` access, this returns in a new process: the first of its namespace, whose end ends all in it.
pub fn enter_namespaces(walls: &Walls) -> io::Result<()> {
    if walls.access == Access::Full {
        // Root stays the machine's root, which can act on other users' files.
        unshare(UnshareFlags::NEWNS).or_else(|_| enter_new_user().and_then(|()| unshare(UnshareFlags::NEWNS)))?;
        return mounts::cover(&walls.layout);
    }
    match walls.holder {
        Some(holder) => ["user", "net"].iter().try_for_each(|kind| join(holder, kind))?,
        None => enter_new_user()?,
    }
    unshare(UnshareFlags::NEWNS | UnshareFlags::NEWPID | UnshareFlags::NEWIPC)?;
    if let Some(first) = fork()? {
        let _ = retry_on_intr(|| waitpid(Some(first), WaitOptions::empty()));
        std::process::exit(0);
    }
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    mounts::enclose(&walls.layout)
}

/// None of this can be undone, by the calling process or its children.
pub fn restrict(walls: &Walls) -> io::Result<()> {
    thread::set_no_new_privs(true)?;
    let has_mounts = walls.mechanism == Mechanism::Namespaces;
    match (has_mounts, walls.access) {
        (true, Access::Full) => {}
        (true, Access::Workspace | Access::Network) => paths::back_up_mounts(&walls.layout, walls.access)?,
        (false, Access::Full) => paths::forbid_reading_hidden(&walls.layout)?,
        (false, Access::Workspace | Access::Network) => paths::stand_in_for_mounts(&walls.layout)?,
    }
    if walls.access == Access::Full {
        return drop_capabilities(PRYING);
    }
    drop_capabilities(CapabilitySet::all())?;
    syscalls::filter(syscalls::Sockets {
        internet: has_mounts || walls.access == Access::Network,
        unix: has_mounts || landlock_version() >= paths::GUARDS_SOCKETS,
    })
}

/// Under `no_new_privs`, running a program does not bring them back, even for root.
fn drop_capabilities(dropped: CapabilitySet) -> io::Result<()> {
    let mut sets = thread::capabilities(None)?;
    for set in [&mut sets.effective, &mut sets.permitted, &mut sets.inheritable] {
        set.remove(dropped);
    }
    thread::set_capabilities(None, sets).map_err(failed("cannot drop capabilities"))
}

/// The user keeps their own ids.
fn enter_new_user() -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    unshare(UnshareFlags::NEWUSER)?;
    fs::write("/proc/self/setgroups", "deny")
        .and_then(|()| fs::write("/proc/self/uid_map", format!("{user} {user} 1")))
        .and_then(|()| fs::write("/proc/self/gid_map", format!("{group} {group} 1")))
        .map_err(failed("cannot set up a user namespace"))
}

fn unshare(namespaces: UnshareFlags) -> io::Result<()> {
    // SAFETY: only unsharing the table of file descriptors is unsafe, and no caller asks for that.
    unsafe { thread::unshare_unsafe(namespaces) }.map_err(failed("cannot make a namespace"))
}

fn join(holder: u32, kind: &str) -> io::Result<()> {
    File::open(format!("/proc/{holder}/ns/{kind}"))
        .and_then(|namespace| Ok(thread::move_into_link_name_space(namespace.as_fd(), None)?))
        .map_err(failed("cannot join the workspace's network"))
}

/// A layout's paths are real. A link on the way has been planted since, by a command that is still running.
fn open_real(path: &Path) -> Result<OwnedFd, Errno> {
    openat2(CWD, path, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS)
}
