//! The files that SQLite keeps beside a database. It applies a write-ahead log to whichever file has the name, so a
//! log must follow its database, and never meet another.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::{ServeError, clock};

const WAL: &str = "-wal";
/// Where a database's header says how it is journalled, and what it says of a file with no write-ahead log.
const JOURNAL_OFFSET: u64 = 18;
const NO_WAL: u8 = 1;

pub fn wal(database: &Path) -> PathBuf {
    beside(database, WAL)
}

/// A backup is whole in its one file, so a log beside it is another database's.
pub fn stands_alone(database: &Path) -> bool {
    let mut journal = [0];
    File::open(database).and_then(|file| file.read_exact_at(&mut journal, JOURNAL_OFFSET)).is_ok()
        && journal == [NO_WAL]
}

/// Refuses a backup that was copied over a database whose log is still there. Call it before SQLite opens the file:
/// closing any handle drops this process's locks on it.
pub fn check(database: &Path) -> Result<(), ServeError> {
    let wal = wal(database);
    if !wal.exists() || !stands_alone(database) {
        return Ok(());
    }
    Err(ServeError::new(
        format!("{} belongs to the database that was there before, and would damage this one", wal.display()),
        "move that file away",
    ))
}

/// Moves a database with its side files. One that has that name already makes way.
pub fn set_aside(database: &Path, to: &Path) -> io::Result<()> {
    if to.exists() {
        set_aside(to, &beside(to, &format!(".{}", clock::now().millis())))?;
    }
    let mut present = ["", WAL, "-shm"].into_iter().filter(|suffix| beside(database, suffix).exists());
    present.try_for_each(|suffix| fs::rename(beside(database, suffix), beside(to, suffix)))
}

fn beside(file: &Path, suffix: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
