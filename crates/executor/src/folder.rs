//! The executor's own folder, held by a lock. Files are reached through its handle, so an executor whose home was
//! deleted and made anew cannot touch those of the one that lives there now.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::fs::{AtFlags, FlockOperation, Mode, OFlags, fcntl_lock, openat, unlinkat};
use rustix::io::Errno;

/// How long to wait for an executor that is leaving.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);
const LOCK_RETRY: Duration = Duration::from_millis(5);

pub struct Folder {
    handle: File,
    _lock: File,
}

impl Folder {
    /// Gives `None` if another executor has it.
    pub fn take(path: &Path) -> io::Result<Option<Self>> {
        DirBuilder::new().recursive(true).mode(0o700).create(path)?;
        let handle = File::open(path)?;
        let lock = open_in(&handle, "lock", OFlags::RDWR | OFlags::CREATE)?;
        let deadline = Instant::now() + LOCK_PATIENCE;
        loop {
            match fcntl_lock(&lock, FlockOperation::NonBlockingLockExclusive) {
                Ok(()) => return Ok(Some(Self { handle, _lock: lock })),
                Err(Errno::AGAIN | Errno::ACCESS) if Instant::now() < deadline => std::thread::sleep(LOCK_RETRY),
                Err(Errno::AGAIN | Errno::ACCESS) => return Ok(None),
                Err(cause) => return Err(cause.into()),
            }
        }
    }

    pub fn handle(&self) -> &File {
        &self.handle
    }

    pub fn open(&self, name: &str) -> io::Result<File> {
        open_in(&self.handle, name, OFlags::RDONLY)
    }

    pub fn create(&self, name: &str) -> io::Result<File> {
        open_in(&self.handle, name, OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC)
    }

    /// Gives whether it was there.
    pub fn remove(&self, name: &str) -> io::Result<bool> {
        match unlinkat(&self.handle, name, AtFlags::empty()) {
            Ok(()) => Ok(true),
            Err(Errno::NOENT) => Ok(false),
            Err(cause) => Err(cause.into()),
        }
    }
}

fn open_in(folder: &File, name: &str, flags: OFlags) -> io::Result<File> {
    Ok(openat(folder, name, flags | OFlags::CLOEXEC, Mode::RUSR | Mode::WUSR)?.into())
}
