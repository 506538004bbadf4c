//! Landlock rules for a layout. Landlock can only allow, so a folder that holds something hidden is allowed entry by
//! entry. Any Landlock rule set also keeps a command from inspecting processes outside it.

use std::io;
use std::path::Path;

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetStatus, Scope,
};
use rustix::fs::{FileType, fstat};
use sayso_core::tool::Access;

use super::open_real;
use crate::sandbox::layout::{Layout, View};

/// The newest rights that are used. An older kernel enforces those that it knows.
const RIGHTS: ABI = ABI::V9;
/// Below this version no file can move between folders, which breaks cargo.
const ALLOWS_MOVES: i64 = 2;
const GUARDS_TRUNCATION: i64 = 3;
pub const GUARDS_SOCKETS: i64 = 9;

/// Zero without Landlock.
pub fn landlock_version() -> i64 {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the call reads no memory and makes nothing.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0usize, ASK_VERSION) }.max(0) as _
}

/// A read-only mount does not stop writes to a pipe or a socket that lies on it.
pub fn back_up_mounts(layout: &Layout, access: Access) -> io::Result<()> {
    if landlock_version() < ALLOWS_MOVES {
        return Ok(());
    }
    let writing = AccessFs::from_write(RIGHTS);
    // Abstract sockets belong to a network, and only with `network` access is that the machine's.
    let scopes = if access == Access::Network { Scope::AbstractUnixSocket.into() } else { BitFlags::EMPTY };
    let mut rules = Rules::new(writing, scopes)?;
    rules.allow(Path::new("/dev"), writing)?;
    for (path, view) in layout.entries() {
        if matches!(view, View::Writable | View::Replaced(_) | View::Scratch) {
            rules.allow(path, writing)?;
        }
    }
    rules.enforce()
}

pub fn stand_in_for_mounts(layout: &Layout) -> io::Result<()> {
    if landlock_version() < GUARDS_TRUNCATION {
        return Err(io::Error::other("this kernel's Landlock is missing or too old"));
    }
    // Listing stays free: refusing it for a hidden folder would refuse it for every folder above.
    let (all, reading) = (AccessFs::from_all(RIGHTS) & !AccessFs::ReadDir, AccessFs::ReadFile | AccessFs::Execute);
    let mut rules = Rules::new(all, Scope::AbstractUnixSocket | Scope::Signal)?;
    rules.allow_around_hidden(layout, Path::new("/"), reading)?;
    for (path, view) in layout.entries() {
        match view {
            View::ReadOnly => rules.allow_around_hidden(layout, path, reading)?,
            View::Writable => {
                rules.allow_around_hidden(layout, path, all & !(AccessFs::MakeChar | AccessFs::MakeBlock))?
            }
            View::Hidden | View::Locked | View::Replaced(_) | View::Scratch => {}
        }
    }
    rules.enforce()
}

/// Writing stays free: refusing it for the state would refuse new files in every folder above, the home among them.
pub fn forbid_reading_hidden(layout: &Layout) -> io::Result<()> {
    let mut rules = Rules::new(AccessFs::ReadFile | AccessFs::Refer, BitFlags::EMPTY)?;
    rules.allow(Path::new("/"), AccessFs::Refer.into())?;
    for (path, _) in layout.entries() {
        rules.allow_around_hidden(layout, path, AccessFs::ReadFile.into())?;
    }
    rules.enforce()
}

struct Rules(RulesetCreated);

impl Rules {
    fn new(handled: BitFlags<AccessFs>, scopes: BitFlags<Scope>) -> io::Result<Self> {
        let mut ruleset = Ruleset::default().handle_access(handled).map_err(refused)?;
        if !scopes.is_empty() {
            ruleset = ruleset.scope(scopes).map_err(refused)?;
        }
        ruleset.create().map(Self).map_err(refused)
    }

    /// What cannot be opened stays forbidden. A link needs no rule: what it leads to is judged.
    fn allow(&mut self, path: &Path, rights: BitFlags<AccessFs>) -> io::Result<()> {
        let Ok(entry) = open_real(path) else { return Ok(()) };
        let rights = match fstat(&entry).map(|entry| FileType::from_raw_mode(entry.st_mode)) {
            Ok(FileType::Directory) => rights,
            Ok(FileType::Symlink) | Err(_) => return Ok(()),
            Ok(_) => rights & AccessFs::from_file(RIGHTS),
        };
        (&mut self.0).add_rule(PathBeneath::new(entry, rights)).map(drop).map_err(refused)
    }

    fn allow_around_hidden(&mut self, layout: &Layout, path: &Path, rights: BitFlags<AccessFs>) -> io::Result<()> {
        if layout.view(path) == &View::Hidden {
            return Ok(());
        }
        if !layout.below(path).any(|view| view == &View::Hidden) {
            return self.allow(path, rights);
        }
        let mut entries = std::fs::read_dir(path).into_iter().flatten().flatten();
        entries.try_for_each(|entry| self.allow_around_hidden(layout, &entry.path(), rights))
    }

    fn enforce(self) -> io::Result<()> {
        match self.0.restrict_self().map_err(refused)?.ruleset {
            RulesetStatus::FullyEnforced | RulesetStatus::PartiallyEnforced => Ok(()),
            RulesetStatus::NotEnforced => Err(io::Error::other("the kernel does not enforce Landlock")),
        }
    }
}

fn refused(cause: landlock::RulesetError) -> io::Error {
    io::Error::other(format!("cannot set up Landlock: {cause}"))
}
