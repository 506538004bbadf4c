//! Swaps an unpacked upload for a workspace's files. The swap is noted before its first move, so that one which a
//! crash cuts short is finished when the executor starts again.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sayso_core::id::{SessionId, SnapshotId};
use sayso_core::protocol::Place;
use serde::{Deserialize, Serialize};

use super::fault::{Fault, Result};
use super::site::{Site, UPLOADED};
use super::store::Store;
use super::store::marks::Role;

/// In the staging folder: what is to come in, what has gone out, the paths of the upload's files, and the note.
pub const NEW: &str = "new";
const OLD: &str = "old";
const FILES: &str = "files";
const NOTE: &str = "swap.json";

#[derive(Serialize, Deserialize)]
pub struct Swap {
    pub place: Place,
    session: SessionId,
    outgoing: Vec<OsString>,
    incoming: Vec<OsString>,
    #[serde(skip)]
    staging: PathBuf,
}

impl Swap {
    pub fn note(site: &Site, session: SessionId, staging: &Path, files: &[Vec<u8>], with_git: bool) -> Result<Self> {
        let movable = |folder: &Path| -> io::Result<Vec<OsString>> {
            let names = folder.read_dir()?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
            Ok(names.into_iter().filter(|name| with_git || name != ".git").collect())
        };
        let (outgoing, incoming) = (movable(site.root)?, movable(&staging.join(NEW))?);
        let swap = Self { place: site.place.clone(), session, outgoing, incoming, staging: staging.to_owned() };
        fs::create_dir(staging.join(OLD))?;
        swap.write(FILES, &Vec::from_iter(files.iter().flat_map(|path| path.iter().chain(&[0])).copied()))?;
        let note = serde_json::to_vec(&swap).map_err(io::Error::from)?;
        swap.write(NOTE, &note).inspect_err(|_| drop(fs::remove_file(staging.join(NOTE))))?;
        Ok(swap)
    }

    /// A note that is only half written is none: nothing has moved yet.
    pub fn cut_short(staging: &Path) -> Option<Self> {
        let noted = serde_json::from_slice(&fs::read(staging.join(NOTE)).ok()?).ok()?;
        Some(Self { staging: staging.to_owned(), ..noted })
    }

    /// On a failure the workspace is as it was, or else the note stays.
    pub fn finish(&self, site: &Site, store: &mut Store) -> Result<SnapshotId> {
        let (moves, earlier) = (self.moves(), store.fact::<Vec<u8>>(UPLOADED));
        let mut made = self.moves_made();
        let moved = moves[made..].iter().try_for_each(|(from, to)| fs::rename(from, to).map(|()| made += 1));
        let begun = moved.map_err(Fault::from).and_then(|()| self.begin_anew(site, store));
        if begun.is_err() {
            moves[..made].iter().rev().try_for_each(|(from, to)| fs::rename(to, from))?;
            let _ = earlier.and_then(|files| store.set_fact(UPLOADED, files.unwrap_or_default()));
        }
        fs::remove_file(self.staging.join(NOTE))?;
        File::open(&self.staging)?.sync_all()?;
        begun
    }

    pub fn moves(&self) -> Vec<(PathBuf, PathBuf)> {
        let (root, old, new) = (Path::new(&self.place.workspace.path), self.staging.join(OLD), self.staging.join(NEW));
        let out = self.outgoing.iter().map(|name| (root.join(name), old.join(name)));
        out.chain(self.incoming.iter().map(|name| (new.join(name), root.join(name)))).collect()
    }

    /// Read from the staging folder alone, since a name in the workspace may be the old file or the new.
    fn moves_made(&self) -> usize {
        let holds = |folder: &str, name: &OsString| self.staging.join(folder).join(name).symlink_metadata().is_ok();
        let (out, came) = (self.outgoing.iter(), self.incoming.iter());
        out.filter(|name| holds(OLD, name)).count() + came.filter(|name| !holds(NEW, name)).count()
    }

    fn begin_anew(&self, site: &Site, store: &mut Store) -> Result<SnapshotId> {
        File::open(site.root)?.sync_all()?;
        store.set_fact(UPLOADED, fs::read(self.staging.join(FILES))?)?;
        let tree = site.look(store)?;
        store.unmark(&self.session, Role::Saved)?;
        store.mark(&self.session, Role::Start, &tree)
    }

    fn write(&self, name: &str, content: &[u8]) -> io::Result<()> {
        let mut file = File::create(self.staging.join(name))?;
        file.write_all(content)?;
        file.sync_all()?;
        File::open(&self.staging)?.sync_all()
    }
}
