//! Sends a daemon something of any size, a chunk for each request. A thread makes it, and waits while nobody reads.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use sayso_core::api::Problem;
use sayso_core::id::TransferId;
use sayso_core::operation::snapshot::{CHUNK_BYTES, Chunk, OpenDownload, ReadDownload};
use tokio::sync::{Notify, mpsc};

use super::review;
use super::store::marks::Role;
use crate::service::Shared;

const MAX_DOWNLOADS: usize = 64;
/// How long one is kept for a daemon that has stopped reading.
const PATIENCE: Duration = Duration::from_secs(600);

/// An empty chunk is the end.
type Made = Result<Chunk, Problem>;

#[derive(Default)]
pub struct Downloads(Mutex<HashMap<TransferId, Arc<Download>>>);

struct Download {
    cursor: tokio::sync::Mutex<Cursor>,
    heard: Arc<Notify>,
}

struct Cursor {
    /// `None` is passed over. Its maker learns from that that the daemon has asked for more.
    chunks: mpsc::Receiver<Option<Made>>,
    /// The last that was sent, with its number, for a repeat.
    last: Option<(u64, Made)>,
}

pub fn open(shared: &Arc<Shared>, request: OpenDownload) -> Result<(), Problem> {
    let mut all = shared.snapshots.downloads.all();
    if all.contains_key(&request.transfer_id) {
        return Ok(());
    }
    if all.len() >= MAX_DOWNLOADS {
        let message = format!("the executor is already sending {MAX_DOWNLOADS} diffs and archives");
        return Err(Problem::new("unavailable", message).hint("try again in a moment"));
    }
    let (sender, chunks) = mpsc::channel(1);
    let (id, heard) = (request.transfer_id.clone(), Arc::new(Notify::new()));
    let cursor = tokio::sync::Mutex::new(Cursor { chunks, last: None });
    all.insert(id.clone(), Arc::new(Download { cursor, heard: Arc::clone(&heard) }));
    let (maker, keeper) = (Arc::clone(shared), Arc::clone(shared));
    tokio::task::spawn_blocking(move || {
        let mut out = Chunking { sender: sender.clone(), pending: Vec::new() };
        let end = make(&maker, &request, &mut out).map(|()| Chunk::default());
        let _ = sender.blocking_send(Some(end.map_err(Into::into)));
    });
    tokio::spawn(async move {
        let downloads = &keeper.snapshots.downloads;
        while downloads.all().contains_key(&id) && tokio::time::timeout(PATIENCE, heard.notified()).await.is_ok() {}
        downloads.close(&id);
    });
    Ok(())
}

fn make(shared: &Shared, request: &OpenDownload, out: &mut Chunking) -> super::fault::Result<()> {
    let (site, session) = (super::site(shared, &request.place), request.session_id.root());
    let tree = review::write(&site, &session, request.snapshot_id.as_ref(), &request.subject, out)?;
    out.send()?;
    if request.saves {
        // There is room for one, so the second gets in only once the daemon has asked for what follows the last chunk.
        (0..2).try_for_each(|_| out.sender.blocking_send(None)).map_err(|_| gone())?;
        site.handle.lock()?.mark(&session, Role::Saved, &tree)?;
    }
    Ok(())
}

impl Downloads {
    fn all(&self) -> MutexGuard<'_, HashMap<TransferId, Arc<Download>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn read(&self, ReadDownload { transfer_id, number }: ReadDownload) -> Made {
        let lost = || Problem::new("unavailable", "the download broke off").hint("start it again");
        let download = self.all().get(&transfer_id).cloned().ok_or_else(lost)?;
        download.heard.notify_one();
        let mut cursor = download.cursor.lock().await;
        while number == cursor.last.as_ref().map_or(0, |(last, _)| last + 1) {
            if let Some(made) = cursor.chunks.recv().await.ok_or_else(lost)? {
                cursor.last = Some((number, made));
            }
        }
        cursor.last.as_ref().filter(|(last, _)| *last == number).ok_or_else(lost)?.1.clone()
    }

    pub fn close(&self, id: &TransferId) {
        if let Some(download) = self.all().remove(id) {
            download.heard.notify_one();
        }
    }
}

struct Chunking {
    sender: mpsc::Sender<Option<Made>>,
    pending: Vec<u8>,
}

impl Chunking {
    fn send(&mut self) -> io::Result<()> {
        if !self.pending.is_empty() {
            self.sender.blocking_send(Some(Ok(Chunk::of(&self.pending)))).map_err(|_| gone())?;
            self.pending.clear();
        }
        Ok(())
    }
}

impl Write for Chunking {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.pending.len() == CHUNK_BYTES {
            self.send()?;
        }
        let taken = bytes.len().min(CHUNK_BYTES - self.pending.len());
        self.pending.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn gone() -> io::Error {
    ErrorKind::BrokenPipe.into()
}
