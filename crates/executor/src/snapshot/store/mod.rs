//! One workspace's content and records, in an SQLite file under the executor's folder. Content is written before the
//! row that names it, and commits reach the disk in order, so no crash leaves a name without its content.

pub mod journal;
pub mod marks;
mod shelf;
mod sweep;
mod trees;

use std::fs::{self, DirBuilder, File};
use std::io::{Cursor, Read};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use rusqlite::types::FromSql;
use rusqlite::{Connection, OptionalExtension, Params, Row, ToSql};
use sayso_core::api::Problem;

pub use self::shelf::{Handle, Shelf};
use super::fault::{Fault, Result};
use super::node::{Hash, Node, hex};
use super::scan::Matchers;
use super::summing::{Summing, copy};

/// Larger content is a file of its own, and is never held in memory whole.
pub const MAX_INLINE_BYTES: u64 = 1024 * 1024;
const FORMAT: i64 = 1;
const LARGE: &str = "large";

pub struct Store {
    folder: PathBuf,
    database: Connection,
    tick: i64,
    added_bytes: u64,
    pub matchers: Matchers,
    /// That the workspace was too large, and until when that is believed without another look.
    pub too_large: Option<(Problem, Instant)>,
}

impl Store {
    fn open(folder: &Path) -> Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder.join(LARGE))?;
        let database = Connection::open(folder.join("store.db"))?;
        database.set_prepared_statement_cache_capacity(32);
        database.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL")?;
        // An empty file has nothing to roll back to, and needs no journal on disk.
        if database.pragma_query_value(None, "page_count", |row| row.get::<_, i64>(0))? == 0 {
            database.execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA auto_vacuum = INCREMENTAL")?;
        }
        database.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 4194304; PRAGMA secure_delete = ON",
        )?;
        let mut store = Self {
            folder: folder.to_owned(),
            database,
            tick: 0,
            added_bytes: 0,
            matchers: Matchers::default(),
            too_large: None,
        };
        match store.value::<i64>("PRAGMA user_version", [])? {
            Some(FORMAT) => {}
            Some(0) | None => store.create()?,
            Some(_) => {
                let message = "this workspace's checkpoints were made by a newer Sayso";
                return Err(Fault::refused("unsupported", message, "upgrade the executor"));
            }
        }
        store.tick = store.last_tick()?;
        store.added_bytes = store.fact::<i64>("added_bytes")?.unwrap_or(0).unsigned_abs();
        Ok(store)
    }

    fn create(&self) -> Result<()> {
        self.together(|| {
            self.database.execute_batch(include_str!("schema.sql"))?;
            self.database.pragma_update(None, "user_version", FORMAT)?;
            self.set_fact("swept_at", now())
        })?;
        self.folder.parent().map_or(Ok(()), sync)
    }

    pub fn run(&self, statement: &str, values: impl Params) -> Result<usize> {
        Ok(self.database.prepare_cached(statement)?.execute(values)?)
    }

    pub fn row<T>(
        &self,
        query: &str,
        values: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.database.prepare_cached(query)?.query_row(values, read).optional()?)
    }

    fn rows<T>(
        &self,
        query: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.database.prepare_cached(query)?.query_map(values, read)?.collect::<rusqlite::Result<_>>()?)
    }

    fn value<T: FromSql>(&self, query: &str, values: impl Params) -> Result<Option<T>> {
        self.row(query, values, |row| row.get(0))
    }

    pub fn fact<T: FromSql>(&self, name: &str) -> Result<Option<T>> {
        self.value("SELECT value FROM facts WHERE name = ?", [name])
    }

    pub fn set_fact(&self, name: &str, value: impl ToSql) -> Result<()> {
        self.run("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, value)).map(drop)
    }

    /// All of the writes or none.
    pub fn together<T>(&self, write: impl FnOnce() -> Result<T>) -> Result<T> {
        let transaction = self.database.unchecked_transaction()?;
        let written = write()?;
        transaction.commit()?;
        Ok(written)
    }

    /// The same, and on disk when it returns, with all that was written before.
    pub fn durably<T>(&self, write: impl FnOnce() -> Result<T>) -> Result<T> {
        self.database.execute_batch("PRAGMA synchronous = FULL")?;
        let written = self.together(write);
        self.database.execute_batch("PRAGMA synchronous = NORMAL")?;
        written
    }

    pub fn put(&self, hash: &Hash, content: &[u8]) -> Result<()> {
        self.run("INSERT OR IGNORE INTO objects VALUES (?, ?)", (hash, content)).map(drop)
    }

    /// Copies large content in, and gives the hash and size of what was read.
    pub fn put_large(&self, content: impl Read) -> Result<(Hash, u64)> {
        let draft = self.folder.join(LARGE).join("draft");
        let copy = || {
            let mut out = Summing::new(File::create(&draft)?);
            copy(content, &mut out)?;
            let (file, hash, size) = out.finish();
            file.sync_data()?;
            fs::rename(&draft, self.large(&hash))?;
            sync(&self.folder.join(LARGE))?;
            Ok((hash, size))
        };
        copy().inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    pub fn has_large(&self, hash: &Hash) -> bool {
        self.large(hash).exists()
    }

    fn large(&self, hash: &Hash) -> PathBuf {
        self.folder.join(LARGE).join(hex(hash))
    }

    /// Counts towards the next sweep.
    pub fn count_added(&mut self, bytes: u64) {
        self.added_bytes += bytes;
    }

    pub fn object(&self, hash: &Hash) -> Result<Vec<u8>> {
        self.value("SELECT content FROM objects WHERE hash = ?", [hash])?.ok_or_else(|| {
            Fault::refused("not_found", "the snapshot is no longer kept", "ask again without `snapshot_id`")
        })
    }

    /// It stays readable after the store is let go.
    pub fn content(&self, node: &Node) -> Result<Box<dyn Read + Send>> {
        if node.size > MAX_INLINE_BYTES {
            return Ok(Box::new(File::open(self.large(&node.hash))?));
        }
        Ok(Box::new(Cursor::new(self.object(&node.hash)?)))
    }
}

fn sync(folder: &Path) -> Result<()> {
    Ok(File::open(folder)?.sync_all()?)
}

fn now() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs().cast_signed())
}
