//! Keeps the stores that are in use open, and sweeps and closes the others. An idle workspace costs no memory.

use std::collections::HashMap;
use std::fs;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::{Duration, Instant};

use sayso_core::id::SessionId;

use super::Store;
use crate::log;
use crate::snapshot::fault::Result;

/// Of those that nobody holds.
const MAX_OPEN: usize = 8;
const IDLE: Duration = Duration::from_secs(30);

type Open = Mutex<HashMap<PathBuf, (Handle, Instant)>>;

#[derive(Default)]
pub struct Shelf {
    open: Arc<Open>,
    keeper: OnceLock<()>,
}

/// Leads to a workspace's store, which one thread uses at a time.
#[derive(Clone)]
pub struct Handle(Arc<Slot>);

struct Slot {
    folder: PathBuf,
    store: Mutex<Option<Store>>,
}

pub struct Locked<'a>(MutexGuard<'a, Option<Store>>);

impl Shelf {
    pub fn handle(&self, folder: PathBuf) -> Handle {
        self.keeper.get_or_init(|| {
            let open = Arc::downgrade(&self.open);
            drop(std::thread::Builder::new().spawn(move || keep(&open)));
        });
        let mut open = lock(&self.open);
        let (handle, used) = open.entry(folder).or_insert_with_key(|folder| {
            (Handle(Arc::new(Slot { folder: folder.clone(), store: Mutex::default() })), Instant::now())
        });
        *used = Instant::now();
        let handle = handle.clone();
        let oldest = open.values().filter(|(handle, _)| handle.is_free()).min_by_key(|(_, used)| *used);
        let spare = oldest.filter(|_| open.len() > MAX_OPEN).map(|(handle, _)| handle.clone());
        drop(open);
        if let Some(spare) = spare {
            // Closing writes to the disk, which the caller need not wait for.
            let open = Arc::clone(&self.open);
            drop(std::thread::Builder::new().spawn(move || put_away(&open, spare, true)));
        }
        handle
    }
}

fn keep(open: &Weak<Open>) {
    loop {
        std::thread::sleep(IDLE);
        let Some(open) = open.upgrade() else { return };
        let all: Vec<_> = lock(&open).values().cloned().collect();
        all.into_iter().for_each(|(handle, used)| put_away(&open, handle, used.elapsed() >= IDLE));
    }
}

/// The store is closed before its slot goes, so that two connections never meet.
fn put_away(open: &Open, handle: Handle, close: bool) {
    let mut slot = lock(&handle.0.store);
    if let Some(Err(fault)) = slot.as_mut().map(Store::sweep_if_due) {
        log(format!("cannot sweep {}: {fault}", handle.0.folder.display()));
    }
    if close {
        *slot = None;
    }
    drop(slot);
    let mut open = lock(open);
    if Arc::strong_count(&handle.0) == 2 && lock(&handle.0.store).is_none() {
        open.remove(&handle.0.folder);
    }
}

impl Handle {
    pub fn lock(&self) -> Result<Locked<'_>> {
        let mut slot = lock(&self.0.store);
        if slot.is_none() {
            *slot = Some(Store::open(&self.0.folder)?);
        }
        Ok(Locked(slot))
    }

    pub fn exists(&self) -> bool {
        self.0.folder.exists()
    }

    /// With the last session, the whole store goes.
    pub fn forget(&self, session: &SessionId) -> Result<()> {
        if !self.exists() {
            return Ok(());
        }
        let mut store = self.lock()?;
        if !store.forget(session)? {
            *store.0 = None;
            remove(&self.0.folder)?;
        }
        Ok(())
    }

    fn is_free(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }
}

/// The rename comes first, so that a crash cannot leave a database that names missing files.
fn remove(folder: &Path) -> std::io::Result<()> {
    let doomed = folder.with_extension("removed");
    let _ = fs::remove_dir_all(&doomed);
    fs::rename(folder, &doomed)?;
    fs::remove_dir_all(doomed)
}

impl Deref for Locked<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.0.as_ref().expect("a locked store is open")
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut Store {
        self.0.as_mut().expect("a locked store is open")
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
