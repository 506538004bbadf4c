//! Passes an incarnation from a process that exits cleanly to the next one, at most once.
//! Used twice, a handover would claim the incarnation while knowing nothing of the calls that ran in between.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;

use sayso_core::id::Ids;

use crate::folder::Folder;
use crate::ledger::Memory;

const HANDOVER: &str = "handover.json";
/// Names the very file that was written. A copy, as from a backup, cannot have its inode and change time.
const SEAL: &str = "handover.seal";

pub fn leave(folder: &Folder, memory: &Memory) -> io::Result<()> {
    let mut file = folder.create(HANDOVER)?;
    file.write_all(&serde_json::to_vec(memory)?)?;
    file.sync_all()?;
    let mut seal = folder.create(SEAL)?;
    seal.write_all(identity(&file)?.as_bytes())?;
    seal.sync_all()?;
    folder.handle().sync_all()
}

/// Gives a new incarnation if none was left. Once this returns, the handover is gone from the disk for good.
pub fn take(folder: &Folder) -> io::Result<Memory> {
    let memory = read(folder);
    if folder.remove(SEAL)? | folder.remove(HANDOVER)? {
        folder.handle().sync_all()?;
    }
    memory.map_or_else(new_incarnation, Ok)
}

fn new_incarnation() -> io::Result<Memory> {
    let mut seed = [0; 16];
    getrandom::fill(&mut seed).map_err(|cause| io::Error::other(format!("no randomness: {cause}")))?;
    Ok(Memory::blank(Ids::from_seed(seed).fresh()))
}

fn read(folder: &Folder) -> Option<Memory> {
    let file = folder.open(HANDOVER).ok()?;
    if io::read_to_string(folder.open(SEAL).ok()?).ok()? != identity(&file).ok()? {
        return None;
    }
    serde_json::from_str(&io::read_to_string(file).ok()?).ok()
}

fn identity(file: &File) -> io::Result<String> {
    let metadata = file.metadata()?;
    Ok(format!("{} {}.{:09}\n", metadata.ino(), metadata.ctime(), metadata.ctime_nsec()))
}
